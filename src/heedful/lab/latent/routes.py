"""Whether an agent can use a route at all: it is given one that has just succeeded, from its own start."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from heedful.lab import stats
from heedful.lab.latent.agent import Cache
from heedful.lab.latent.findings import over_seeds
from heedful.lab.latent.gridworld import Gridworld
from heedful.lab.latent.impala import Impala
from heedful.lab.runs import Row

TRIES = 4


class Check(NamedTuple):
    """Whether each test's goal is reached quickly with its own route in memory, and with another test's."""

    own: list[bool]
    other: list[bool]

    @property
    def gains(self) -> list[int]:
        return [own - other for own, other in zip(self.own, self.other, strict=True)]


def check(impala: Impala, split: str) -> Check:
    """A test's route is its shortest success in `TRIES` tries. A test with no quick success is left out."""
    settings = impala.settings

    def world(draws: int) -> Gridworld:
        same = impala.test_world(split)
        same.rng = np.random.default_rng([impala.seed, 2, draws])
        return same

    tries = zip(*(impala.run(world(n))[1] for n in range(TRIES)), strict=True)
    best = [min(some, key=lambda one: (not one.reached, len(one.states))) for some in tries]
    cache = Cache(len(best), 1, settings.limit, settings.width, impala.device)
    places = np.array([cache.add(one._replace(maze=n)) for n, one in enumerate(best)])
    kept = cache.quick[places]

    def again(shift: int) -> list[bool]:
        """The distractors are the same for both shifts."""
        retrieved = np.zeros((len(places), settings.retrieved), int)
        for column, by in enumerate([shift, *range(2, settings.retrieved + 1)]):
            retrieved[kept, column] = np.roll(places[kept], by)
        return impala.run(world(TRIES), (cache, retrieved))[0].quick(settings.limit)[kept].tolist()

    return Check(again(0), again(1))


def helps(seeds: Sequence[Check]) -> bool:
    """Whether each seed's gain has a 95% interval above 0."""
    gains = [stats.mean(one.gains) for one in seeds]
    return all(gain is not None and gain["n"] > 1 and gain["low"] > 0 for gain in gains)


def summary(seeds: Sequence[Check]) -> Row:
    return {
        "tests": sum(len(one.own) for one in seeds),
        "another test's route": over_seeds([one.other for one in seeds]),
        "its own route": over_seeds([one.own for one in seeds]),
        "gain": over_seeds([one.gains for one in seeds], least=-1),
        "seeds with a gain": f"{sum(helps([one]) for one in seeds)} of {len(seeds)}",
    }
