"""Makes an episode with no verdicts yet from what a caller gave."""

from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from heedful import intake
from heedful.intake import Content, SourceSpan
from heedful.models.encoder import Encoder, open_encoder
from heedful.records import Document
from heedful.store.episode import Episode, StoredBlock
from heedful.text import checks


class Given(NamedTuple):
    episode: Episode
    """Its id is empty if the caller left that to us."""
    raw: str | None = None
    """A file as it was written."""


def read(document: Document) -> Given:
    given, title = document.document, ""
    instruction, at = checks.instruction(document.instruction), checks.moment(document.at)
    source, metadata = checks.source(document.source), checks.metadata(document.metadata)
    id = "" if document.id is None else checks.document_id(document.id)
    if isinstance(given, Path):
        content = intake.from_file(given.expanduser())
        id, title = (id, "") if id else (checks.document_id(given), given.stem)
    else:
        content = given if isinstance(given, Content) else intake.from_text(given)
    now = datetime.now(UTC)
    blocks = [StoredBlock(b.start, b.end, b.kind, checks.moment(b.at) or at, now, 0) for b in content.blocks]
    episode = Episode(
        id,
        content.text,
        tuple(blocks) or (StoredBlock(0, len(content.text), "paragraph", at, now, 0),),
        content.spans,
        (),
        now,
        instruction,
        source=source,
        at=at,
        metadata=metadata,
        archive=bool(document.archive),
        title=title,
        warnings=content.warnings,
    )
    return Given(episode, content.raw)


def fitted(episode: Episode, encoder: str) -> Episode:
    """Split the spans that are longer than the encoder's window. No text has more tokens than bytes."""
    if all(len(episode.text[span.start : span.end].encode()) < 120 for span in episode.spans):
        return episode
    model = open_encoder(encoder)
    return replace(
        episode, spans=tuple(part for span in episode.spans for part in _fit(episode.text, span, model))
    )


def _fit(text: str, span: SourceSpan, encoder: Encoder) -> list[SourceSpan]:
    words = text[span.start : span.end]
    if len(words) < 40 or span.kind == "heading" or encoder.length(words) <= encoder.window:
        return [span]
    if len(span.cells) > 1:
        half = len(span.cells) // 2
        sides = [(span.cells[side], span.columns[side]) for side in (slice(half), slice(half, None))]
        halves = [replace(span, start=c[0][0], end=c[-1][1], cells=c, columns=names) for c, names in sides]
    else:
        space = words.find(" ", len(words) // 2, 3 * len(words) // 4)
        cut = span.start + (space if space > 0 else len(words) // 2)
        ranges = [(span.start, cut), (cut + (space > 0), span.end)]
        halves = [replace(span, start=at[0], end=at[1], cells=(at,) * len(span.cells)) for at in ranges]
    return [part for one in halves for part in _fit(text, one, encoder)]
