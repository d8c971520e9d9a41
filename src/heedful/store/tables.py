"""What the modules that speak SQL share. Their SQL is what SQLite and PostgreSQL both accept."""

import secrets
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from typing import Any, Protocol

import numpy as np


class Connection(Protocol):
    """Parameters are written `?`."""

    def execute(self, sql: str, parameters: Sequence[Any] = ..., /) -> Any: ...

    def executemany(self, sql: str, rows: Iterable[Sequence[Any]], /) -> Any: ...

    def pack(self, vector: np.ndarray) -> Any:
        """A vector as a column's value."""

    def unpack(self, packed: Sequence[Any]) -> np.ndarray: ...


def stamp() -> int:
    """Marks a state. Random, so that no later state repeats it, even after `clear` or a restored backup."""
    return secrets.randbits(62)


def time_text(moment: datetime | None) -> str | None:
    """Of one length and in UTC, so that the texts sort as the times do."""
    return None if moment is None else moment.isoformat(timespec="microseconds")


def read_time(text: str | None) -> Any:
    return text and datetime.fromisoformat(text)


def slots(values: Sequence[Any]) -> str:
    return ", ".join("?" * len(values))


def select_among(
    db: Connection, query: str, keys: Sequence[Any], before: Sequence[Any] = ()
) -> Iterator[Any]:
    """The rows of a query with `IN ({})`, for any number of keys. `before` are its earlier parameters."""
    for start in range(0, len(keys), 500):
        some = keys[start : start + 500]
        yield from db.execute(query.format(slots(some)), [*before, *some])


def setting(db: Connection, name: str) -> str | None:
    row = db.execute("SELECT value FROM settings WHERE name = ?", (name,)).fetchone()
    return row and row[0]


def set_setting(db: Connection, name: str, value: str | None) -> None:
    if value is None:
        db.execute("DELETE FROM settings WHERE name = ?", (name,))
    else:
        query = "INSERT INTO settings VALUES (?, ?) ON CONFLICT (name) DO UPDATE SET value = excluded.value"
        db.execute(query, (name, value))
