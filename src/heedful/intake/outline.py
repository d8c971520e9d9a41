"""Structure that authors type and don't mark: titles, numbered clauses, labels, and what leads into a list."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from heedful.intake.content import Content
from heedful.intake.headings import NUMBERING, is_label, is_title, is_topic
from heedful.intake.limits import MAX_LABEL
from heedful.intake.lines import FIELD, ends_sentence
from heedful.intake.parts import CLAUSE, LABEL, SUBCLAUSE, SUBTITLE, TITLE, Part, Parts, close
from heedful.intake.ranges import trim
from heedful.intake.senders import find_senders
from heedful.intake.spanning import to_content
from heedful.intake.speakers import find_turns

_BRACKETED = re.compile(r"\[\[?([A-Za-z_][\w.-]{0,80})\]\]?")
_BOLD = re.compile(r"\*\*([^*]{1,200}?):?\*\*:?")
_UNDERLINE = re.compile(r"\s++[-=_]{3,}+$")
_DIVISION = re.compile(r"(?:article|chapter|part|exhibit|schedule|appendix|annex)\s", re.I)
_NUMBER = re.compile(
    r"(?i:(?:section|clause|step)\s+)?(\d{1,3}(?:\.\d{1,3}){0,5})[.):]?(?:\s+(?=[A-Z\"“(*\[])|$)"
)
_RUN_IN = re.compile(r"(?:\*\*)?([^.:*]{2,150}?)(?:\*\*)?[.:](?:\*\*)?\s++(?=\S)")
# Where a contract that lost its line ends starts its next clause.
_INLINE_CLAUSE = re.compile(
    r"(?:(?<=[a-z)\"”A-Z][.:])\s|(?<=[A-Z]{4})(?<!SECTION)(?<!ARTICLE)\s|(?<=\S)\s\s)\s*+"
    r"(?=(?:Section )?\d\d?(?:(?:\.\d\d?){1,3}\.?|\.)\s++[A-Z]|(?P<article>ARTICLE (?:\d\d?|[IVX]+)\.?\s++[A-Z]{3}))"
)
_LONG_ITEM = 300
"""Numbered items that are longer than this on average are clauses, each a block of its own."""


def outlined(text: str, parts: Sequence[Part], warnings: Sequence[str] = ()) -> Content:
    """The content of a text, with the structure that its reader could not see."""
    warnings = [*warnings, *find_senders(text, parts), *find_turns(text, parts)]
    found = Parts()
    found.add_all(piece for part in parts for piece in _clauses(text, part))
    _find_titles(text, found)
    titles = _run_in_titles(text, found)
    _join_lists(text, found)
    return to_content(text, list(_sections(text, found, titles)), warnings)


def _open_to_reading(part: Part) -> bool:
    return part.kind in ("paragraph", "item") and not (part.literal or part.turn or part.marks)


def _run_in_title(text: str, start: int, end: int) -> re.Match[str] | None:
    """The title that a clause starts with, as in "4.2 Notices. Each party...", or "NOTICES. Each party..."."""
    number = NUMBERING.match(text, start, end)
    found = _RUN_IN.match(text, number.end() if number else start, end)
    if not found:
        return None
    words = (number[0] if number else "") + found[1]
    if number:
        return found if is_title(words) or (_NUMBER.match(words) and is_topic(words)) else None
    # "NAME: Ann" is a field, so capitals make a title only before a whole clause.
    clause = end - found.end() > 80 and ends_sentence(text[end - 4 : end])
    return found if clause and is_title(words, capitals="**" not in found[0]) else None


def _clauses(text: str, part: Part) -> Iterator[Part]:
    if _open_to_reading(part):
        for found in _INLINE_CLAUSE.finditer(text, part.start + 10, part.end):
            if (found["article"] and text[found.start() - 1] == ".") or _run_in_title(
                text, found.end(), part.end
            ):
                yield replace(part, end=trim(text, part.start, found.start())[1])
                part = replace(part, kind="paragraph", start=found.end(), tight=False, joined=False)
    yield part


def _find_titles(text: str, parts: list[Part]) -> None:
    """Make headings of the lines that stand over others."""
    for above, part, below in zip([None, *parts], parts, parts[1:], strict=False):
        if not _open_to_reading(part) or part.end - part.start > MAX_LABEL + 50 or below.kind == "close":
            continue
        start, words = part.start, _UNDERLINE.sub("", text[part.start : part.end])
        is_label_line = words.rstrip("*").endswith((":", "："))
        if bold := _BOLD.fullmatch(words):
            start, words = start + 2, bold[1]
        words = words.rstrip(":：")
        following = text[below.start : min(below.end, below.start + 200)]
        if table := _BRACKETED.fullmatch(words):
            if not (" = " in following or FIELD.match(following)):
                continue
            start, words, level = start + table.start(1), table[1], TITLE
        elif is_label_line and not NUMBERING.match(words):
            if not is_label(words):
                continue
            level = LABEL + part.indent
        elif _is_title(text, above, part, below, words.removesuffix("."), bool(bold) or part.bold):
            under_title = above and above.kind == "heading" and above.level <= TITLE
            level = _level(words) or (SUBTITLE if under_title else TITLE)
            words = words.removesuffix(".")
        else:
            continue
        part.kind, part.level, part.cells = "heading", level, ((start, start + len(words)),)
        part.joined = part.joined and level >= LABEL


def _is_title(text: str, above: Part | None, part: Part, below: Part, words: str, bold: bool) -> bool:
    before = text[max(above.start, above.end - 4) : above.end] if above else ""
    following = text[below.start : min(below.end, below.start + 200)]
    begins = not (above and part.tight) or above.kind == "heading" or ends_sentence(before)
    stopped = text[part.end - 1] == "."
    if not words or not begins:
        return False
    if NUMBERING.match(words) and not _DIVISION.match(words):
        # "1. Milk" over "2. Eggs" is an item.
        level, next_level = _level(words), _level(following)
        if (below.kind == "item" or next_level) and 0 < next_level <= level:
            return False
        over_prose = len(following) > 60 or next_level > level or bold or words.isupper()
        return over_prose and not below.joined and (is_title(words) or is_topic(words))
    if stopped and not words.isupper():
        return False
    if bold:
        return is_title(words) or is_topic(words)
    # In a list or a passage that is all in capitals, capitals mark nothing.
    if is_title(words, capitals=True) or (_DIVISION.match(words) and is_title(words)):
        return bool(_DIVISION.match(words)) or not (below.tight and following.isupper())
    over_prose = len(following) > 80 and below.kind in ("paragraph", "item") and not part.tight
    return over_prose and (is_title(words) or is_topic(words))


def _level(words: str) -> int:
    """The level of what starts with a clause's number or letter, or 0."""
    if number := _NUMBER.match(words):
        return CLAUSE + number[1].count(".")
    if _DIVISION.match(words) or re.match(r"[IVX]+\.\s", words):
        return TITLE if NUMBERING.match(words) else 0
    return SUBCLAUSE if re.match(r"\(\w{1,4}\)\s|[A-Za-z]\.\s", words) else 0


