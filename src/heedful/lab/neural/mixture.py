"""Which episode comes when."""

import random
from collections.abc import Sequence

from heedful.lab.neural import prose
from heedful.lab.neural.episodes import FactEpisodes, Turn
from heedful.lab.neural.training import Source

# F: CounterFact, P: our corpus of prose, W: Wikipedia sentences.
_CYCLE = "FPFPWFPFP"
_FACT_TURNS = (1, 3, 6, 2, 4, 8, 3)
_SHORT_EPISODES = 100  # The read learns to find a fact among a few before it must among many.


def mixture(
    facts: FactEpisodes, texts: Sequence[prose.Text] = (), wiki: Sequence[prose.Text] = (), ramp: bool = True
) -> Source:
    """Facts alone if no prose is given, as in the paper's experiments."""

    def episode(number: int, rng: random.Random) -> list[Turn]:
        kind = _CYCLE[number % len(_CYCLE)]
        if kind != "F" and texts:
            return prose.episode(
                rng, list(wiki if kind == "W" and wiki else texts), 2 if kind == "W" else 1 + number % 2
            )
        turns = _FACT_TURNS[number % len(_FACT_TURNS)]
        return facts.episode(rng, min(turns, 2) if ramp and number < _SHORT_EPISODES else turns)

    return episode
