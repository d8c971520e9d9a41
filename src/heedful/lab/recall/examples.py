"""The judge's examples from the corpus's documents and from public sets."""

import itertools
import json
import random
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from heedful.lab.gate import corpus
from heedful.recall.statements import Statement
from heedful.text.terms import terms

SENTENCE = re.compile(r".+?(?:(?<![A-Z])[.!?](?=\s+[A-Z\"])|$)\s*", re.S)


class Example(NamedTuple):
    question: str
    statement: Statement
    label: int
    """Whether the statement answers; or with `earlier`, its `Relation` to that."""
    value: str = ""
    """The words that answer."""
    earlier: Statement | None = None
    weight: float = 1
    """Less for each of a question's many wrong statements, or they would teach the judge to turn everything down."""


def likest(question: str, texts: Sequence[str], rng: random.Random) -> list[int]:
    """Those that share most words with the question first, as search would bring them."""
    asked = set(terms(question))
    shared = [len(asked.intersection(terms(text))) + 1.5 * rng.random() for text in texts]
    return sorted(range(len(texts)), key=lambda row: -shared[row])


def _line(lines: Sequence[corpus.Line], number: int, rng: random.Random) -> Statement:
    line, above = lines[number], [one for one in lines[:number] if one.is_heading]
    start = lines.index(above[-1]) + 1 if above else 0
    earlier = lines[start:number][-rng.choice([1, 1, 2]) :] if line.continues or rng.random() < 0.85 else []
    before = " ".join(Statement(one.text, "" if one.continues else one.speaker).said for one in earlier)
    return Statement(line.text, line.speaker, above[-1].text if above else line.heading, before)


def from_documents(samples: Sequence[corpus.Sample], rng: random.Random) -> Iterator[Example]:
    for sample in samples:
        texts = ["" if line.is_heading else line.text for line in sample.lines]
        for question, answer, value in [*sample.answered, *((one, -1, "") for one in sample.unanswered)]:
            if answer >= len(texts) or (answer >= 0 and not texts[answer]):
                continue
            if answer >= 0:
                yield Example(question, _line(sample.lines, answer, rng), True, value)
            wrong = [n for n in likest(question, texts, rng) if n != answer and texts[n]]
            wrong = [n for n in wrong if not value or value not in texts[n]]
            if answer + 1 in wrong and answer >= 0 and rng.random() < 0.2:
                wrong = [answer + 1]  # The answer is in view, but is not the statement.
            if wrong and (answer < 0 or rng.random() < 0.65):
                yield Example(question, _line(sample.lines, wrong[0], rng), False)
            elif rng.random() < 0.4:
                others = [(one.lines, n) for one in rng.choices(samples, k=12) for n in range(len(one.lines))]
                others = [(lines, n) for lines, n in others if lines is not sample.lines]
                for row in likest(question, [lines[n].text for lines, n in others], rng)[:1]:
                    yield Example(question, _line(*others[row], rng), False)


def squad(path: Path, validation: bool) -> list[dict[str, Any]]:
    """Every eighth run of ten paragraphs is for validation."""
    lines = path.read_text("utf-8").splitlines()
    return [json.loads(line) for row, line in enumerate(lines) if (row // 10 % 8 == 7) == validation]


def from_squad(path: Path, rng: random.Random) -> Iterator[Example]:
    """A question's own sentence, the likest other of its paragraph, or the likest of another paragraph."""
    records = squad(path, False)
    for _ in itertools.count():
        record = records[row := rng.randrange(len(records))]
        label, text = rng.choice(record["labels"]), record["text"]
        if not label["ranges"] and rng.random() < 0.8:
            continue
        if elsewhere := bool(label["ranges"]) and rng.random() < 0.25:
            text = records[row - rng.randint(1, 2)]["text"]
        sentences = list(SENTENCE.finditer(text))
        likely = likest(label["query"], [one[0] for one in sentences], rng)
        number, answers = likely[0], False
        if label["ranges"] and not elsewhere:
            own = next(n for n, one in enumerate(sentences) if label["ranges"][0][0] < one.end())
            answers = len(sentences) == 1 or rng.random() < 0.75
            number = own if answers else next(n for n in likely if n != own)
        said, value = sentences[number][0].strip(), label.get("answer") or ""
        if len(said) < 400 and (answers or not (value and value in said)):
            before = text[: sentences[number].start()] if rng.random() < 0.75 else ""
            yield Example(label["query"], Statement(said, before=before), answers, value * answers)
