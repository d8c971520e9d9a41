"""The part of the migration to version 2 that both stores share: each JSON episode becomes rows."""

import json

from heedful.errors import StoreError
from heedful.store import changes, version1
from heedful.store.tables import Connection, setting, slots

_SAME_VECTORS = "sentence-transformers/all-MiniLM-L6-v2 1110a243fdf4706b3f48f1d95db1a4f5529b4d41"


def episodes_to_rows(db: Connection) -> None:
    """From `old_documents` to the new tables, under the same keys.

    It runs no model. The entries stay as they are, and their index is marked as old, so opening rebuilds it.
    """
    # Version 1 pooled the vectors of other encoders in its own way, so those are made again.
    index = f"{_SAME_VECTORS if setting(db, 'encoder') == _SAME_VECTORS.split()[0] else ''}|version 1"
    for (key,) in db.execute("SELECT key FROM old_documents ORDER BY key").fetchall():
        query = "SELECT scope, adopted, episode FROM old_documents WHERE key = ?"
        scope, adopted, record = db.execute(query, (key,)).fetchone()
        try:
            episode = version1.episode(json.loads(record)).sealed()
        except (ValueError, LookupError, TypeError) as error:
            raise StoreError("The store is damaged: a document can't be read. Restore a backup.") from error
        row = changes.document_row(episode) | {
            "key": key,
            "scope": scope,
            "adopted": adopted,
            "indexed": index,
        }
        db.execute(
            f"INSERT INTO documents ({', '.join(row)}) VALUES ({slots(list(row))})", list(row.values())
        )
        changes.put_rows(db, scope, key, episode, replacing=False)
        dates = row["at"], row["learned_at"], episode.blocks[-1].sequence
        db.execute(
            "UPDATE entries SET at = ?, learned_at = ?, sequence = ? WHERE document = ?", (*dates, key)
        )
        db.execute("UPDATE scopes SET latest = ? WHERE name = ? AND latest < ?", (dates[2], scope, dates[2]))
    db.execute("DROP TABLE old_documents")
