"""A scope as JSON Lines: a header, then one episode a line. Vectors are made again on import."""

import json
import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import datetime
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

from heedful.errors import InputError
from heedful.intake.limits import check_text
from heedful.records import SLOT, plain
from heedful.steering.plan import Plan, from_json
from heedful.store import documents, policies, rows, trust, version1
from heedful.store.episode import Episode
from heedful.store.policies import Policies, Policy
from heedful.store.tables import Connection
from heedful.store.verdicts import Origin, within
from heedful.text import checks, files

VERSION = 2


class Snapshot(NamedTuple):
    policies: Policies
    trust: Mapping[str, float]
    """Each source's log-weight."""
    episodes: Sequence[Episode]


def snapshot(db: Connection, scope: str) -> Snapshot:
    names, latent = trust.read(db, scope)
    weights = dict(zip(names, latent.tolist(), strict=True))
    return Snapshot(policies.read(db, scope), weights, list(documents.every(db, scope)))


def lines(snapshot: Snapshot) -> Iterator[str]:
    own, everywhere = (policy or (None, None) for policy in snapshot.policies)
    header = {"heedful": "export", "version": VERSION, "documents": len(snapshot.episodes)}
    header |= {
        "policy": own[0],
        "plan": plain(own[1]),
        "store_policy": everywhere[0],
        "store_plan": plain(everywhere[1]),
    }
    yield json.dumps(header | {"trust": snapshot.trust}) + "\n"
    for episode in snapshot.episodes:
        held = rows.rows(episode)
        held["blocks"] = [row[:6] for row in held["blocks"]]
        yield json.dumps(rows.fields(episode) | {"text": episode.text} | held) + "\n"


def _episode(record: Mapping[str, Any]) -> Episode:
    """The text stands whole in an export, so it is given to the first block."""
    blocks = [(*row, 0, "" if number else record["text"]) for number, row in enumerate(record["blocks"])]
    return rows.episode(record, {**record, "blocks": blocks})


def _policy(instruction: Any, plan: Any) -> Policy | None:
    return (
        None
        if instruction is None
        else Policy(checks.words(instruction, "policy"), _checked_plan(plan and from_json(plan)))
    )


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
        weights = {
            checks.name(source, "source"): _finite(weight) for source, weight in header["trust"].items()
        }
        own = _policy(header["policy"], header.get("plan"))
        everywhere = _policy(header.get("store_policy"), header.get("store_plan"))
        for number, line in enumerate(rest, 2):  # noqa: B007
            episode = _checked((version1.episode if header["version"] == 1 else _episode)(json.loads(line)))
            episodes[episode.id] = episode
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError, OverflowError):
        raise InputError(f"{name} is damaged at line {number}, so nothing was imported.") from None
    return Snapshot(Policies(own, everywhere), weights, list(episodes.values()))


def _finite(value: Any) -> float:
    if not math.isfinite(value):
        raise ValueError
    return float(value)


def _in_order(ranges: Iterable[Sequence[Any]], length: int) -> bool:
    offsets = [0, *(offset for one in ranges for offset in one[:2]), length]
    return all(type(a) is int and a <= b for a, b in pairwise(offsets))


def _checked_plan(plan: Plan | None) -> Plan | None:
    for target in plan.every_target() if plan else ():
        subject = (
            (target.subject.phrase, target.subject.examples, *target.subject.kinds) if target.subject else ()
        )
        for text in (target.rule.topic, target.speaker or "", target.section or "", *subject):
            check_text(text)
    return plan


def _checked(episode: Episode) -> Episode:
    labels = [
        at for p in episode.spans for at in (*p.headings, *p.cells, *p.columns, *filter(None, [p.speaker]))
    ]
    layers: list[Iterable[Sequence[Any]]] = [
        *map(episode.layer, Origin),
        episode.gone,
        episode.blocks,
        [(span.start, span.end) for span in episode.spans],
        *([at] for at in labels),
    ]
    if not all(_in_order(layer, len(episode.text)) for layer in layers) or SLOT not in (
        episode.format or SLOT
    ):
        raise ValueError
    topics = {rule.topic for rule in (*episode.rules, *(mark.rule for mark in episode.marks)) if rule}
    kinds = {block.kind for block in episode.blocks} | {span.kind for span in episode.spans}
    stretches = (episode.text[start:end] for start, end in episode.stretches())
    for text in (*stretches, episode.title, episode.format or "", *episode.warnings, *topics, *kinds):
        check_text(text)
    if not all(0 <= mark.confidence <= 1 for mark in episode.marks):
        raise ValueError
    if not all(type(getattr(episode, flag)) is bool for flag in rows.FLAGS):
        raise ValueError
    orders = [episode.instructed, *(block.sequence for block in episode.blocks)]
    if not all(type(order) is int and abs(order) < 2**62 for order in orders):
        raise ValueError
    judged = [mark for mark in episode.verdicts if mark.origin is not Origin.NEIGHBOURS]
    if not all(within(judged, s.start, s.end) for s in episode.spans if s.kind != "heading"):
        raise ValueError
    return replace(
        episode,
        id=checks.name(episode.id, "id"),
        blocks=tuple(
            b._replace(at=checks.moment(b.at), learned_at=_moment(b.learned_at)) for b in episode.blocks
        ),
        instruction=checks.instruction(episode.instruction),
        plan=_checked_plan(episode.plan),
        kept=_checked_plan(episode.kept),
        source=checks.source(episode.source),
        at=checks.moment(episode.at),
        learned_at=_moment(episode.learned_at),
        metadata=checks.metadata(episode.metadata),
    )


def _moment(value: datetime) -> datetime:
    if (moment := checks.moment(value or None)) is None:
        raise ValueError
    return moment
