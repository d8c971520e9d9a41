"""What all Office files can hold: text in shapes, charts, diagrams and equations."""

import re
from collections.abc import Iterator
from typing import Any

from heedful.intake.formats.characters import in_font, lowered, raised, whole_number
from heedful.intake.formats.number_formats import shown
from heedful.intake.formats.office import Link, Package, attribute, child, name_of, outermost, setting
from heedful.intake.parts import CAPTION
from heedful.intake.writer import Writer


def shape_words(paragraph: Any) -> str:
    """The words of a paragraph in a shape, a slide or a chart."""
    pieces = []
    for run in outermost(paragraph, {"r", "fld", "br", "oMath"}, {"Fallback"}):
        look, text = child(run, "rPr"), child(run, "t")
        if name_of(run) == "br":
            pieces.append("\n")
        elif name_of(run) == "oMath":
            pieces.append(equation(run))
        elif text is not None and attribute(look, "strike") in (None, "noStrike"):
            words = in_font(text.text or "", attribute(child(look, "latin"), "typeface") or "")
            if symbols := attribute(child(look, "sym"), "typeface"):
                words = "".join(
                    in_font(one, symbols) if "\uf020" <= one <= "\uf0ff" else one for one in words
                )
            offset = whole_number((attribute(look, "baseline") or "").rstrip("%"), 0)
            pieces.append(raised(words) if offset > 0 else lowered(words) if offset < 0 else words)
    return "".join(pieces)


def equation(element: Any) -> str:
    """An equation on one line, as in "x = (a + b)/2"."""
    name = name_of(element)
    if name == "t":
        return element.text or ""
    if name.endswith("Pr") or name == "del":
        return ""
    inner = [(name_of(one), equation(one)) for one in element]
    own = dict(inner)
    if name == "f":
        bar = (
            "¦" if setting(element, "fPr/type") == "noBar" else "/"
        )  # As Word writes "n choose k" on one line.
        return _term(own.get("num", "")) + bar + _term(own.get("den", ""))
    if name == "rad":
        return f"{raised(own.get('deg', ''))}√({own.get('e', '')})"
    if name == "d":
        left, right, between = (setting(element, f"dPr/{mark}Chr") for mark in ("beg", "end", "sep"))
        inside = (between or "|").join(words for kind, words in inner if kind == "e")
        return f"{'(' if left is None else left}{inside}{')' if right is None else right}"
    start = setting(element, "naryPr/chr") or "∫" if name == "nary" else ""
    gap = {"func": " ", "mr": ", ", "m": "; ", "eqArr": "; "}.get(name, "")
    pieces = []
    for kind, words in inner:
        if words and kind in ("sup", "sub", "lim"):
            small = raised(words) if kind == "sup" else lowered(words)
            has_form = name != "nary" and small != words and not re.search(r"[_^]", small)
            words = small if has_form else f"{'^' if kind == 'sup' else '_'}{_term(words)} "
        elif kind == "e" and name in ("sSup", "sSubSup") and not words.isalpha():
            words = _term(words)
        pieces.append(words)
    return start + gap.join(filter(None, pieces))


def _term(words: str) -> str:
    """In brackets, unless it is one symbol, one number, or in brackets already."""
    return words if re.fullmatch(r".?|[\d.]+|\([^()]*\)", words := words.strip()) else f"({words})"


def write_graphics(package: Package, links: dict[str, Link], element: Any, writer: Writer) -> None:
    """The charts and diagrams that an element shows, whose words are in files of their own."""
    for reference in outermost(element, {"chart", "relIds"}, {"Fallback", "del", "txbxContent"}):
        if link := links.get(attribute(reference, "r:id") or attribute(reference, "r:dm") or ""):
            with package.briefly():
                root = package.xml(link.target)
                if name_of(reference) == "chart":
                    _write_chart(root, writer)
                else:
                    for paragraph in root.iter("{*}p"):
                        writer.item(shape_words(paragraph))


def _write_chart(root: Any, writer: Writer) -> None:
    """A row for each category, with each series' value."""
    title = child(root, "chart/title")
    writer.heading("" if title is None else " ".join(map(shape_words, title.iter("{*}p"))), CAPTION)
    rows: dict[tuple[str, str], list[tuple[str, str]]] = {}
    for series in root.iter("{*}ser"):
        name = " ".join(words for _, words in _points(series, "tx"))
        categories = dict(_points(series, "cat", "xVal"))
        for index, value in _points(series, "val", "yVal"):
            rows.setdefault((index, categories.get(index, "")), []).append((name, value))
    for (_, category), fields in rows.items():
        writer.row([("", category), *fields])
    writer.close(CAPTION)


def _points(series: Any, *names: str) -> Iterator[tuple[str, str]]:
    for group in series.iterchildren(*("{*}" + name for name in names)):
        code = group.findtext(".//{*}formatCode")
        for value in group.iter("{*}v"):
            yield (
                value.getparent().get("idx", ""),
                shown(value.text or "", code) if code else value.text or "",
            )
