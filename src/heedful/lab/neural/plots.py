"""The GNM paper's figures, from our runs."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from heedful.lab import figures
from heedful.lab.neural.measures import FACTS, Record
from heedful.lab.runs import Row


def retention(file: Path, records: Mapping[str, Sequence[Record]]) -> None:
    """A heatmap of each measure, for the models that were asked about earlier documents."""
    reviewed = {name: some for name, some in records.items() if any(one.document < one.seen for one in some)}
    if not reviewed:
        return
    with figures.panels(file, len(FACTS), len(reviewed), (3.8, 3.2)) as axes:
        for at, (name, some) in enumerate(reviewed.items()):
            stops = sorted({one.seen for one in some if one.document < one.seen})
            for plot, measure in zip(axes[at * len(FACTS) :], FACTS, strict=False):
                right, asked = np.zeros((2, stops[-1], len(stops)))
                for one in some:
                    if one.measure == measure and one.seen in stops:
                        asked[place := (one.document - 1, stops.index(one.seen))] += 1
                        right[place] += one.outcome.right
                image = plot.imshow(right / np.where(asked, asked, np.nan), vmin=0, vmax=1, aspect="auto")
                plot.set(title=f"{name}: {measure}", xlabel="documents seen", ylabel="document asked about")
                plot.set_xticks(range(len(stops)), stops)
                plot.set_yticks(range(stops[-1]), range(1, stops[-1] + 1))
        image.figure.colorbar(image, ax=list(axes))


def alignment(file: Path, aligned: Mapping[str, np.ndarray]) -> None:
    with figures.panels(file, 1, size=(6, 3.6)) as (axes,):
        for name, samples in aligned.items():
            figures.band(axes, samples, name)
        axes.set(xlabel="layer", ylabel="alignment with the target")
        axes.legend()


def swaps(file: Path, rows: Sequence[Row]) -> None:
    with figures.panels(file, 1, size=(8, 3.6)) as (axes,):
        series = {name: {row["swapped"]: row[name] for row in rows} for name in ("accuracy", "selectivity")}
        figures.bars(axes, series, "GNM, with a part swapped for the ablation's")


def flops(file: Path, rows: Sequence[Row]) -> None:
    with figures.panels(file, 1, size=(6, 3.6)) as (axes,):
        for name in list(rows[0])[2:]:
            axes.plot(
                *zip(*((row["documents"], row[name]) for row in rows if name in row), strict=True),
                ".-",
                label=name,
            )
        axes.set(xlabel="documents seen", ylabel="GFLOPs for each token of a prompt", yscale="log")
        axes.legend()
