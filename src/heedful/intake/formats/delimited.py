"""CSV and its kin, with any delimiter."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice

from heedful.errors import InputError
from heedful.intake.limits import MAX_SPANS, MAX_TEXT, check_cells, check_count
from heedful.intake.records import NO_NAME, Cell
from heedful.intake.tables import is_header

_SAMPLE = 50_000
_DECLARED = re.compile(r'"?sep=(.)"?[,;\t]*\r?\n', re.I)
_LINE = re.compile(r"[^\r\n]*+(?:\r\n|\r|\n)|[^\r\n]++")
_FILLED_LINE = re.compile(r"[^\W_][^\r\n]*+")
_ONE_COLUMN = "\0"
"""No text has it, so commas stay part of their values."""


def read_rows(text: str, delimiter: str | None = None) -> Iterator[list[Cell]]:
    start = 0
    if declared := _DECLARED.match(text):
        start, delimiter = declared.end(), declared[1]
    if not delimiter:
        scores = {delimiter: _regularity(text, delimiter) for delimiter in "\t;,|"}
        best = max(scores, key=scores.__getitem__)
        delimiter = best if scores[best][0] else _ONE_COLUMN
    if delimiter == '"':
        raise InputError("A quotation mark can't separate cells.")
    check_cells(text.count(delimiter))
    check_count(
        sum(1 for _ in islice(_FILLED_LINE.finditer(text), 2 * MAX_SPANS + 1)), 2 * MAX_SPANS, "lines"
    )
    for values, (at, end) in _parse(text, start, delimiter):
        if end > len(text):
            raise InputError("A quoted cell in the table is never closed. Look for a stray quote.")
        check_count(len(values), things="cells in a row")
        row = []
        for value in map(str.strip, values):
            # The parser gives no offsets, so each value is looked for after the last, as it is or with doubled quotes.
            forms = [(text.find(form, at, end), len(form)) for form in {value, value.replace('"', '""')}]
            found, length = min((form for form in forms if form[0] >= 0), default=(at, 0))
            row.append(Cell(value, (found, at := found + length)) if value else NO_NAME)
        yield row


def sniff_delimiter(text: str) -> str | None:
    """The delimiter of an unnamed text that is plainly a table: short cells, in rows that all have one width."""
    first = re.split("[\r\n]", text[:2000].lstrip(), maxsplit=1)[0]
    for delimiter in "\t;,":
        if (
            delimiter not in first
            or f"{delimiter} " in first
            or re.search(r": | = |^[-*#] |^\W*\d+\W*\t", first)
        ):
            continue
        rows = _sample(text, delimiter)
        regular = len(rows) > 1 and len(rows[0]) > 1 and all(len(row) == len(rows[0]) for row in rows)
        if regular and all(len(name.split()) <= 5 for name in rows[0]):
            closed = all(end <= len(text) for _, (_, end) in _parse(text, 0, delimiter))
            return delimiter if closed and is_header([Cell(name.strip()) for name in rows[0]]) else None
    return None


def _parse(text: str, start: int, delimiter: str) -> Iterator[tuple[list[str], tuple[int, int]]]:
    """Each row's values and range. A row that is still inside quotes at the end reaches past the text."""
    end = start

    def lines() -> Iterator[str]:
        nonlocal end
        for line in _LINE.finditer(text, start):
            end = line.end()
            yield line[0]
        end += 1

    csv.field_size_limit(max(csv.field_size_limit(), MAX_TEXT))  # The module has no limit for one reader.
    left = start
    for values in csv.reader(lines(), delimiter=delimiter, skipinitialspace=delimiter != " "):
        yield values, (left, end)
        left = end


def _sample(text: str, delimiter: str) -> list[list[str]]:
    rows = [values for values, _ in islice(_parse(text[:_SAMPLE], 0, delimiter), 100) if any(values)]
    return rows[:-1] if len(text) > _SAMPLE and len(rows) > 2 else rows


def _regularity(text: str, delimiter: str) -> tuple[float, int]:
    """The share of rows that the delimiter cuts to one width, and that width."""
    rows = _sample(text, delimiter)
    widths = Counter(len(row) for row in rows if len(row) > 1)
    if not widths:
        return 0, 0
    width, count = widths.most_common(1)[0]
    first = next(row for row in rows if len(row) == width)
    # One column of decimals, under its name.
    if (
        delimiter == ","
        and len(rows[0]) == 1
        and re.fullmatch(r"\D{0,2}\d[\d. ]*,\d+\D{0,2}", ",".join(first))
    ):
        return 0, 0
    return (count / len(rows), width) if 3 * widths.total() >= len(rows) else (0, 0)
