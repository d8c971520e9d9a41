"""Finding the turns of a transcript, without taking `Key: value` lines for them."""

import re
from collections import defaultdict
from dataclasses import dataclass

from heedful.intake.content import Range
from heedful.intake.lines import Line, ends_sentence

_CLOCK = r"\d\d?:\d\d(?::\d\d(?:[.,]\d{1,3})?)?(?:\s?[AaPp][Mm])?"
_DATE = r"\d{1,4}[-/.]\d\d?[-/.]\d{1,4}"
_TURN = re.compile(
    rf"(?:[\[(]?(?P<stamp>(?P<date>{_DATE},?[ T])?{_CLOCK})[\])]?\s{{1,4}}(?:[-–]\s)?)?(?:\*\*)?"
    r"(?P<name>[^\W\d_][\w.'’-]{0,30}(?: [\w.'’-]{1,30}){0,3}?(?: \([^\W\d][^()]{0,40}\))?)(?:\*\*)?"
    rf"(?: [\[(]?(?P<clock>{_CLOCK})[\])]?)?(?::(?:\*\*)?(?:\s+|$)|：\s*)"
)
_ROLE = re.compile(
    r"(?:user|assistant|system|human|ai|bot|agent|customer|caller|client|operator|nurse|doctor|patient|host|guest"
    r"|interviewer|interviewee|moderator|teacher|student|speaker)(?: \w{1,2})?|(?:dr\.?|mrs?\.?|ms\.?|nurse) .+"
)
_KEY = re.compile(
    r"(?:.* )?(?:action|address|age|allergies|amount|answer|attendees|author|bcc|body|caution|cc|code|comments?"
    r"|contact|content|cost|date|deadline|debug|decision|description|details|diagnosis|dose|dosing|e-?mail|error"
    r"|example|fact|fatal|fax|from|goal|id|important|info|input|issue|items?|location|message|mobile|name|nb"
    r"|notes?|number|output|owner|password|phone|pin|plan|policy|price|priority|problem|ps|question|re|reason"
    r"|reminder|result|role|rule|salary|solution|source|ssn|status|step|subject|summary|task|tel|text|time|tip"
    r"|title|to|todo|topic|total|trace|type|update|url|value|warn|warning)(?: \d+)?|[qa]"
)
_PERSONAL = re.compile(
    r"\b(?:i|me|my|we|our|you|your|hi|hello|hey|thanks|yes|yeah|ok|okay)\b|\?|[我你私？]", re.I
)


@dataclass(frozen=True)
class Turn:
    name: Range
    words: int
    """Where the words begin."""
    date: Range | None
    """A timestamp that has a date in it."""


def find_turns(lines: list[Line]) -> dict[int, Turn]:
    """The turns of a text, by the start of their line."""
    labelled: dict[str, list[tuple[Line, re.Match[str], str]]] = defaultdict(list)
    for index, line in enumerate(lines):
        if (found := _TURN.match(line.body)) and _could_be_name(found["name"]):
            words = line.body[found.end() :]
            below = lines[index + 1] if index + 1 < len(lines) else None
            if below and (below.wrapped or not words):
                words += " " + below.body
            if words.strip():
                labelled[found["name"].split(" (")[0].lower()].append((line, found, words))

    speakers, sure = [], False
    for name, uses in labelled.items():
        stamped = any(found["stamp"] or found["clock"] for _, found, _ in uses)
        personal = sum(bool(_PERSONAL.search(words)) for *_, words in uses)
        spoken = sum(ends_sentence(words) or bool(_PERSONAL.search(words)) for *_, words in uses)
        if 3 * spoken >= len(uses) or (stamped and uses[0][1]["name"].istitle()):
            speakers.append(name)
            known = stamped or _ROLE.fullmatch(name)
            sure = sure or bool(known) or (len(labelled) > 1 and (personal > 0 or len(uses) > 1))
    if not sure:
        return {}
    # Among people who speak again and again, a label seen once is more likely a key.
    busiest = max(len(labelled[name]) for name in speakers)
    turns = {}
    for name in speakers:
        uses = labelled[name]
        _, first, words = uses[0]
        evident = _ROLE.fullmatch(name) or first["stamp"] or first["clock"] or _PERSONAL.search(words)
        if len(uses) > 1 or evident or (busiest <= 2 and len(speakers) == 2):
            for line, found, _ in uses:
                at = line.start
                date = (at + found.start("stamp"), at + found.end("stamp")) if found["date"] else None
                turns[at] = Turn((at + found.start("name"), at + found.end("name")), at + found.end(), date)
    return turns


def _could_be_name(label: str) -> bool:
    name = label.split(" (")[0]
    words = name.split()
    if _KEY.fullmatch(name.lower()) and not _ROLE.fullmatch(name.lower()):
        return False
    return len(words) == 1 or not (words[0][0].islower() or words[-1][0].islower())
