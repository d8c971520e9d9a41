"""Delimited tables, as spreadsheets save them: any delimiter, with titles above and notes below."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice, zip_longest

from heedful.errors import InputError
from heedful.intake.content import Content
from heedful.intake.limits import MAX_TEXT
from heedful.intake.lines import ends_sentence
from heedful.intake.writer import Writer

_SAMPLE = 50_000
_DECLARED = re.compile(r'"?sep=(.)"?[,;\t]*\n', re.I)
_NUMBER = re.compile(r"[-+$€£]?\d[\d.,/: -]*%?")
_YEAR = re.compile(r"(?:19|20)\d\d")


def read_table(text: str) -> Content:
    writer = Writer()
    write_table(writer, table_rows(text))
    return writer.content(raw=text)


def table_rows(text: str) -> list[list[str]]:
    if declared := _DECLARED.match(text):
        body, delimiter = text[declared.end() :], declared[1]
    else:
        body, delimiter = text, max("\t;,|", key=lambda delimiter: _regularity(text, delimiter))
        if not _regularity(text, delimiter)[0]:
            delimiter = "\0"  # One column, whose commas are part of its values.
    try:
        return list(_rows(body, delimiter, strict=True))
    except csv.Error as error:
        if "end of data" in str(error):
            raise InputError("A quoted cell in the table is never closed. Look for a stray quote.") from None
        return list(_rows(body, delimiter))


def write_table(writer: Writer, rows: Sequence[Sequence[str]], *, headed: bool = False) -> None:
    """Write the rows under their column names. `headed` says that the source marks a header row."""
    rows = [row for row in rows if any(cell.strip() for cell in row)]
    filled = [sum(bool(cell.strip()) for cell in row) for row in rows[:100]]
    usual = Counter(count for count in filled if count > 1).most_common(1)
    least = max(2, usual[0][0] // 2 + 1) if usual else 1
    first = next((index for index, count in enumerate(filled) if count >= least), 0)
    if first and filled[first - 1] > 1 and not _is_header(rows[first]):
        first -= 1
    for index, row in enumerate(rows[:first]):
        title = " ".join(cell.strip() for cell in row if cell.strip())
        if index == 0 and filled[0] == 1 and not title.startswith("#"):
            writer.heading(title, 7)
        else:
            writer.row([("", title)])
    rows = rows[first:]
    header = rows[0] if len(rows) > 1 and (headed or _is_header(rows[0])) else []
    for row in rows[bool(header) :]:
        if row != header:
            writer.row(zip_longest(header[: len(row)], row, fillvalue=""))
    if first:
        writer.close(7)


def sniff_delimiter(text: str) -> str | None:
    """The delimiter of an unnamed text that is plainly a table: a header, and rows all of its width."""
    first = re.split("[\r\n]", text[:2000], maxsplit=1)[0]
    for delimiter in "\t;,":
        if delimiter not in first or f"{delimiter} " in first or re.search(r": | = |^[-*#] ", first):
            continue
        rows = _sample(text, delimiter)
        regular = len(rows) > 1 and len(rows[0]) > 1 and all(len(row) == len(rows[0]) for row in rows)
        if regular and _is_header(rows[0]) and all(len(name.split()) <= 5 for name in rows[0]):
            return delimiter
    return None


def _is_header(row: Sequence[str]) -> bool:
    names = [cell.strip() for cell in row]
    return not any(
        (_NUMBER.fullmatch(name) and not _YEAR.fullmatch(name))
        or re.search(r"\w@\w|://", name)
        or (ends_sentence(name) and name[-1] != "?" and len(name.split()) > 3)
        for name in names
    )


def _rows(text: str, delimiter: str, *, strict: bool = False) -> Iterator[list[str]]:
    csv.field_size_limit(max(csv.field_size_limit(), MAX_TEXT))  # The module has no limit for one reader.
    lines = io.StringIO(text, newline="")
    return csv.reader(lines, delimiter=delimiter.replace("\0", "\x1f"), skipinitialspace=True, strict=strict)


def _sample(text: str, delimiter: str) -> list[list[str]]:
    rows = [row for row in islice(_rows(text[:_SAMPLE], delimiter), 100) if any(row)]
    return rows[:-1] if len(text) > _SAMPLE and len(rows) > 2 else rows


def _regularity(text: str, delimiter: str) -> tuple[float, int]:
    """The share of rows that the delimiter cuts to one width, and that width."""
    rows = _sample(text, delimiter)
    widths = Counter(len(row) for row in rows if len(row) > 1)
    if not widths:
        return 0, 0
    width, count = widths.most_common(1)[0]
    header = next(row for row in rows if len(row) == width)
    if len(rows[0]) == 1 and all(cell[:1].isdigit() for cell in header[1:]) and not _is_header(header):
        return 0, 0
    return (count / len(rows), width) if 3 * widths.total() >= len(rows) else (0, 0)
