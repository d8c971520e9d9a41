"""The SQLite file's format. Version N is what the first N migrations make; a released one never changes."""

from collections.abc import Callable

from heedful.store.tables import Connection, set_setting
from heedful.store.upgrade import episodes_to_rows

APPLICATION_ID = int.from_bytes(b"Heed", "big")


def m001_create(db: Connection) -> None:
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


def m002_rows(db: Connection) -> None:
    """Blocks, spans and verdicts become rows, and rules are kept as they were parsed."""
    for statement in (
        "ALTER TABLE scopes ADD plan TEXT",
        "ALTER TABLE scopes ADD latest INTEGER NOT NULL DEFAULT 0",
        "ALTER TABLE documents RENAME TO old_documents",
        """CREATE TABLE documents (
            key INTEGER PRIMARY KEY AUTOINCREMENT, scope TEXT NOT NULL, id TEXT NOT NULL,
            stamp INTEGER NOT NULL, adopted INTEGER NOT NULL, source TEXT, at TEXT, learned_at TEXT NOT NULL,
            title TEXT NOT NULL, metadata TEXT NOT NULL, labels TEXT NOT NULL, format TEXT, instruction TEXT,
            plan TEXT NOT NULL, kept TEXT NOT NULL, rules TEXT NOT NULL, warnings TEXT NOT NULL,
            instructed INTEGER NOT NULL,
            archive INTEGER NOT NULL, by_agent INTEGER NOT NULL, covered INTEGER NOT NULL,
            trimmed INTEGER NOT NULL, guarded INTEGER NOT NULL, digest TEXT NOT NULL, indexed TEXT NOT NULL,
            learned INTEGER NOT NULL, ignored INTEGER NOT NULL, refused INTEGER NOT NULL,
            erased INTEGER NOT NULL, doubtful INTEGER NOT NULL, UNIQUE (scope, id))""",
        """CREATE TABLE blocks (
            key INTEGER PRIMARY KEY, document INTEGER NOT NULL, start INTEGER NOT NULL, stop INTEGER NOT NULL,
            kind TEXT NOT NULL, at TEXT, learned_at TEXT NOT NULL, sequence INTEGER NOT NULL,
            since INTEGER NOT NULL, text TEXT NOT NULL)""",
        """CREATE TABLE spans (
            key INTEGER PRIMARY KEY, document INTEGER NOT NULL, start INTEGER NOT NULL, stop INTEGER NOT NULL,
            kind TEXT NOT NULL, labels TEXT NOT NULL)""",
        """CREATE TABLE verdicts (
            key INTEGER PRIMARY KEY, document INTEGER NOT NULL, start INTEGER NOT NULL, stop INTEGER NOT NULL,
            verdict TEXT NOT NULL, origin TEXT NOT NULL, confidence REAL NOT NULL, rule TEXT, topic TEXT,
            doubtful INTEGER NOT NULL, pending INTEGER NOT NULL, gone INTEGER NOT NULL)""",
        "DROP TABLE labels",
        """CREATE TABLE labels (
            key INTEGER PRIMARY KEY, document INTEGER NOT NULL, scope TEXT NOT NULL, label TEXT NOT NULL,
            field TEXT NOT NULL, number REAL, words TEXT)""",
        "ALTER TABLE entries ADD kind TEXT NOT NULL DEFAULT 'paragraph'",
        "ALTER TABLE entries ADD at TEXT",
        "ALTER TABLE entries ADD learned_at TEXT NOT NULL DEFAULT ''",
        "ALTER TABLE entries ADD sequence INTEGER NOT NULL DEFAULT 0",
        "ALTER TABLE entries ADD lead TEXT NOT NULL DEFAULT ' '",
        "ALTER TABLE entries ADD trail TEXT NOT NULL DEFAULT ''",
        "ALTER TABLE entries ADD cut INTEGER NOT NULL DEFAULT 0",
    ):
        db.execute(statement)
    if db.execute("SELECT 1 FROM old_documents").fetchone():
        set_setting(db, "purge", "after the upgrade")  # The old table's pages hold a second copy of all text.
    episodes_to_rows(db)
    for statement in (
        "CREATE INDEX documents_in_order ON documents (scope, adopted)",
        "CREATE INDEX documents_with_format ON documents (scope, adopted) WHERE format IS NOT NULL",
        """CREATE INDEX documents_with_tone ON documents (scope, learned_at)
            WHERE replace(plan, '"tone": true', '') <> plan""",
        "CREATE INDEX documents_by_source ON documents (scope, source) WHERE source IS NOT NULL",
        "CREATE INDEX documents_by_digest ON documents (scope, digest, labels, at)",
        "CREATE INDEX documents_guarded ON documents (scope, digest) WHERE guarded = 1",
        "CREATE INDEX blocks_in_order ON blocks (document, start)",
        "CREATE INDEX spans_in_order ON spans (document, start)",
        "CREATE INDEX verdicts_in_order ON verdicts (document, start)",
        "CREATE INDEX labels_by_document ON labels (document)",
        "CREATE INDEX labels_by_value ON labels (scope, label, document)",
        "CREATE INDEX labels_by_field ON labels (scope, field, number)",
        "CREATE INDEX entries_by_turn ON entries (document, turn)",
    ):
        db.execute(statement)


MIGRATIONS: list[Callable[[Connection], None]] = [m001_create, m002_rows]
