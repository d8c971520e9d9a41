"""Reads the training corpus, whose formats are in its README. Files numbered in fives are for validation."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import date
from pathlib import Path
from typing import NamedTuple

FOLDER = Path(__file__).parent.parent / "corpus"
MARK = re.compile(r"\{([LAIREXGF])(\*?):([^{}]*)\}")
_PART = re.compile(r"<(who|in|on):([^<>]*)>")
_SPEAKER = re.compile(r"([A-Z][\w.' -]{0,24}|user|assistant): (.*)")


class Stretch(NamedTuple):
    start: int
    end: int
    label: str
    rest: bool = False


class Marked(NamedTuple):
    """An instruction, with where its phrases are and their parts."""

    text: str
    phrases: list[Stretch]
    parts: list[Stretch]


@dataclass
class Line:
    text: str
    heading: str = ""
    speaker: str = ""
    continues: bool = False


@dataclass
class Sample:
    """A labelled document. Lines are counted from 0."""

    name: str
    lines: list[Line] = field(default_factory=list)
    topics: list[tuple[list[str], set[int]]] = field(default_factory=list)
    answered: list[tuple[str, int, str]] = field(default_factory=list)
    unanswered: list[str] = field(default_factory=list)
    instructions: list[tuple[str, str]] = field(default_factory=list)

    def render(self) -> tuple[str, list[tuple[int, int]]]:
        """The text that a user would give, and where each line is in it."""
        text, heading, places = "", "", []
        for line in self.lines:
            if line.heading != heading:
                text, heading = f"{text}\n\n# {line.heading}\n", line.heading
            text += " " if line.continues else "\n" + (f"{line.speaker}: " if line.speaker else "")
            places.append((len(text), len(text) + len(line.text)))
            text += line.text
        return text + "\n", places


@dataclass
class Conversation:
    sessions: list[tuple[date, list[tuple[str, str]]]] = field(default_factory=list)
    """A date, and each turn's speaker and words."""
    questions: list[tuple[str, set[int]]] = field(default_factory=list)
    """With the turns that answer, counted from 0 through all sessions."""


def _lines(kind: str, validation: bool | None) -> Iterator[str]:
    for file in sorted((FOLDER / kind).glob("*.txt")):
        if validation is None or (file.stem[-1] in "05") == validation:
            text = file.read_text("utf-8").replace("{A:", "{L:")
            yield from filter(None, map(str.strip, text.splitlines()))


def unmark(line: str) -> Marked:
    text, phrases, parts, done = "", [], [], 0
    for mark in MARK.finditer(line):
        text += line[done : mark.start()]
        start, done, inner = len(text), mark.end(), 0
        for part in _PART.finditer(mark[3]):
            text += mark[3][inner : part.start()]
            parts.append(Stretch(len(text), len(text) + len(part[2]), part[1]))
            text, inner = text + part[2], part.end()
        text += mark[3][inner:]
        phrases.append(Stretch(start, len(text), mark[1], bool(mark[2])))
    return Marked(text + line[done:], phrases, parts)


def instructions(validation: bool) -> list[str]:
    """Marked lines, with those of the documents."""
    own = [line for sample in samples(validation) for line, _ in sample.instructions]
    return [*_lines("instructions", validation), *own]


def samples(validation: bool) -> list[Sample]:
    found: list[Sample] = []
    heading = ""
    for line in _lines("documents", validation):
        kind, _, rest = line.partition(" ")
        left, _, right = (side.strip() for side in rest.rpartition(" ="))
        if kind == "###":
            found.append(Sample(rest))
            heading = ""
        elif kind == "#":
            heading = rest
        elif kind.isdigit() and rest.startswith("+ "):
            found[-1].lines.append(Line(rest[2:], heading, found[-1].lines[-1].speaker, True))
        elif kind.isdigit():
            said = _SPEAKER.fullmatch(rest) if not re.search(r"; [^;:]+: ", rest) else None
            found[-1].lines.append(Line(said[2], heading, said[1]) if said else Line(rest, heading))
        elif kind == "T":
            found[-1].topics.append(
                ([one.strip() for one in left.split(";")], {int(n) - 1 for n in right.split()})
            )
        elif kind == "Q" and (asked := re.fullmatch(r"(.*?) = (\d+) \| (.*)", rest)):
            found[-1].answered.append((asked[1], int(asked[2]) - 1, asked[3]))
        elif kind == "N":
            found[-1].unanswered.append(rest)
        elif kind == "I":
            found[-1].instructions.append((left, right))
    return found


def conversations() -> list[Conversation]:
    found: list[Conversation] = []
    for line in _lines("conversations", None):
        kind, _, rest = line.partition(" ")
        if kind == "###":
            found.append(Conversation())
        elif kind == "@":
            found[-1].sessions.append((date.fromisoformat(rest), []))
        elif kind.isdigit():
            speaker, _, said = rest.partition(": ")
            found[-1].sessions[-1][1].append((speaker, said))
        elif kind == "Q":
            question, _, turns = rest.rpartition(" = ")
            found[-1].questions.append((question, {int(turn) - 1 for turn in turns.split()}))
    return found
