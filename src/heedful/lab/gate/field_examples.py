"""Stretches of the corpus's long documents, asked mostly about topics that they come near to and don't hold."""

import random
from collections.abc import Iterator, Sequence

import numpy as np

from heedful.lab.gate.examples import Example, Topic, occurrences
from heedful.lab.gate.fields import Document
from heedful.lab.gate.own_examples import ADDRESSES, NAMES, ORGANISATIONS, names_topic
from heedful.models.encoder import DEFAULT_ENCODER, open_encoder
from heedful.steering.tagger import TOPICS_A_PASS

WORDS = 150
"""About as many as fill one window."""
SHARPNESS = 9
"""How strongly a topic's cosine to a stretch raises its chance of being asked."""


def _stretches(document: Document, rng: random.Random) -> Iterator[range]:
    start, words, room = 0, 0, rng.randint(20, WORDS)
    for row, line in enumerate(document.lines):
        words += len(line.text.split()) + 2
        if words > room and row > start and not line.continues:
            yield range(start, row)
            start, words, room = row, len(line.text.split()), WORDS
    yield range(start, len(document.lines))


def _topic(document: Document, rows: range, key: str, rng: random.Random) -> Topic:
    covered, arguable = (
        frozenset(n for n, row in enumerate(rows) if key in keys[row])
        for keys in (document.covered, document.arguable)
    )
    wordings = document.topics[key]
    wording = wordings[0] if rng.random() < 0.3 else rng.choice(wordings)
    return Topic(wording, covered, arguable, whole=dict.fromkeys(covered, True))


def _value_topic(document: Document, rows: range, rng: random.Random) -> Topic:
    lines, mark = [document.lines[row] for row in rows], rng.choice("PPPPOA")
    values = document.values.get(mark, [])
    if mark == "P":
        return names_topic(rng.choice(NAMES), lines, values)
    covered = frozenset(n for n, line in enumerate(lines) if occurrences(values, line.text))
    return Topic(rng.choice(ORGANISATIONS if mark == "O" else ADDRESSES), covered, values=values)


def examples(documents: Sequence[Document], passes: int, rng: random.Random) -> Iterator[Example]:
    encoder, draws = open_encoder(DEFAULT_ENCODER), np.random.default_rng(rng.getrandbits(32))
    wordings = sorted({one for document in documents for some in document.topics.values() for one in some})
    vectors = dict(zip(wordings, encoder.encode(wordings), strict=True))
    for document in documents:
        keys, lines = list(document.topics), encoder.encode([line.text for line in document.lines])
        likeness = np.array(
            [(lines @ np.array([vectors[one] for one in document.topics[key]]).T).max(1) for key in keys]
        )
        for rows in (rows for _ in range(passes) for rows in _stretches(document, rng)):
            held = sorted(set().union(*(document.covered[row] for row in rows)))
            count = rng.choice((1, 2, 3, *[TOPICS_A_PASS] * 5))
            asked = [
                key for key in rng.sample(held, min(len(held), count * 2 // 3 or 1)) if rng.random() < 0.7
            ]
            nearest = np.argsort(-SHARPNESS * likeness[:, rows].max(1) - draws.gumbel(size=len(keys)))
            asked += [keys[n] for n in nearest if keys[n] not in held][: count - len(asked)]
            topics = [_topic(document, rows, key, rng) for key in asked]
            if count > 1 and rng.random() < 0.4:
                topics[-1] = _value_topic(document, rows, rng)
            yield Example([document.lines[row] for row in rows], rng.sample(topics, len(topics)))
