"""JSON and JSON Lines: objects become rows, and chat logs become turns."""

import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from heedful.errors import InputError
from heedful.intake.chat import read_message
from heedful.intake.dates import read_dates
from heedful.intake.limits import MAX_CELLS, MAX_DEPTH, check_count, too_deep
from heedful.intake.lines import ends_sentence
from heedful.intake.records import NO_NAME, Cell, Field, Record

_BLANK = re.compile(r"[\s\ufeff]*")
_TOKEN = re.compile(r'"(?:[^"\\]++|\\.)*+"|[\[\]{}]|[^\s,:\[\]{}"\ufeff]++', re.S)
_CHECKER = json.JSONDecoder(parse_int=len, parse_float=len, strict=False, object_pairs_hook=len)
_DATE_KEYS = ("at", "timestamp", "created_at", "date", "time")


class _Group(NamedTuple):
    """An object or an array. The `json` module keeps neither offsets, repeated keys nor numbers as written."""

    keys: list[Cell] | None
    values: list["_Group | Cell"]
    end: int = 0


def is_json(text: str) -> bool:
    try:
        for _ in _values(text):
            pass
    except json.JSONDecodeError:
        return False
    return True


def read_json(text: str, *, in_place: bool) -> Iterator[Record]:
    """`in_place` keeps to the order of the text. Otherwise an object's plain members come first, as one row."""
    try:
        for start, end in _values(text):
            yield from _Walk(text, in_place).records(_parse(text, start, end), 1)
    except json.JSONDecodeError as error:
        cause = error.msg.removesuffix(" at")
        raise InputError(
            f"It is not valid JSON: {cause} at line {error.lineno}, column {error.colno}."
        ) from None


def _values(text: str) -> Iterator[tuple[int, int]]:
    """Where each value stands: there is one in JSON, and one a line in JSON Lines."""
    if len(text) > MAX_CELLS:
        for count, token in enumerate(_TOKEN.finditer(text)):
            if token[0][0].isalpha() and token[0] not in ("true", "false", "null"):
                break  # It is not JSON, as the parser will soon say.
            check_count(count, MAX_CELLS // 4 * 3, "keys, values and brackets")
    end = 0
    while (blank := _BLANK.match(text, end)) and blank.end() < len(text):
        try:
            end = _CHECKER.raw_decode(text, blank.end())[1]
        except RecursionError:
            raise too_deep() from None
        yield blank.end(), end


def _parse(text: str, start: int, end: int) -> _Group:
    """The tree of text that is known to be valid, as the one item of an array."""
    stack = [_Group(None, [])]
    for token in _TOKEN.finditer(text, start, end):
        word = token[0]
        if word in ("{", "["):
            stack.append(_Group([] if word == "{" else None, []))
            if len(stack) > MAX_DEPTH + 1:
                raise too_deep()
        elif word in ("}", "]"):
            group = stack.pop()
            stack[-1].values.append(group._replace(end=token.end()))
        else:
            words = _CHECKER.decode(word).strip() if word[0] == '"' else "" if word == "null" else word
            keys, values, _ = stack[-1]
            (keys if keys is not None and len(keys) == len(values) else values).append(
                Cell(words, token.span())
            )
    return stack[0]


class _Walk:
    def __init__(self, text: str, in_place: bool) -> None:
        self.text, self.in_place = text, in_place

    def records(self, node: _Group | Cell, level: int) -> Iterator[Record]:
        if isinstance(node, Cell):
            yield Record("prose", [Field(NO_NAME, self._unquoted(node))])
        elif node.keys is None:
            for item in node.values:
                yield from self.records(item, level)
        elif turn := self._turn(node):
            yield turn
        else:
            yield from self._object(node, level)

    def _object(self, node: _Group, level: int) -> Iterator[Record]:
        # An object that holds only objects is a collection by key, and not one record.
        if all(isinstance(value, _Group) and value.keys is not None for value in node.values):
            members: list[Field | tuple[Cell, _Group | Cell]] = list(
                zip(node.keys or (), node.values, strict=True)
            )
        else:
            members = list(self._members(node, NO_NAME))
        if not self.in_place:
            members.sort(key=lambda member: not isinstance(member, Field))
        row: list[Field] = []
        for member in members:
            if isinstance(member, Field):
                row.append(member)
                continue
            yield Record("row", row)
            row, (key, value) = [], member
            if not (isinstance(value, _Group) and value.keys is None and self._turn(value.values[0])):
                yield Record("heading", [Field(NO_NAME, self._unquoted(key))], level)
            yield from self.records(value, level + 1)
            yield Record("close", level=level)
        yield Record("row", row)

    def _members(self, node: _Group, parent: Cell) -> Iterator[Field | tuple[Cell, _Group | Cell]]:
        """An object's values by dotted name, and the members that need a section of their own."""
        for index, (own, value) in enumerate(zip(node.keys or (), node.values, strict=True)):
            words = f"{parent.words[-200:]}.{own.words}" if parent.words else own.words
            key = Cell(words, (parent.at[0] if parent.words and not index else own.at[0], own.at[1]))
            if isinstance(value, Cell):
                passage = (
                    self.in_place
                    and ends_sentence(value.words)
                    and re.search(r"[.!?] [A-Z]|。.", value.words)
                )
                yield (key, value) if passage else Field(key, value, inside=True)
            elif value.keys:
                yield from self._members(value, key)
            elif all(isinstance(item, Cell) and not ends_sentence(item.words) for item in value.values):
                items = ", ".join(
                    item.words for item in value.values if isinstance(item, Cell) and item.words
                )
                yield Field(key, Cell(items, (key.at[1], value.end)), inside=True)
            else:
                yield key, value

    def _unquoted(self, cell: Cell) -> Cell:
        quoted = self.text[cell.at[0]] == '"'
        return Cell(cell.words, (cell.at[0] + quoted, cell.at[1] - quoted))

    def _turn(self, node: _Group | Cell) -> Record | None:
        keys = {key.words for key in node.keys or ()} if isinstance(node, _Group) else set()
        if self.in_place or "role" not in keys or not keys & {"content", "tool_calls"}:
            return None
        message = _plain(node)
        try:
            speaker, words = read_message(message, 1)
        except InputError:
            return None
        stamp = next((message[key] for key in _DATE_KEYS if isinstance(message.get(key), str)), "")
        return Record("turn", [Field(Cell(speaker), Cell(words))], at=read_dates([stamp[:100]])[0][0])


def _plain(node: _Group | Cell) -> Any:
    if isinstance(node, Cell):
        return node.words
    values = [_plain(value) for value in node.values]
    return values if node.keys is None else dict(zip((key.words for key in node.keys), values, strict=True))
