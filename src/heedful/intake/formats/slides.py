"""PPTX: each slide under its title, and then its speaker's notes."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from heedful.errors import InputError
from heedful.intake.formats.characters import list_number, whole_number
from heedful.intake.formats.drawings import shape_words, write_graphics
from heedful.intake.formats.office import NO_COMMENTS, Package, attribute, child, is_on, name_of, outermost
from heedful.intake.records import Cell, write_records
from heedful.intake.tables import read_table
from heedful.intake.writer import Writer, one_line

_TITLES = ("title", "ctrTitle")
_MARGINS = ("ftr", "hdr", "sldNum", "dt")
_NUMBERS = {"alphaLc": "a", "alphaUc": "A", "romanLc": "i", "romanUc": "I"}


def read_slides(package: Package, writer: Writer) -> None:
    deck, links = package.xml(package.main), package.links(package.main)
    size = [whole_number(attribute(child(deck, "sldSz"), side), 10**9) for side in ("cx", "cy")]
    hidden = []
    for number, entry in enumerate(deck.iterfind("{*}sldIdLst/{*}sldId"), 1):
        if not (link := links.get(attribute(entry, "r:id") or "")):
            raise package.damaged()
        with package.briefly():
            slide = package.xml(link.target)
            if is_on(slide.get("show", "1")):
                _write_slide(
                    package, link.target, [one for one in _shapes(slide) if _is_on_slide(one, size)], writer
                )
            else:
                hidden.append(str(number))
    if hidden:
        writer.warnings.append(f"Hidden slides were left out: {', '.join(hidden[:50])}.")
    if writer.empty and package.has_pictures:
        raise InputError("The PPTX has no text, only images. Run OCR on it first.")


def _write_slide(package: Package, name: str, shapes: list[Any], writer: Writer) -> None:
    links = package.links(name)
    titles = [shape for shape in shapes if _placeholder(shape) in _TITLES]
    writer.heading(" ".join(shape_words(one) for title in titles for one in title.iter("{*}p")), 1)
    for shape in shapes:
        if _placeholder(shape) in (*_TITLES, *_MARGINS):
            continue
        if name_of(shape) == "sp":
            _write_text(shape, writer, bullets=_placeholder(shape) in ("body", "obj"))
        for table in shape.iter("{*}tbl"):
            write_records(writer, read_table(_rows(table), writer.warnings))
        write_graphics(package, links, shape, writer)
    if package.linked(name, "comments"):
        writer.warnings.append(NO_COMMENTS)
    if notes := package.linked(name, "notesSlide"):
        for shape in _shapes(package.xml(notes)):
            if _placeholder(shape) not in _MARGINS and any(
                shape_words(one).strip() for one in shape.iter("{*}p")
            ):
                writer.heading("Notes", 2)
                _write_text(shape, writer, bullets=False)
    writer.close(1)


def _shapes(parent: Any) -> Iterator[Any]:
    for shape in outermost(parent, {"sp", "graphicFrame", "grpSp"}, {"Fallback"}):
        if not is_on(attribute(shape.find("*/{*}cNvPr"), "hidden")):
            yield from _shapes(shape) if name_of(shape) == "grpSp" else [shape]


def _placeholder(shape: Any) -> str | None:
    found = shape.find("*/{*}nvPr/{*}ph")
    return None if found is None else found.get("type", "obj")


def _is_on_slide(shape: Any, size: list[int]) -> bool:
    if name_of(shape.getparent()) == "grpSp":  # A group has coordinates of its own.
        return True
    for axis, limit in zip("xy", size, strict=True):
        start = whole_number(attribute(child(shape, "spPr/xfrm/off"), axis), 0)
        length = whole_number(attribute(child(shape, "spPr/xfrm/ext"), f"c{axis}"), 0)
        if start >= limit or start + length < 0:
            return False
    return True


def _write_text(shape: Any, writer: Writer, *, bullets: bool) -> None:
    counts: Counter[int] = Counter()
    for paragraph in shape.iterfind("{*}txBody/{*}p"):
        look, words = child(paragraph, "pPr"), shape_words(paragraph)
        if not words.strip():
            continue
        depth, numbering = whole_number(attribute(look, "lvl"), 0), child(look, "buAutoNum")
        counts = Counter(
            {level: count for level, count in counts.items() if level < depth + (numbering is not None)}
        )
        if numbering is not None:
            number = whole_number(numbering.get("startAt"), 1) + counts[depth]
            counts[depth] += 1
            writer.item(
                words, f"{list_number(number, _NUMBERS.get(numbering.get('type', '')[:7], '1'))}.", depth
            )
        elif child(look, "buChar") is not None or (bullets and child(look, "buNone") is None):
            writer.item(words, depth=depth)
        else:
            writer.paragraph(words)


def _rows(table: Any) -> Iterator[list[Cell]]:
    above: list[Cell] = []
    for element in table.iterfind("{*}tr"):
        row: list[Cell] = []
        for cell in element.iterfind("{*}tc"):
            if is_on(cell.get("vMerge")) and len(row) < len(above):
                row.append(above[len(row)])
            elif is_on(cell.get("hMerge")) and row:
                row.append(row[-1]._replace(merged=True))
            else:
                row.append(Cell(one_line(" ".join(map(shape_words, cell.iter("{*}p"))))))
        yield (above := row)
