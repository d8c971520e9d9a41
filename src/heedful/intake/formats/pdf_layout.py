"""A PDF page's words as lines and tables, in the order in which they are read."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from statistics import median

from heedful.intake.formats.pdf_grids import cell_of, find_grids
from heedful.intake.formats.pdf_words import Page, Word
from heedful.intake.records import NO_NAME, Cell

Run = list[Word]
"""Words side by side, with no more than a space between them."""
Row = list[Run]

_MARKER = re.compile(r"[^\w\s]|o|\(?(?:\d{1,3}|[a-zA-Z]|[ivxIVX]{1,5})[.)]|\d{1,2}(?:\.\d{1,2})+\.|\[\d+\]")
_PAGE_NUMBER = re.compile(r"(?:page |p\. ?|[-–] ?)?(?:#|[ivx]+)(?: of \d+| ?/ ?\d+| ?[-–])?", re.I)
_MARGIN = 0.13
"""The share of a page's height, at its top and foot, in which a line may be a running one."""


@dataclass(slots=True)
class Line:
    words: str
    page: int
    left: float
    y: float
    size: float
    place: float
    """How far down the page it is, from 0 to 1."""
    full: bool = False
    """It reaches the right edge of its column."""
    bold: bool = False
    fixed: bool = False


@dataclass(slots=True)
class Table:
    rows: list[list[Cell]]
    page: int
    left: float


def lay_out(page: Page, number: int) -> list[Line | Table]:
    grids = list(find_grids(page.words, page.across, page.down))
    in_grid = {id(word): index for index, grid in enumerate(grids) for word in grid.words}
    items: list[Line | Table] = []
    placed = set()
    for index, words in groupby(page.words, lambda word: in_grid.get(id(word))):
        if index is None:
            for rows in _regions(_runs(list(words))):
                items += _lines_and_tables(rows, page, number)
        elif index not in placed:
            placed.add(index)
            items.append(Table(grids[index].rows, number, min(word.left for word in grids[index].words)))
    if page.sideways:
        items.append(Line(" ".join(page.sideways), number, 0, page.bottom + 1000, 1, 1))
    return items


