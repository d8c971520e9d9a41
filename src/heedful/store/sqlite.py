"""A store in one SQLite file."""

import os
import sqlite3
import threading
import weakref
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, closing, contextmanager, suppress
from pathlib import Path

import numpy as np

from heedful.errors import StoreError
from heedful.store import index
from heedful.store.filters import Where
from heedful.store.migrations import APPLICATION_ID, MIGRATIONS
from heedful.store.search import Search
from heedful.store.sql import Store
from heedful.store.tables import Connection, setting

PATIENCE = 120
"""Seconds to wait for another process's write or purge."""
OLDEST = (3, 35)
"""The first SQLite with RETURNING."""
_CAUSES = {
    "FULL": "the disk is full, so nothing was changed",
    "IOERR": "the disk can't be read or written (it may be full), so nothing was changed",
    "CORRUPT": "it is damaged; restore a backup",
    "NOTADB": "it is not a Heedful store",
    "READONLY": "it, or its folder, is read-only",
    "CANTOPEN": "it can't be opened; check its permissions and its folder's",
    "BUSY": f"another process has held it for {PATIENCE} seconds",
}
_locks: "weakref.WeakValueDictionary[Path, threading.RLock]" = weakref.WeakValueDictionary()
_opening = threading.Lock()


class _Connection(sqlite3.Connection):
    def pack(self, vector: np.ndarray) -> bytes:
        return vector.astype("<f2").tobytes()

    def unpack(self, packed: Sequence[bytes]) -> np.ndarray:
        return np.frombuffer(b"".join(packed), "<f2").reshape(len(packed), -1).astype(np.float32)


