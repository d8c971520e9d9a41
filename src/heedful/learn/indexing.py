"""Rebuilds an index that an older Heedful made. It goes batch by batch, so a kill loses little."""

from heedful.learn.progress import Progress
from heedful.learn.writing import Change, Writer
from heedful.store import changes, documents
from heedful.store.entries import index_version
from heedful.store.sql import touch
from heedful.store.tables import set_setting

BATCH = 100
"""Documents in a transaction."""


def rebuild(writer: Writer) -> None:
    """For the whole store. The encoder runs only on passages that have no vector from it yet."""
    store, version = writer.store, index_version(writer.encoder())
    for scope in store.scopes():
        own = Writer(store, scope, writer.gate, writer.encoder)
        while ids := store.read(documents.indexed_otherwise, scope, version):
            for start in range(0, len(ids), BATCH):
                episodes = filter(None, map(own.find, ids[start : start + BATCH]))
                writes = own.encode([Change(episode, episode) for episode in episodes], Progress())
                with store.writing(scope) as db:
                    if changes.put_index(db, scope, writes, version):
                        touch(db, scope)
        store.written([scope], purge=False)
    with store.writing(None) as db:
        set_setting(db, "index", version)
