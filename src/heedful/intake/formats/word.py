"""DOCX, as Word shows it with every tracked change accepted."""

import re
from collections.abc import Iterator
from itertools import groupby
from typing import Any, NamedTuple

from heedful.errors import InputError
from heedful.intake.decoding import decode
from heedful.intake.formats.characters import checkbox, in_font, list_number, lowered, raised, whole_number
from heedful.intake.formats.drawings import equation, write_graphics
from heedful.intake.formats.office import (
    NO_COMMENTS,
    Package,
    attribute,
    child,
    is_on,
    name_of,
    outermost,
    setting,
)
from heedful.intake.formats.word_styles import Numbering, Styles
from heedful.intake.records import NO_NAME, Cell, write_records
from heedful.intake.tables import read_table
from heedful.intake.writer import Writer, one_line

_UNSEEN = {"del", "moveFrom", "Fallback", "pPr", "rPr", "rt", "sdtPr", "sectPr"}
_CHARACTERS = {"tab": "\t", "ptab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
_IN_A_RUN = {"t", "sym", "ffData", "footnoteReference", "endnoteReference", *_CHARACTERS}
_CODE_STYLE = re.compile(
    r"(?:source ?)?code(?: ?block| listing)?|html preformatted|preformatted text|listing"
)
_CODE_FONT = re.compile(r"consolas|menlo|monaco|.* (?:mono|code)\b.*", re.I)


class _Run(NamedTuple):
    words: str
    place: str | None = None
    bold: bool = False
    font: str = ""


def read_word(package: Package, writer: Writer) -> None:
    reader = _Reader(package, writer)
    body = package.xml(package.main)
    reader.write_letterhead(body)
    reader.write(body)
    writer.close(1)
    reader.write_notes()
    reader.finish_margins()
    if next(body.iter("{*}commentReference"), None) is not None:
        writer.warnings.append(NO_COMMENTS)
    if writer.empty and package.has_pictures:
        raise InputError("The DOCX has no text, only images. Run OCR on it first.")


def _find(element: Any, *names: str) -> Iterator[Any]:
    return outermost(element, set(names), _UNSEEN)


class _Reader:
    def __init__(self, package: Package, writer: Writer) -> None:
        self.package, self.writer = package, writer
        self.links = package.links(package.main)
        self.styles = Styles(package)
        self.numbering = Numbering(package, self.styles)
        self.notes: dict[str, dict[str | None, str]] = {"footnote": {}, "endnote": {}}
        """Each note's mark, by its id."""
        self.margins = {
            link.target: None for link in self.links.values() if link.kind in ("header", "footer")
        }
        self.code: list[str] = []

    def write(self, parent: Any) -> None:
        carried = ""
        for block in _find(parent, "p", "tbl", "altChunk"):
            if name_of(block) != "p":
                self._end_code()
                (self._table if name_of(block) == "tbl" else self._chunk)(block)
            elif child(block, "pPr/rPr/del") is not None:  # Its end was deleted, so it runs into the next.
                carried += self._words(block)
            else:
                self._paragraph(block, carried)
                carried = ""
        self._end_code()
        self.writer.paragraph(carried)

    def write_letterhead(self, body: Any) -> None:
        """A header or footer that only the first page has is not a running one."""
        section = next(body.iter("{*}sectPr"), None)
        for reference in section if section is not None and is_on(setting(section, "titlePg")) else ():
            link = self.links.get(attribute(reference, "r:id") or "")
            if link and link.target in self.margins and attribute(reference, "type") == "first":
                del self.margins[link.target]
                for words in self._margin(link.target):
                    self.writer.prose(words, literal=True)

    def finish_margins(self) -> None:
        lines = [words for name in self.margins for words in self._margin(name)]
        if self.writer.empty:
            self.writer.paragraph("\n\n".join(dict.fromkeys(lines)))
        elif lines:
            self.writer.warnings.append("The pages' running headers and footers were left out.")

    def write_notes(self) -> None:
        for kind, marks in self.notes.items():
            name = self.package.linked(self.package.main, f"{kind}s", f"word/{kind}s.xml")
            for note in self.package.xml(name) if name and marks else ():
                if mark := marks.get(attribute(note, "id")):
                    self.writer.paragraph(f"{raised(mark)} {' '.join(map(self._words, _find(note, 'p')))}")

    def _margin(self, name: str) -> list[str]:
        with self.package.briefly():
            lines = [one_line(self._words(one)) for one in self.package.xml(name).iter("{*}p")]
        return [
            line
            for line in dict.fromkeys(lines)
            if not re.fullmatch(r"(?i)(?:page)?[\d\s-]*(?:of[\d\s]*)?", line)
        ]

    def _paragraph(self, paragraph: Any, carried: str) -> None:
        style = setting(paragraph, "pPr/pStyle")
        name = (attribute(self.styles.find(style, "name"), "val") or style or "").lower()
        if re.fullmatch(r"toc ?\d", name):
            return
        runs = list(self._runs(paragraph))
        words, worded = carried + _join(runs), [run for run in runs if run.words.strip()]
        number, depth = self.numbering.next(paragraph)
        outline = self.styles.of_paragraph(paragraph, "pPr/outlineLvl") or ""
        heading = re.fullmatch(r"title|heading ?([1-9])", name)
        numbered = f"{number} {words}" if number != "-" else words
        monospaced = bool(worded) and all(_CODE_FONT.fullmatch(run.font) for run in worded)
        if _CODE_STYLE.fullmatch(name) or (monospaced and not (number or heading)):
            self.code.append(words)
        elif words.strip():
            self._end_code()
            # Contracts give a heading's style to whole clauses, for the sake of its number.
            if (heading or re.fullmatch("[0-8]", outline)) and not re.search(r"\w\w[.:;]\s+\S.{40}", words):
                level = int(heading[1] or 0) if heading else int(outline) + 1
                self.writer.heading(numbered, min(6, level + 1))
            elif number == "-" or (not number and name.startswith(("list bullet", "list number"))):
                self.writer.item(words, depth=depth)
            elif re.fullmatch(r"\(?\w{1,5}[.)]", number) and not all(run.bold for run in worded):
                self.writer.item(words, number, depth)
            else:
                self.writer.paragraph(numbered, bold=all(run.bold for run in worded))
        self._write_floating(paragraph)

    def _write_floating(self, element: Any) -> None:
        for box in _find(element, "txbxContent"):
            self.write(box)
        write_graphics(self.package, self.links, element, self.writer)

    def _end_code(self) -> None:
        self.writer.code("\n".join(self.code))
        self.code.clear()

    def _words(self, paragraph: Any) -> str:
        return _join(list(self._runs(paragraph)))

    def _runs(self, paragraph: Any) -> Iterator[_Run]:
        paragraph_style = setting(paragraph, "pPr/pStyle")
        for run in _find(paragraph, "r", "oMath"):
            if name_of(run) == "oMath":
                follows = run.getprevious() is not None and name_of(run.getprevious()) == "oMath"
                yield _Run(" " * follows + equation(run))
                continue
            own = {name_of(one): one for look in run.iterchildren("{*}rPr") for one in look}
            styles = attribute(own.get("rStyle"), "val"), paragraph_style

            def look(name: str, own: dict[str, Any] = own, styles: tuple[str | None, ...] = styles) -> Any:
                found = (own.get(name), *(self.styles.find(style, f"rPr/{name}") for style in styles))
                return next((one for one in found if one is not None), None)

            if styles[0] == "PlaceholderText" or any(
                _is_set(look(name)) for name in ("vanish", "strike", "dstrike")
            ):
                continue
            font = attribute(look("rFonts"), "ascii") or ""
            for part in outermost(run, _IN_A_RUN, {*_UNSEEN, "txbxContent"}):
                place = (
                    "superscript"
                    if name_of(part).endswith("Reference")
                    else attribute(look("vertAlign"), "val")
                )
                yield _Run(self._characters(part, font), place, _is_set(look("b")), font)

    def _characters(self, part: Any, font: str) -> str:
        name = name_of(part)
        if name == "t":
            return in_font(part.text or "", font)
        if name == "sym":
            code = attribute(part, "char") or ""
            known = re.fullmatch("(?i)00[2-9a-f][0-9a-f]|(?!00)[0-9a-cef][0-9a-f]{3}", code)
            return in_font(chr(int(code, 16)), attribute(part, "font") or font) if known else "�"
        if name == "ffData":
            return _form_value(part)
        if name.endswith("Reference"):
            marks = self.notes[name.removesuffix("Reference")]
            return marks.setdefault(
                attribute(part, "id"), list_number(len(marks) + 1, "i" if name[0] == "e" else "1")
            )
        return _CHARACTERS[name]

    def _chunk(self, chunk: Any) -> None:
        """Another file, which Word shows as part of this one."""
        from heedful.intake.formats.mail import write_web_archive
        from heedful.intake.formats.web import read_html

        if not (link := self.links.get(attribute(chunk, "r:id") or "")):
            raise self.package.damaged()
        data = self.package.read(link.target)
        if data.startswith(b"PK\x03\x04") and (inner := Package(data, self.package)).kind == "word":
            read_word(inner, self.writer)
        elif link.target.endswith((".mht", ".mhtml")):
            write_web_archive(data, self.writer)
        elif link.target.endswith((".htm", ".html", ".xhtml")) or data.lstrip(
            b"\xef\xbb\xbf \r\n"
        ).startswith(b"<"):
            read_html(decode(data)[0], self.writer)
        elif link.target.endswith(".txt"):
            self.writer.prose(decode(data)[0])
        else:
            self.writer.warnings.append(
                "An embedded part, such as RTF, was left out. Save the file again in Word."
            )

    def _table(self, table: Any) -> None:
        rows = [row for row in _find(table, "tr") if child(row, "trPr/del") is None]
        grid = [list(_find(row, "tc")) for row in rows]
        styles = [attribute(style, "val") or "" for style in table.iter("{*}pStyle")]
        lone = len(grid) == 1 and (
            sum(1 for _ in table.iter("{*}p")) > len(grid[0]) or len("".join(table.itertext())) > 200
        )
        sections = any(style.startswith("Heading") for style in styles) and len(grid) <= 2
        if lone or sections or all(len(cells) == 1 for cells in grid):  # A frame around ordinary text.
            for cell in (cell for cells in grid for cell in cells):
                self.write(cell)
            return
        write_records(self.writer, read_table(self._rows(rows, grid), self.writer.warnings))
        for block in (one for cells in grid for cell in cells for one in _find(cell, "p", "tbl", "altChunk")):
            {"p": self._write_floating, "tbl": self._table, "altChunk": self._chunk}[name_of(block)](block)

    def _rows(self, rows: list[Any], grid: list[list[Any]]) -> Iterator[list[Cell]]:
        above: list[Cell] = []
        for element, cells in zip(rows, grid, strict=True):
            row = [NO_NAME] * min(whole_number(setting(element, "trPr/gridBefore"), 0), 63)
            for cell in cells:
                if setting(cell, "tcPr/vMerge") in ("", "continue") and len(row) < len(above):
                    first = above[len(row)]
                elif setting(cell, "tcPr/hMerge") in ("", "continue") and row:
                    first = row[-1]._replace(merged=True)
                else:
                    first = self._cell(cell, is_on(setting(element, "trPr/tblHeader")))
                span = min(whole_number(setting(cell, "tcPr/gridSpan"), 1), 63)
                row += [first, *[first._replace(merged=True)] * (span - 1)]
            yield (above := row)

    def _cell(self, cell: Any, in_header: bool) -> Cell:
        pieces, bold = list[str](), list[bool]()
        for paragraph in outermost(cell, {"p"}, {*_UNSEEN, "tbl"}):
            runs, (number, _) = list(self._runs(paragraph)), self.numbering.next(paragraph)
            pieces += number, _join(runs)
            bold += [run.bold for run in runs if run.words.strip()]
        return Cell(one_line(" ".join(pieces)), head=in_header or (bool(bold) and all(bold)))


def _is_set(toggle: Any) -> bool:
    return toggle is not None and is_on(attribute(toggle, "val") or "")


def _join(runs: list[_Run]) -> str:
    pieces = []
    for place, group in groupby(runs, lambda run: run.place):
        words = "".join(run.words for run in group)
        pieces.append(
            raised(words) if place == "superscript" else lowered(words) if place == "subscript" else words
        )
    return "".join(pieces)


def _form_value(field: Any) -> str:
    """A checkbox or a drop-down list. A text field's value is in ordinary runs."""
    if (box := child(field, "checkBox")) is not None:
        checked = setting(box, "checked")
        return checkbox(is_on(setting(box, "default") if checked is None else checked)) + " "
    choices = dict(enumerate(field.iterfind("{*}ddList/{*}listEntry")))
    return attribute(choices.get(whole_number(setting(field, "ddList/result"), 0)), "val") or ""
