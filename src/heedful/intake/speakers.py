"""Finding the turns of a transcript or a chat export, without taking `Key: value` lines for them."""

import re
from collections import defaultdict
from collections.abc import Sequence

from heedful.intake.dates import CLOCK, DATE, WORDED_DATE, read_dates
from heedful.intake.lines import FIELD, ends_sentence
from heedful.intake.parts import Part

_DATE = rf"(?:{DATE}|{WORDED_DATE})"
_STAMP = rf"(?P<stamp>(?:{_DATE},?[ T](?:at )?)?{CLOCK})"
# With no time, only a whole year tells a date from a version's number.
_DAY = rf"(?P<stamp>\d{{4}}-\d\d-\d\d|\d\d?[/.]\d\d?[/.]\d{{4}}|{WORDED_DATE})"
_NAME = r"(?P<name>[^\W\d_][\w.'’-]{0,30}(?: [\w.'’-]{1,30}){0,3}?(?: \([^\W\d][^()]{0,40}\))?)"
_COLON = r"(?::(?:\*\*)?(?:\s+|$)|：\s*)"
# In an export the sender is whatever the phone's owner saved: "mum", "Bob 🍕", "+44 7700 900123".
_EXPORTED = re.compile(
    rf"\u200e?(?P<bracket>\[)?(?P<stamp>{_DATE},? (?:at )?{CLOCK})(?(bracket)\] | [-–] )"
    r"(?:(?P<name>[^:\n\"“]{1,60}):(?:\s+|$))?"
)
_TURNS = [
    re.compile(rf"[\[(]?{_STAMP}[\])]?\s{{1,4}}<[@+]?(?P<name>[^\s<>]{{1,40}})>\s+"),
    re.compile(rf"[\[(]?{_STAMP}[\])]?\s{{1,4}}(?:[-–]\s)?(?:\*\*)?{_NAME}(?:\*\*)?{_COLON}"),
    re.compile(rf"[\[(]?{_DAY}[\])]?\s{{1,4}}(?:[-–]\s)?{_NAME}{_COLON}"),
    re.compile(rf"(?:\*\*)?{_NAME}(?:\*\*)?(?:,? [\[(]?{_STAMP}[\])]?)?{_COLON}"),
    re.compile(rf"{_NAME}(?:,? [\[(]|\s\s+| [—-] ){_STAMP}[\])]?[ \t]*(?:[\r\n]\s*|$)"),
]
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


def find_turns(text: str, parts: Sequence[Part]) -> list[str]:
    """Mark the parts of each turn, and return any warnings."""
    open_parts = {
        index: part
        for index, part in enumerate(parts)
        if part.kind == "paragraph" and not (part.turn or part.literal)
    }
    exported = {
        i: found for i, part in open_parts.items() if (found := _EXPORTED.match(text, part.start, part.end))
    }
    if is_export := any(_sender(found) for found in exported.values()):
        turns = {index: found for index, found in exported.items() if _sender(found)}
    else:
        turns = _spoken(text, parts, open_parts)
    dates, warnings = read_dates([found["stamp"] or "" for found in turns.values()])
    for (index, found), at in zip(turns.items(), dates, strict=True):
        first = parts[index]
        stop = index + 1
        while stop < len(parts) and stop not in turns and stop not in exported:
            if not is_export and _ends_turn(text, first, parts[stop - 1], parts[stop]):
                break
            stop += 1
        if found.end() == first.end and stop == index + 1:  # Nothing was said.
            continue
        first.marks = found.end() - first.start
        for part in parts[index:stop]:
            part.turn, part.joined, part.speaker, part.at = (
                True,
                part is not first,
                found.span("name"),
                at or first.at,
            )
            part.stamp = found.span("stamp") if found["stamp"] else None
            if part.kind == "heading":
                part.kind = "paragraph"
    return warnings


def _sender(found: re.Match[str]) -> bool:
    """Whether a stamped line has a sender. A log's line has a level in that place."""
    return bool(found["name"]) and not re.search(
        r"\b(?:TRACE|DEBUG|INFO|WARN(?:ING)?|ERROR|FATAL)\b", found["name"]
    )


def _ends_turn(text: str, first: Part, above: Part, part: Part) -> bool:
    if part.turn or part.literal or part.kind == "close" or part.speaker != first.speaker:
        return True
    if part.indent > first.indent + 1:
        return False
    ruled_off = re.search(r"[-=*_]{3}", text[above.end : part.start])
    field = FIELD.match(text[part.start : min(part.end, part.start + 200)]) and text[above.end - 1] != ":"
    return part.kind == "heading" or bool(ruled_off or field)


def _spoken(text: str, parts: Sequence[Part], open_parts: dict[int, Part]) -> dict[int, re.Match[str]]:
    """The labels that are speakers', by their part's place."""
    labelled: dict[str, list[tuple[int, re.Match[str], str]]] = defaultdict(list)
    for index, part in open_parts.items():
        found = next(filter(None, (form.match(text, part.start, part.end) for form in _TURNS)), None)
        if found and could_be_name(found["name"]):
            end = part.end if found.end() < part.end else parts[min(index + 1, len(parts) - 1)].end
            if words := text[found.end() : end].strip():
                labelled[found["name"].split(" (")[0].lower()].append((index, found, words))

    speakers, sure = [], False
    for name, uses in labelled.items():
        stamped = any(found["stamp"] for _, found, _ in uses)
        personal = sum(bool(_PERSONAL.search(words)) for *_, words in uses)
        spoken = sum(ends_sentence(words) or bool(_PERSONAL.search(words)) for *_, words in uses)
        if 3 * spoken >= len(uses) or (
            stamped and (uses[0][1]["name"].istitle() or uses[0][1].re is _TURNS[0])
        ):
            speakers.append(name)
            known = stamped or _ROLE.fullmatch(name)
            sure = sure or bool(known) or (len(labelled) > 1 and (personal > 0 or len(uses) > 1))
    if not sure:
        return {}
    # Among people who speak again and again, a label seen once is more likely a key.
    busiest = max(len(labelled[name]) for name in speakers)
    turns: dict[int, re.Match[str]] = {}
    for name in speakers:
        uses = labelled[name]
        _, first, words = uses[0]
        evident = _ROLE.fullmatch(name) or first["stamp"] or _PERSONAL.search(words)
        if len(uses) > 1 or evident or (busiest <= 2 and len(speakers) == 2):
            turns |= {index: found for index, found, _ in uses}
    # A label that is indented under a turn is quoted in it.
    margin = min((parts[index].indent for index in turns), default=0)
    return {index: turns[index] for index in sorted(turns) if parts[index].indent <= margin + 1}


def could_be_name(label: str) -> bool:
    name = label.split(" (")[0]
    words = name.split()
    if _KEY.fullmatch(name.lower()) and not _ROLE.fullmatch(name.lower()):
        return False
    return len(words) == 1 or not (words[0][0].islower() or words[-1][0].islower())
