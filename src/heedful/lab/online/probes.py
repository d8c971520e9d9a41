"""Linear probes of the latents, the untrained control, and moves that test whether a model uses what is read."""

from typing import NamedTuple, TypeVar

import numpy as np
import torch

from heedful.lab import figures
from heedful.lab.online import rollouts
from heedful.lab.online.streams import BEST, WORST, expected_quality, log_odds
from heedful.lab.online.worlds import Worlds
from heedful.lab.runs import Row
from heedful.online.gpt import ACTIONS, QGPT, ExpertsGPT

Model = TypeVar("Model", ExpertsGPT, QGPT)


def untrained(kind: type[Model], seed: int) -> Model:
    """Random weights. A new model's writer is zero, so its latent would stay empty and be no control at all."""
    torch.manual_seed(seed)
    model = kind()
    model.writer.reset_parameters()
    return model


class Probe(NamedTuple):
    """A linear map that was fitted on the first half of some rows, and its R squared on the second."""

    weights: np.ndarray  # (inputs, targets)
    explained: float

    @classmethod
    def fit(cls, inputs: np.ndarray, targets: np.ndarray) -> "Probe":
        half, padded = len(inputs) // 2, np.column_stack([inputs, np.ones(len(inputs))])
        fitted = np.linalg.lstsq(padded[:half], targets[:half], rcond=1e-5)[0]
        return cls(fitted[:-1], explained(targets[half:], padded[half:] @ fitted))


def explained(targets: np.ndarray, readings: np.ndarray) -> float:
    """The share of variance that is explained (R squared)."""
    return float(1 - ((targets - readings) ** 2).sum() / ((targets - targets.mean(0)) ** 2).sum())


def q_figures(model: QGPT, worlds: Worlds, steps: int) -> Row:
    """Its agreement with the teacher, and how well one map reads each action's column of Q from its latent.

    A choice needs only the gaps, which are the values less their state's mean, so those are read too.
    """
    lesson = rollouts.watch(model, worlds, steps)
    real = np.arange(ACTIONS) < worlds.n_actions[:, None]
    columns = np.where(real[..., None], worlds.q.transpose(0, 2, 1), 0)

    def centred(values: np.ndarray) -> np.ndarray:
        return values - (values * real[..., None]).sum(1, keepdims=True) / worlds.n_actions[:, None, None]

    return {
        "agreement": figures.ratio(*lesson.agreement(slice(None))),
        "R², Q-values": round(Probe.fit(lesson.latent[real], columns[real]).explained, 3),
        "R², gaps": round(Probe.fit(centred(lesson.latent)[real], centred(columns)[real]).explained, 3),
    }


def directions(latents: np.ndarray, mistakes: np.ndarray, rng: np.random.Generator) -> dict[str, np.ndarray]:
    """Moves (experts, width) that stand for one more mistake by each expert, from the first half of the rows.

    "shortest" is the least move that the probe reads so, "usual" is how the latent differs between streams that
    differ so, and "random" is a control as long as that.
    """
    usual = Probe.fit(mistakes, latents).weights
    noise = rng.normal(size=usual.shape)
    lengths = np.linalg.norm(usual, axis=1) / np.linalg.norm(noise, axis=1)
    return {
        "shortest": np.linalg.pinv(Probe.fit(latents, mistakes).weights),
        "usual": usual,
        "random": noise * lengths[:, None],
    }


@torch.no_grad()
def intervene(
    model: ExpertsGPT,
    latents: np.ndarray,
    mistakes: np.ndarray,
    rounds: int,
    forecasts: np.ndarray,
    direction: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """Move each latent as if one expert had been wrong in a tenth more of the rounds, or a tenth fewer.

    Returns the change in the next vote's log-odds (streams, experts): Bayes's for that record, and the model's.
    """
    calls = torch.from_numpy(forecasts)

    def model_vote(latents: np.ndarray) -> np.ndarray:
        # Attention is causal, so the vote never sees the outcome that stands in here.
        return model(torch.from_numpy(latents).float()[:, None], calls, calls[:, 0])[0].numpy()

    def bayes_vote(mistakes: np.ndarray) -> np.ndarray:
        return log_odds(forecasts, expected_quality(mistakes, rounds))

    # Towards the average expert, so that the new record is one that a stream could have.
    shifts = np.where(mistakes < rounds * (1 - (WORST + BEST) / 2), rounds / 10, -rounds / 10)
    changes = [shifts * one for one in np.eye(mistakes.shape[1])]
    predicted = np.array([bayes_vote(mistakes + change) for change in changes]) - bayes_vote(mistakes)
    found = np.array([model_vote(latents + change @ direction) for change in changes]) - model_vote(latents)
    return predicted.T, found.T
