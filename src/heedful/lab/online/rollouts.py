"""Runs the trained models over many streams at once, and records their attention."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import torch

from heedful.lab.online.baselines import QGRU
from heedful.lab.online.streams import Streams
from heedful.lab.online.worlds import Worlds
from heedful.online.gpt import QGPT, ExpertsGPT, LatentGPT, PanelGPT, near_best


@torch.no_grad()
def votes(
    model: ExpertsGPT | PanelGPT, streams: Streams, keep: Sequence[int] = ()
) -> tuple[np.ndarray, np.ndarray]:
    """Each round's vote, and the latents (kept, streams, width) after each number of rounds in `keep`."""
    forecasts, outcomes = torch.from_numpy(streams.forecasts), torch.from_numpy(streams.outcomes)
    latent, found, kept = model.start(len(outcomes)), np.empty(outcomes.shape), []
    for at in range(outcomes.shape[1]):
        if at in keep:
            kept.append(latent[:, 0].numpy())
        logit, latent = model(latent, forecasts[:, at], outcomes[:, at])
        found[:, at] = logit.sigmoid().numpy()
    return found, np.array(kept)


@dataclass(frozen=True)
class Lesson:
    """What a model made of a tabular learner's steps."""

    agreed: np.ndarray  # (worlds, steps): it chose as the table does, in the state reached
    untied: np.ndarray  # (worlds, steps): the table had one best action there
    latent: np.ndarray  # (worlds, actions, width), at the end

    def agreement(self, steps: slice) -> tuple[np.ndarray, np.ndarray]:
        """For each world, how many untied choices were matched, and how many there were."""
        return (self.agreed & self.untied)[:, steps].sum(1), self.untied[:, steps].sum(1)


@torch.no_grad()
def watch(model: QGPT | QGRU, worlds: Worlds, steps: int) -> Lesson:
    latent, n_actions = model.start(len(worlds.rows)), torch.from_numpy(worlds.n_actions)
    agreed, untied, ties = [], [], np.random.default_rng(0)
    for _ in range(steps):
        transition, ahead = worlds.step(worlds.values)
        logits, latent = model(latent, n_actions, torch.from_numpy(transition))
        choices = near_best(logits).numpy() * (1 + ties.random(logits.shape))
        agreed.append(choices.argmax(1) == ahead.argmax(1))
        untied.append((ahead == ahead.max(1, keepdims=True)).sum(1) == 1)
    return Lesson(np.array(agreed).T, np.array(untied).T, latent.numpy())


def tally(worlds: Worlds, steps: int, rewards: bool) -> Lesson:
    """A control that learns no values. It picks the action most taken in a state, or with the most `rewards` there."""
    totals, agreed, untied, ties = worlds.q.copy(), [], [], np.random.default_rng(0)
    for _ in range(steps):
        transition, ahead = worlds.step(worlds.values)
        state, action, following = transition[:, :3].astype(int).T
        own = totals[worlds.rows, following]
        choices = (own == own.max(1, keepdims=True)) * (1 + ties.random(own.shape))
        agreed.append(choices.argmax(1) == ahead.argmax(1))
        untied.append((ahead == ahead.max(1, keepdims=True)).sum(1) == 1)
        totals[worlds.rows, state, action] += transition[:, 3] if rewards else 1
    return Lesson(np.array(agreed).T, np.array(untied).T, totals)


@torch.no_grad()
def play(model: QGPT | None, worlds: Worlds, steps: int, epsilon: float) -> np.ndarray:
    """The rewards (worlds, steps) that a model earns by itself, or with None, that the table earns."""
    worlds.epsilon[:] = epsilon
    if model is None:
        return np.array([worlds.step(worlds.values)[0][:, 3] for _ in range(steps)]).T
    latent, n_actions, rewards = model.start(len(worlds.rows)), torch.from_numpy(worlds.n_actions), []
    for _ in range(steps):
        logits = model.select(latent, n_actions, torch.from_numpy(worlds.state)[:, None])[:, 0]
        transition, _ = worlds.step(near_best(logits).numpy())
        _, latent = model(latent, n_actions, torch.from_numpy(transition))
        rewards.append(transition[:, 3])
    return np.array(rewards).T


def attention(model: LatentGPT, step: Callable[[], object]) -> list[np.ndarray]:
    """Each block's attention (heads, queries, keys) in the first stream, while `step` runs the model."""
    maps: list[np.ndarray] = []
    hooks = [
        block.softmax.register_forward_hook(lambda _module, _inputs, shares: maps.append(shares[0].numpy()))
        for block in (model.first, model.second)
    ]
    try:
        step()
    finally:
        for hook in hooks:
            hook.remove()
    return maps
