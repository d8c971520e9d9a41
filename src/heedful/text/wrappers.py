"""Keeps an adopted format from holding what its document's verdicts withhold."""

import re
from collections.abc import Callable

from heedful.records import SLOT

_ESCAPE = r"\\(?:u[0-9a-fA-F]{4}|.)"
_WITHIN = rf"(?:{_ESCAPE}|[^\\\"'{{}}\[\]<>/=:,;\t\n])"
_KEY = re.compile(
    rf"""{re.escape(SLOT)}|(?<!\w)(?:null|None|xmlns)(?=\s*(?:[:=,}}\]\n]|\Z))"""
    rf"""|"(?!{re.escape(SLOT)})(?P<double>(?:\\.|[^"\\])*)"|'(?!{re.escape(SLOT)})(?P<single>(?:\\.|''|[^'\\])*)'"""
    rf"""|["']{re.escape(SLOT)}["']|(?P<bare>\w(?:{_WITHIN}*\w)?)"""
)


def keys(format: str) -> list[str]:
    """The parts of a format that came from its document: keys, tags and column names."""
    return [
        found[found.lastgroup] for found in _KEY.finditer(format) if found.lastgroup and found[0].strip("\"'")
    ]


def without(format: str, withheld: Callable[[str], bool]) -> str:
    """Gives each withheld key a plain name. A tag gets the same one where it closes."""
    names: dict[str, str] = {}

    def named(key: str) -> str:
        if not withheld(key):
            return key
        taken = {*keys(format), *names.values()}
        return names.setdefault(
            key, next(f"key{n}" for n in range(1, len(taken) + 2) if f"key{n}" not in taken)
        )

    def replace(found: re.Match[str]) -> str:
        if not found.lastgroup or not (key := found[found.lastgroup]):
            return found[0]
        if found.lastgroup == "bare" and format.startswith("<"):  # A tag, and perhaps its first attribute.
            return " ".join(map(named, key.split(" ")))
        return found[0].replace(key, named(key), 1)

    return _KEY.sub(replace, format)


def is_plain(key: str) -> bool:
    """Whether `without` could have given this name."""
    return bool(re.fullmatch(r"key\d+", key))