def _run_in_titles(text: str, parts: list[Part]) -> dict[int, re.Match[str]]:
    """The titles that run into their clauses, by the clause's start. Clauses stop being items."""
    titles = {}
    series: list[list[Part]] = []
    last = -1
    for part in filter(_open_to_reading, parts):
        if title := _run_in_title(text, part.start, part.end):
            titles[part.start] = title
        if part.kind == "item" and (number := re.match(r"\d+", text[part.start : part.start + 3])):
            if int(number[0]) != last + 1 or not series:
                series.append([])
            series[-1].append(part)
            last = int(number[0])
    for items in series:
        titled = 2 * sum(item.start in titles for item in items) > len(items)
        long = sum(item.end - item.start for item in items) > _LONG_ITEM * len(items)
        for item in items:
            if long or (titled and not items[-1].tight):
                item.kind = "paragraph"
            elif not titled:  # In "1. Open Settings. Then...", the first words are a step.
                titles.pop(item.start, None)
    return titles


def _join_lists(text: str, parts: list[Part]) -> None:
    """Put items, and code, in one block with each other and with what leads into them."""
    listing = labelled = False
    for above, part in zip(parts, parts[1:], strict=False):
        if part.turn or part.literal:
            listing = labelled = False
            continue
        prose = above.kind in ("paragraph", "item") and not (above.turn or above.literal)
        label = above.kind == "heading" and above.level >= LABEL and bool(above.cells)
        leads_in = label or (prose and text[above.start : above.end].rstrip("*").endswith((":", "：")))
        listing = above.kind == "item" or (listing and above.joined)
        # Short lines right under a label, such as those of an address, are its items.
        plain = part.kind == "paragraph" and part.tight and not FIELD.match(text[part.start : part.end])
        labelled = plain and (label or labelled) and part.end - part.start <= 120
        if labelled:
            part.kind = "item"
        if part.at != above.at or part.speaker != above.speaker:
            part.joined = False
        elif part.kind == "item":
            part.joined = listing or leads_in or (prose and part.tight)
        elif part.kind == "code":
            part.joined = leads_in or (listing and part.joined)
        else:
            part.joined = listing and part.joined


def _sections(text: str, parts: list[Part], titles: dict[int, re.Match[str]]) -> Iterator[Part]:
    """Cut off the titles that run in, and end each section where its clause or label ends."""
    # Each open label's indent, and whether its lines are indented further.
    labels: list[tuple[int, bool]] = []
    clause = number = 0  # The number of the open clause, and the last number of any kind.
    unnumbered = False
    for above, part, below in zip([None, *parts], parts, [*parts[1:], None], strict=False):
        while labels and above and above.kind != "heading":
            indent, deeper = labels[-1]
            if part.indent > indent if deeper else part.indent >= indent and (part.tight or part.joined):
                break
            yield close(LABEL + labels.pop()[0], part.start)
        if part.kind == "heading" and part.level >= LABEL and part.cells and below:
            labels = [
                *(one for one in labels if one[0] < part.indent),
                (part.indent, below.indent > part.indent),
            ]
        if unnumbered and not part.joined:
            yield close(SUBCLAUSE, part.start)
            unnumbered = False
        title = titles.get(part.start) if part.kind != "close" else None
        opening = text[part.start : min(part.end, part.start + 40)]
        level = _level(opening) if _open_to_reading(part) or part.level >= CLAUSE else 0
        if level and (found := _NUMBER.match(opening)):
            first = int(found[1].partition(".")[0])
            if (first == clause + 1 and number == clause) or (level > CLAUSE and first != clause):
                yield close(CLAUSE, part.start)
                clause = first
            elif title or part.kind == "heading":
                clause = first
            number = first
        if title:
            unnumbered = not level
            name = trim(text, part.start + 2 * opening.startswith("**"), title.end(1))
            yield replace(part, kind="heading", end=title.end(), level=level or SUBCLAUSE, cells=(name,))
            part = replace(part, start=title.end(), joined=True)
        elif level > CLAUSE:
            yield close(level, part.start)
        yield part
