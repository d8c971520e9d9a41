"""Text in tags, such as XML or a prompt's <answer>...</answer>, read in place."""

import re
from collections.abc import Iterator

from heedful.intake.content import Content, Range
from heedful.intake.lines import ends_sentence
from heedful.intake.outline import outlined
from heedful.intake.parts import CAPTION, Part, Parts, close
from heedful.intake.prose import read_prose

_NAME = r"[A-Za-z_][\w:.-]{0,40}+"
_TAG = re.compile(
    rf"(?P<field><(?P<name>{_NAME})(?:\s[^<>]*+)?>(?P<value>[^<>\n]{{1,200}}+)</(?P=name)>)"
    rf"|</?(?P<bare>{_NAME})\s*+/?>|<\??{_NAME}\s[^<>]*+>"
)


def is_tagged(text: str, start: int, end: int) -> bool:
    return text[end - 1] == ">" and bool(_TAG.match(text, start)) and "</" in text


def read_tagged(text: str) -> Content:
    parts = Parts()
    parts.add_all(_parts(text))
    return outlined(text, parts)


def _parts(text: str) -> Iterator[Part]:
    """Short elements side by side make a row. A tag with attributes is a span, since they hold data."""
    cells: list[Range] = []

    def row() -> Iterator[Part]:
        if cells:
            yield Part("row", cells[0][0], cells[-1][1], cells=tuple(cells))
            cells.clear()

    def label(at: Range) -> Iterator[Part]:
        """A tag's name gets a verdict as a heading does, and heads nothing."""
        yield Part("heading", *at, level=CAPTION)
        yield close(CAPTION, at[1])

    done = 0
    for tag in _TAG.finditer(text):
        if text[done : tag.start()].strip():
            yield from row()
            yield from read_prose(text, done, tag.start())
        done = tag.end()
        if tag["field"] and not ends_sentence(tag["value"].strip()):
            cells.append(tag.span())
            if len(cells) == 1000:
                yield from row()
            continue
        yield from row()
        if tag["field"] and tag.start("value") == tag.end("name") + 1:
            yield from label(tag.span("name"))
            yield Part("paragraph", *tag.span("value"), literal=True)
            yield from label((tag.end("value") + 2, tag.end() - 1))
        elif tag["bare"]:
            yield from label(tag.span("bare"))
        else:
            yield Part("row", *tag.span(), cells=(tag.span(),))
    yield from row()
    yield from read_prose(text, done, len(text))
