"""Reading a grid of cells as people lay one out, whatever file it came from.

A table may have titles above it, a header of no rows or several, labels down its side, and other tables around it.
"""

import re
from collections import Counter, deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

from heedful.intake.limits import MAX_LABEL, check_cells
from heedful.intake.lines import ends_sentence
from heedful.intake.parts import CAPTION
from heedful.intake.records import NO_NAME, Cell, Field, Record

Row = Sequence[Cell]

_SAMPLE = 50
"""Rows that are read to tell a table's layout."""
_NUMBER = re.compile(r"[-+−(]?\s?[$€£¥]?\s?[-−]?\.?\d[\d.,/:'’T\s-]*(?:[eE][-+]?\d+)?[%$€£)Z]?")
_YEAR = re.compile(r"(?:19|20)\d\d")
_UNSURE = "A table's first row looks like its other rows, and was taken for the names of its columns."


@dataclass(frozen=True)
class _Layout:
    titles: int = 0
    header: int = 0
    """The number of rows of each."""
    form: bool = False
    """Each row has its own label at the left."""
    sure: bool = False


def read_table(rows: Iterable[Row], warnings: list[str], *, in_order: bool = False) -> Iterator[Record]:
    """`in_order` keeps to the order of the rows, and so doesn't part tables that stand side by side."""
    while rows:
        beside: list[Row] = []
        yield from _read_stack(rows, None if in_order else beside, warnings)
        rows = beside if any(beside) else ()


def _read_stack(rows: Iterable[Row], beside: list[Row] | None, warnings: list[str]) -> Iterator[Record]:
    """Tables that stand one under another. What starts further right, past an empty column, is put `beside`."""
    source = _without_gaps(rows)
    ahead = deque(islice(source, _SAMPLE))
    layout, names, header = _Layout(), list[Cell](), list[list[str]]()
    begun = typed = False
    while ahead:
        gap, row = ahead[0]
        under_form = layout.form and len(_filled(row)) > 2 and _is_marked(row, 1)
        if not begun or under_form or (gap and typed and (is_header(row) or len(_filled(row)) == 1)):
            found = _layout([row for _, row in ahead])
            if not begun or found.sure:
                if begun:
                    yield Record("close", level=CAPTION)
                layout, top = found, [ahead.popleft()[1] for _ in range(found.titles + found.header)]
                yield from _titles(top[: layout.titles])
                names, header = _names(top[layout.titles :]), [_words(row) for row in top[layout.titles :]]
                ahead.extend(islice(source, _SAMPLE - len(ahead)))
                if layout.header and not layout.sure and _alike(top[-1], [row for _, row in ahead]):
                    warnings.append(_UNSURE)
                begun, typed = True, False
                continue
        ahead.popleft()
        ahead.extend(islice(source, 1))
        typed = typed or any(_kind(cell.words) == "number" for cell in row)
        if beside is not None and (width := len(names)) and len(row) > width and not row[width].words:
            if len(_filled(row[width:])) > 1 or (beside and beside[-1]):
                beside.append(row[width + 1 :])
                row = row[:width]
        elif beside and beside[-1]:
            beside.append(())
        if not _words(row) or _words(row) in header:  # As on each page of a printed table.
            continue
        if ahead and _is_banner(row, len(names)):
            yield Record("heading", [Field(NO_NAME, row[0])], CAPTION + 1)
        else:
            yield Record("row", _labelled(row) if layout.form else _named(row, names))
    yield Record("close", level=CAPTION)


def is_header(row: Row) -> bool:
    """Whether a row could be the names of columns. Years could, but no other number."""
    return not any(
        (_kind(name) in ("number", "address") and not _YEAR.fullmatch(name))
        or (ends_sentence(name) and name[-1] != "?" and len(name.split()) > 3)
        or len(name) > MAX_LABEL
        for name in _words(row)
    )


def _without_gaps(rows: Iterable[Row]) -> Iterator[tuple[bool, Row]]:
    """Each row that is not empty, and whether an empty one stood above it."""
    gap, cells = False, 0
    for row in rows:
        check_cells(cells := cells + len(row))
        if any(cell.words for cell in row):
            yield gap, row
            gap = False
        else:
            gap = True


