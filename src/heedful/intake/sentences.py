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
_WIDE_STOP = re.compile(r"[。！？]++[」』”’）)\"]*+")
_NUMBERING = re.compile(
    r"(?:(?:section|article|clause|step|part|§) ?)?(?:\d{1,3}(?:\.\d{1,3})*|[ivx]{1,5}|[a-z])\.", re.I
)
_BEFORE_NUMBER = re.compile(
    r"\b(?:approx|art|ca|ch|dept|eq|est|ext|figs?|max|min|nos|para|pp?|ref|rm|secs?|ste|tel|ver|vol)\.$", re.I
)
_ABBREVIATION = re.compile(
    r"(?:\b(?:[a-z]\.){2,}|\.\.\.|\b(?:approx|appt|bros|co|corp|dept|esp|etc|excl|govt|hrs?|inc|incl|jr|ltd"
    r"|mins?|misc|oz|lbs?|pt|resp|sr|tbsp|tsp)\.)$",
    re.I,
)
_WORD = re.compile(r"[^\W_]")


def sentences(text: str, start: int, end: int) -> list[Range]:
    """The sentences of one paragraph, trimmed and no longer than a span. Line ends count as spaces."""
    start, end = trim(text, start, end)
    ends = []
    if _INNER_STOP.search(text, start, end):
        last = start
        for cut in _candidates(text, start, end):
            before, after = text[max(last, cut - 40) : cut], text[cut : min(end, cut + 40)]
            if _is_boundary(before, after):
                ends.append(last := cut)
    return [part for pair in zip([start, *ends], [*ends, end], strict=True) for part in fit(text, *pair)]


def _candidates(text: str, start: int, end: int) -> Iterator[int]:
    while start < end:
        window = _SPACE.sub(" ", text[start : min(end, start + _WINDOW)])
        found = {boundary["end_index"] for boundary in sentencex.get_sentence_boundaries("en", window)}
        found.update(stop.end() for stop in _WIDE_STOP.finditer(window))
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
