"""HTML."""

import re
from collections.abc import Iterator
from typing import Any

from heedful.errors import InputError
from heedful.intake.formats.characters import checkbox, list_number, lowered, raised, whole_number
from heedful.intake.formats.visible import keep_visible, parse_page
from heedful.intake.limits import check_cells
from heedful.intake.parts import CAPTION
from heedful.intake.records import NO_NAME, Cell, write_records
from heedful.intake.tables import read_table
from heedful.intake.writer import Writer, one_line

_HEADINGS = {f"h{level}": level for level in range(1, 7)}
_BLOCKS = {
    *("address", "article", "aside", "blockquote", "body", "caption", "center", "dd", "details", "div", "dl"),
    *(
        "dt",
        "fieldset",
        "figcaption",
        "figure",
        "footer",
        "form",
        "header",
        "hr",
        "legend",
        "li",
        "main",
        "menu",
    ),
    *("nav", "ol", "p", "pre", "section", "summary", "table", "td", "th", "tr", "ul", *_HEADINGS),
}
_ATOMS = {"br", "sup", "sub", "input", "select", "math"}
"""Inline elements whose words are not just their children's."""
_SPACES = re.compile(r"\s{2,}|[^\S ]")


def read_html(text: str, writer: Writer) -> None:
    root = parse_page(text)
    title = root.findtext("head/title") or ""
    keep_visible(root)
    if root.find(".//h1") is None:
        writer.heading(title, 1)
    write_page(root, writer)
    if writer.empty and root.find(".//img") is not None:
        raise InputError("The page has no text, only images. Run OCR on it first.")


def write_page(root: Any, writer: Writer) -> None:
    page = _Page(writer)
    page.read(root)
    page.flush()


def words_of(element: Any) -> str:
    """An element's words, with a line end for each <br> and around each block."""
    tag = element.get("shown-as") if element.get("shown-as") in _ATOMS else element.tag
    if tag == "br":
        return "\n"
    if tag == "input":
        return f" {_input(element)} "
    if tag == "select":
        chosen = element.xpath(".//option[@selected]") or element.xpath("(.//option)[1]")
        return f" {', '.join(map(words_of, chosen))} "
    if tag in ("msup", "msub", "mfrac") and len(element) == 2:
        first, second = (one_line(words_of(child)) for child in element)
        return {
            "msup": first + raised(second),
            "msub": first + lowered(second),
            "mfrac": f"({first})/({second})",
        }[tag]
    pieces = [_SPACES.sub(" ", element.text or "")]
    for child in element:
        pieces += _gap(child), words_of(child), _gap(child), _SPACES.sub(" ", child.tail or "")
    words = "".join(pieces)
    return raised(words) if tag == "sup" else lowered(words) if tag == "sub" else words


def _gap(element: Any) -> str:
    if element.tag in _BLOCKS:
        return "\n"
    return " " if element.get("shown-as") == "apart" or element.tag in ("button", "textarea", "text") else ""


def _input(element: Any) -> str:
    kind = element.get("type", "text").lower()
    if kind in ("checkbox", "radio"):
        return checkbox("checked" in element.attrib)
    return (
        ""
        if kind in ("hidden", "password", "submit", "button", "reset", "image")
        else element.get("value", "")
    )


def _is_bold(element: Any) -> bool:
    if element.tag in ("b", "strong") or element.get("shown-as") == "b":
        return True
    own = (element.text or "") + "".join(child.tail or "" for child in element)
    worded = [child for child in element if any(map(str.strip, child.itertext()))] if not own.strip() else []
    return bool(worded) and all(map(_is_bold, worded))