class SqliteStore(Store):
    """Uses the rollback journal: a write-ahead log would keep deleted text in a second file."""

    def __init__(self, path: Path) -> None:
        if sqlite3.sqlite_version_info < OLDEST:
            raise StoreError(
                f"Heedful needs SQLite {OLDEST[0]}.{OLDEST[1]} or later, and this Python has {sqlite3.sqlite_version}."
            )
        try:
            self.path = path.expanduser().resolve()
            if not self.path.exists():
                self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            elif not self.path.is_file():
                raise StoreError(f"{path} is not a file, so it can't be a store.")
            # Closing any descriptor of a file drops this process's SQLite locks on it, so make it unseen.
            with _opening, suppress(FileExistsError):
                os.close(os.open(self.path, os.O_CREAT | os.O_EXCL | os.O_WRONLY, 0o600))
        except (OSError, ValueError) as error:
            raise StoreError(f"Can't open the store {path}: {getattr(error, 'strerror', error)}.") from error
        with _opening:
            # Handles in one process queue here, since SQLite's own waiting is by sleeping.
            self._lock = _locks.setdefault(self.path, threading.RLock())
        self._closed, self.files = False, [self.path]
        with self._lock, self._errors():
            self._db = sqlite3.connect(
                self.path, PATIENCE, isolation_level=None, check_same_thread=False, factory=_Connection
            )
            # SQLite's own knows only ASCII.
            self._db.create_function("lower", 1, lambda text: text and text.lower(), deterministic=True)
            self._close = weakref.finalize(self, self._db.close)
            try:
                self._prepare()
            except BaseException:
                self.close()
                raise

    def _prepare(self) -> None:
        if self._db.execute("PRAGMA secure_delete = ON").fetchone() != (1,):
            raise StoreError("This SQLite can't overwrite what it deletes (secure_delete).")
        # Otherwise sorts and statement journals go to the system's temporary folder.
        self._db.execute("PRAGMA temp_store = MEMORY")
        with self.reading():
            version = self._version()
        if version < len(MIGRATIONS):
            if version == 0:
                self.path.chmod(0o600)
            with self.writing(None):
                for migrate in MIGRATIONS[self._version() :]:
                    migrate(self._db)
                self._db.execute(f"PRAGMA application_id = {APPLICATION_ID}")
                self._db.execute(f"PRAGMA user_version = {len(MIGRATIONS)}")
        if self.read(setting, "purge") is not None:
            with suppress(StoreError):  # On a full disk it stays owed, and the store can still be read.
                self.purge()

    def _version(self) -> int:
        (owner,) = self._db.execute("PRAGMA application_id").fetchone()
        (version,) = self._db.execute("PRAGMA user_version").fetchone()
        # SQLite takes a file of one byte for an empty database.
        if owner != APPLICATION_ID and self.path.stat().st_size:
            raise StoreError(f"Can't use {self.path}: it is not a Heedful store.")
        if version > len(MIGRATIONS):
            raise StoreError(
                f"{self.path} was made by a newer Heedful (format {version}); upgrade to open it."
            )
        return version

    @contextmanager
    def _errors(self) -> Iterator[None]:
        if self._closed:
            raise StoreError("This Memory is closed.")
        try:
            yield
        except sqlite3.Error as error:
            kind = (getattr(error, "sqlite_errorname", None) or "SQLITE_CORRUPT").split("_")[1]
            raise StoreError(f"Can't use {self.path}: {_CAUSES.get(kind, error)}.") from error

    @contextmanager
    def _transaction(self, begin: str) -> Iterator[Connection]:
        with self._lock, self._errors():
            self._db.execute(begin)
            try:
                yield self._db
                self._db.execute("COMMIT")
            finally:
                if self._db.in_transaction:
                    self._db.execute("ROLLBACK")

    def reading(self) -> AbstractContextManager[Connection]:
        return self._transaction("BEGIN")

    def writing(self, scope: str | None) -> AbstractContextManager[Connection]:
        return self._transaction("BEGIN IMMEDIATE")

    def _search(self, db: Connection, scopes: Sequence[str], where: Where) -> Search:
        return index.IndexSearch(db, self.path, scopes, where)

    def _owe_purge(self, db: Connection) -> None:
        db.execute("INSERT OR REPLACE INTO settings VALUES ('purge', hex(randomblob(8)))")

    def written(self, scopes: Sequence[str], purge: bool) -> None:
        if purge:
            self.purge()

    def purge(self) -> None:
        """`secure_delete` misses copies left behind when pages were split; rewriting the file does not."""
        with self._lock, self._errors():
            try:
                with self._transaction("BEGIN EXCLUSIVE") as db:
                    # Keep the lock, so that no write comes between the copy and its return. Asked for any sooner,
                    # this would keep a reader's lock while waiting, and block the writer that it waits for.
                    db.execute("PRAGMA locking_mode = EXCLUSIVE")
                    self._owe_purge(db)  # So that a copy left by a kill is removed on the next open.
                self._rewrite()
                owed = setting(self._db, "purge")
            finally:
                self._db.execute("PRAGMA locking_mode = NORMAL")
                self._db.execute(
                    "PRAGMA user_version"
                ).fetchall()  # A read gives up the lock, and the journal.
            # A debt that another process has run up since is left for it.
            self._db.execute("DELETE FROM settings WHERE name = 'purge' AND value = ?", (owed,))

    def _rewrite(self) -> None:
        """What VACUUM does, but with its working copy beside the store, and so on the same volume."""
        copy = self.path.with_name(f".{self.path.name}-purge")
        try:
            copy.unlink(missing_ok=True)
            copy.touch(0o600, exist_ok=False)
            self._db.execute("VACUUM INTO ?", (str(copy),))
            with closing(sqlite3.connect(copy)) as compact:
                compact.backup(self._db)
        except (sqlite3.OperationalError, OSError) as error:
            raise StoreError(
                f"What was removed is out of every answer, but {self.path} could not be rewritten "
                f"({error}). That needs twice its size in free space; purge again when there is."
            ) from error
        finally:
            with suppress(OSError):
                copy.unlink()

    def close(self) -> None:
        with self._lock:
            self._closed = True
            self._close()
