"""The gridworld's mazes, after "Zipfian Environments for Reinforcement Learning" (Chan et al. 2022)."""

import random
import string
from dataclasses import dataclass
from functools import cache
from itertools import product

import numpy as np

from heedful.errors import InputError

FLOOR, WALL, AGENT, FIRST_OBJECT = 0, 1, 2, 3
OBJECTS, LATENT, VIEW = 20, 5, 5
CHARACTERS = ".#@" + string.ascii_uppercase[:OBJECTS]
MOVES = np.array([(-1, 0), (-1, 1), (0, 1), (1, 1), (1, 0), (1, -1), (0, -1), (-1, -1)])
DIRECTIONS = ("n", "ne", "e", "se", "s", "sw", "w", "nw")
BORDER = VIEW // 2 - 1  # Walls beyond the outer wall, so that a view never leaves the array.
FAR = 10_000

_COLOURS = ((230, 40, 40), (40, 200, 60), (60, 90, 255), (240, 220, 40), (220, 60, 220))
_SHAPES = ("010111010", "101010101", "111101111", "111010010")

Square = tuple[int, int]


@dataclass(frozen=True)
class Mazes:
    """Squares are (row, column). Every maze has each of the objects once."""

    grids: np.ndarray  # [mazes, side, side]
    trained: np.ndarray  # [mazes, 15], objects that are goals in training
    latent: np.ndarray  # [mazes, 5], objects that never are
    starts: np.ndarray  # [mazes, squares, 2], where training may start
    new_starts: np.ndarray  # [mazes, squares, 2], a fifth of the rooms' free floor, where tests start

    def __len__(self) -> int:
        return len(self.grids)

    def distances(self, maze: int) -> np.ndarray:
        """Steps to each object [objects, side, side]. Walls and the other objects are in the way."""
        grid = self.grids[maze]
        steps = np.where(grid == FIRST_OBJECT + np.arange(OBJECTS)[:, None, None], 0, FAR)
        while True:
            nearest = np.min([np.roll(steps, move, (1, 2)) for move in MOVES], 0) + 1
            better = np.where(grid == FLOOR, np.minimum(steps, nearest), steps)
            if (better == steps).all():
                return steps
            steps = better


def generate(count: int, rooms: int, seed: int) -> Mazes:
    """`rooms` a side, each of 3 by 3 squares."""
    if rooms < 3 or count < 1:
        raise InputError("There must be at least one maze, of at least 3 rooms a side.")
    parts = []
    for number in range(count):
        grid = _furnished(rooms, rng := random.Random(f"maze/{seed}/{number}"))
        free = [(r + BORDER, c + BORDER) for r, c in np.argwhere(grid == FLOOR).tolist() if r % 4 and c % 4]
        free, goals = rng.sample(free, len(free)), rng.sample(range(OBJECTS), OBJECTS)
        grid, new = np.pad(grid, BORDER, constant_values=WALL), len(free) // 5
        parts.append((grid, goals[LATENT:], goals[:LATENT], free[new:], free[:new]))
    return Mazes(*map(np.array, zip(*parts, strict=True)))


def _links(rooms: int, rng: random.Random) -> list[tuple[Square, Square]]:
    """Each room without a door gets one; then rooms out of reach are joined to those in reach."""
    every = list(product(range(rooms), range(rooms)))
    pairs = [(a, b) for a in every for b in ((a[0] + 1, a[1]), (a[0], a[1] + 1)) if max(b) < rooms]
    links: list[tuple[Square, Square]] = []
    for room in rng.sample(every, len(every)):
        if not any(room in link for link in links):
            links.append(rng.choice([pair for pair in pairs if room in pair]))
    reached = {every[0]}
    while len(reached) < len(every):
        edge = [(a, b) for a, b in pairs if (a in reached) != (b in reached)]
        if not (crossing := [pair for pair in edge if pair in links]):
            links += (crossing := [rng.choice(edge)])
        reached.update(*crossing)
    return links


def _furnished(rooms: int, rng: random.Random) -> np.ndarray:
    inside = np.arange(4 * rooms + 1) % 4 > 0
    grid = np.where(inside[:, None] & inside, FLOOR, WALL).astype(np.int8)
    clear = set()
    for (row, column), other in _links(rooms, rng):
        down, along = other[0] > row, rng.randint(1, 3)
        r, c = (4 * row + 4, 4 * column + along) if down else (4 * row + along, 4 * column + 4)
        grid[r, c] = FLOOR
        clear |= {(r - 1, c), (r + 1, c), (r, c - 1), (r, c + 1)}
    # A room's middle stays free and touches all its squares, so objects never cut a maze in two.
    against_walls = [
        (r, c) for r, c in np.argwhere(grid == FLOOR).tolist() if r % 4 and c % 4 and (r % 2 or c % 2)
    ]
    for number, square in enumerate(rng.sample([s for s in against_walls if s not in clear], OBJECTS)):
        grid[square] = FIRST_OBJECT + number
    return grid


@cache
def _sprites() -> np.ndarray:
    """[kinds of square, 3, 3, RGB]. An object is one of five colours and one of four shapes."""
    things = [
        ("0" * 9, (0, 0, 0)),
        ("1" * 9, (90, 90, 90)),
        ("1" * 9, (255, 255, 255)),
        *product(_SHAPES, _COLOURS),
    ]
    return np.array([np.outer(list(map(int, shape)), colour) for shape, colour in things], np.uint8).reshape(
        -1, 3, 3, 3
    )


def pixels(squares: np.ndarray) -> np.ndarray:
    """[..., rows, columns] -> [..., 3 * rows, 3 * columns, RGB]."""
    *lead, rows, columns = squares.shape
    return _sprites()[squares].swapaxes(-4, -3).reshape(*lead, 3 * rows, 3 * columns, 3)
