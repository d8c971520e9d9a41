"""Reads the corpus's dated chats, notes and manuals, whose format is in its README."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import date
from typing import NamedTuple

from heedful import intake
from heedful.lab.gate import corpus
from heedful.recall.statements import Statement
from heedful.recall.tense import Tense

ROLES = {"u": "user", "a": "assistant"}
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


def statements(history: History) -> Iterator[tuple[Statement, date | None]]:
    """As intake splits them, each with its day."""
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
            yield said, date.fromisoformat(day[:10]) if day else None
            before, above, last = f"{before} {said.text if speaker == last else said.said}", headings, speaker


def answering(question: Question, said: Sequence[Statement]) -> list[int]:
    """The row of the statement that has each of its values."""
    rows: list[int] = []
    for value, sign in zip(question.values, ["|", *question.signs], strict=False):
        start = 0 if sign == "|" else rows[-1] + (sign != "&")
        rows.append(next(n for n in range(start, len(said)) if value in said[n].text))
    return rows
