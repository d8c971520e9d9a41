"""What a page's styles do to its text. In doubt, text is visible."""

import re
from collections.abc import Iterator
from typing import Any

import cssselect2
import tinycss2

Style = dict[str, str]

_PROPERTIES = {
    *("display", "visibility", "opacity", "font-size", "mso-hide", "position", "left", "top", "text-indent"),
    *("animation", "animation-name", "transition", "transition-property"),
    *("text-decoration", "text-decoration-line", "vertical-align", "font-weight", "font-family"),
}
_ZERO = re.compile(r"0*\.?0+(?:[a-z]+|%)?")
_FAR_OFF = re.compile(r"-\d{4,}(?:\.\d+)?px|-\d{3,}(?:\.\d+)?r?em")
_STATE = re.compile(r"(?<!:not\():(?:checked|target|hover|focus(?:-within|-visible)?)(?![\w-])", re.I)
_ALWAYS = ":not([never])"
"""It weighs in the cascade as a state does."""
_SCREEN = re.compile(r"(?:only\s+)?(?:all|screen)|")


class Styles:
    def __init__(self, root: Any) -> None:
        self._matcher = cssselect2.Matcher()
        self._scripted = root.find(".//script") is not None
        for sheet in root.iter("style"):
            rules = tinycss2.parse_stylesheet(sheet.text or "", skip_comments=True, skip_whitespace=True)
            self._add(rules, sheet.get("media", ""), always=True)

    def of(self, element: cssselect2.ElementWrapper) -> Style:
        """The element's own values, after the cascade."""
        found = [one for *_, pseudo, some in self._matcher.match(element) if not pseudo for one in some]
        if inline := element.etree_element.get("style"):
            found += _declarations(inline)
        return {name: value for _, name, value in sorted(found, key=lambda one: one[0])}

    def removes(self, style: Style) -> bool:
        """Whether an element is out of sight, with all that it holds."""
        # What starts out clear fades in if anything can change it.
        fades = self._scripted or any(name.startswith(("animation", "transition")) for name in style)
        offsets = (
            ("left", "top", "text-indent")
            if style.get("position", "static") != "static"
            else ("text-indent",)
        )
        return (
            style.get("display") == "none"
            or style.get("mso-hide") == "all"
            or (not fades and bool(_ZERO.fullmatch(style.get("opacity", ""))))
            or any(_FAR_OFF.fullmatch(style.get(name, "")) for name in offsets)
        )

    def _add(self, rules: list[Any], media: str, *, always: bool) -> None:
        queries = [query.strip() for query in media.lower().split(",")]
        if all(re.match(r"(?:only\s+)?(?:print|speech)", query) for query in queries):
            return
        always = always and any(map(_SCREEN.fullmatch, queries))
        for rule in rules:
            if (
                rule.type == "at-rule"
                and rule.lower_at_keyword in ("media", "supports", "layer")
                and rule.content
            ):
                inner = tinycss2.parse_rule_list(rule.content, skip_comments=True, skip_whitespace=True)
                self._add(inner, tinycss2.serialize(rule.prelude), always=always)
            elif rule.type == "qualified-rule":
                # A rule for some screens can show text, but can't hide it from the others.
                found = [one for one in _declarations(rule.content) if always or _shows(*one[1:])]
                for selector in _selectors(rule.prelude) if found else ():
                    self._matcher.add_selector(selector, found)
                # What a click or the pointer would show, such as another tab, is there to be read.
                showing = [one for one in found if _shows(*one[1:])]
                opened, states = _STATE.subn(_ALWAYS, tinycss2.serialize(rule.prelude) if showing else "")
                for selector in _selectors(opened) if states else ():
                    self._matcher.add_selector(selector, showing)


def shown(style: Style, inherited: tuple[bool, bool]) -> tuple[bool, bool]:
    """Whether an element's own text is visible, and whether it has a size. Its children can undo both."""
    visible, sized = inherited
    if style.get("visibility", "inherit") != "inherit":
        visible = style["visibility"] not in ("hidden", "collapse") or "animation" in style
    if style.get("font-size", "inherit") != "inherit":
        sized = not _ZERO.fullmatch(style["font-size"])
    return visible, sized


def _shows(name: str, value: str) -> bool:
    hides = value in ("none", "hidden", "collapse") or _ZERO.fullmatch(value)
    return (
        name.startswith(("display", "visibility", "opacity", "font-size", "animation", "transition"))
        and not hides
    )


def _declarations(source: Any) -> Iterator[tuple[bool, str, str]]:
    for one in tinycss2.parse_blocks_contents(source, skip_comments=True, skip_whitespace=True):
        if one.type == "declaration" and one.lower_name in _PROPERTIES:
            yield one.important, one.lower_name, tinycss2.serialize(one.value).strip().lower()


def _selectors(prelude: list[Any] | str) -> list[Any]:
    try:
        return cssselect2.compile_selector_list(prelude)
    except cssselect2.SelectorError:  # A browser drops such a rule too.
        return []
