"""Pieces for a text that is itself JSON, tagged text or a delimited table, found in place."""

import re

from heedful.errors import InputError
from heedful.intake.content import Range
from heedful.intake.jsondata import parse_json
from heedful.intake.lines import ends_sentence, read_lines
from heedful.intake.outline import Outline
from heedful.intake.prose import Prose
from heedful.intake.ranges import trim
from heedful.intake.tables import sniff_delimiter

_STRING = r'"(?:[^"\\]++|\\.)*+"'
_SCALAR = rf'{_STRING}|[^\s,:\[\]{{}}"]++'
_SHORT = r'"[^"\\]{0,60}+(?<![.!?。])"|[^\s,:\[\]{}"]++'
_JSON = re.compile(
    rf"(?:(?P<key>{_STRING})\s*+:\s*+)?"
    rf"(?:(?P<value>{_SCALAR}|\[(?:\s*+(?:{_SHORT})\s*+,?){{0,20}}+\s*+\])|(?P<open>[\[{{]))|[\]}}]"
)
_NAME = r"[A-Za-z_][\w:.-]{0,40}+"
_TAG = re.compile(
    rf"(?P<field><(?P<name>{_NAME})(?:\s[^<>]*+)?>(?P<value>[^<>\n]{{1,200}}+)</(?P=name)>)"
    rf"|(?P<bare></?{_NAME}\s*+/?>|<\?xml\s[^<>]{{0,60}}>)|<{_NAME}\s[^<>]*+>"
)


def read_wrapped(outline: Outline, start: int, end: int) -> bool:
    """Fill the outline if the text has one of these forms, and say whether it had."""
    text = outline.text
    if text[start] in "[{" and text[end - 1] in "]}":
        try:
            parse_json(text[start:end])
        except InputError:
            return False
        _json(outline, start, end)
    elif text[end - 1] == ">" and _TAG.match(text, start) and "</" in text:
        _tagged(outline, start, end)
    elif delimiter := sniff_delimiter(text[start:end]):
        header, *rows = _delimited(text, start, end, delimiter)
        outline.table(header, rows)
    else:
        return False
    return True


def _json(outline: Outline, start: int, end: int) -> None:
    """An object's plain members make a row, and the key of an object or list heads what is in it."""
    text, depth = outline.text, 0
    cells: list[Range] = []
    for token in _JSON.finditer(text, start, end):
        value = token["value"]
        if value and token["key"] and not (value[0] == '"' and _is_passage(value[1:-1])):
            cells.append(token.span())
            continue
        _flush(outline, cells)
        key = (token.start("key") + 1, token.end("key") - 1)
        if value:
            if token["key"]:
                outline.heading(*key, depth + 1)
            quoted = value[0] == '"'
            outline.prose(token.start("value") + quoted, token.end("value") - quoted)
            outline.close(depth + 1)
        elif token["open"]:
            depth += 1
            if token["key"]:
                outline.heading(*key, depth)
        else:
            outline.close(depth)
            depth -= 1


def _is_passage(words: str) -> bool:
    return ends_sentence(words) and bool(re.search(r"[.!?] [A-Z]|。.", words))


def _tagged(outline: Outline, start: int, end: int) -> None:
    """Short elements side by side make a row. A tag with attributes is a span, since they hold data."""
    text = outline.text
    cells: list[Range] = []

    def between(left: int, right: int) -> None:
        if text[left:right].strip():
            _flush(outline, cells)
            Prose(outline, read_lines(text, left, right), {}).read()

    for tag in _TAG.finditer(text, start, end):
        between(start, tag.start())
        start = tag.end()
        if tag["field"] and not ends_sentence(tag["value"].strip()):
            cells.append(tag.span())
            continue
        _flush(outline, cells)
        if tag["field"] and tag.start("value") == tag.end("name") + 1:
            outline.prose(*tag.span("value"))
        elif not tag["bare"]:
            outline.verbatim(*tag.span())
    between(start, end)
    _flush(outline, cells)


def _flush(outline: Outline, cells: list[Range]) -> None:
    outline.new_block()
    outline.row(cells)
    outline.new_block()
    cells.clear()


def _delimited(text: str, start: int, end: int, delimiter: str) -> list[list[Range]]:
    cell = re.compile(rf'(?: *+"((?:[^"]++|"")*+)" *+|([^{delimiter}\r\n]*+))({delimiter}|[\r\n]++|\Z)')
    rows: list[list[Range]] = [[]]
    for found in cell.finditer(text, start, end):
        rows[-1].append(trim(text, *found.span(1 if found[1] is not None else 2)))
        if found[3] != delimiter:
            rows.append([])
    return rows
