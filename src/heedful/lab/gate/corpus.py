"""Reads the training corpus, whose formats are in its README. Files whose number ends in 5 are for validation."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import date
from pathlib import Path
from typing import NamedTuple

FOLDER = Path(__file__).parent.parent / "corpus"
MARK = re.compile(r"\{([LAIREXGF])(\*?):([^{}]*)\}")
_PART = re.compile(r"<(who|in|on):([^<>]*)>")
PLAIN, HARD = "[a-g]", "[h-z]"
"""The first letters of the documents' files. The hard ones also label values, names, headings and questions."""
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
    is_heading: bool = False


class Value(NamedTuple):
    line: int
    text: str
    whole: bool
    """Its line says nothing without it."""


@dataclass
class Sample:
    """A labelled document. Lines are counted from 0."""

    name: str
    lines: list[Line] = field(default_factory=list)
    topics: list[tuple[list[str], set[int]]] = field(default_factory=list)
    answered: list[tuple[str, int, str]] = field(default_factory=list)
    unanswered: list[str] = field(default_factory=list)
    instructions: list[tuple[str, str]] = field(default_factory=list)
    values: list[tuple[list[str], list[Value]]] = field(default_factory=list)
    names: list[str] | None = None
    asked: list[tuple[str, set[int]]] = field(default_factory=list)
    """Each numbered question, with the topics that it asks about."""

    def render(self) -> tuple[str, list[tuple[int, int]]]:
        """The text that a user would give, and where each line is in it."""
        text, heading, places = "", "", []
        for line in self.lines:
            if line.is_heading:
                text += f"\n\n# {line.text}"
                places.append((len(text) - len(line.text), len(text)))
                text += "\n"
                continue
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


def _lines(kind: str, validation: bool | None, series: str = "") -> Iterator[str]:
    for file in sorted((FOLDER / kind).glob(f"{series}*.txt")):
        if validation is None or file.stem.endswith("5") == validation:
            yield from filter(None, map(str.strip, file.read_text("utf-8").splitlines()))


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


def instructions(validation: bool, allowed: str = "L") -> list[str]:
    """Marked lines, with those of the documents. Topics that are merely allowed get the mark `allowed`."""
    own = [line for sample in samples(validation, "") for line, _ in sample.instructions]
    return [line.replace("{A", "{" + allowed) for line in (*_lines("instructions", validation), *own)]


def some_instructions(series: str) -> list[str]:
    """The marked training lines of the files whose names start so."""
    return list(_lines("instructions", False, series))


def samples(validation: bool, series: str = PLAIN) -> list[Sample]:
    found: list[Sample] = []
    heading = ""
    for line in _lines("documents", validation, series):
        kind, _, rest = line.partition(" ")
        if kind == "###":
            found.append(Sample(rest))
            heading = ""
        elif kind == "#":
            heading = rest
        elif kind.isdigit():
            found[-1].lines.append(parse_line(rest, heading, found[-1].lines))
        else:
            _label(found[-1], kind, rest)
    return found


def parse_line(text: str, heading: str, before: list[Line]) -> Line:
    if text.startswith("+ ") and before:
        return Line(text[2:], heading, before[-1].speaker, continues=True)
    if text.startswith("# "):
        return Line(text[2:], is_heading=True)
    said = _SPEAKER.fullmatch(text) if not re.search(r"; [^;:]+: ", text) else None
    return Line(said[2], heading, said[1]) if said else Line(text, heading)


def _label(sample: Sample, kind: str, rest: str) -> None:
    left, _, right = (side.strip() for side in (rest.partition if kind == "V" else rest.rpartition)(" ="))
    wordings = [one.strip() for one in left.split(";")]
    if kind == "T":
        for number in (int(one[1:]) for one in right.split() if one.startswith("q")):
            sample.asked[number - 1][1].add(len(sample.topics))
        sample.topics.append((wordings, {int(one) - 1 for one in right.split() if one.isdigit()}))
    elif kind == "V":
        listed = re.findall(r"(?:^| \| )(\d+)(!?) (.+?)(?= \| \d+!? |$)", right)
        sample.values.append((wordings, [Value(int(n) - 1, text, bool(whole)) for n, whole, text in listed]))
    elif kind == "P":
        sample.names = [name.strip() for name in rest.split(" | ") if name]
    elif kind == "I":
        sample.instructions.append((left, right))
    elif kind == "N":
        sample.unanswered.append(rest)
    elif kind.startswith("Q"):
        if answered := re.fullmatch(r"(.*?) = (\d+) \| (.*)", rest):
            sample.answered.append((answered[1], int(answered[2]) - 1, answered[3]))
        else:
            sample.unanswered.append(left)
        if kind != "Q":
            sample.asked.append((answered[1] if answered else left, set()))


def kinds() -> list[tuple[str, tuple[str, ...]]]:
    """Topics, each with the kinds of personal data that it takes in."""
    found, named = [], tuple[str, ...]()
    for line in filter(None, (FOLDER / "kinds.txt").read_text("utf-8").splitlines()):
        if line.startswith("#"):
            named = tuple(kind for kind in line.split()[1:] if kind != "none")
        else:
            found.append((line.strip(), named))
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
