"""Trimming and cutting ranges of a text."""

import re
from collections.abc import Iterator

from heedful.intake.content import Range
from heedful.intake.limits import MAX_SPAN_LENGTH

LINE_END = re.compile("\r\n|[\n\r\v\f\x85\u2028\u2029]")
_INVISIBLE = "\ufeff\u200b"
_CUTS = [re.compile(marks) for marks in (r"[;:]\s|[；：]|\s[-–]\s|—|\n", r",\s|[，、]", r"\s")]


def trim(text: str, start: int, end: int) -> Range:
    while start < end and (text[start].isspace() or text[start] in _INVISIBLE):
        start += 1
    while start < end and (text[end - 1].isspace() or text[end - 1] in _INVISIBLE):
        end -= 1
    return start, end


def line_ranges(text: str, start: int, end: int) -> Iterator[Range]:
    for found in LINE_END.finditer(text, start, end):
        yield start, found.start()
        start = found.end()
    yield start, end


def fit(text: str, start: int, end: int) -> Iterator[Range]:
    """Cut a range to the size of a span: at clause marks, or else at spaces, or else anywhere."""
    start, end = trim(text, start, end)
    while end - start > MAX_SPAN_LENGTH:
        cut = start + MAX_SPAN_LENGTH
        for marks in _CUTS:
            if places := [mark.end() for mark in marks.finditer(text, start + MAX_SPAN_LENGTH // 4, cut)]:
                cut = places[-1]
                break
        yield trim(text, start, cut)
        start, end = trim(text, cut, end)
    if start < end:
        yield start, end
