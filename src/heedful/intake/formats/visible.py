"""Parses a page, and leaves only what a person would read on it: no hidden or struck text, and no menus."""

import re
from typing import Any

import cssselect2
from lxml import etree

from heedful.intake.formats.characters import in_font
from heedful.intake.formats.css import Style, Styles, shown
from heedful.intake.limits import MAX_DEPTH, check_nodes, count_nodes, too_deep

# Not <head>: where a page has no <body>, the parser leaves there the elements that it doesn't know.
_UNSEEN = {
    *("title", "script", "style", "template", "noscript", "iframe", "object", "datalist"),
    *("del", "s", "strike", "rt", "rp", "annotation", "annotation-xml"),
    *("defs", "desc", "metadata", "symbol"),  # Of a drawing.
}
_PAGE_END = re.compile(r"</(?:body|html)\s*+>", re.I)
_CONTROL = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
"""lxml parses these in a page, but refuses to be given them."""
_MENU_ROLES = {"navigation", "menu", "menubar", "search"}
_MENU_NAME = re.compile(
    r"(?<![a-z])(?:nav(?:bar|box|igation)?|menu|breadcrumbs?|sidebar|footer|toc)(?![a-z])", re.I
)
_GROUPS = {"div", "ul", "ol", "header", "footer", "aside", "section", "table", "p"}


def parse_page(text: str) -> Any:
    """The page's root element."""
    data = _PAGE_END.sub("", text).encode(errors="replace")  # Browsers show what follows </html>.
    check_nodes(count_nodes(data))
    parser = etree.HTMLParser(encoding="utf-8", remove_comments=True, remove_pis=True, huge_tree=True)
    root = etree.fromstring(data, parser) if data.strip() else None
    if root is None:
        return etree.Element("html")
    if root.xpath("boolean(" + "/*" * (MAX_DEPTH + 1) + ")"):
        raise too_deep()
    return root


def keep_visible(root: Any) -> None:
    try:
        _apply(Styles(root), cssselect2.ElementWrapper.from_html_root(root), (True, True))
    except RecursionError:
        raise too_deep() from None
    main = next(iter(root.xpath("//main|//*[@role='main']")), None)
    _drop_menus(root, _letters(root), beside=main is not None)
    # "Skip to content": the page's first words, alone in their block, as a link to a place further down.
    for link in root.xpath("(//text()[normalize-space()])[1]/ancestor::a[starts-with(@href, '#')]"):
        alone = link.getparent().tag == "body" or _letters(link.getparent()) == _letters(link)
        if alone and not link.xpath("ancestor::*[self::h1 or self::h2 or self::h3 or self::li]|.//h1|.//h2"):
            _drop(link)


def _drop(element: Any) -> None:
    element.clear(keep_tail=True)
    element.tag = "dropped"


def _apply(styles: Styles, wrapper: Any, inherited: tuple[bool, bool], font: str = "") -> None:
    element = wrapper.etree_element
    style = styles.of(wrapper)
    if element.tag in ("html", "body"):  # A page that hides itself is shown once it has loaded.
        style = {name: value for name, value in style.items() if name == "font-size"}
    closed = element.get("hidden") not in (None, "until-found") or (
        element.tag == "dialog" and "open" not in element.attrib
    )
    struck = "line-through" in style.get("text-decoration-line", style.get("text-decoration", ""))
    if element.tag in _UNSEEN or struck or styles.removes(style) or (closed and "display" not in style):
        element.text = None
        # Its name and attributes stay for now, since its siblings' selectors may look at them.
        del element[:]
        element.set("dropped", "")
        return
    state = shown(style, inherited)
    font = (style.get("font-family") or element.get("face", font)).partition(",")[0].strip("\"' ")

    def seen(words: str | None) -> str:
        return in_font(_CONTROL.sub(" ", words or ""), font) if all(state) else " "

    element.text = seen(element.text)
    for child in wrapper.iter_children():
        _apply(styles, child, state, font)
    for child in element:
        if child.get("dropped") is not None:
            _drop(child)
        boxed = style.get("display", "").endswith(("flex", "grid"))
        if child.tail or boxed:
            child.tail = " " * boxed + seen(child.tail)
    _keep_look(element, style)


def _keep_look(element: Any, style: Style) -> None:
    """Note on the element what its style means for its words."""
    if element.tag in ("span", "a", "font") and style.get("vertical-align") in ("super", "sub"):
        element.set("shown-as", style["vertical-align"][:3])
    elif style.get("font-weight") in ("bold", "bolder", "600", "700", "800", "900"):
        element.set("shown-as", "b")
    elif element.tag == "span" and style.get("display", "").startswith(
        ("block", "inline-block", "table-cell")
    ):
        element.set("shown-as", "apart")


def _letters(element: Any) -> int:
    return sum(len("".join(words.split())) for words in element.itertext())


def _drop_menus(parent: Any, whole: int, *, beside: bool, margin: bool = False) -> None:
    """`beside` says that the page marks its main part, and this is outside it."""
    for element in parent:
        role = element.get("role")
        is_main = element.tag == "main" or role == "main"
        named = _MENU_NAME.search(f"{element.get('class', '')} {element.get('id', '')}")
        in_margin = not is_main and (margin or element.tag in ("header", "footer"))
        if element.tag == "nav" or role in _MENU_ROLES:
            is_menu = not element.xpath("boolean(.//main|.//article|.//h1)")  # As when it was never closed.
        else:
            suspect = element.tag in _GROUPS and not is_main and (beside or in_margin or named)
            is_menu = bool(suspect) and _is_all_links(element, whole)
        if is_menu:
            _drop(element)
        elif len(element):
            _drop_menus(element, whole, beside=beside and not is_main, margin=in_margin)


def _is_all_links(element: Any, whole: int) -> bool:
    links = [a for a in element.iter("a") if not a.get("href", "tel:").startswith(("mailto:", "tel:"))]
    if len(links) < 2 or element.xpath("boolean(.//main|.//h1)"):
        return False
    letters = _letters(element)
    return 0.75 * letters <= sum(map(_letters, links)) and letters < whole
