"""JSON and JSON Lines: records become rows, and chat logs become turns."""

import json
import re
from collections.abc import Iterator
from typing import Any

from heedful.errors import InputError
from heedful.intake.chat import read_message
from heedful.intake.content import Content
from heedful.intake.limits import MAX_DEPTH, too_deep
from heedful.intake.lines import ends_sentence
from heedful.intake.writer import Writer

_BLANK = re.compile(r"[\s\ufeff]*")


class _Object(dict[str, Any]):
    """An object that keeps each value of a repeated key."""

    def __init__(self, pairs: list[tuple[str, Any]]) -> None:
        super().__init__(pairs)
        self.pairs = pairs


# Numbers stay as they were written: 1.10 is not 1.1, and a long id is not rounded.
_DECODER = json.JSONDecoder(
    parse_float=str, parse_int=str, parse_constant=str, strict=False, object_pairs_hook=_Object
)


def parse_json(text: str) -> list[Any]:
    """The values of a text: one for JSON, and one a line for JSON Lines."""
    values, at = [], 0
    try:
        while (blank := _BLANK.match(text, at)) and blank.end() < len(text):
            value, at = _DECODER.raw_decode(text, blank.end())
            values.append(value)
    except json.JSONDecodeError as error:
        cause = error.msg.removesuffix(" at")
        raise InputError(
            f"It is not valid JSON: {cause} at line {error.lineno}, column {error.colno}."
        ) from None
    except RecursionError:
        raise too_deep() from None
    level = values
    for _ in range(MAX_DEPTH):
        level = [child for value in level for child in _children(value)]
    if any(isinstance(value, list | dict) for value in level):
        raise too_deep()
    return values


def read_json(text: str) -> Content:
    writer = Writer()
    for value in parse_json(text):
        _write(writer, value, 1)
    return writer.content(raw=text)


def _children(value: Any) -> list[Any]:
    if isinstance(value, _Object):
        return [child for _, child in value.pairs]
    return value if isinstance(value, list) else []


def _write(writer: Writer, value: Any, level: int) -> None:
    if isinstance(value, list):
        for item in value:
            _write(writer, item, level)
    elif not isinstance(value, _Object):
        writer.prose(_scalar(value))
    elif turn := _turn(value):
        writer.turn(*turn)
    else:
        # An object that holds only objects is a collection by key, and not one record.
        keyed = all(isinstance(child, _Object) for _, child in value.pairs)
        sections: list[tuple[str, Any]] = value.pairs if keyed else []
        if not keyed:
            writer.row(_fields(value, "", sections))
        for name, child in sections:
            if not (isinstance(child, list) and _turn(child[0])):
                writer.heading(name, level)
            _write(writer, child, level + 1)
            writer.close(level)


def _fields(record: _Object, prefix: str, sections: list[tuple[str, Any]]) -> Iterator[tuple[str, str]]:
    """A record's values by dotted name. Lists of records or sentences are added to `sections` instead."""
    for key, value in record.pairs:
        if isinstance(value, _Object):
            yield from _fields(value, f"{(prefix + key)[-200:]}.", sections)
        elif not isinstance(value, list):
            yield prefix + key, _scalar(value)
        elif any(isinstance(item, list | dict) or ends_sentence(_scalar(item)) for item in value):
            sections.append((prefix + key, value))
        else:
            yield prefix + key, ", ".join(filter(None, map(_scalar, value)))


def _scalar(value: str | bool | None) -> str:
    return json.dumps(value) if isinstance(value, bool) else value or ""


def _turn(value: Any) -> tuple[str, str] | None:
    if not (isinstance(value, dict) and "role" in value and value.keys() & {"content", "tool_calls"}):
        return None
    try:
        return read_message(value, 1)
    except InputError:
        return None