def _words(row: Row) -> list[str]:
    return [cell.words for cell in _filled(row)]


def _filled(row: Row) -> list[Cell]:
    return [cell for cell in row if cell.words and not cell.merged]


def _column(rows: Sequence[Row], index: int) -> list[str]:
    return [
        row[index].words for row in rows if index < len(row) and row[index].words and not row[index].merged
    ]


def _kind(words: str) -> str:
    if _NUMBER.fullmatch(words):
        return "number"
    if re.search(r"\w@\w|://", words):
        return "address"
    return "mixed" if re.search(r"\d", words) else "text"


def _look(words: str) -> tuple[str, bool, bool, bool]:
    return _kind(words), words[0].islower(), words.isupper(), " " in words


def _alike(first: Row, body: Sequence[Row]) -> bool:
    """Whether each cell of a row looks like most of the cells under it."""
    columns = [(cell.words, _column(body, index)) for index, cell in enumerate(first)]
    return len(body) > 1 and all(
        words and 2 * sum(_look(words) == _look(other) for other in others) > len(others)
        for words, others in columns
        if words or others
    )


def _over_values(row: Row, body: Sequence[Row]) -> bool:
    """Whether a row has words over a column of numbers or addresses."""
    for index, cell in enumerate(row):
        kinds = [_kind(words) for words in _column(body, index)]
        valued = sum(kind in ("number", "address") for kind in kinds)
        if cell.words and _kind(cell.words) in ("text", "mixed") and 4 * valued > 3 * len(kinds):
            return True
    return False


