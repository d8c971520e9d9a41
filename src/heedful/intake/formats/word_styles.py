"""What a Word paragraph takes from its styles, and the number that Word would draw before it."""

import re
from typing import Any

from heedful.intake.formats.characters import list_number, whole_number
from heedful.intake.formats.office import Package, attribute, child, setting

_NUMBERS = {"lowerLetter": "a", "upperLetter": "A", "lowerRoman": "i", "upperRoman": "I"}


def _by(root: Any, name: str, key: str) -> dict[str | None, Any]:
    return {} if root is None else {attribute(one, key): one for one in root.iterchildren("{*}" + name)}


def _part(package: Package, kind: str) -> Any:
    name = package.linked(package.main, kind, f"word/{kind}.xml")
    return package.xml(name) if name else None


class Styles:
    def __init__(self, package: Package) -> None:
        self._styles = _by(_part(package, "styles"), "style", "styleId")
        self._found: dict[tuple[str | None, str], Any] = {}

    def find(self, style: str | None, path: str) -> Any:
        """A style's property, which may come from one that it is based on."""
        if (key := (style, path)) not in self._found:
            found = None
            for _ in range(20):  # Styles can be based on each other in a ring.
                if found is None and style is not None and style in self._styles:
                    found, style = child(self._styles[style], path), setting(self._styles[style], "basedOn")
            self._found[key] = found
        return self._found[key]

    def of_paragraph(self, paragraph: Any, path: str) -> str | None:
        own = setting(paragraph, path)
        return own if own is not None else attribute(self.find(setting(paragraph, "pPr/pStyle"), path), "val")


class Numbering:
    """Counts paragraphs as they are read, so each must be given once, in order."""

    def __init__(self, package: Package, styles: Styles) -> None:
        root = _part(package, "numbering")
        self._styles = styles
        self._lists, self._designs = _by(root, "num", "numId"), _by(root, "abstractNum", "abstractNumId")
        self._counts: dict[str | None, dict[int, int]] = {}
        self._begun: set[tuple[str, int]] = set()

    def next(self, paragraph: Any) -> tuple[str, int]:
        """A paragraph's number ("-" for a bullet, and "" for none), and its depth."""
        name = self._styles.of_paragraph(paragraph, "pPr/numPr/numId")
        depth = min(max(whole_number(self._styles.of_paragraph(paragraph, "pPr/numPr/ilvl"), 0), 0), 8)
        if name in (None, "", "0"):
            return "", 0
        design = self._design(name)
        level = self._level(name, depth)
        if level is None or setting(level, "numFmt") == "bullet":
            return "-", depth
        # Lists of one design share their count, until one of them says where to start.
        counts = self._counts.setdefault(design, {})
        restart = setting(self._override(name, depth), "startOverride")
        if restart and (name, depth) not in self._begun:
            counts[depth] = whole_number(restart, 1)
        else:
            counts[depth] = counts[depth] + 1 if depth in counts else self._start(name, depth)
        self._begun.add((name, depth))
        for deeper in [one for one in counts if one > depth]:
            if setting(self._level(name, deeper), "lvlRestart") != "0":
                del counts[deeper]

        def number(place: re.Match[str]) -> str:
            above = int(place[1]) - 1
            style = (
                "decimal"
                if child(level, "isLgl") is not None
                else setting(self._level(name, above), "numFmt")
            )
            words = list_number(
                counts.setdefault(above, self._start(name, above)), _NUMBERS.get(style or "", "1")
            )
            return "" if style == "none" else words.zfill(2 if style == "decimalZero" else 0)

        return re.sub(r"%([1-9])", number, (setting(level, "lvlText") or "")[:100]).strip(), depth

    def _design(self, name: str) -> str | None:
        design = setting(self._lists.get(name), "abstractNumId")
        if style := setting(self._designs.get(design), "numStyleLink"):
            linked = attribute(self._styles.find(style, "pPr/numPr/numId"), "val")
            return setting(self._lists.get(linked), "abstractNumId")
        return design

    def _override(self, name: str, depth: int) -> Any:
        return _by(self._lists.get(name), "lvlOverride", "ilvl").get(str(depth))

    def _level(self, name: str, depth: int) -> Any:
        own = child(self._override(name, depth), "lvl")
        return (
            own
            if own is not None
            else _by(self._designs.get(self._design(name)), "lvl", "ilvl").get(str(depth))
        )

    def _start(self, name: str, depth: int) -> int:
        restart = setting(self._override(name, depth), "startOverride")
        return whole_number(restart or setting(self._level(name, depth), "start"), 1)
