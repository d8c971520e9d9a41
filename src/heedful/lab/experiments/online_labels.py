"""The Q-learner taught softened Q-values, or its teacher's choices alone (--set steps=N, seeds=N)."""

import numpy as np
import torch

from heedful.lab.online import probes
from heedful.lab.online.training import best_action, fit, q_losses, softened
from heedful.lab.online.worlds import Worlds
from heedful.lab.runs import Row, Run, Tables
from heedful.online.gpt import QGPT

LABELS = {
    "softened Q-values, in every state": (softened, True),
    "the best action, in every state": (best_action, True),
    "the best action, in the state reached": (best_action, False),
}


def run(run: Run) -> Tables:
    steps, count, length = run.number("steps", 1, 300, 12_000), run.size(40, 600), run.size(5, 50)
    seeds = range(run.seed, run.seed + run.number("seeds", 1, 3, 5))

    def row(taught: str, seed: int, model: QGPT) -> Row:
        worlds = Worlds(np.random.default_rng([run.seed, 1]), count)  # Never those of training.
        return {"taught": taught, "seed": seed} | probes.q_figures(model, worlds, length)

    rows = []
    for taught, (labels, every_state) in LABELS.items():
        for seed in seeds:
            torch.manual_seed(seed)
            model = QGPT()
            fit(model, q_losses(model, steps, np.random.default_rng(seed), labels, every_state), steps)
            rows.append(row(taught, seed, model))
    rows += [row("nothing", seed, probes.untrained(QGPT, seed)) for seed in seeds]
    return {f"After {steps:,} training steps, on {count} MDPs of {length} steps": rows}
