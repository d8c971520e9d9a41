"""Simple reversals: some facts are trained in one direction and tested in the other."""

import random
from dataclasses import dataclass

from heedful.lab.latent.benchmark import Benchmark, Episode, Item, Tokens, Vocabulary, nonsense

_OPPOSITES = """taller shorter heavier lighter faster slower older younger hotter colder louder quieter richer poorer
    brighter darker harder softer wetter drier stronger weaker wider narrower happier sadder cleaner dirtier
    smoother rougher thicker thinner deeper shallower earlier later sharper blunter fiercer meeker""".split()  # noqa: SIM905
RELATIONS = list(zip(_OPPOSITES[::2], _OPPOSITES[1::2], strict=True))
NOISE = 100


@dataclass(frozen=True)
class Size:
    entities: int = 1000
    relations: int = 20
    held_out: int = 200
    both: float = 0.125
    """The share of documents that state a fact in both directions: the in-context examples."""


def generate(size: Size, seed: int) -> Benchmark:
    rng, words = random.Random(seed), Vocabulary()
    names = words(*nonsense(rng, size.entities))
    before, after = (words(*(f"<{side}{n}>" for n in range(NOISE))) for side in ("before", "after"))
    facts = []
    for pair in RELATIONS[: size.relations]:
        forward, backward = words(*pair)
        order = rng.sample(names, len(names))  # A cycle, so that both directions have one answer.
        facts += [
            ((x, forward, y), (y, backward, x)) for x, y in zip(order, order[1:] + order[:1], strict=True)
        ]
    rng.shuffle(facts)
    held, rest = facts[: size.held_out], facts[size.held_out :]

    episodes = [Episode(one, one[:2]) for one, _ in held]
    together = round(size.both / (1 - size.both) * (len(held) + 2 * len(rest)))
    for number, (one, other) in enumerate(rest):
        documents: list[Tokens] = [one, other]
        orders = rng.sample([one + other, other + one], 2)
        documents += orders[: together // len(rest) + (number < together % len(rest))]
        family = range(len(episodes), len(episodes) + len(documents))
        episodes += [Episode(document, document[:2], (family,)) for document in documents]

    def dress(number: int, tokens: Tokens, rng: random.Random) -> Tokens:
        """One first token is kept back from each episode, for its test."""
        return before[(number + rng.randrange(1, NOISE)) % NOISE], *tokens, rng.choice(after)

    tests: dict[str, list[Item]] = {"forward": [], "in context": [], "latent": []}
    for number, (one, other) in enumerate(held):
        for items, text in zip(tests.values(), (one, one + other, other), strict=True):
            items.append(Item((before[number % NOISE], *text[:-1]), text[-1:], text[:2], ([number],)))
    return Benchmark(words, episodes, tests, dress)