def without_margins(pages: Sequence[list[Line | Table]]) -> list[list[Line | Table]]:
    """Leave out page numbers, and lines that stand apart at the same edge of many pages."""
    sizes = [round(item.size) for page in pages for item in page if isinstance(item, Line)]
    body = median(sizes) if sizes else 0
    lines = [line for page in pages for line in _at_the_edges(page) if line.size <= 1.3 * body]
    # A number that goes up with the page is the page's. Any other must be the same each time.
    offsets = Counter(
        offset
        for line in lines
        for offset in {int(n) - line.page for n in re.findall(r"\b\d{1,4}\b", line.words)}
    )
    offset = (
        max(offsets, key=lambda one: (offsets[one], one == 1)) if max(offsets.values(), default=0) > 1 else 1
    )
    seen: dict[tuple[str, bool], list[Line]] = defaultdict(list)
    for line in lines:
        seen[re.sub(rf"\b{line.page + offset}\b", "#", line.words, count=1), line.place < 0.5].append(line)
    least = max(2, min(3, len(pages) // 2))
    running = {
        id(line)
        for (words, _), same in seen.items()
        if len({line.page for line in same}) >= least or _PAGE_NUMBER.fullmatch(words)
        for line in same
    }
    kept = [[item for item in page if id(item) not in running] for page in pages]
    return kept if any(kept) else list(pages)


def _at_the_edges(page: Sequence[Line | Table]) -> Iterator[Line]:
    lines = sorted((item for item in page if isinstance(item, Line)), key=lambda line: line.y)
    yield from (line for line in lines if line.size == 1)  # Text up the side.
    for ordered in (lines, lines[::-1]):
        ordered = [line for line in ordered if line.size > 1]
        count = 0
        for index, line in enumerate(ordered[:4]):
            if _MARGIN < line.place < 1 - _MARGIN or (line.place < 0.5) != (ordered[0].place < 0.5):
                break
            if index + 1 == len(ordered) or abs(ordered[index + 1].y - line.y) > 1.7 * line.size:
                count = index + 1
        yield from ordered[:count]


def _same_line(one: Word, other: Word) -> bool:
    return abs(one.y - other.y) < 0.5 * max(one.size, other.size)


def _runs(words: Sequence[Word]) -> list[Run]:
    runs: list[Run] = []
    for word in words:
        last = runs[-1][-1] if runs else None
        if last and _same_line(last, word):
            gap = max(word.left - last.right, last.left - word.right) / max(last.size, word.size)
            if gap < (1.3 if word.fixed else 0.8) or (
                len(runs[-1]) == 1 and gap < 4 and _MARKER.fullmatch(last.words)
            ):
                runs[-1].append(word)
                continue
        runs.append([word])
    return runs


def _extent(run: Run) -> tuple[float, float]:
    return min(word.left for word in run), max(word.right for word in run)


def _is_prose(runs: Sequence[Run]) -> bool:
    """Whether runs read as the lines of a column, and not as the cells of one."""
    return len(runs) > 1 and median(map(len, runs)) >= 5


def _regions(runs: Sequence[Run]) -> Iterator[list[Row]]:
    """Rows of runs, a column of the page at a time.

    Where the drawing goes back up the page, it starts either the next column or another cell of the same rows.
    """
    pieces: list[list[Run]] = []
    for run in runs:
        if not pieces or (run[0].y < pieces[-1][-1][0].y and not _same_line(run[0], pieces[-1][-1][0])):
            pieces.append([])
        pieces[-1].append(run)
    region: list[Run] = []
    for piece in pieces:
        first = piece[0]
        level = [run for run in region[-2000:] if abs(run[0].y - first[0].y) < first[0].size]
        left, right = _extent(first)
        beside = level and not any(left < _extent(run)[1] and _extent(run)[0] < right for run in level)
        below = [run for run in region[-200:] if run[0].y >= first[0].y - first[0].size]
        if region and (not beside or (_is_prose(piece[:6]) and _is_prose(below))):
            yield _rows(region)
            region = []
        region += piece
    yield _rows(region)


def _rows(runs: Sequence[Run]) -> list[Row]:
    rows: list[Row] = []
    for run in sorted(runs, key=lambda run: run[0].y):
        if not rows or not _same_line(rows[-1][0][0], run[0]):
            rows.append([])
        rows[-1].append(run)
    return [sorted(row, key=lambda run: run[0].left) for row in rows]


def _lines_and_tables(rows: Sequence[Row], page: Page, number: int) -> Iterator[Line | Table]:
    index = 0
    while index < len(rows):
        stop = _table_end(rows, index)
        columns = _columns(rows[index:stop])
        by_column: list[list[Run]] = [[] for _ in columns]
        for run in (run for row in rows[index:stop] for run in row):
            by_column[_place(run, columns)[0]].append(run)
        if len(columns) < 2 or sum(len(row) > 1 for row in rows[index:stop]) < 2:
            yield _line(rows, index, page, number)
            stop = index + 1
        elif (
            stop - index > 4 and all(map(_is_prose, by_column)) and _runs_on(by_column)
        ):  # Drawn across its columns.
            for column in by_column:
                own = [[run] for run in column]
                yield from (_line(own, at, page, number) for at in range(len(own)))
        else:
            yield Table(_cells(rows[index:stop], columns), number, columns[0][0])
        index = stop


def _runs_on(columns: Sequence[Sequence[Run]]) -> bool:
    return all(3 * sum(run[0].words[0].islower() for run in runs) > len(runs) for runs in columns)


def _line(rows: Sequence[Row], index: int, page: Page, number: int) -> Line:
    words = [word for run in rows[index] for word in run]
    left, right = _extent(words)
    size = median(word.size for word in words)
    edge = max(_extent(row[-1])[1] for row in rows[max(0, index - 8) : index + 9])
    following = rows[index + 1][0][0] if index + 1 < len(rows) else None
    room = following.right - following.left + size if following else 6 * size
    y = words[0].y
    return Line(
        re.sub(" (?=[⁰¹²³⁴-⁹₀-₉]+(?:\\W|$))", "", cell_of(words).words),
        number,
        left,
        y,
        size,
        (y - page.top) / max(page.bottom - page.top, 1),
        full=right + room > edge and right - left > 15 * size and len(words) > 4,
        bold=all(word.bold for word in words),
        fixed=all(word.fixed for word in words),
    )


def _overlaps(run: Run, column: tuple[float, float]) -> bool:
    left, right = _extent(run)
    return left < column[1] and column[0] < right


def _union(extents: Sequence[tuple[float, float]]) -> list[tuple[float, float]]:
    found: list[tuple[float, float]] = []
    for left, right in sorted(extents):
        if found and left < found[-1][1]:
            found[-1] = found[-1][0], max(found[-1][1], right)
        else:
            found.append((left, right))
    return found


def _table_end(rows: Sequence[Row], start: int) -> int:
    """The row after those that share this one's gaps. A row of one run may be a wrapped cell."""
    if len(rows[start]) < 2:
        return start + 1
    columns, stop = [_extent(run) for run in rows[start]], start + 1
    for index in range(start + 1, len(rows)):
        row, above = rows[index], rows[index - 1]
        step = (row[0][0].y - above[0][0].y) / row[0][0].size
        joined = _union([*columns, *map(_extent, row)])
        titles = len(row) == 1 and row[0][0].size > 1.1 * above[0][0].size and row[0][0].bold
        if step > 4 or index - stop > 6 or len(joined) < 2 or titles:
            break
        if len(row) > 1:
            # Under a header that names groups of columns, the next row has the columns themselves.
            if index == start + 1 and len(row) > len(rows[start]):
                joined = [_extent(run) for run in row]
            elif len(joined) < min(len(columns), len(row)) - len(columns) // 4:
                break
            columns, stop = joined, index + 1
        elif len(joined) < len(columns):
            break
        elif (
            step < 1.5
            and index == stop
            and (not _overlaps(row[0], columns[0]) or row[0][0].words[0].islower())
        ):
            stop = index + 1
    return stop


def _columns(rows: Sequence[Row]) -> list[tuple[float, float]]:
    """The fullest rows give the columns, and a run of another row that is under none of them adds one."""
    most = max(map(len, rows))
    columns = _union([_extent(run) for row in rows if len(row) == most for run in row])
    for row in sorted(rows, key=len, reverse=True)[: len(rows) * (most > 1)]:
        others = [run for run in row if not any(_overlaps(run, column) for column in columns)]
        places = [_place(run, columns)[0] for run in row]
        columns = _union(
            [*columns, *(_extent(run) for run in others if places.count(_place(run, columns)[0]) > 1)]
        )
    return columns


def _place(run: Run, columns: Sequence[tuple[float, float]]) -> list[int]:
    """The columns that a run stands in, or else the nearest."""
    left, right = _extent(run)
    distances = [max(column[0] - right, left - column[1]) for column in columns]
    return [index for index, distance in enumerate(distances) if distance < 0] or [
        distances.index(min(distances))
    ]


def _cells(rows: Sequence[Row], columns: Sequence[tuple[float, float]]) -> list[list[Cell]]:
    steps = [below[0][0].y - above[0][0].y for above, below in zip(rows, rows[1:], strict=False)]
    most = max(map(len, rows))
    usual = median([step for step, row in zip(steps, rows[1:], strict=True) if len(row) == most] or steps)
    table: list[list[Cell]] = []
    for step, row in zip([usual, *steps], rows, strict=True):
        cells = [NO_NAME] * len(columns)
        for run in row:
            first, *others = _place(run, columns)
            cells[first] = _appended(cells[first], cell_of(run))
            for index in others:
                cells[index] = cells[first]._replace(merged=True)
        carries_on = len(row) == 1 and not cells[0].words or all(run[0].words[0].islower() for run in row)
        if (
            table
            and len(row) < most
            and (step < 0.85 * usual or (carries_on and step < 1.5 * row[0][0].size))
        ):
            table[-1] = [_appended(above, cell) for above, cell in zip(table[-1], cells, strict=True)]
        else:
            table.append(cells)
    return table


def _appended(cell: Cell, more: Cell) -> Cell:
    if not more.words or more.merged:
        return cell
    return cell._replace(words=f"{cell.words} {more.words}") if cell.words and not cell.merged else more
