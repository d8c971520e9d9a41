"""`where`: checks a filter, and turns it into SQL."""

import hashlib
import json
import sys
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import date
from typing import Any

from heedful.errors import InputError
from heedful.store.tables import slots, time_text
from heedful.text import checks

Where = Mapping[str, Any] | None
_COMPARISONS = {"$eq": "=", "$ne": "<>", "$gt": ">", "$gte": ">=", "$lt": "<", "$lte": "<="}
_OPERATORS = "$eq, $ne, $gt, $gte, $lt, $lte or $in"
MAX_TESTS = 200
"""In one filter. SQLite limits the depth of an expression."""


@dataclass(frozen=True)
class Filter:
    """A condition on a table with the columns `document` and `at`: blocks, or entries."""

    sql: str
    parameters: tuple[Any, ...]
    dated: bool
    """Whether it reads `at`, and so may match only some of a document's blocks."""

    def documents(self, scope: str) -> tuple[str, list[Any]]:
        """A query for the keys of the documents that match, wholly or in part."""
        rows = "SELECT key AS document FROM documents WHERE scope = ?"
        if self.dated:
            rows = f"SELECT document, at FROM blocks WHERE document IN ({rows})"
        return f"SELECT document FROM ({rows}) AS held WHERE {self.sql}", [scope, *self.parameters]


def token(value: Any) -> str:
    """Short enough to index. 2 and 2.0 are the same value."""
    same = json.loads(json.dumps(value), parse_float=lambda x: int(f) if (f := float(x)) % 1 == 0 else f)
    return hashlib.sha256(json.dumps(same, sort_keys=True).encode()).hexdigest()[:32]


def _ordered(value: Any) -> tuple[float | None, str | None]:
    """A value as a number or as text, for the operators that compare."""
    if isinstance(value, int | float) and not isinstance(value, bool):
        return float(max(-sys.float_info.max, min(value, sys.float_info.max))), None
    return None, value.replace("\0", "\1") if isinstance(value, str) else None


def labels(metadata: Mapping[str, Any]) -> list[tuple[str, str, float | None, str | None]]:
    """For each key: a token for it and its value, one for it alone, and the value if it has an order."""
    return [(token([name, value]), token(name), *_ordered(value)) for name, value in metadata.items()]


def _with_dates(value: Any, depth: int = 0) -> Any:
    """Dates are no JSON values, and are natural under `$at`."""
    if isinstance(value, Mapping) and depth < 8:
        return {key: _with_dates(item, depth + 1) for key, item in value.items()}
    if isinstance(value, list | tuple) and depth < 8:
        return [_with_dates(item, depth + 1) for item in value]
    return value.isoformat() if isinstance(value, date) else value


def checked(where: object) -> dict[str, Any]:
    """A copy made of JSON values."""
    copy = checks.metadata(_with_dates(where), "where")
    parse(copy, "")
    return copy


def parse(where: Where, scope: str) -> Filter | None:
    if not where:
        return None
    writer = _Writer(scope)
    return Filter(writer.all_of(where), tuple(writer.parameters), writer.dated)


def tests(name: str, wanted: Any) -> Iterator[tuple[str, Any]]:
    """Each operator that a filter applies to one field, with its value."""
    if isinstance(wanted, list) and (not wanted or any(isinstance(one, dict) for one in wanted)):
        raise InputError(
            f"`where` gives {name!r} a list that is empty or holds objects. Use $or for alternatives, "
            "or $eq to match that very list."
        )
    if not isinstance(wanted, dict):
        wanted = {"$eq": wanted}
    if not wanted or not wanted.keys() <= {*_COMPARISONS, "$in"}:
        raise InputError(f"`where` gives {name!r} an object with no known operator. Use {_OPERATORS}.")
    if "$in" in wanted and not (isinstance(wanted["$in"], list) and wanted["$in"]):
        raise InputError("$in takes a list with at least one value.")
    return iter(wanted.items())


class _Writer:
    def __init__(self, scope: str) -> None:
        self.scope, self.parameters, self.dated, self._tests = scope, list[Any](), False, 0

    def all_of(self, where: Mapping[str, Any]) -> str:
        parts = []
        for name, wanted in where.items():
            if name == "$or":
                if (
                    not isinstance(wanted, list)
                    or not wanted
                    or not all(isinstance(w, dict) and w for w in wanted)
                ):
                    raise InputError("$or takes a list of filters, with at least one and none empty.")
                self._count(10)  # Each level costs SQLite's parser several places on a short stack.
                parts.append(f"({' OR '.join(map(self.all_of, wanted))})")
            else:
                parts += [self._test(name, *test) for test in tests(name, wanted)]
        return " AND ".join(parts)

    def _count(self, tests: int) -> None:
        self._tests += tests
        if self._tests > MAX_TESTS:
            raise InputError("`where` has too many conditions. Use $in for many values of one key.")

    def _test(self, name: str, operator: str, value: Any) -> str:
        self._count(1)
        values = value if operator == "$in" else [value]
        test = f"IN ({slots(values)})" if operator == "$in" else f"{_COMPARISONS[operator]} ?"
        if name == "$at":
            if None in values:
                raise InputError("$at is compared with a date or a time.")
            self.dated = True
            self.parameters += [time_text(checks.moment(one)) for one in values]
            return f"at {test}"
        if name == "$source":
            self.parameters += [self.scope, *(checks.name(one, "$source") for one in values)]
            return f"document IN (SELECT key FROM documents WHERE scope = ? AND source {test})"
        if name.startswith("$"):
            raise InputError(f"`where` knows $at, $source and $or, and no {name}.")
        if operator in ("$eq", "$in"):
            self.parameters += [self.scope, *(token([name, one]) for one in values)]
            test = f"label {test}"
        elif operator == "$ne":
            self.parameters += [self.scope, token(name), token([name, value])]
            test = f"field = ? AND label {test}"
        else:
            number, words = _ordered(value)
            if number is None and words is None:
                raise InputError(f"{operator} compares with a number or a text.")
            self.parameters += [self.scope, token(name), words if number is None else number]
            test = f"field = ? AND {'words' if number is None else 'number'} {test}"
        return f"document IN (SELECT document FROM labels WHERE scope = ? AND {test})"
