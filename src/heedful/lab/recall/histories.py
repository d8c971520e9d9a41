"""Reads the corpus's dated chats, notes and manuals, whose format is in its README, and makes examples of them."""

import random
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import date
from itertools import pairwise
from typing import NamedTuple

from heedful import intake
from heedful.lab.gate import corpus
from heedful.lab.recall.examples import Example
from heedful.models.encoder import DEFAULT_ENCODER, open_encoder
from heedful.recall.judge import open_quick_judge
from heedful.recall.query import asks_when_it_happened
from heedful.recall.statements import Relation, Statement
from heedful.recall.tense import Tense

ROLES = {"u": "user", "a": "assistant"}
_SIGNS = {">": Relation.REPLACES, "!": Relation.ENDS, "=": Relation.REPEATS, "+": Relation.ADDS}
_TENSES = {"QP ": Tense.PREVIOUS, "QF ": Tense.FIRST}
_SIGN = re.compile(r" ([>!=+&|]) ")
_TURN = re.compile(r"(\w+): (.*)")


class Question(NamedTuple):
    text: str
    values: list[str]
    """Words of each statement that answers it, in the order in which they were said."""
    signs: list[str]
    """How each but the first bears on the one before."""
    former: list[tuple[str, Tense]]
    """Questions that ask for a value that was replaced."""

    @property
    def standing(self) -> list[str]:
        """The values that a right answer holds; or if `|` sets them apart, of which it holds any."""
        last = max((n for n, sign in enumerate(self.signs, 1) if sign in ">!="), default=0)
        return self.values[last:]


@dataclass
class History:
    sittings: list[tuple[str | None, list[str]]] = field(default_factory=list)
    """A date, and the lines of that day."""
    questions: list[Question] = field(default_factory=list)


def read(validation: bool, series: str = "") -> list[History]:
    found: list[History] = []
    for file in sorted((corpus.FOLDER / "histories").glob(f"{series}*.txt")):
        for line in file.read_text("utf-8").splitlines() if file.stem.endswith("5") == validation else ():
            if line.startswith("### "):
                found.append(History())
            elif line.startswith("@ "):
                found[-1].sittings.append((line[2:], []))
            elif line.startswith("Q "):
                question, _, answers = line[2:].partition(" =")
                parts = _SIGN.split(answers.strip()) if answers else []
                found[-1].questions.append(Question(question, parts[::2], parts[1::2], []))
            elif line[:3] in _TENSES:
                found[-1].questions[-1].former.append((line[3:], _TENSES[line[:3]]))
            else:
                found[-1].sittings = found[-1].sittings or [(None, [])]
                found[-1].sittings[-1][1].append(line)
    return found


def messages(lines: Sequence[str]) -> list[dict[str, str]]:
    """Empty unless the lines are a chat."""
    turns = [turn for line in lines if (turn := _TURN.fullmatch(line))]
    named = [
        {"role": ROLES.get(t[1], "user"), "content": t[2], **({} if t[1] in ROLES else {"name": t[1]})}
        for t in turns
    ]
    return named if len(turns) == len(lines) else []


def _statements(history: History, dated: bool = False) -> Iterator[Statement]:
    """As intake splits them, and as the judge is shown them."""
    for day, lines in history.sittings:
        chat = messages(lines)
        content = intake.from_messages(chat) if chat else intake.from_text("\n".join(lines))
        text, before, above, last = content.text, "", "", ""
        for span in (span for span in content.spans if span.kind != "heading"):
            speaker = text[slice(*span.speaker)] if span.speaker else ""
            headings = " > ".join(text[slice(*one)] for one in span.headings[-3:])
            context = " > ".join(
                filter(None, [headings, ", ".join(text[slice(*one)] for one in span.columns)])
            )
            before = before if headings == above and not span.columns else ""
            said = Statement(text[span.start : span.end], speaker, context, before)
            yield said.dated(date.fromisoformat(day[:10])) if dated and day else said
            before, above, last = f"{before} {said.text if speaker == last else said.said}", headings, speaker


def _rows(question: Question, said: Sequence[Statement]) -> list[int]:
    """The statement that has each of its values."""
    rows: list[int] = []
    for value, sign in zip(question.values, ["|", *question.signs], strict=False):
        start = 0 if sign == "|" else rows[-1] + (sign != "&")
        rows.append(next(n for n in range(start, len(said)) if value in said[n].text))
    return rows


def _hardest(question: str, rows: Sequence[int], said: Sequence[Statement]) -> list[int]:
    """Those that the shipped quick judge likes best first, as it would hand them to the judge."""
    odds = open_quick_judge().odds([(question, said[row]) for row in rows])
    return [row for _, row in sorted(zip(odds, rows, strict=True), reverse=True)]


def examples(
    histories: Sequence[History], rng: random.Random, misses: int = 1, skimmed: int = 0
) -> Iterator[Example]:
    """Each question with its answers, and with `misses` of the wrong statements that search would bring.

    With `skimmed`, the quick judge picks those from so many.
    """
    encoder = open_encoder(DEFAULT_ENCODER)
    for history in histories:
        plain, dated = (list(_statements(history, one)) for one in (False, True))
        questions = _reworded(history, rng)
        cosines = (
            encoder.encode([one.text for one in questions])
            @ encoder.encode([f"{one.context}: {one.text}".removeprefix(": ") for one in plain]).T
        )
        for question, likeness in zip(questions, cosines, strict=True):
            rows, said = _rows(question, plain), dated if asks_when_it_happened(question.text) else plain
            for row, value, sign in zip(rows, question.values, [">", *question.signs], strict=False):
                if sign != "!":
                    yield Example(question.text, said[row], True, value)
            # A statement that echoes an answer is neither right nor wrong.
            wrong = [
                row
                for row in sorted(range(len(said)), key=lambda row: -likeness[row] - 0.25 * rng.random())
                if not any(value.lower() in said[row].text.lower() for value in question.values)
            ]
            wrong[:skimmed] = _hardest(question.text, wrong[:skimmed], said)
            for row in wrong[: misses + (not rows)]:
                yield Example(question.text, said[row], False, weight=misses**-0.5)
            for (first, second), sign in zip(pairwise(rows), question.signs, strict=True):
                if sign in _SIGNS:
                    yield Example(question.text, plain[second], _SIGNS[sign], earlier=plain[first])
            later = [row for row in wrong if rows and row > rows[0]]
            if later and history.sittings[0][0]:
                other = plain[rng.choice(later[:misses])]
                yield Example(question.text, other, Relation.UNRELATED, earlier=plain[rows[0]])


def _reworded(history: History, rng: random.Random) -> list[Question]:
    """Its questions, and one for each replaced value. Every value answers that too: their order settles which."""
    former = [one._replace(text=rng.choice(one.former)[0]) for one in history.questions if one.former]
    return history.questions + former


def distractions(histories: Sequence[History], rng: random.Random) -> Iterator[Example]:
    """A statement that answers or changes one thing, put to a question about another."""
    while True:
        history = rng.choice(histories)
        answered, said = [one for one in history.questions if one.values], list(_statements(history))
        if len(answered) < 2:
            continue
        question, other = rng.sample(answered, 2)
        first, last = (
            next(one for one in said if value in one.text) for value in (question.values[0], other.values[-1])
        )
        if any(value.lower() in last.text.lower() for value in question.values):
            continue
        if history.sittings[0][0] and said.index(first) < said.index(last) and rng.random() < 0.4:
            yield Example(question.text, last, Relation.UNRELATED, earlier=first)
        else:
            yield Example(question.text, last, False)
