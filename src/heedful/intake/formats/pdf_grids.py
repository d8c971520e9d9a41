"""Tables that a PDF draws with lines."""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from heedful.intake.formats.pdf_words import Rule, Word
from heedful.intake.records import Cell

_NEAR = 3.0
_MOST_RULES = 500
_FIGURE = re.compile(r"[-+($€£]*\d[\d.,/:-]*[%)]?")


class Grid(NamedTuple):
    rows: list[list[Cell]]
    words: list[Word]


def find_grids(words: Sequence[Word], across: Sequence[Rule], down: Sequence[Rule]) -> Iterator[Grid]:
    across, down = _joined(across), _joined(down)
    if len(across) + len(down) > _MOST_RULES:
        return
    taken: set[int] = set()
    for own_across, own_down in sorted(
        _connected(across, down), key=lambda rules: rules[0][-1].at - rules[0][0].at
    ):
        xs = _places([*(rule.at for rule in own_down), *_ends(own_across)])
        ys = _places([*(rule.at for rule in own_across), *_ends(own_down)])
        inside = [
            word
            for word in words
            if xs[0] < _middle(word)[0] < xs[-1]
            and ys[0] < _middle(word)[1] < ys[-1]
            and id(word) not in taken
        ]
        if len(xs) > 2 and len(ys) > 2 and inside and not _has_unruled_columns(inside, ys, own_down):
            rows = list(_rows(inside, xs, ys, own_across, own_down))
            filled = [sum(bool(cell.words) and not cell.merged for cell in row) for row in rows]
            # A chart, or a frame around a page, has few cells with words in them.
            if sum(count > 1 for count in filled) > 1 and 4 * sum(filled) >= sum(map(bool, filled)) * (
                len(xs) - 1
            ):
                taken |= set(map(id, inside))
                yield Grid(rows, inside)


def _has_unruled_columns(words: Sequence[Word], ys: list[float], down: Sequence[Rule]) -> bool:
    """Whether the lines only frame a form: in some band, line after line has a wide gap that no rule runs down."""
    gapped: dict[int, set[int]] = defaultdict(set)
    for one, following in pairwise(sorted(words, key=lambda word: (round(word.y), word.left))):
        if round(one.y) == round(following.y) and following.left - one.right > 3 * one.size:
            y = _middle(one)[1]
            if not any(one.left < rule.at < following.right and _reaches(rule, y) for rule in down):
                gapped[bisect_right(ys, y)].add(round(one.y))
    return any(len(lines) > 3 for lines in gapped.values())


def cell_of(words: Sequence[Word]) -> Cell:
    return Cell(" ".join(word.words for word in words), head=bool(words) and all(word.bold for word in words))


def _middle(word: Word) -> tuple[float, float]:
    return (word.left + word.right) / 2, word.y - 0.3 * word.size


def _ends(rules: Sequence[Rule]) -> tuple[float, float]:
    return min(rule.start for rule in rules), max(rule.end for rule in rules)


def _places(values: Sequence[float]) -> list[float]:
    found: list[float] = []
    for value in sorted(values):
        if not found or value - found[-1] > 2 * _NEAR:
            found.append(value)
    return found


def _joined(rules: Sequence[Rule]) -> list[Rule]:
    """Lines are often drawn a cell at a time."""
    places = _places([rule.at for rule in rules])
    found: list[Rule] = []
    for rule in sorted(rule._replace(at=places[bisect_right(places, rule.at) - 1]) for rule in rules):
        if found and found[-1].at == rule.at and rule.start <= found[-1].end + _NEAR:
            found[-1] = found[-1]._replace(end=max(found[-1].end, rule.end))
        else:
            found.append(rule)
    return found


def _reaches(rule: Rule, place: float) -> bool:
    return rule.start - _NEAR <= place <= rule.end + _NEAR


def _connected(across: list[Rule], down: list[Rule]) -> list[tuple[list[Rule], list[Rule]]]:
    groups: list[tuple[set[Rule], set[Rule]]] = []
    for line in down:
        crossed, lines = (
            {rule for rule in across if _reaches(rule, line.at) and _reaches(line, rule.at)},
            {line},
        )
        for other in [group for group in groups if group[0] & crossed]:
            groups.remove(other)
            crossed, lines = crossed | other[0], lines | other[1]
        if crossed:
            groups.append((crossed, lines))
    return [(sorted(crossed), sorted(lines)) for crossed, lines in groups]


def _is_ruled(rules: Sequence[Rule], at: float, middle: float) -> bool:
    return any(abs(rule.at - at) <= 2 * _NEAR and rule.start <= middle <= rule.end for rule in rules)


def _rows(
    words: Sequence[Word], xs: list[float], ys: list[float], across: Sequence[Rule], down: Sequence[Rule]
) -> Iterator[list[Cell]]:
    # A row and column -> those of the cell that covers it.
    owner: dict[tuple[int, int], tuple[int, int]] = {}
    for row, (top, bottom) in enumerate(zip(ys, ys[1:], strict=False)):
        above = [rule for rule in across if abs(rule.at - top) <= 2 * _NEAR]
        beside = [rule for rule in down if rule.start <= (top + bottom) / 2 <= rule.end]
        for column, (left, right) in enumerate(zip(xs, xs[1:], strict=False)):
            if column and not _is_ruled(beside, left, (top + bottom) / 2):
                owner[row, column] = owner[row, column - 1]
            elif row and not _is_ruled(above, top, (left + right) / 2):
                owner[row, column] = owner[row - 1, column]
            else:
                owner[row, column] = row, column
    held: dict[tuple[int, int], list[Word]] = defaultdict(list)
    for word in words:
        x, y = _middle(word)
        held[owner[bisect_right(ys, y) - 1, bisect_right(xs, x) - 1]].append(word)
    for row in range(len(ys) - 1):
        owners = [owner[row, column] for column in range(len(xs) - 1)]
        starts = _unruled_rows([held[one] for one in dict.fromkeys(owners) if one[0] == row])
        for top, bottom in zip(starts, [*starts[1:], float("inf")], strict=True):
            yield [
                cell_of([word for word in held[one] if one[0] < row or top <= word.y < bottom])._replace(
                    merged=column > 0 and owners[column - 1] == one
                )
                for column, one in enumerate(owners)
            ]


def _unruled_rows(cells: Sequence[Sequence[Word]]) -> list[float]:
    """Where the rows of a band start. An invoice rules its columns, and sets one amount a line between them."""
    lines: list[float] = []
    for words in cells:
        figures = _places([word.y for word in words if _FIGURE.fullmatch(word.words)])
        if len(figures) > max(1, len(lines)) and len(figures) == len(_places([word.y for word in words])):
            lines = figures if len(words) <= 2 * len(figures) else lines
    alike = sum(len(_places([word.y for word in words])) >= len(lines) for words in cells)
    return [-float("inf"), *(y - _NEAR for y in lines[1:] if alike > 1)]
