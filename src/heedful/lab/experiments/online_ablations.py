"""Continuous latents against discrete tokens and no context, each trained for the same few steps."""

import numpy as np
import torch

from heedful.lab import figures, stats
from heedful.lab.online import rollouts
from heedful.lab.online.ablations import VARIANTS
from heedful.lab.online.streams import Streams
from heedful.lab.online.training import experts_losses, fit, q_losses
from heedful.lab.online.worlds import Worlds
from heedful.lab.runs import Row, Run, Tables


def run(run: Run) -> Tables:
    seeds, experts_steps, q_steps = run.size((1, 1, 1), (1, 104, 300), (5, 2600, 12_000))
    count, rounds = run.size((4, 10), (200, 1000))
    streams = Streams.draw(np.random.default_rng([run.seed, 1]), count, rounds)
    rows: list[Row] = []
    with figures.panels(run.file("accuracy.png"), 1, size=(6, 4)) as (axes,):
        for name, (experts_kind, q_kind) in VARIANTS.items():
            curves = []
            for seed in range(run.seed, run.seed + seeds):
                torch.manual_seed(seed)
                rng, experts, q = np.random.default_rng(seed), experts_kind(), q_kind()
                fit(experts, experts_losses(experts, experts_steps, rng), experts_steps)
                fit(q, q_losses(q, q_steps, rng), q_steps)
                curves.append(figures.running_mean(streams.score(rollouts.votes(experts, streams)[0])))
                lesson = rollouts.watch(q, Worlds(np.random.default_rng([run.seed, 1]), count), 50)
                rows.append(
                    {
                        "carried between steps": name,
                        "seed": seed,
                        f"experts: accuracy, {rounds:,} rounds": stats.mean(curves[-1][:, -1]),
                        "Q-learning: agreement, 50 steps": figures.ratio(*lesson.agreement(slice(None))),
                    }
                )
            figures.band(axes, np.mean(curves, 0), name)
        axes.set(xscale="log", xlabel="rounds", ylabel="accuracy so far")
        axes.legend()
    return {f"After {experts_steps} training steps (experts) and {q_steps} (Q-learning)": rows}
