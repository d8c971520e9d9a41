"""What a reviewer wants to know of a scope, without reading its documents."""

from typing import NamedTuple

from heedful.store.tables import Connection
from heedful.store.verdicts import LEARN, POLICIES


class Overview(NamedTuple):
    documents: int
    doubtful: int
    """Spans that a person should look at."""
    stamp: int
    """Changes with every write."""
    removals: int
    """Changes whenever something leaves search."""


def read(db: Connection, scope: str) -> Overview:
    query = "SELECT COUNT(*), COALESCE(SUM(doubtful), 0) FROM documents WHERE scope = ?"
    counts = db.execute(query, (scope,)).fetchone()
    stamps = db.execute("SELECT stamp, removals FROM scopes WHERE name = ?", (scope,)).fetchone()
    return Overview(*map(int, (*counts, *(stamps or (0, 0)))))


def governed(db: Connection, scope: str) -> list[str]:
    """The documents in which a policy withholds or has erased something, newest first."""
    query = (
        "SELECT id FROM documents WHERE scope = ? AND EXISTS (SELECT 1 FROM verdicts "
        "WHERE document = documents.key AND origin IN (?, ?) AND verdict <> ?) ORDER BY key DESC"
    )
    return [id for (id,) in db.execute(query, (scope, *(one.value for one in POLICIES), LEARN.value))]
