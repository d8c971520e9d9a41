"""The GNM paper's figures, from our runs."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from heedful.lab import figures
from heedful.lab.runs import Row


def alignment(file: Path, aligned: Mapping[str, np.ndarray]) -> None:
    with figures.panels(file, 1, size=(6, 3.6)) as (axes,):
        for name, samples in aligned.items():
            figures.band(axes, samples, name)
        axes.set(xlabel="layer", ylabel="alignment with the target")
        axes.legend()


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
