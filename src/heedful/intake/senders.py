"""Mail that was pasted as text: each message's sender is its speaker, and its date is its blocks'."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from heedful.intake.content import Range
from heedful.intake.dates import read_dates
from heedful.intake.parts import Part

_HEADER = re.compile(r"\*{0,2}(From|To|Cc|Bcc|Date|Sent|Subject|Reply-To):\*{0,2}\s+", re.I)
_NAME = re.compile(r"""["<]?([^\s<"\[][^\r\n<>"\[]{0,80}?)[">]?\s*(?:[<\[].{0,200})?$""", re.S)
ATTRIBUTION = re.compile(
    r"On (?P<date>[^\n]{5,60}(?:\d\d:\d\d|\d:\d\d\s?[APap][Mm]|\d{4})(?:\s?[APap][Mm])?),?\s+"
    r"(?P<name>[^\d\s<][^<\n]{0,80}?|<?[^\s<]{3,80}>)(?:\s*<[^<>]{0,200}>)?,?\s+wrote:"
)


@dataclass(frozen=True)
class _Message:
    first: int
    body: int
    """The places of its first part, and of the first after its headers."""
    sender: Range | None
    date: str
    quoted: bool = False


def find_senders(text: str, parts: Sequence[Part]) -> list[str]:
    """Mark the parts of each message, and return any warnings. Headers stay spans, and so get verdicts."""
    messages = list(_messages(text, parts))
    dates, warnings = read_dates([message.date for message in messages])
    stops = [*(message.first for message in messages[1:]), len(parts)]
    for message, at, stop in zip(messages, dates, stops, strict=False):
        for index in range(message.first, stop):
            part = parts[index]
            if index < message.body:
                part.at, part.literal = at, True
            elif (
                part.kind == "close"
                and not part.level
                or message.quoted
                and not text[max(0, part.start - 4) : part.start].rstrip(" ").endswith(">")
            ):  # A mailbox's next message.
                break
            else:
                part.at, part.speaker = at, message.sender
    return warnings


def _messages(text: str, parts: Sequence[Part]) -> Iterator[_Message]:
    index = 0
    while index < len(parts):
        first, part, values = index, parts[index], dict[str, Range]()
        while (
            index < len(parts) and (header := _header(text, parts[index])) and header[1].lower() not in values
        ):
            values[header[1].lower()] = header.end(), parts[index].end
            index += 1
        # "From: London" over "To: Paris" is a journey.
        if "from" in values and ("subject" in values or "@" in text[slice(*values["from"])]):
            name = _NAME.match(text, *values["from"])
            date = values.get("date") or values.get("sent") or (0, 0)
            yield _Message(first, index, name.span(1) if name else None, text[slice(*date)][:100])
        elif not (part.turn or part.literal) and (found := ATTRIBUTION.fullmatch(text, part.start, part.end)):
            index += 1
            yield _Message(first, index, found.span("name"), found["date"], quoted=True)
        index = max(index, first + 1)


def _header(text: str, part: Part) -> re.Match[str] | None:
    readable = part.kind == "paragraph" and not (part.turn or part.literal)
    return _HEADER.match(text, part.start, part.end) if readable else None