class _Page:
    def __init__(self, writer: Writer) -> None:
        self.writer = writer
        self.inline: list[str] = []
        self.marker = ""
        """That of an item whose first words are still to come."""
        self.depth = 0

    def read(self, element: Any) -> None:
        tag = element.tag
        if tag in _ATOMS or element.get("shown-as") in _ATOMS:
            self.inline.append(words_of(element))
            return
        if tag not in _BLOCKS:
            self.inline.append(_gap(element))
            self._children(element)
            self.inline.append(_gap(element))
            return
        self.flush()
        if tag in _HEADINGS:
            self.writer.heading(words_of(element).replace("¶", ""), _HEADINGS[tag])
        elif tag == "dt" and element.xpath("boolean(following-sibling::*[1][self::dd])"):
            self.writer.heading(words_of(element), CAPTION - 2)
        elif tag == "pre":
            self._preformatted(element)
        elif tag in ("ul", "ol", "menu"):
            self._list(element)
        elif not ((tag == "table" and self._table(element)) or (tag == "dl" and self._definitions(element))):
            self._children(element)
            self.flush(bold=tag in ("p", "div") and _is_bold(element))
            if tag == "dd" and element.xpath(
                "preceding-sibling::dt[1] and not(following-sibling::*[1][self::dd])"
            ):
                self.writer.close(CAPTION - 2)
            if tag in ("aside", "article", "section") and (own := element.xpath("h2|h3|h4|h5|h6")):
                self.writer.close(_HEADINGS[own[0].tag])

    def flush(self, *, bold: bool = False) -> None:
        words = "".join(self.inline)
        self.inline.clear()
        if self.marker and words.strip():
            self.writer.item(words, self.marker, self.depth - 1)
            self.marker = ""
        else:
            self.writer.paragraph(words, bold=bold, in_item=self.depth > 0)

    def _children(self, element: Any) -> None:
        self.inline.append(_SPACES.sub(" ", element.text or ""))
        for child in element:
            self.read(child)
            self.inline.append(_SPACES.sub(" ", child.tail or ""))

    def _preformatted(self, element: Any) -> None:
        for line_break in element.iter("br"):
            line_break.text = "\n"
        words = "".join(element.itertext())
        # Archives and registries publish whole letters and contracts this way.
        if (
            element.find("code") is None
            and len(re.findall(r"[a-z]{2}[.?]\s+[A-Z]", words)) > 1 + words.count("\n") // 10
        ):
            self.writer.prose(words)
        else:
            self.writer.code(words, in_item=self.depth > 0)

    def _list(self, element: Any) -> None:
        step = -1 if "reversed" in element.attrib else 1
        number = whole_number(element.get("start"), 1 if step > 0 else len(element.findall("li")))
        self.depth += 1
        self.inline.append(element.text or "")
        for child in element:
            if child.tag == "li":
                self.flush()
                number = whole_number(child.get("value"), number)
                self.marker = (
                    f"{list_number(number, element.get('type', '1'))}." if element.tag == "ol" else "-"
                )
                number += step
            self.read(child)
            self.marker = ""
            self.inline.append(child.tail or "")
        self.flush()
        self.depth -= 1

    def _definitions(self, element: Any) -> bool:
        """Write each term with its short definition as a row, if that is all that the list holds."""
        entries = element.xpath("dt|dd|div/dt|div/dd")
        terms, definitions = entries[::2], entries[1::2]
        paired = [entry.tag for entry in entries] == ["dt", "dd"] * len(terms)
        whole = len("".join(words_of(element).split())) == len(
            "".join("".join(map(words_of, entries)).split())
        )
        if not (paired and whole) or element.xpath("boolean(.//pre|.//table|.//li|.//dl)"):
            return False
        for term, definition in zip(terms, definitions, strict=True):
            name, value = words_of(term), words_of(definition)
            self.writer.row([(name, value) if value.strip() else ("", name)])
        return True

    def _table(self, table: Any) -> bool:
        """Write a table of data. One that only lays out the page is left to be read as blocks."""
        rows = [row for path in ("thead/tr", "tr|tbody/tr", "tfoot/tr") for row in table.xpath(path)]
        grid = [row.xpath("td|th") for row in rows]
        has_header = any(cell.tag == "th" for cells in grid for cell in cells)
        holds_blocks = table.xpath("boolean(.//table|.//h1|.//h2|.//h3|.//pre)")
        # Text that stands in no cell, as under a stray <form>, would be lost from the grid.
        stray = table.xpath(
            "boolean(text()[normalize-space()]|tr/text()[normalize-space()]|form|div|*/form|tr/div|p)"
        )
        if table.get("role") == "presentation" or stray or (holds_blocks and not has_header):
            return False
        if all(len(cells) < 2 for cells in grid) or (len(grid) == 1 and len(one_line(words_of(table))) > 200):
            return False
        for caption in table.findall("caption"):
            self.writer.heading(words_of(caption), CAPTION - 1)
        write_records(self.writer, read_table(_spread(grid), self.writer.warnings))
        self.writer.close(CAPTION - 1)
        return True


def _spread(grid: list[list[Any]]) -> Iterator[list[Cell]]:
    """Put each cell in its own column, repeating those that span rows."""
    hanging: dict[int, tuple[Cell, int]] = {}  # column -> a cell, and the last row that it reaches
    for number, elements in enumerate(grid):
        row: list[Cell] = []
        for element in elements:
            while len(row) in hanging and hanging[len(row)][1] >= number:
                row.append(hanging[len(row)][0])
            head = element.tag == "th" or element.getparent().getparent().tag == "thead" or _is_bold(element)
            lines = [one_line(line) for line in words_of(element).split("\n") if line.strip()]
            cell = Cell((", " if element.find(".//li") is not None else " ").join(lines), head=head)
            reach = number + (whole_number(element.get("rowspan"), 1) or len(grid)) - 1
            for index in range(min(max(1, whole_number(element.get("colspan"), 1)), 100)):
                row.append(cell._replace(merged=index > 0))
                if reach > number:
                    hanging[len(row) - 1] = row[-1], reach
            check_cells(10 * len(row))
        hanging = {column: one for column, one in hanging.items() if one[1] >= number}
        columns = range(len(row), max(hanging, default=-1) + 1)
        yield row + [hanging[column][0] if column in hanging else NO_NAME for column in columns]
