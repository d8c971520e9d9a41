"""DOCX, as Word shows it with every tracked change accepted. Pictures are never unpacked."""

import io
import re
import zipfile
import zlib
from collections.abc import Iterator
from typing import Any

from lxml import etree

from heedful.errors import InputError
from heedful.intake.content import Content
from heedful.intake.limits import MAX_DEPTH, MAX_MARKUP, too_deep, too_large
from heedful.intake.tables import write_table
from heedful.intake.writer import Writer

_BODY = re.compile(r"word/document\d?\.xml")
_MARGINS = re.compile(r"word/(?:footnotes|endnotes|header\d*|footer\d*)\.xml")
_UNSEEN = {"del", "moveFrom", "Fallback", "pPr", "rPr", "rt"}
_CHARACTERS = {"tab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}


def read_docx(data: bytes) -> Content:
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            names = sorted(set(archive.namelist()))
            body = [name for name in names if _BODY.fullmatch(name)][:1]
            if not body:
                raise InputError(
                    "It is a binary archive and not a DOCX. Unpack it, or save it as CSV or PDF."
                )
            wanted = body + [name for name in names if _MARGINS.fullmatch(name) or name == "word/styles.xml"]
            entries = [archive.getinfo(name) for name in wanted]
            if any(entry.flag_bits & 1 for entry in entries):
                raise InputError("It is encrypted. Save a copy without the password.")
            if sum(entry.file_size for entry in entries) > MAX_MARKUP:
                raise too_large(MAX_MARKUP)
            parts = {entry.filename: _parse(archive, entry) for entry in entries}
    except InputError:
        raise
    except (
        zipfile.BadZipFile,
        zlib.error,
        etree.XMLSyntaxError,
        EOFError,
        RuntimeError,
        ValueError,
        OSError,
    ):
        raise InputError("The DOCX is damaged and can't be opened.") from None

    reader = _Reader(parts.pop("word/styles.xml", None))
    reader.write(parts.pop(body[0]))
    reader.writer.close(1)
    margins = (reader.words(paragraph) for part in parts.values() for paragraph in _find(part, "p"))
    for words in dict.fromkeys(margins):
        if not re.fullmatch(r"(?:page)?[\d\s]*(?:of[\d\s]*)?", words, re.I):
            reader.writer.prose(words)
    if reader.writer.empty and any(name.startswith("word/media/") for name in names):
        raise InputError("The DOCX has no text, only images. Run OCR on it first.")
    return reader.writer.content()


def _parse(archive: zipfile.ZipFile, entry: zipfile.ZipInfo) -> Any:
    if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise zipfile.BadZipFile
    with archive.open(entry) as stream:
        data = stream.read(entry.file_size)  # With no size, a false one in the archive would not bound it.
    parser = etree.XMLParser(resolve_entities=False, huge_tree=True, remove_comments=True, remove_pis=True)
    try:
        root = etree.fromstring(data, parser)
    except etree.XMLSyntaxError as error:
        if "depth" in str(error):
            raise too_deep() from None
        raise
    if root.xpath("boolean(" + "/*" * (MAX_DEPTH + 1) + ")"):
        raise too_deep()
    return root


def _name(element: Any) -> str:
    return element.tag.rpartition("}")[2] if isinstance(element.tag, str) else ""


def _setting(element: Any, path: str) -> str | None:
    """The value of a property such as "pPr/pStyle": None if it is absent, "" if it has no value."""
    found = element.find("{*}" + path.replace("/", "/{*}"))
    return None if found is None else found.get(found.tag.rpartition("}")[0] + "}val", "")


def _find(element: Any, *names: str) -> Iterator[Any]:
    """The outermost elements with one of these names, but for deleted ones."""
    for child in element:
        if _name(child) in names:
            yield child
        elif _name(child) not in _UNSEEN:
            yield from _find(child, *names)


class _Reader:
    def __init__(self, styles: Any) -> None:
        self.writer = Writer()
        self.styles = {
            style.get(style.tag.removesuffix("style") + "styleId"): style
            for style in ([] if styles is None else styles.iterfind("{*}style"))
        }

    def write(self, parent: Any) -> None:
        for block in _find(parent, "p", "tbl"):
            if _name(block) == "tbl":
                self._table(block)
                continue
            words, style = self.words(block), _setting(block, "pPr/pStyle")
            name = (self._inherited(style, "name") or style or "").lower()
            outline = _setting(block, "pPr/outlineLvl") or self._inherited(style, "pPr/outlineLvl") or ""
            if heading := re.fullmatch(r"title|heading ?([1-9])", name):
                self.writer.heading(words, min(6, int(heading[1] or 0) + 1))
            elif re.fullmatch("[0-8]", outline):
                self.writer.heading(words, min(6, int(outline) + 2))
            elif _setting(block, "pPr/numPr/numId") not in (None, "0") or name.startswith("list "):
                self.writer.item(words)
            else:
                self.writer.prose(words)
            for box in _find(block, "txbxContent"):
                self.write(box)

    def words(self, paragraph: Any) -> str:
        return "".join(
            _CHARACTERS.get(_name(part)) or part.text or ""
            for run in _find(paragraph, "r")
            if not self._hidden(run)
            for part in _find(run, "t", "txbxContent", *_CHARACTERS)
            if _name(part) != "txbxContent"
        ).strip()

    def _hidden(self, run: Any) -> bool:
        hidden = _setting(run, "rPr/vanish")
        if hidden is None:
            hidden = self._inherited(_setting(run, "rPr/rStyle"), "rPr/vanish")
        return hidden not in (None, "0", "false", "off")

    def _inherited(self, style: str | None, path: str) -> str | None:
        for _ in range(10):  # Styles can be based on each other in a ring.
            if style is None or style not in self.styles:
                break
            if (value := _setting(self.styles[style], path)) is not None:
                return value
            style = _setting(self.styles[style], "basedOn")
        return None

    def _table(self, table: Any) -> None:
        kept = [row for row in _find(table, "tr") if _setting(row, "trPr/del") is None]
        grid = [list(_find(row, "tc")) for row in kept]
        if len(grid) == 1 or all(len(cells) == 1 for cells in grid):  # A frame around ordinary text.
            for cell in (cell for cells in grid for cell in cells):
                self.write(cell)
            return
        rows: list[list[str]] = []
        for cells in grid:
            row: list[str] = []
            for cell in cells:
                words = " ".join(self.words(paragraph) for paragraph in _find(cell, "p"))
                if _setting(cell, "tcPr/vMerge") in ("", "continue") and rows and len(row) < len(rows[-1]):
                    words = rows[-1][len(row)]
                span = _setting(cell, "tcPr/gridSpan") or ""
                row += [words] + [""] * (int(span) - 1 if re.fullmatch("[0-9]{1,2}", span) else 0)
            rows.append(row)
        write_table(self.writer, rows)
