"""HTML, as a reader sees it: without scripts, comments and hidden elements."""

import re
from typing import Any

from lxml import etree

from heedful.errors import InputError
from heedful.intake.content import Content
from heedful.intake.limits import MAX_DEPTH, too_deep
from heedful.intake.tables import write_table
from heedful.intake.writer import Writer, one_line

_UNSEEN = re.compile("script|style|template|noscript|svg|iframe|object|datalist|del|rt|rp|title")
_BLOCK = re.compile(
    "address|article|aside|blockquote|body|button|caption|center|dd|details|div|dl|dt|fieldset|figcaption|figure"
    "|footer|form|h[1-6]|header|hr|legend|li|main|nav|ol|option|p|pre|section|summary|table|td|th|tr|ul"
)
_HIDING = re.compile(
    r"(?<![\w-])(?:display\s*+:\s*+none|visibility\s*+:\s*+(?:hidden|collapse)|mso-hide\s*+:\s*+all"
    r"|opacity\s*+:\s*+0(?:\.0+)?(?![.\d]))",
    re.I,
)
_NO_SIZE = re.compile(r"font-size\s*+:\s*+0(?![.\d])", re.I)
_SELECTOR = re.compile(r"[a-z0-9]*+(?:[.#][\w-]++)?")
_PAGE_END = re.compile(r"</(?:body|html)\s*+>", re.I)
_SPACES = re.compile(r"\s+")


def read_html(text: str) -> Content:
    # Browsers show what follows </html>, and the parser would drop it.
    parser = etree.HTMLParser(encoding="utf-8", remove_comments=True, remove_pis=True, huge_tree=True)
    root = etree.fromstring(_PAGE_END.sub("", text).encode(), parser)
    if root is None:
        raise InputError("There is no text in it.")
    if root.xpath("boolean(" + "/*" * (MAX_DEPTH + 1) + ")"):
        raise too_deep()
    title = root.findtext("head/title") or ""
    _drop_hidden(root)
    page = _Page()
    if root.find(".//h1") is None:
        page.writer.heading(title, 0)
    page.read(root)
    page.flush()
    if page.writer.empty and root.find(".//img") is not None:
        raise InputError("The page has no text, only images. Run OCR on it first.")
    return page.writer.content()


def _drop_hidden(root: Any) -> None:
    selectors = {name for style in root.iter("style") for name in _hiding_selectors(style.text or "")}
    for element in list(root.iterdescendants()):
        marks = ["", "#" + element.get("id", ""), *("." + name for name in element.get("class", "").split())]
        style = element.get("style", "")
        if (
            _UNSEEN.fullmatch(element.tag)
            or element.get("hidden") is not None
            or element.get("aria-hidden") == "true"
            or (element.tag == "dialog" and element.get("open") is None)
            or _HIDING.search(style)
            # Emails set a size of 0 on containers, and a real one inside.
            or (_NO_SIZE.search(style) and not element.xpath("boolean(.//*[contains(@style, 'font-size')])"))
            or (element.tag != "body" and any(m in selectors or element.tag + m in selectors for m in marks))
        ):
            element.clear(keep_tail=True)


def _hiding_selectors(css: str) -> list[str]:
    """The plain selectors (.name, #name, tag.name) that a style sheet hides, outside its @media rules."""
    parts = re.split("([{}])", re.sub(r"/\*.*?(?:\*/|\Z)", "", css, flags=re.S))
    found, depth = [], 0
    for index in range(1, len(parts), 2):
        if parts[index] == "{" and depth == 0 and _HIDING.search(parts[index + 1]):
            found += [name.strip() for name in parts[index - 1].rpartition(";")[2].split(",")]
        depth = max(0, depth + (1 if parts[index] == "{" else -1))
    return [name for name in found if name and _SELECTOR.fullmatch(name)]


def _words(element: Any) -> str:
    parts = [element.text or ""]
    for child in element:
        gap = " " if child.tag == "br" or _BLOCK.fullmatch(child.tag) else ""
        parts += [gap, _words(child), gap, child.tail or ""]
    return "".join(parts)


def _span(cell: Any, name: str) -> int:
    value = cell.get(name, "")
    return max(1, int(value)) if re.fullmatch("[0-9]{1,2}", value) else 1


class _Page:
    def __init__(self) -> None:
        self.writer = Writer()
        self.inline: list[str] = []
        self.in_item = False

    def read(self, element: Any) -> None:
        tag = element.tag
        block = _BLOCK.fullmatch(tag)
        if block:
            self.flush()
        if re.fullmatch("h[1-6]", tag):
            self.writer.heading(_words(element), int(tag[1]))
        elif tag == "pre":
            for line_break in element.iter("br"):
                line_break.text = "\n"
            self.writer.prose("".join(element.itertext()).strip("\n"))
        elif not (tag == "table" and self._table(element)):
            self.in_item = self.in_item or tag == "li"
            self.inline.append("\n" if tag == "br" else _SPACES.sub(" ", element.text or ""))
            for child in element:
                self.read(child)
                self.inline.append(_SPACES.sub(" ", child.tail or ""))
            if block:
                self.flush()
            self.in_item = self.in_item and tag != "li"
            if tag in ("aside", "nav", "article", "section") and (own := element.xpath("h2|h3|h4|h5|h6")):
                self.writer.close(int(own[0].tag[1]))

    def flush(self) -> None:
        words = "\n".join(one_line(line) for line in "".join(self.inline).split("\n")).strip()
        self.inline.clear()
        if words:
            (self.writer.item if self.in_item else self.writer.prose)(words)
            self.in_item = False

    def _table(self, table: Any) -> bool:
        """Write a table of data. One that only lays out the page is left to be read as blocks."""
        grid = [cells for row in table.iter("tr") if (cells := row.xpath("td|th"))]
        layout = table.get("role") == "presentation" or table.xpath("boolean(.//table|.//h1|.//h2|.//h3)")
        if layout or len(grid) < 2 or all(len(cells) < 2 for cells in grid):
            return False
        caption = table.find("caption")
        self.writer.heading("" if caption is None else _words(caption), 7)
        if all([cell.tag for cell in cells] == ["th", "td"] for cells in grid):
            for name, value in grid:
                self.writer.row([(_words(name), _words(value))])
        else:
            write_table(self.writer, _spread(grid), headed=all(cell.tag == "th" for cell in grid[0]))
        self.writer.close(7)
        return True


def _spread(grid: list[list[Any]]) -> list[list[str]]:
    """Put each cell in its own column, repeating those that span rows."""
    rows: list[list[str]] = []
    hanging: dict[int, tuple[str, int]] = {}  # column -> words, and the last row that they reach
    for number, cells in enumerate(grid):
        row: list[str] = []
        for cell in [*cells, None]:
            while len(row) in hanging and hanging[len(row)][1] >= number:
                row.append(hanging[len(row)][0])
            if cell is not None:
                words = _words(cell)
                hanging[len(row)] = (words, number + _span(cell, "rowspan") - 1)
                row += [words] + [""] * (_span(cell, "colspan") - 1)
        rows.append(row)
    return rows
