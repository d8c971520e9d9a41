"""Sentence boundaries: those of sentencex, with its known misses mended."""

import re
from collections.abc import Iterator

import sentencex

from heedful.intake.content import Range
from heedful.intake.ranges import fit, trim

# sentencex takes quadratic time on Chinese and Japanese, so it sees one window at a time.
_WINDOW = 3_000
_LOOKAHEAD = 100

_SPACE = re.compile(r"\s")
_INNER_STOP = re.compile(r"[^\w\s,;:'\"()/-].", re.S)
_INCHES = re.compile(r'(?<=\d)"')
_NOTE_MARK = re.compile(r"(?<=\S)[⁰¹²³⁴-⁹]")
# sentencex takes some whole words for abbreviations wherever they stand. Before a capital they end a sentence.
_MISSED_STOP = re.compile(
    r"[。！？]++[」』”’）)\"]*+|[.!?][⁰¹²³⁴-⁹]++ "
    r"|(?:\b(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sept?|Oct|Nov|Dec|etc|\d ?[a-z]|(?i:vitamin|plan|type|hepatitis) [A-Z])"
    r"|(?<= )(?!(?:approx|cf|dr|esp|excl|incl|mrs?|ms|mt|prof|resp|st|viz|vs)\.)[a-z]{2,}+)\. ++(?=[A-Z][a-z]|[AI]\b)"
)
_NUMBERING = re.compile(
    r"(?:(?:section|article|clause|step|part|§) ?)?(?:\d{1,3}(?:\.\d{1,3})*|[ivx]{1,5}|[a-z])\.", re.I
)
_BEFORE_NUMBER = re.compile(
    r"\b(?:approx|apt|art|bldg|ca|ch|dept|eq|est|ext|figs?|fl|max|min|nos|para|pp?|ref|rm|secs?|ste|tel|ver|vol)\.$",
    re.I,
)
_ABBREVIATION = re.compile(
    r"(?:\b(?:[a-z]\.){2,}|\.\.\.|\b(?:approx|appt|bros|co|corp|dept|esp|etc|excl|govt|hrs?|inc|incl|jr|ltd"
    r"|mins?|misc|oz|lbs?|pt|resp|sr|tbsp|tsp)\.)$",
    re.I,
)
_WORD = re.compile(r"[^\W_]")


def sentences(text: str, start: int, end: int) -> list[Range]:
    """The sentences of one paragraph, trimmed and no longer than a span. Line ends count as spaces."""
    return list(each_sentence(text, start, end))


def each_sentence(text: str, start: int, end: int) -> Iterator[Range]:
    start, end = trim(text, start, end)
    if _INNER_STOP.search(text, start, end):
        for cut in _candidates(text, start, end):
            if _is_boundary(text[max(start, cut - 40) : cut], text[cut : min(end, cut + 40)]):
                yield from fit(text, start, cut)
                start = cut
    yield from fit(text, start, end)


def _candidates(text: str, start: int, end: int) -> Iterator[int]:
    while start < end:
        window = _SPACE.sub(" ", text[start : min(end, start + _WINDOW)])
        window = _INCHES.sub("″", window) if window.count('"') == len(_INCHES.findall(window)) else window
        found = {boundary["end_index"] for boundary in sentencex.get_sentence_boundaries("en", window)}
        found = {cut for cut in found if not _NOTE_MARK.match(window, cut)}
        found.update(stop.end() for stop in _MISSED_STOP.finditer(window))
        final = start + _WINDOW >= end
        limit = len(window) if final else _WINDOW - _LOOKAHEAD
        cuts = sorted(cut for cut in found if 0 < cut < limit)
        yield from (start + cut for cut in cuts)
        if final:
            return
        start += cuts[-1] if cuts and cuts[-1] > _WINDOW // 2 else limit - _LOOKAHEAD * (not cuts)


def _is_boundary(before: str, after: str) -> bool:
    spaced = before[-1:].isspace() or after[:1].isspace()
    before, after = before.strip(), after.strip()
    if not _WORD.search(before) or not _WORD.search(after) or after[0] in ",;)]」』”）。！？":
        return False
    if (not spaced and before[-1].isascii()) or _NUMBERING.fullmatch(before):
        return False
    if after[0].isdigit() and _BEFORE_NUMBER.search(before):
        return False
    return not (not after[0].isupper() and _ABBREVIATION.search(before))
