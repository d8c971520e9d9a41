"""Pictures of agents' paths."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from heedful.lab import figures
from heedful.lab.latent import mazes as layout
from heedful.lab.latent.gridworld import Gridworld, Walks


class Trail(NamedTuple):
    title: str
    grid: np.ndarray
    goal: int
    squares: list[list[int]]


def trails(world: Gridworld, walks: Walks, split: str, count: int = 3) -> list[Trail]:
    """The first few walks, however they went."""
    rows = zip(walks.reached[:count], world.maze, world.goal, walks.paths, strict=False)
    return [
        Trail(f"{split} goal, {'reached' if reached else 'missed'}", world.mazes.grids[maze], goal, path)
        for reached, maze, goal, path in rows
    ]


def draw(file: Path, some: list[Trail]) -> None:
    """A dot is the start, and a ring the goal."""
    with figures.panels(file, min(3, len(some)), -(-len(some) // 3), (2.8, 2.9)) as axes:
        for plot, trail in zip(axes, some, strict=False):
            plot.imshow(layout.pixels(trail.grid))
            rows, columns = 3 * np.array(trail.squares).T + 1
            plot.plot(columns, rows, "w.-", markevery=[0], markersize=12, linewidth=1.5)
            row, column = 3 * np.argwhere(trail.grid == layout.FIRST_OBJECT + trail.goal)[0] + 1
            plot.plot(column, row, "wo", markersize=18, fillstyle="none")
            plot.set_title(trail.title, fontsize=10)
            plot.set_axis_off()
