"""A scope's sources, and its latent vector: a log-weight for each."""

from collections.abc import Iterable

import numpy as np

from heedful.online import sources
from heedful.store.tables import Connection


def read(db: Connection, scope: str) -> tuple[list[str], np.ndarray]:
    names = [
        name for (name,) in db.execute("SELECT name FROM sources WHERE scope = ? ORDER BY key", (scope,))
    ]
    row = db.execute("SELECT latent FROM scopes WHERE name = ?", (scope,)).fetchone()
    return names, np.frombuffer(row[0] if row else b"", "<f8").copy()


def write(db: Connection, scope: str, latent: np.ndarray) -> None:
    db.execute("UPDATE scopes SET latent = ? WHERE name = ?", (latent.astype("<f8").tobytes(), scope))


def register_sources(db: Connection, scope: str, written: Iterable[str | None], removed: bool) -> None:
    """Keep one slot of the latent vector for each source that has a document."""
    named = [name for name in dict.fromkeys(written) if name is not None]
    if not named and not removed:
        return
    names, latent = read(db, scope)
    query = (
        "DELETE FROM sources WHERE scope = ? AND NOT EXISTS "
        "(SELECT 1 FROM documents WHERE scope = sources.scope AND source = sources.name) RETURNING name"
    )
    for (name,) in db.execute(query, (scope,)).fetchall() if removed else ():
        latent = sources.drop(latent, names.index(name))
        names.remove(name)
    known = set(names)
    for name in (name for name in named if name not in known):
        db.execute("INSERT INTO sources (scope, name) VALUES (?, ?)", (scope, name))
        latent = sources.grow(latent)
    write(db, scope, latent)
