"""Documents and changes as the page shows them. Text is cut here, as JavaScript counts characters differently."""

import re
import textwrap
from bisect import bisect_right
from collections.abc import Iterable, Mapping, Sequence
from pathlib import PurePath
from typing import Any

from heedful.learn.writing import Change
from heedful.records import PLACEHOLDER, STRICTNESS, Listing, Rule, plain
from heedful.serve.page.rehearsal import effects
from heedful.store import documents
from heedful.store.episode import Episode
from heedful.store.tables import Connection
from heedful.store.verdicts import Mark, Origin, severity, within

View = dict[str, Any]
_MADE_UP = re.compile(r"[0-9a-f]{16,}")
"""An id that Heedful gave to a text that came without one."""
_SAID = ("start", "end", "verdict", "origin", "confidence", "doubtful", "pending", "gone")


def listing(one: Listing) -> View:
    """A name that somebody chose, such as an upload's, is the title, and the first learned words go beneath it."""
    id = one.document_id
    if _MADE_UP.fullmatch(id):
        title, beneath = (
            (one.title, "") if one.title else ("Untitled, nothing learned", one.instruction or "")
        )
    elif PurePath(id).name == one.title:
        title, beneath = one.title, "" if id == one.title else id
    else:
        title, beneath = id, one.title
    return plain(one) | {"title": title, "beneath": beneath}


def listings(db: Connection, scope: str, ids: Sequence[str]) -> dict[str, View]:
    batches = (ids[start : start + 500] for start in range(0, len(ids), 500))
    found = (one for some in batches for one in documents.listings(db, scope, None, ids=some)[0])
    return {one.document_id: listing(one) for one in found}


def document(
    episode: Episode, rules: Iterable[Rule] = (), warnings: Iterable[str] = (), text: str | None = None
) -> View:
    """`rules` are the policies'. `text` is shown in place of the stored one."""
    text, shown = text or episode.text, episode.shown()
    stretches, instructed = episode.stretches(), episode.layer(Origin.INSTRUCTION)
    starts, spans, done = [start for start, _ in stretches], [], 0
    blocks = [bisect_right(starts, mark.start) - 1 for mark in shown]
    for number, (mark, block) in enumerate(zip(shown, blocks, strict=True)):
        since, until = stretches[block]
        is_last = blocks[number + 1 : number + 2] != [block]
        spans.append(
            {
                "before": text[max(done, since) : mark.start],
                "text": text[mark.start : mark.end],
                "after": text[mark.end : until] if is_last else "",
                "block": block,
                "kind": episode.blocks[block].kind,
                "rule": plain(mark.rule),
                "outranks": plain(_outranked(mark, instructed)),
                **{name: getattr(mark, name) for name in _SAID},
            }
        )
        done = mark.end
    return {
        "id": episode.id,
        "version": episode.receipt().version,
        "instruction": episode.instruction,
        "rules": plain(episode.rules),
        "policy_rules": plain(tuple(rules)),
        "format": episode.format,
        "tone": bool(episode.plan and episode.plan.tone),
        "archive": episode.archive,
        "warnings": [*episode.warnings, *warnings],
        "opening": _opening(text),
        "spans": spans,
    }


def _outranked(mark: Mark, instructed: Sequence[Mark]) -> Rule | None:
    """The instruction's rule that would withhold this span, had a person not given it a looser verdict."""
    under = within(instructed, mark.start, mark.end) if mark.origin is Origin.PERSON else ()
    strictest = max(under, key=severity, default=mark)
    return strictest.rule if STRICTNESS[strictest.verdict] > STRICTNESS[mark.verdict] else None


def _opening(text: str) -> str:
    return textwrap.shorten(text[:2000].replace(PLACEHOLDER, " "), 200, placeholder=" \u2026")


def summary(db: Connection, scope: str, episode: Episode) -> View | None:
    """Enough to recognise a stored document by."""
    listed = listings(db, scope, [episode.id]).get(episode.id)
    return listed and {"listing": listed, "opening": _opening(episode.text)}


def changed(db: Connection, changes: Mapping[tuple[str, str], Change]) -> list[View]:
    """The documents in which a verdict or the format changes."""
    found = []
    for (scope, id), change in changes.items():
        formats = [change.before and change.before.format, change.episode.format]
        different = [effect._asdict() for effect in effects(change)]
        if (different or formats[0] != formats[1]) and (listed := listings(db, scope, [id]).get(id)):
            found.append({"scope": scope, "listing": listed, "effects": different, "formats": formats})
    return found
