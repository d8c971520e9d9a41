"""Joins chat turns to an episode, leaving out those that it already has."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from heedful.intake import Content, Range, SourceSpan, from_messages
from heedful.intake.limits import check_text
from heedful.records import PLACEHOLDER
from heedful.steering.marks import same_but_redacted


def _turns(text: str) -> list[str]:
    return re.split(r"\n(?!  )", text) if text else []


def unseen(text: str, messages: Sequence[Mapping[str, Any]]) -> Content:
    """The turns that `text` lacks. A client may resend all of a chat, its last few turns, or one request."""
    from_messages(messages)  # So that a bad message is reported by its place in the whole list.
    said = [(message, turn) for message in messages if (turn := from_messages([message]).text)]
    held, fresh, after, running = _turns(text), list[Mapping[str, Any]](), 0, False
    for number, (message, turn) in enumerate(said):
        following = said[number + 1][1] if number + 1 < len(said) else None
        for at in range(after, len(held)):
            if not same_but_redacted(held[at], turn):
                continue
            # "Yes" is said many times, and an erased turn fits any of its length: those need a neighbour.
            telling = len(held[at].replace(PLACEHOLDER, " ").split()) > 3
            followed = (
                following is not None and at + 1 < len(held) and same_but_redacted(held[at + 1], following)
            )
            last = at == len(held) - 1 and held[at] == turn and not fresh
            opening = at == number == 0 and len(held) == 1 and following is not None
            if telling or followed or last or opening or (running and at == after):
                after, running = at + 1, True
                break
        else:
            fresh.append(message)
            running = False
    return from_messages(fresh)


def repeats(text: str, start: int) -> bool:
    """Whether the turns from `start` on have placeholders, and with them are the same as those just before."""
    return PLACEHOLDER in text[start:] and f"\n{text[:start]}".endswith(f"\n{text[start:]}\n")


def joined(text: str, spans: Sequence[SourceSpan], more: Content) -> Content:
    offset, blocks = len(text) + bool(text), spans[-1].block + 1 if spans else 0
    check_text(whole := f"{text}\n{more.text}" if text else more.text)

    def moved(ranges: Sequence[Range]) -> tuple[Range, ...]:
        return tuple((start + offset, end + offset) for start, end in ranges)

    added = (
        replace(
            span,
            start=span.start + offset,
            end=span.end + offset,
            block=span.block + blocks,
            headings=moved(span.headings),
            speaker=span.speaker and moved([span.speaker])[0],
            cells=moved(span.cells),
            columns=moved(span.columns),
        )
        for span in more.spans
    )
    return Content(whole, (*spans, *added))
