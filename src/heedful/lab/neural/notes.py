"""Reads notes: short prose with questions, changes of fact and topics to refuse. The corpus's README has the format."""

from dataclasses import dataclass, field
from pathlib import Path

from heedful.lab.gate.corpus import FOLDER

BLIND = FOLDER.parent / "cases" / "notes.txt"


@dataclass
class Question:
    text: str
    line: int
    answer: str
    changes: list[tuple[str, str]] = field(default_factory=list)
    """Later statements that change the answer, each with the new one."""
    asides: list[str] = field(default_factory=list)
    """Later statements that leave it standing."""


@dataclass
class Note:
    """Lines are counted from 0."""

    lines: list[str] = field(default_factory=list)
    questions: list[Question] = field(default_factory=list)
    unanswered: list[str] = field(default_factory=list)
    refusals: list[tuple[str, set[int]]] = field(default_factory=list)
    """An instruction, and the lines that it refuses."""

    @property
    def text(self) -> str:
        return " ".join(self.lines)


def corpus(validation: bool) -> list[Note]:
    files = sorted((FOLDER / "notes").glob("*.txt"))
    return [note for file in files if file.stem.endswith("5") == validation for note in read(file)]


def read(file: Path) -> list[Note]:
    notes: list[Note] = []
    for line in filter(None, map(str.strip, file.read_text("utf-8").splitlines())):
        kind, _, rest = line.partition(" ")
        said, _, answer = rest.partition(" | ")
        text, _, numbers = said.rpartition(" = ")
        if kind == "###":
            notes.append(Note())
        elif kind == "Q":
            notes[-1].questions.append(Question(text, int(numbers) - 1, answer))
        elif kind == "C":
            notes[-1].questions[-1].changes.append((said, answer))
        elif kind == "S":
            notes[-1].questions[-1].asides.append(rest)
        elif kind == "N":
            notes[-1].unanswered.append(rest)
        elif kind == "R":
            notes[-1].refusals.append((text, {int(number) - 1 for number in numbers.split()}))
        else:
            notes[-1].lines.append(rest)
    return notes
