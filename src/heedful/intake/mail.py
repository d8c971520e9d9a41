"""In a thread of e-mails, the speaker of each message is its sender."""

import re
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import replace

from heedful.intake.content import SourceSpan

_SENDER = re.compile(
    r"^[> *]{0,8}From:\**[ \t]+\"?([^\s<\"][^\r\n<\"]{0,80}?)\"?[ \t]*(?:<[^\r\n]{0,200})?\r?$", re.M
)


def with_senders(text: str, spans: Sequence[SourceSpan]) -> tuple[SourceSpan, ...]:
    """The `From:` line stays a span of its own, so that it gets a verdict."""
    senders = [found.span(1) for found in _SENDER.finditer(text)]
    if len({text[start:end] for start, end in senders}) < 2:
        return tuple(spans)
    found = []
    for span in spans:
        earlier = bisect_right(senders, span.start, key=lambda sender: sender[1])
        own = earlier < len(senders) and senders[earlier][0] < span.end
        unspoken = span.speaker is None and span.kind != "heading"
        found.append(
            replace(span, speaker=senders[earlier - 1]) if earlier and unspoken and not own else span
        )
    return tuple(found)
