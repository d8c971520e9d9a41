"""A scope as JSON Lines: a header, then one episode a line. Vectors are made again on import."""

import json
import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from typing import Any

from heedful.errors import InputError
from heedful.intake.limits import check_text
from heedful.records import SLOT
from heedful.store.episode import Episode, from_json, to_json
from heedful.text import checks, files

VERSION = 1
Snapshot = tuple[str | None, Mapping[str, float], Sequence[Episode]]
"""A policy, each source's log-weight, and the episodes."""


def lines(snapshot: Snapshot) -> Iterator[str]:
    policy, trust, episodes = snapshot
    header = {
        "heedful": "export",
        "version": VERSION,
        "documents": len(episodes),
        "policy": policy,
        "trust": trust,
    }
    yield json.dumps(header) + "\n"
    for episode in episodes:
        yield json.dumps(to_json(episode)) + "\n"


def write(path: Path, snapshot: Snapshot) -> None:
    """The file is its owner's alone, and an old one is replaced only by a whole new one."""
    try:
        if path.is_file() and path.stat().st_size >= 512 and _is_database(path):
            raise InputError(f"{path} is a store; export to another file.")
        if path.exists() and not path.is_file():
            raise InputError(f"{path} is not a file; give the name of one to export to.")
        with files.replacing(path) as file:
            file.writelines(line.encode() for line in lines(snapshot))
    except OSError as error:
        raise InputError(f"Can't write {path}: {error.strerror}.") from error


def _is_database(path: Path) -> bool:
    # Through SQLite, since closing a plain descriptor would drop this process's locks on a store.
    import sqlite3
    from contextlib import closing

    try:
        with closing(sqlite3.connect(f"{path.resolve().as_uri()}?mode=ro", timeout=0, uri=True)) as db:
            db.execute("PRAGMA schema_version")
    except sqlite3.Error as error:
        return error.sqlite_errorname == "SQLITE_BUSY"
    return True


def read(path: Path) -> Snapshot:
    try:
        data = path.read_bytes()
    except OSError as error:
        raise InputError(f"Can't read {path}: {error.strerror}.") from error
    return parse(data, str(path))


def parse(data: bytes, name: str) -> Snapshot:
    try:
        text = data.decode(json.detect_encoding(data))
        first, *rest = (line for line in text.replace("\r", "\n").split("\n") if line.strip())
        header = json.loads(first)
        if header["heedful"] != "export":
            raise ValueError
        newer = header["version"] > VERSION
    except (ValueError, LookupError, TypeError, RecursionError):
        raise InputError(f"{name} is not a Heedful export.") from None
    if newer:
        raise InputError(
            f"{name} was made by a newer Heedful (format {header['version']}); upgrade to import it."
        )
    if len(rest) != header.get("documents"):
        raise InputError(
            f"{name} is cut short or edited: its header counts {header.get('documents')} documents."
        )
    episodes: dict[str, Episode] = {}
    number = 1
    try:
        trust = {checks.name(source, "source"): _finite(weight) for source, weight in header["trust"].items()}
        policy = checks.instruction(header["policy"])
        for number, line in enumerate(rest, 2):  # noqa: B007
            episode = _checked(from_json(json.loads(line)))
            episodes[episode.id] = episode
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError, OverflowError):
        raise InputError(f"{name} is damaged at line {number}, so nothing was imported.") from None
    return policy, trust, list(episodes.values())


def _finite(value: Any) -> float:
    if not math.isfinite(value):
        raise ValueError
    return float(value)


def _in_order(ranges: Iterable[Sequence[Any]], length: int) -> bool:
    offsets = [0, *(offset for one in ranges for offset in one[:2]), length]
    return all(type(a) is int and a <= b for a, b in pairwise(offsets))


def _checked(episode: Episode) -> Episode:
    labels = [
        at for p in episode.spans for at in (*p.headings, *p.cells, *p.columns, *filter(None, [p.speaker]))
    ]
    layers = [
        episode.marks,
        episode.overrules,
        [(p.start, p.end) for p in episode.spans],
        *([at] for at in labels),
    ]
    topics = [rule.topic for rule in episode.rules]
    for text in (episode.text, episode.title, episode.format or "", *episode.warnings, *topics):
        check_text(text)
    if not all(_in_order(layer, len(episode.text)) for layer in layers) or SLOT not in (
        episode.format or SLOT
    ):
        raise ValueError
    if not all(0 <= mark.confidence <= 1 for mark in episode.marks) or type(episode.archive) is not bool:
        raise ValueError
    if not all(type(span.block) is int for span in episode.spans):
        raise ValueError
    return replace(
        episode,
        id=checks.name(episode.id, "id"),
        instruction=checks.instruction(episode.instruction),
        source=None if episode.source is None else checks.name(episode.source, "source"),
        at=checks.moment(episode.at),
        metadata=checks.metadata(episode.metadata),
    )
