"""The trained Q-learner: agreement with its teacher, and reward when it acts for itself."""

from pathlib import Path

import numpy as np
import torch

from heedful.lab import figures, stats
from heedful.lab.online import rollouts
from heedful.lab.online.worlds import FAMILIES, Worlds
from heedful.lab.runs import Row, Run, Tables
from heedful.online import gpt

EPSILONS = (0.1, 0.2)


def run(run: Run) -> Tables:
    model = gpt.load(gpt.QGPT, Path(run.options.get("weights", gpt.Q_WEIGHTS)))
    count, steps, longest = run.size((40, 60, 70), (1200, 1000, 10_000), (12_000, 1000, 10_000))

    def fresh(count: int = count) -> Worlds:
        """The same worlds at each call, and never those of training."""
        return Worlds(np.random.default_rng([run.seed, 1]), count)

    worlds = fresh()
    lesson = rollouts.watch(model, worlds, steps)
    random = rollouts.play(None, fresh(), steps, epsilon=1)
    earned = {
        epsilon: [rollouts.play(player, fresh(), steps, epsilon) for player in (None, model)]
        for epsilon in EPSILONS
    }

    def row(name: str, chosen: np.ndarray) -> Row:
        cells: Row = {"rewards": name, "MDPs": int(chosen.sum())}
        for until in (50, steps):
            matched, untied = lesson.agreement(slice(until))
            cells[f"agreement, {until:,} steps"] = figures.ratio(matched[chosen], untied[chosen])
        for epsilon, rewards in earned.items():
            table, own = ((reward - random)[chosen].mean(1) for reward in rewards)
            cells[f"share of the gain, epsilon {epsilon}"] = figures.ratio(own, table)
        return cells

    def control(name: str, rewards: bool) -> Row:
        tallied, cells = rollouts.tally(fresh(), steps, rewards), Row(rule=name)
        for until in (50, steps):
            (matched, untied), (ours, _) = tallied.agreement(slice(until)), lesson.agreement(slice(until))
            cells[f"agreement, {until:,} steps"] = figures.ratio(matched, untied)
            cells[f"trained less it, {until:,} steps"] = figures.ratio(ours - matched, untied)
        return cells

    with figures.panels(run.file("acting.png"), 2, size=(5.4, 4)) as axes:
        for name, rewards in zip(("tabular Q-learning", "trained"), earned[EPSILONS[0]], strict=True):
            figures.band(axes[0], (rewards - random).cumsum(1), name)
        axes[0].set(xlabel="steps", ylabel=f"reward beyond random play (epsilon {EPSILONS[0]})")
        axes[0].legend()
        axes[1].plot((lesson.agreed & lesson.untied).sum(0)[2:] / lesson.untied.sum(0)[2:], linewidth=0.6)
        axes[1].set(xlabel="steps", ylabel="agreement with the teacher at that step", ylim=(0.8, 1))
    _attention(run, model, worlds, lesson.latent)
    far = rollouts.watch(model, fresh(count // 10), longest)
    return {
        "By family of rewards": [
            row("all", worlds.family >= 0),
            *(row(name, worlds.family == number) for number, name in enumerate(FAMILIES)),
        ],
        "Rules that learn no values": [
            control("the action most taken", rewards=False),
            control("the largest sum of rewards", rewards=True),
        ],
        f"Reward a step over {steps:,} steps": [
            {"epsilon": epsilon, "random": stats.mean(random.mean(1))}
            | {"tabular": stats.mean(table.mean(1)), "trained": stats.mean(own.mean(1))}
            for epsilon, (table, own) in earned.items()
        ],
        "Beyond the lengths of training": [
            {"MDPs": count // 10, f"agreement, {longest:,} steps": figures.ratio(*far.agreement(slice(None)))}
        ],
    }


def _attention(run: Run, model: gpt.QGPT, worlds: Worlds, latents: np.ndarray) -> None:
    row = int(worlds.n_actions.argmax())
    steps, ahead = worlds.step(worlds.values)
    given = [torch.from_numpy(batch[row : row + 1]) for batch in (latents, worlds.n_actions, steps)]
    tokens = [f"action {action}: Q {value:.2f}" for action, value in enumerate(ahead[row])]
    tokens += ["select", f"update action {steps[row, 1]:.0f}"]
    figures.attention_maps(
        run.file("attention.png"), rollouts.attention(model, lambda: model(*given)), tokens
    )
