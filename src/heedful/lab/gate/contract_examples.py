"""Stretches of made-up contracts, from sentences of known clause types.

Every sentence's type is known, so a stretch can be asked about any type, and mostly holds none of it. So it is in a
long contract, and seldom in the corpus's short documents.
"""

import random
from collections.abc import Iterator
from typing import NamedTuple

from heedful.lab.gate import corpus
from heedful.lab.gate.corpus import Line
from heedful.lab.gate.examples import Example, Topic
from heedful.text.terms import terms


class ClauseType(NamedTuple):
    wordings: list[str]
    family: int
    """Types of one family overlap, so one's sentences are no counterexample to another."""
    sentences: list[str]


def clause_types() -> list[ClauseType]:
    found, family, whole = list[ClauseType](), 0, list[str]()
    for line in (corpus.FOLDER / "clauses.txt").read_text("utf-8").splitlines():
        mark, _, wordings = line.partition(" ")
        if mark == "##":
            family, whole = family + 1, []
            if wordings:
                found.append(ClauseType(wordings.split("; "), family, whole))
        elif mark == "#":
            found.append(ClauseType(wordings.split("; "), family, []))
        else:
            found[-1].sentences.append(line)
            whole.append(line)
    return found


def stretches(rng: random.Random) -> Iterator[Example]:
    types = clause_types()
    typed = {sentence: one for one in types for sentence in one.sentences}
    while True:
        sentences = rng.sample(list(typed), rng.randint(3, 7))
        held = terms(" ".join(sentences))
        # Near misses: a type is asked about more often where the stretch has the words of its name.
        weights = [1 + 4 * sum(map(held.count, terms(one.wordings[0]))) for one in types]
        present = typed[rng.choice(sentences)]
        asked = [present] if rng.random() < 0.6 else []
        asked += rng.choices(types, weights, k=rng.randint(1, 5))
        topics = []
        for one in {one.wordings[0]: one for one in asked}.values():
            covered = frozenset(n for n, sentence in enumerate(sentences) if sentence in one.sentences)
            related = frozenset(
                n for n, sentence in enumerate(sentences) if typed[sentence].family == one.family
            )
            wording = one.wordings[0] if rng.random() < 0.6 else rng.choice(one.wordings)
            topics.append(Topic(wording, covered, related - covered))
        lines = [_line(sentence, typed[sentence].wordings[0], rng) for sentence in sentences]
        yield Example(lines, rng.sample(topics, len(topics)))


def _line(sentence: str, title: str, rng: random.Random) -> Line:
    number, chance = f"{rng.randint(1, 19)}.{rng.randint(1, 9)}", rng.random()
    if chance < 0.15:
        return Line(sentence, f"{number} {title.title()}")
    return Line(f"{number} {sentence}" if chance < 0.4 else sentence)
