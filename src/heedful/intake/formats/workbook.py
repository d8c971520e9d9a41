"""XLSX: each sheet as a table, with its cells as they are shown. Sheets are streamed, a row at a time."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import islice
from typing import Any, NamedTuple

from heedful.intake.formats.characters import in_font, lowered, raised, whole_number
from heedful.intake.formats.drawings import shape_words
from heedful.intake.formats.number_formats import BUILT_IN, shown
from heedful.intake.formats.office import NO_COMMENTS, Package, attribute, child, is_on, name_of, setting
from heedful.intake.limits import MAX_SPANS, check_cells, check_count
from heedful.intake.records import NO_NAME, Cell, write_records
from heedful.intake.tables import read_table
from heedful.intake.writer import Writer

_REFERENCE = re.compile(r"([A-Z]{1,3})([0-9]{1,7})")
_MERGE = re.compile(rb"""<(?:\w+:)?mergeCell\s+ref=["']([A-Z]{1,3})(\d{1,7}):([A-Z]{1,3})(\d{1,7})""")
_FILLED_ROW = re.compile(rb"</(?:\w+:)?(?:v|is)>.*?(?:row>|\Z)", re.S)
_ESCAPE = re.compile(r"_x([0-9A-Ca-c][0-9A-Fa-f]{3})_")
_LAST_COLUMN = 16_383


class _Style(NamedTuple):
    code: str = "General"
    font: Any = None
    bold: bool = False


def read_workbook(package: Package, writer: Writer) -> None:
    book, links = package.xml(package.main), package.links(package.main)
    reader = _Reader(package, from_1904=is_on(attribute(child(book, "workbookPr"), "date1904")))
    for sheet in book.iter("{*}sheet"):
        link = links.get(attribute(sheet, "r:id") or "")
        if sheet.get("state", "visible") != "visible":
            reader.left_out["hidden sheets"] += 1
        elif not link:
            raise package.damaged()
        elif link.kind == "worksheet":
            records = read_table(reader.rows(link.target), writer.warnings)
            if (first := next(records)).kind != "close":
                writer.heading(sheet.get("name", ""), 1)
                write_records(writer, [first])
                write_records(writer, records)
            if drawing := package.linked(link.target, "drawing"):
                with package.briefly():
                    for paragraph in package.xml(drawing).iter("{*}p"):
                        writer.paragraph(shape_words(paragraph))
            if package.linked(link.target, "comments"):
                writer.warnings.append(NO_COMMENTS)
            writer.close(1)
    if reader.left_out:
        counts = ", ".join(f"{things} ({count})" for things, count in reader.left_out.items())
        writer.warnings.append(f"Left out of the workbook: {counts}.")


def _column(letters: str) -> int:
    number = 0
    for letter in letters:
        number = 26 * number + ord(letter) - ord("A") + 1
    return min(number - 1, _LAST_COLUMN)


def _with_look(words: str, font: Any) -> str:
    if font is None:
        return words
    if is_on(setting(font, "strike")):
        return ""
    words, place = (
        in_font(words, setting(font, "rFont") or setting(font, "name") or ""),
        setting(font, "vertAlign"),
    )
    return raised(words) if place == "superscript" else lowered(words) if place == "subscript" else words


def _string(element: Any) -> str:
    pieces = (
        one.text or "" if name_of(one) == "t" else _with_look(one.findtext("{*}t") or "", child(one, "rPr"))
        for one in element.iterchildren("{*}t", "{*}r")
    )
    return _ESCAPE.sub(lambda found: max(chr(int(found[1], 16)), " "), "".join(pieces))


