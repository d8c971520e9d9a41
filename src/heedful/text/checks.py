"""Checks what callers pass in, so that a mistake is named before anything is read or written."""

import json
import os
from collections.abc import Iterable, Mapping
from datetime import UTC, date, datetime
from pathlib import Path
from typing import Any

from heedful.errors import InputError
from heedful.records import Verdict

MAX_WORDS = 4_000
"""Characters in an instruction or a question."""
MAX_NAME = 1_000
"""Bytes in an id, a source or a scope's name. PostgreSQL can index little more."""
MAX_METADATA = 65_536
MAX_DEPTH = 100
MAX_K = 10_000


def _text(value: object, what: str) -> str:
    if not isinstance(value, str):
        raise InputError(f"The {what} must be text, not {type(value).__name__}.")
    if not value.strip():
        raise InputError(f"The {what} is empty.")
    if any(character == "\0" or "\ud800" <= character <= "\udfff" for character in value[: MAX_WORDS + 1]):
        raise InputError(f"The {what} holds a NUL or bytes that are not valid Unicode.")
    return value


def words(value: object, what: str) -> str:
    """An instruction, a question or an answer."""
    if len(text := _text(value, what)) > MAX_WORDS:
        raise InputError(f"The {what} has {len(text):,} characters; the limit is {MAX_WORDS:,}.")
    return text


def instruction(value: object) -> str | None:
    return None if value is None else words(value, "instruction")


def name(value: object, what: str) -> str:
    """A scope, an id or a source."""
    if len(text := _text(value, what)) > MAX_NAME or len(text.encode()) > MAX_NAME:
        raise InputError(f"The {what} is longer than {MAX_NAME:,} bytes.")
    return text


def document_id(value: object) -> str:
    """A file's id is its path, so a `Path` may stand for it."""
    return name(os.path.abspath(value.expanduser()) if isinstance(value, Path) else value, "id")  # noqa: PTH100


def source(value: object) -> str | None:
    return None if value is None else name(value, "source")


def moment(value: object) -> datetime | None:
    """In UTC. A time with no zone is taken to be in UTC already."""
    try:
        if isinstance(value, str):
            value = datetime.fromisoformat(value.strip())
        if isinstance(value, datetime):
            return value.astimezone(UTC) if value.tzinfo else value.replace(tzinfo=UTC)
    except (ValueError, OverflowError) as error:
        raise InputError(
            "`at` must be a date or time such as 2025-03-31 or 2025-03-31T14:00+01:00."
        ) from error
    if isinstance(value, date):
        return datetime(value.year, value.month, value.day, tzinfo=UTC)
    if value is not None:
        raise InputError(f"`at` must be a date, a datetime or ISO 8601 text, not {type(value).__name__}.")
    return None


def metadata(value: object, what: str = "metadata") -> dict[str, Any]:
    """A copy made of JSON values."""
    if value is None:
        return {}
    if not isinstance(value, Mapping):
        raise InputError(f"`{what}` must map names to JSON values, and this is a {type(value).__name__}.")
    level: list[Any] = [value]
    for _ in range(MAX_DEPTH):
        if any(not isinstance(key, str) for one in level if isinstance(one, Mapping) for key in one):
            raise InputError(f"The keys in `{what}` must be text.")
        inside = (item for one in level for item in (one.values() if isinstance(one, Mapping) else one))
        level = [item for item in inside if isinstance(item, Mapping | list | tuple)][:MAX_METADATA]
    if level:
        raise InputError(f"`{what}` is nested more than {MAX_DEPTH} levels deep.")
    try:
        encoded = json.dumps(dict(value), allow_nan=False, ensure_ascii=False).encode()
    except (TypeError, ValueError) as error:
        raise InputError(
            f"`{what}` may hold only text, finite numbers, booleans, None, lists and dicts."
        ) from error
    if len(encoded) > MAX_METADATA:
        raise InputError(f"`{what}` is larger than {MAX_METADATA:,} bytes.")
    return json.loads(encoded)


def verdict(value: object) -> Verdict:
    if value not in list(Verdict):
        raise InputError("A verdict is learn, ignore, refuse or erase.")
    return Verdict(str(value))


def whole_number(value: object, what: str, low: int, high: int) -> int:
    if isinstance(value, bool) or not hasattr(value, "__index__") or not low <= value.__index__() <= high:
        raise InputError(f"`{what}` must be a whole number from {low:,} to {high:,}.")
    return value.__index__()


def path(value: object) -> Path:
    if not isinstance(value, str | os.PathLike) or not os.fspath(value) or "\0" in str(value):
        raise InputError("Give the path of a file.")
    return Path(value).expanduser()


def scopes(value: object) -> list[str]:
    """One name may be given by itself."""
    if not isinstance(value, Iterable):
        raise InputError("`shared` must be a list of scopes' names.")
    return [name(one, "scope") for one in ([value] if isinstance(value, str) else value)]


def model(value: object, what: str = "encoder") -> str | None:
    """A hub name, or a folder's full path, so that a store finds it from anywhere."""
    if value is None:
        return None
    given = name(os.fspath(value) if isinstance(value, os.PathLike) else value, what)
    return str(folder.resolve()) if (folder := Path(given).expanduser()).is_dir() else given
