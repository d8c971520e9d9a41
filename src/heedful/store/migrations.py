"""The SQLite file's format. Version N is what the first N migrations make; a released one never changes."""

import sqlite3
from collections.abc import Callable

APPLICATION_ID = int.from_bytes(b"Heed", "big")


def m001_create(db: sqlite3.Connection) -> None:
    for statement in (
        "CREATE TABLE settings (name TEXT PRIMARY KEY, value TEXT NOT NULL)",
        """CREATE TABLE scopes (
            name TEXT PRIMARY KEY, policy TEXT,
            stamp INTEGER NOT NULL, removals INTEGER NOT NULL, latent BLOB NOT NULL)""",
        """CREATE TABLE sources (
            key INTEGER PRIMARY KEY AUTOINCREMENT, scope TEXT NOT NULL, name TEXT NOT NULL,
            UNIQUE (scope, name))""",
        """CREATE TABLE documents (
            key INTEGER PRIMARY KEY AUTOINCREMENT, scope TEXT NOT NULL, id TEXT NOT NULL,
            stamp INTEGER NOT NULL, adopted INTEGER NOT NULL, source TEXT, at TEXT, learned_at TEXT NOT NULL,
            title TEXT NOT NULL, metadata TEXT NOT NULL, format TEXT, instruction TEXT, episode TEXT NOT NULL,
            UNIQUE (scope, id))""",
        "CREATE INDEX documents_in_order ON documents (scope, adopted)",
        "CREATE INDEX documents_with_format ON documents (scope, adopted) WHERE format IS NOT NULL",
        "CREATE INDEX documents_by_source ON documents (scope, source) WHERE source IS NOT NULL",
        """CREATE TABLE labels (
            scope TEXT NOT NULL, label TEXT NOT NULL, document INTEGER NOT NULL,
            PRIMARY KEY (scope, label, document)) WITHOUT ROWID""",
        "CREATE INDEX labels_by_document ON labels (document)",
        """CREATE TABLE entries (
            key INTEGER PRIMARY KEY AUTOINCREMENT, scope TEXT NOT NULL, document INTEGER NOT NULL,
            start INTEGER NOT NULL, stop INTEGER NOT NULL, place INTEGER NOT NULL, turn INTEGER NOT NULL,
            text TEXT NOT NULL, context TEXT NOT NULL, speaker TEXT NOT NULL, refusal TEXT,
            terms TEXT NOT NULL, length INTEGER NOT NULL, vector BLOB NOT NULL)""",
        "CREATE INDEX entries_by_scope ON entries (scope)",
        "CREATE INDEX entries_by_place ON entries (document, place)",
    ):
        db.execute(statement)


MIGRATIONS: list[Callable[[sqlite3.Connection], None]] = [m001_create]