class _Reader:
    def __init__(self, package: Package, *, from_1904: bool) -> None:
        self.package, self.from_1904 = package, from_1904
        self.left_out: Counter[str] = Counter()
        self.strings: list[str] = []
        self.styles: list[_Style] = []
        if name := package.linked(package.main, "sharedStrings"):
            self.strings = [_string(item) for item in package.stream(package.read(name), "si")]
        if name := package.linked(package.main, "styles"):
            root = package.xml(name)
            own = root.iterfind("{*}numFmts/{*}numFmt")
            codes = BUILT_IN | {
                whole_number(one.get("numFmtId"), -1): one.get("formatCode", "") for one in own
            }
            fonts = dict(enumerate(root.iterfind("{*}fonts/{*}font")))
            for style in root.iterfind("{*}cellXfs/{*}xf"):
                font = fonts.get(whole_number(style.get("fontId"), 0))
                special = font is not None and _with_look("m1", font) != "m1"
                code = codes.get(whole_number(style.get("numFmtId"), 0), "General")
                self.styles.append(_Style(code, font if special else None, is_on(setting(font, "b"))))

    def rows(self, name: str) -> Iterator[list[Cell]]:
        data = self.package.read(name)
        check_count(
            sum(1 for _ in islice(_FILLED_ROW.finditer(data), MAX_SPANS + 1)), things="rows in a sheet"
        )
        # By its first row: a merged cell's first and last columns, and its last row.
        merges: dict[int, list[tuple[int, int, int]]] = defaultdict(list)
        for count, found in enumerate(_MERGE.finditer(data)):
            check_count(count, things="merged cells")
            merges[int(found[2])].append(
                (_column(found[1].decode()), _column(found[3].decode()), int(found[4]))
            )
        filtered = b"autoFilter" in data or b"tablePart" in data  # A filter hides rows only for the moment.
        hidden: set[int] | None = None
        hanging: dict[int, tuple[Cell, int]] = {}
        number = spread = 0
        for row in self.package.stream(data, "row"):
            if hidden is None:
                hidden = self._hidden_columns(row)
            last, number = number, whole_number(row.get("r"), number + 1)
            if number > last + 1:
                yield []
            cells = dict(self._cells(row))
            hanging = {column: one for column, one in hanging.items() if one[1] >= number}
            for left, right, bottom in merges.pop(number, ()):
                if cell := cells.get(left):
                    check_cells(spread := spread + right - left)
                    hanging |= {
                        at: (cell._replace(merged=at > left), bottom) for at in range(left, right + 1)
                    }
            if is_on(row.get("hidden")) and not filtered:
                self.left_out["hidden rows"] += 1
            elif cells:
                cells |= {column: cell for column, (cell, _) in hanging.items()}
                yield [cells.get(column, NO_NAME) for column in range(max(cells) + 1) if column not in hidden]
            else:
                yield []

    def _hidden_columns(self, row: Any) -> set[int]:
        hidden: set[int] = set()
        for columns in row.getroottree().iterfind("{*}cols/{*}col"):
            if is_on(columns.get("hidden")):
                first, last = whole_number(columns.get("min"), 1), whole_number(columns.get("max"), 0)
                hidden.update(range(max(first - 1, 0), min(last, _LAST_COLUMN)))
                if last < _LAST_COLUMN:  # Hiding all the rest is only tidiness.
                    self.left_out["hidden columns"] += last - first + 1
        return hidden

    def _cells(self, row: Any) -> Iterator[tuple[int, Cell]]:
        column = -1
        for cell in row.iterchildren("{*}c"):
            reference = _REFERENCE.fullmatch(cell.get("r", ""))
            column = _column(reference[1]) if reference else min(column + 1, _LAST_COLUMN)
            if len(cell):
                index = whole_number(cell.get("s"), 0)
                style = self.styles[index] if 0 <= index < len(self.styles) else _Style()
                if words := _with_look(self._value(cell, style.code), style.font).strip():
                    yield column, Cell(words, head=style.bold)

    def _value(self, cell: Any, code: str) -> str:
        kind, stored = cell.get("t", "n"), cell.findtext("{*}v") or ""
        if kind == "inlineStr":
            return "".join(map(_string, cell.iterchildren("{*}is")))
        if not stored:
            if kind != "str" and child(cell, "f") is not None:
                self.left_out["formulas with no saved value; open the file and save it"] += 1
            return ""
        if kind == "s":
            if not 0 <= (index := whole_number(stored, -1)) < len(self.strings):
                raise self.package.damaged()
            return self.strings[index]
        if kind == "b":
            return "TRUE" if is_on(stored) else "FALSE"
        return (
            shown(stored, code, from_1904=self.from_1904) if kind == "n" else stored.removesuffix("T00:00:00")
        )
