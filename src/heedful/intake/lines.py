"""The lines of a text, and which of them were only wrapped."""

import re
from dataclasses import dataclass

from heedful.intake.dates import WORDED_DATE
from heedful.intake.limits import MAX_SPANS, check_count
from heedful.intake.ranges import line_ranges, trim

BULLET = re.compile(
    r"(?:(?P<symbol>(?:[-*+–—]\s+|o\s\s+|[•◦▪‣●○■·・➢►\uf0b7]\s*)(?:\[ \]\s+)?)|(?P<number>\d{1,3})[.)]\s+"
    r"|\((?:\d{1,2}|[a-zA-Z]|[ivx]{1,5})\)\s+|(?:[a-z]|[ivx]{2,4})[.)]\s+|[☐☑☒]\s*)(?=\S)"
)
SECTION = re.compile(
    r"(?:(?i:section|article|clause)\s+(?=\d))?(\d{1,3}(?:\.\d{1,3}){0,5})\.?\s+(?=[A-Z\"“(])"
)
_QUOTE_MARKS = re.compile(r"(?:>[ \t]*){1,20}(?<=[ \t])|>+$")
_STOP = re.compile(r"[.!?。！？…][\"'”’)\]」』*_]{0,3}$")
_INNER_STOP = re.compile(r"[a-z]{2}[.!?] +[A-Z]|[。！？].")
_DANGLING = re.compile(
    r"(?:[,，、]|[a-z]-|\b(?:an?|the|and|or|but|of|to|for|with|from|by|at|as|than|that|is|are|was|were|be|its|their"
    r"|shall|must|Mrs?\.|Ms\.|Dr\.|Prof\.|THE|AND|OR|OF|TO|FOR|ANY))$"
)
_RECORD = re.compile(
    r"\[?(?:\d{4}[-/]\d\d[-/]\d\d|\d\d?/\d\d?/\d{2,4}|\d\d?:\d\d|[A-Z][a-z]{2} +\d\d? \d\d:\d\d"
    rf"|{WORDED_DATE},? (?:at )?\d\d?:\d\d|\d\d?\.\d\d?\.\d{{2,4}},? \d\d?:\d\d"
    r"|\d{1,3}(?:\.\d{1,3}){3}|(?:TRACE|DEBUG|INFO|WARN|WARNING|ERROR|FATAL)\b)"
)
FIELD = re.compile(
    r"(?:\*\*)?[\w\"][\w\"'./()#-]{0,40}(?: [\w'./()#&-]{1,30}){0,3}(?:\*\*)?(?::(?:\*\*)?(?:\s|$)|：| = )"
)
_WIDE = re.compile("[\u3000-\u9fff\uff00-\uffef]")
_NARROWEST, _WIDEST = 30, 200


@dataclass(slots=True)
class Line:
    start: int
    end: int
    indent: int
    body: str
    """The text from start to end: without the indent, quotation marks (>) and trailing space."""
    quoted: bool = False
    wrapped: bool = False
    """Whether it carries on from the line above."""


def read_lines(text: str, start: int, end: int) -> list[Line]:
    """Several blank lines count as one."""
    lines: list[Line] = []
    for left, right in line_ranges(text, start, end):
        first, last = trim(text, left, right)
        if marks := _QUOTE_MARKS.match(text, first, last):
            first, last = trim(text, marks.end(), last)
        if first < last or (lines and lines[-1].body):
            indent = len(text[left:first].expandtabs(4))
            lines.append(Line(first, last, indent, text[first:last], bool(marks)))
            check_count(len(lines), 2 * MAX_SPANS, "lines")
    return lines


def paragraphs(lines: list[Line]) -> list[list[Line]]:
    """Group lines of prose, with no blank one among them, into what was written as one before it was wrapped."""
    runs: list[list[Line]] = []
    for line in lines:
        if not runs or _starts_item(line, runs[-1]):
            runs.append([])
        runs[-1].append(line)
    found: list[list[Line]] = []
    for run in runs:
        _mark_wrapped(run)
        for line in run:
            if not line.wrapped:
                found.append([])
            found[-1].append(line)
    return found


def ends_sentence(words: str) -> bool:
    return bool(_STOP.search(words[-4:]))


def _dangles(line: Line) -> bool:
    return bool(_DANGLING.search(line.body[-8:]))


def _starts_item(line: Line, run: list[Line]) -> bool:
    above = run[-1]
    if line.quoted > above.quoted:
        return True
    mid_sentence = len(above.body) >= _NARROWEST and above.body[-1].isalpha()
    if bullet := BULLET.match(line.body):
        # "...on the 4th of May\n12. The next sentence" has no list in it.
        if bullet["number"] not in (None, "1") and mid_sentence and not BULLET.match(run[0].body):
            return False
        # Nor has "...within thirty\n(30) days".
        return not (mid_sentence and re.match(r"\(\d+\) +[a-z]", line.body) and run[0].body[0] != "(")
    if _RECORD.match(line.body):
        return bool(_RECORD.match(run[0].body)) or not mid_sentence
    if SECTION.match(line.body):
        return not (mid_sentence and _dangles(above))
    if FIELD.match(line.body):
        if FIELD.match(run[0].body) and line.indent <= run[0].indent:
            return True
        if (
            line.indent > run[0].indent
            and line.body[0].islower()
            and not FIELD.match(run[0].body.lstrip("- "))
        ):
            return not mid_sentence
        in_prose = line.body[0].islower() and not FIELD.match(run[0].body)
        return not (mid_sentence and (in_prose or _dangles(above)))
    return False


def _mark_wrapped(run: list[Line]) -> None:
    """Tell wrapped prose from notes: prose fills its lines, breaks mid-sentence and ends with a stop."""
    if len(run) < 2:
        return
    width = max(line.indent + len(line.body) for line in run)
    stops = [i for i, line in enumerate(run) if ends_sentence(line.body) or line.body[-1] in ":;"]
    inner = [i for i, line in enumerate(run) if _INNER_STOP.search(line.body)]
    last_stop = max(stops[-1:] + inner[-1:], default=-1)
    doubtful = []
    for index, (above, line) in enumerate(zip(run, run[1:], strict=False), 1):
        room = above.indent + len(above.body) + 1 + len(line.body.split(None, 1)[0])
        full = room >= 0.8 * width and _NARROWEST <= width <= _WIDEST
        unfinished = not ends_sentence(above.body) and index <= last_stop
        if _dangles(above) and (full or index <= last_stop):
            line.wrapped = True
        elif line.body[0].islower():
            hanging = line.indent > run[0].indent and not above.body.endswith(":")
            begun = not run[0].body[0].islower()
            line.wrapped = hanging or (unfinished and (full or begun)) or (full and begun)
        elif _WIDE.match(above.body[-1]):
            line.wrapped = unfinished and len(above.body) >= max(15, 0.9 * width)
        elif full:
            doubtful.append(line)
    # A break before a capital says nothing by itself: it goes the way of the rest of its paragraph.
    one_sentence = width >= 60 and stops == [len(run) - 1] and len(doubtful) == len(run) - 1
    if (
        one_sentence
        or (inner and width >= 60 and stops[-1:] == [len(run) - 1])
        or any(x.wrapped for x in run)
    ):
        for line in doubtful:
            line.wrapped = True
