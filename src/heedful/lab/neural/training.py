"""One training loop for every model, on one process or under `torchrun`."""

import random
import sys
import time
from collections import defaultdict
from collections.abc import Callable
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import torch

from heedful.lab import parallel
from heedful.lab.neural.episodes import Turn
from heedful.lab.neural.learners import Learner
from heedful.lab.neural.losses import Tally
from heedful.neural.adapters import Adapters

Source = Callable[[int, random.Random], list[Turn]]
"""Makes an episode. Its length may depend on its number alone, so that processes stay in step."""


@dataclass(frozen=True)
class Settings:
    steps: int
    validate_every: int
    validation_episodes: int
    learning_rate: float = 1e-3
    patience: int = 3
    warmup: int = 20
    checkpoint_every: int = 25
    seed: int = 0


def train(
    learner: Learner,
    source: Source,
    validation: Source,
    settings: Settings,
    checkpoint: Path,
) -> dict[str, Any]:
    """Train, or go on from `checkpoint`. Leaves the best adapters in the network."""
    adapters = learner.network.adapters
    rank, device = parallel.rank(), learner.network.device
    groups = [
        {
            "params": [
                *adapters.write.parameters(),
                *adapters.read.parameters(),
                *adapters.find.parameters(),
            ],
            "pace": 1.0,
        },
        {"params": [adapters.marks, adapters.openness], "pace": 15.0},
        {"params": [adapters.focus.votes, adapters.focus.follows], "pace": 6.0},
    ]
    optimizer = torch.optim.AdamW(groups, betas=(0.9, 0.98), weight_decay=0.0, fused=True)
    state: dict[str, Any] = {"step": 0, "episode": 0, "seconds": 0.0, "history": [], "best": None}
    if checkpoint.exists():
        saved = torch.load(checkpoint, map_location="cpu")
        adapters.load_state_dict(saved["adapters"])
        optimizer.load_state_dict(saved["optimizer"])
        state = saved["state"]

    tally: Tally = defaultdict(list)
    while not finished(state, settings):
        started, before = time.process_time(), state["step"]
        learner.reset()
        turns = source(state["episode"], random.Random(f"{settings.seed}/{state['episode']}/{rank}"))
        for turn in turns[: settings.steps - before]:
            state["step"] += 1
            for group in optimizer.param_groups:
                group["lr"] = group["pace"] * _rate(state["step"], settings)
            with parallel.mixed_precision(device):
                loss = learner.loss(turn, tally) / 16
            loss.backward()
            parallel.share_gradients(adapters.parameters())
            torch.nn.utils.clip_grad_norm_(adapters.parameters(), 1.0, foreach=True)
            optimizer.step()
            optimizer.zero_grad()
            tally["loss"].append(loss.item())
        state["episode"] += 1
        state["seconds"] += time.process_time() - started

        def passed(every: int, before: int = before) -> bool:
            return state["step"] // every > before // every or state["step"] == settings.steps

        if validated := passed(settings.validate_every):
            row = {"step": state["step"], **validate(learner, validation, settings)}
            if all(row["loss"] < earlier["loss"] for earlier in state["history"]):
                state["best"] = _weights(adapters)
            state["history"].append(row)
            if rank == 0:
                print("validation", row, file=sys.stderr, flush=True)
        if rank == 0 and (validated or passed(settings.checkpoint_every)):
            print(state["step"], f"{state['seconds']:.0f} s", means(tally), file=sys.stderr, flush=True)
            tally.clear()
            saved = {"adapters": _weights(adapters), "optimizer": optimizer.state_dict(), "state": state}
            parallel.save(saved, checkpoint)
    if best := state.pop("best"):
        adapters.load_state_dict(best)
    return {**asdict(settings), **state}


def finished(state: dict[str, Any], settings: Settings) -> bool:
    losses = [row["loss"] for row in state["history"]]
    since_best = len(losses) - 1 - losses.index(min(losses)) if losses else 0
    return state["step"] >= settings.steps or since_best >= settings.patience


@torch.no_grad()
def validate(learner: Learner, source: Source, settings: Settings) -> dict[str, float]:
    """The same episodes every time and in every process, so that all stop together."""
    tally: Tally = defaultdict(list)
    for number in range(settings.validation_episodes):
        learner.reset()
        for turn in source(number, random.Random(f"validation/{number}")):
            with parallel.mixed_precision(learner.network.device):
                tally["loss"].append(learner.loss(turn, tally).item() / 16)
    return parallel.agreed(means(tally))


def _weights(adapters: Adapters) -> dict[str, torch.Tensor]:
    return {name: one.clone() for name, one in adapters.state_dict().items()}


def _rate(step: int, settings: Settings) -> float:
    """Up over the warm-up, level, then down to nothing over the last 60% of the steps."""
    left = (settings.steps - step + 1) / settings.steps
    return settings.learning_rate * min(step / settings.warmup, 1.0, left / 0.6)


def means(tally: Tally) -> dict[str, float]:
    return {name: round(sum(values) / len(values), 4) for name, values in sorted(tally.items())}
