"""The curricula. Only a model's answers have a loss; its latents are never given a target."""

import sys
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import save_file
from torch import Tensor, nn
from torch.nn import functional

from heedful.lab.newton_schulz import orthogonal
from heedful.lab.online import batch_last
from heedful.lab.online.baselines import QGRU
from heedful.lab.online.streams import Streams, oracle
from heedful.lab.online.worlds import Worlds
from heedful.online.gpt import ACTIONS, PANEL_SIZES, QGPT, STATES, Block, ExpertsGPT, PanelGPT

LENGTHS = (5, 10, 15, 20, 25, 30, 35, 40, 45, 50, 65, 80, 95)
RATE = 0.004
WINDOW = 10
PANEL_ROUNDS = 30_000
TEMPERATURES = torch.tensor([0.01, 0.1, 1.0])


def stream_logits(model: nn.Module, streams: Streams) -> Tensor:
    """The logit of outcome 1 in each round, from a model of four experts."""
    given = torch.from_numpy(streams.forecasts), torch.from_numpy(streams.outcomes)
    return batch_last.logits(model, *given) if isinstance(model, ExpertsGPT) else model(*given)


def experts_losses(model: nn.Module, steps: int, rng: np.random.Generator) -> Iterator[Tensor]:
    """Thirteen equal stages of growing length, with gradients through the whole stream."""
    for step in range(steps):
        streams = Streams.draw(rng, 64, LENGTHS[step * len(LENGTHS) // steps])
        # The outcome's probability has the same expected loss as the outcome, with far less noise.
        target = torch.from_numpy(oracle(streams)).float()
        yield functional.binary_cross_entropy_with_logits(stream_logits(model, streams), target)


def panel_losses(model: PanelGPT, steps: int, rng: np.random.Generator) -> Iterator[Tensor]:
    """One round from each of many streams, which are 0 to 30,000 rounds old.

    A latent depends only on how often each forecast met each outcome, so those counts are drawn, and the
    earlier rounds needn't be played. A batch has one number of experts, and about 2,000 experts in all.
    """
    for _ in range(steps):
        experts, absence = int(rng.choice(PANEL_SIZES)), rng.choice([0, 0.5, 1])
        streams = Streams.draw(rng, 2000 // experts, 1, experts, absence)
        age = (PANEL_ROUNDS ** rng.random((len(streams.quality), 1))).astype(int) - 1
        voted = rng.binomial(age, 1 - rng.uniform(0, absence, streams.quality.shape))
        right, wrong = streams.quality / 2, (1 - streams.quality) / 2
        counts = rng.multinomial(voted, np.stack([right, wrong, wrong, right], -1))
        latent = torch.from_numpy(counts).float() @ model.updates.flatten(0, 1)
        logits = model.vote(latent, torch.from_numpy(streams.forecasts[:, 0]))
        target = torch.from_numpy(oracle(streams)[:, 0]).float()
        yield functional.binary_cross_entropy_with_logits(logits, target)


def softened(values: Tensor) -> Tensor:
    """Labels from the teacher's Q-values, in which a near tie differs from a clear lead."""
    return (values / TEMPERATURES[:, None, None]).softmax(-1).mean(0)


def best_action(values: Tensor) -> Tensor:
    """Labels that hold the teacher's choice and nothing more. Actions that tie share it."""
    best = values == values.amax(-1, keepdim=True)
    return best / best.sum(-1, keepdim=True)


def q_losses(
    model: QGPT | QGRU,
    steps: int,
    rng: np.random.Generator,
    labels: Callable[[Tensor], Tensor] = softened,
    every_state: bool = True,
) -> Iterator[Tensor]:
    """Stages of 2, 3 and 4 actions. Gradients stop every ten steps; the latents carry on.

    In half of the worlds the model comes to choose the actions, and its teacher only watches.
    """
    worlds = Worlds(rng, 96, actions=2)
    latent, n_actions = model.start(96), torch.from_numpy(worlds.n_actions)
    horizons = np.resize([50, 50, 200, 500, 1500], 96)
    left, opinion = np.zeros(96), np.zeros((96, ACTIONS))
    driving = np.zeros(96, dtype=bool)
    for step in range(steps):
        progress = step / steps
        for row in np.flatnonzero(left <= 0).tolist():
            worlds.redraw(row, actions=2 + (progress > 0.05) + (progress > 0.1))
            left[row] = min(horizons[row], 30 + 4000 * progress) * rng.uniform(0.5, 1.5)
            latent[row], driving[row] = 0, False
        logits, values = [], []
        for _ in range(WINDOW):
            transition, ahead = worlds.step(np.where(driving[:, None], opinion, worlds.values))
            logit, latent = model(latent, n_actions, torch.from_numpy(transition))
            logits.append(logit)
            values.append(ahead)
            # The logits are for the state reached, which after an episode's end is not the state acted in.
            opinion = logit.detach().numpy()
            driving = (worlds.rows % 2 == 0) & (transition[:, 4] == 0) & (progress > 0.2)
        if every_state:  # Asking about each at the window's end gives each of its updates a gradient.
            table = model.select(latent, n_actions, torch.arange(STATES).expand(96, -1))
            real = np.arange(STATES) < worlds.n_states[:, None]
            logits.append(table[torch.from_numpy(real)])
            values.append(worlds.q[real])
        wanted = labels(torch.from_numpy(np.concatenate(values)).float())
        yield functional.kl_div(torch.cat(logits).log_softmax(-1), wanted, reduction="batchmean")
        latent, left = latent.detach().clone(), left - WINDOW


def fit(
    model: nn.Module, losses: Iterator[Tensor], steps: int, file: Path | None = None, rate: float = RATE
) -> list[float]:
    """Muon for the blocks' and GRUs' matrices and Adam for the rest. Saves to `file`; returns each step's loss."""
    blocks = nn.ModuleList(part for part in model.modules() if isinstance(part, Block | nn.GRU | nn.GRUCell))
    momenta = {weight: torch.zeros_like(weight) for weight in blocks.parameters() if weight.ndim == 2}
    adam = torch.optim.Adam([p for p in model.parameters() if p not in momenta], betas=(0.9, 0.98))
    history = []
    for step, loss in enumerate(losses):
        adam.param_groups[0]["lr"] = now = rate * min((step + 1) / 50, 1, (1 - step / steps) / 0.7)
        model.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        adam.step()
        with torch.no_grad():
            for weight, momentum in momenta.items():
                assert weight.grad is not None
                momentum.lerp_(weight.grad, 0.05)
                weight.mul_(1 - 0.02 * now).sub_(orthogonal(weight.grad.lerp(momentum, 0.95)), alpha=2 * now)
        history.append(loss.item())
        if (step + 1) % 200 == 0 or step + 1 == steps:
            if file:
                save_file(model.state_dict(), file)
            print(f"step {step + 1} of {steps}: loss {np.mean(history[-200:]):.4f}", file=sys.stderr)
    return history