def _layout(rows: list[Row]) -> _Layout:
    widths = [sum(bool(cell.words) for cell in row) if len(_filled(row)) > 1 else 1 for row in rows]
    usual = Counter(width for width in widths if width > 1).most_common(1)
    if not usual:
        return _Layout(header=int(len(rows) > 1 and len(rows[0]) == 1 and is_header(rows[0])))
    titles = next(index for index, width in enumerate(widths) if width >= max(2, usual[0][0] // 2 + 1))
    if (
        titles
        and widths[titles - 1] > 1
        and (not is_header(rows[titles]) or _is_upper_header(rows, titles - 1))
    ):
        titles -= 1
    first, *body = rows = rows[titles:]
    if marked := next((index for index, row in enumerate(rows) if not _is_marked(row, index)), 0):
        # A cell that reaches down into the data is a label at its side, and its row is no header.
        while marked > 1 and any(
            a is b and a.words for a, b in zip(rows[marked - 1], rows[marked], strict=False)
        ):
            marked -= 1
        return _Layout(titles, min(marked, 4), sure=True)
    labelled = [_has_labels(row) for row in rows if len(_filled(row)) > 1]
    if all(labelled) or (
        len(_filled(first)) > 1 and _has_labels(first) and 2 * sum(labelled) > len(labelled)
    ):
        return _Layout(titles, form=True)
    pairs = len({index for row in rows for index, cell in enumerate(row) if cell.words}) == 2
    if not body or not is_header(first):
        return _Layout(titles, form=pairs and all(_kind(_words(row)[0]) != "number" for row in rows))
    if _is_upper_header(rows, 0):
        return _Layout(titles, 2, sure=True)
    if _over_values(first, body):
        return _Layout(titles, 1, sure=True)
    if _is_data(first, body) or (pairs and _is_form(first, body)):
        return _Layout(titles, form=pairs)
    return _Layout(titles, 1)


def _is_marked(row: Row, index: int) -> bool:
    """Whether the file marks the row at this place as a header. Lower down, a total or a title may be bold too."""
    cells = _filled(row)
    return all(cell.head for cell in cells) and (not index or (len(cells) > 1 and is_header(row)))


def _is_upper_header(rows: Sequence[Row], index: int) -> bool:
    """Whether a row names groups of the columns that the next row names."""
    if len(rows) < index + 3 or not is_header(rows[index + 1]):
        return False
    upper, lower, *body = rows[index:]
    pairs = list(zip(upper, lower, strict=False))
    merged = any(above.merged and below.words and not below.merged for above, below in pairs)
    gaps = len(upper) < len(lower) or any(not above.words and below.words for above, below in pairs[1:])
    repeats = any(above.words == below.words or not below.words for above, below in pairs)
    return (merged and repeats) or ((merged or gaps) and _over_values(lower, body))


def _has_labels(row: Row) -> bool:
    first, *others = _filled(row)
    return first.words.endswith(":") or (first.head and not others[0].head)


def _is_data(first: Row, body: Sequence[Row]) -> bool:
    """Names of columns are written in one style, and don't come again as values."""
    again = sum(cell.words in _column(body, index) for index, cell in enumerate(first))
    if again and not any(_words(row) == _words(first) for row in body):
        return True
    for index, cell in enumerate(first):
        if (under := _column(body, index)) and all(map(_YEAR.fullmatch, [cell.words, *under])):
            return True
    styles = {words[0].islower() for words in _words(first)}
    codes = any(  # As "E101" is over "E204".
        _kind(cell.words) == "mixed" and _letters(cell.words) in map(_letters, _column(body, index))
        for index, cell in enumerate(first)
    )
    return _alike(first, body) and (len(styles) > 1 or codes)


def _letters(words: str) -> str:
    return re.sub(r"\d+", "", words)


def _is_form(first: Row, body: Sequence[Row]) -> bool:
    """A column holds one kind of value, and a form's second column holds all kinds."""
    values = [_words(row)[-1] for row in body if len(_filled(row)) == 2]
    kinds = Counter(map(_kind, values))
    own = _words(first)[-1]
    like_a_value = _kind(own) != "text" or _look(own) in map(_look, values)
    return len(kinds) > 2 or (len(kinds) == 2 and like_a_value and 3 * max(kinds.values()) <= 2 * len(values))


def _is_banner(row: Row, width: int) -> bool:
    """Whether one cell is merged across the table, as the title of the rows under it."""
    across = len(row) >= max(2, width) and all(cell.merged for cell in row[1:])
    return across and len(row[0].words) <= 80


def _titles(rows: Sequence[Row]) -> Iterator[Record]:
    for index, row in enumerate(rows):
        first, *others = _filled(row)
        if index == 0 and not others and not first.words.startswith("#"):
            yield Record("heading", [Field(NO_NAME, first)], CAPTION)
        else:
            yield Record("row", _labelled(row))


def _names(header: Sequence[Row]) -> list[Cell]:
    """Each column's name: its cells in the header's rows, from the top."""
    names = []
    groups = [NO_NAME] * len(header)
    for index in range(max(map(len, header), default=0)):
        cells = [row[index] if index < len(row) else NO_NAME for row in header]
        # A CSV file has no merged cells, so a group's name stands over the first of its columns alone.
        groups = [
            cell if cell.words or cell.head else group for cell, group in zip(cells, groups, strict=True)
        ]
        own = (
            [cell for cell in (*groups[:-1], cells[-1]) if cell.words] if any(c.words for c in cells) else []
        )
        words = " ".join(dict.fromkeys(cell.words for cell in own))
        names.append(Cell(words, own[-1].at) if own else NO_NAME)
        if not cells[-1].words or cells[-1].words == cells[0].words:
            groups = [NO_NAME] * len(header)
    while names and not names[-1].words:
        names.pop()
    return names


def _named(row: Row, names: Sequence[Cell]) -> list[Field]:
    fields: list[Field] = []
    for index, cell in enumerate(row):
        name = names[index] if index < len(names) else NO_NAME
        if cell.words and not cell.merged:
            fields.append(Field(name, cell))
        elif cell.words and fields and name.words not in fields[-1].name.words:
            both = f"{fields[-1].name.words} / {name.words}".removeprefix(" / ")
            if len(both) <= 80:
                fields[-1] = Field(Cell(both), fields[-1].value)
    return fields


def _labelled(row: Row) -> list[Field]:
    """The values of a row that holds its own labels: "Name | Ann", or "Name: | Ann | Born: | 1990"."""
    first, *others = cells = _filled(row)
    fields, label = list[Field](), first
    for cell, following in zip(others, [*cells[2:], None], strict=False):
        if following and (cell.head or cell.words.endswith(":")):
            if not fields or fields[-1].name is not label:
                fields.append(Field(NO_NAME, label))
            label = cell
        else:
            fields.append(Field(label, cell, inside=True))
    return fields or [Field(NO_NAME, first)]
