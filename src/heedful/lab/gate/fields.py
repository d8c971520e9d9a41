"""Reads the corpus's long documents, whose every line is labelled against all the topics of its field."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from heedful.lab.gate import corpus
from heedful.lab.gate.corpus import Line

_LABELLED = re.compile(r"\[([\w? ]*)\] (.+)")


@dataclass
class Document:
    topics: dict[str, list[str]]
    """The wordings of each topic of its field, by key."""
    lines: list[Line] = field(default_factory=list)
    covered: list[set[str]] = field(default_factory=list)
    """For each line, the keys of the topics that cover it."""
    arguable: list[set[str]] = field(default_factory=list)
    values: dict[str, list[str]] = field(default_factory=dict)
    """People's names under `P`, organisations' under `O` and street addresses under `A`."""


def documents(validation: bool) -> list[Document]:
    files = sorted((corpus.FOLDER / "fields").glob("*/[0-9]*.txt"))
    return [one for file in files if file.stem.endswith("5") == validation for one in read(file)]


def read(file: Path) -> list[Document]:
    listed = (line.partition(" = ") for line in _lines(file.with_name("topics.txt")))
    topics, found = {key: wordings.split("; ") for key, _, wordings in listed}, list[Document]()
    for line in _lines(file):
        mark, _, rest = line.partition(" ")
        if mark == "###":
            found.append(Document(topics))
        elif mark in ("P", "O", "A"):
            found[-1].values[mark] = [one for one in rest.split(" | ") if one]
        elif (labelled := _LABELLED.fullmatch(line)) and (
            {key.rstrip("?") for key in labelled[1].split()} <= topics.keys()
        ):
            found[-1].lines.append(corpus.parse_line(labelled[2], "", found[-1].lines))
            found[-1].covered.append({key for key in labelled[1].split() if key in topics})
            found[-1].arguable.append({key[:-1] for key in labelled[1].split() if key not in topics})
        else:
            raise ValueError(f"{file.name} has a line with no labels, or with an unknown one: {line}")
    return found


def _lines(file: Path) -> Iterator[str]:
    return filter(None, map(str.strip, file.read_text("utf-8").splitlines()))
