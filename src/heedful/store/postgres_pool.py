"""Connections to PostgreSQL: one pool for each process and database, set up and migrated on first use."""

import atexit
import os
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
import psycopg
from pgvector import HalfVector
from pgvector.psycopg import register_vector
from psycopg_pool import ConnectionPool, PoolClosed

from heedful.errors import StoreError
from heedful.store.postgres_schema import MIGRATIONS
from heedful.store.tables import set_setting

CONNECTIONS = 10
"""At most, for each process and database."""
_CAUSES: dict[type, str] = {
    psycopg.errors.ReadOnlySqlTransaction: "the connection is read-only, and this has to write",
    psycopg.errors.InsufficientPrivilege: "this role lacks the rights for it (an upgrade needs the tables' owner)",
}
_pools: dict[tuple[int, str], ConnectionPool] = {}
_opening = threading.Lock()


class Adapter:
    def __init__(self, connection: psycopg.Connection[Any]) -> None:
        self._connection = connection

    def execute(self, sql: str, parameters: Sequence[Any] = (), /) -> Any:
        if not parameters:  # So it may be a script.
            return self._connection.execute(sql, prepare=False)
        # Never prepared: only a plan made for this very scope can use its index.
        return self._connection.execute(sql.replace("?", "%s"), parameters, binary=True, prepare=False)

    def executemany(self, sql: str, rows: Iterable[Sequence[Any]], /) -> None:
        self._connection.cursor().executemany(sql.replace("?", "%s"), rows)

    def pack(self, vector: np.ndarray) -> HalfVector:
        return HalfVector(vector)

    def unpack(self, packed: Sequence[HalfVector]) -> np.ndarray:
        return np.array([vector.to_numpy() for vector in packed], dtype=np.float32)


@contextmanager
def _errors() -> Iterator[None]:
    """The server's own messages can quote rows, so only their kind is passed on."""
    try:
        yield
    except psycopg.Error as error:
        lost = isinstance(error, psycopg.OperationalError) and not error.sqlstate
        cause = (
            "the connection was lost, or none was free"
            if lost
            else _CAUSES.get(type(error), type(error).__name__)
        )
        raise StoreError(f"The database could not finish the request: {cause}.") from None


def _configure(connection: psycopg.Connection[Any]) -> None:
    query = "SELECT extnamespace::regnamespace::text FROM pg_extension WHERE extname = 'vector'"
    ((schema,),) = connection.execute(query).fetchall()
    connection.execute("SELECT set_config('search_path', %s, false)", (f"heedful, {schema}",))
    connection.execute("SET jit = off")
    register_vector(connection)


def _migrate(connection: psycopg.Connection[Any]) -> None:
    connection.execute("SELECT pg_advisory_xact_lock(hashtext('heedful'), 0)")
    if connection.execute("SHOW server_encoding").fetchone() != ("UTF8",):
        raise StoreError("The database must use the UTF8 encoding.")
    try:
        if not connection.execute("SELECT 1 FROM pg_extension WHERE extname = 'vector'").fetchone():
            connection.execute("CREATE EXTENSION vector")
    except psycopg.errors.ReadOnlySqlTransaction:
        raise
    except psycopg.Error:
        raise StoreError(
            "The database needs pgvector 0.7 or later. As its owner, run: CREATE EXTENSION vector"
        ) from None
    if connection.execute("SELECT to_regnamespace('heedful')").fetchone() == (None,):
        connection.execute("CREATE SCHEMA heedful")
    _configure(connection)
    tables = {
        name for (name,) in connection.execute("SELECT tablename FROM pg_tables WHERE schemaname = 'heedful'")
    }
    if tables and not {"settings", "entries"} <= tables:
        raise StoreError("The database's schema heedful holds tables that are not a Heedful store's.")
    query = "SELECT value::int FROM settings WHERE name = 'version'"
    version = connection.execute(query).fetchall()[0][0] if tables else 0
    if version > len(MIGRATIONS):
        raise StoreError(
            f"The database was set up by a newer Heedful (format {version}); upgrade to open it."
        )
    for number, migrate in enumerate(MIGRATIONS[version:], version + 1):
        migrate(Adapter(connection))
        set_setting(Adapter(connection), "version", str(number))


def _connect(address: str) -> ConnectionPool:
    try:
        options = {
            "connect_timeout": 10,
            **psycopg.conninfo.conninfo_to_dict(address),
            "client_encoding": "UTF8",
        }
        first = psycopg.connect(psycopg.conninfo.make_conninfo("", **options))
    except psycopg.ProgrammingError:  # Its message would quote the password.
        raise StoreError("That is not a valid postgresql:// address.") from None
    except psycopg.Error as error:
        raise StoreError(f"Can't connect to PostgreSQL: {str(error).splitlines()[0]}") from None
    with _errors(), first:
        _migrate(first)
    made = ConnectionPool(
        kwargs={**options, "autocommit": True},
        min_size=1,
        max_size=CONNECTIONS,
        configure=_configure,
        open=True,
    )
    atexit.register(made.close)
    return made


def pool(address: str) -> ConnectionPool:
    with _opening:
        if (key := (os.getpid(), address)) not in _pools:
            _pools[key] = _connect(address)
        return _pools[key]


def _live(address: str) -> tuple[ConnectionPool, psycopg.Connection[Any]]:
    """After a restart every pooled connection is dead, and the pool would try each with a longer pause between.
    So it is replaced whole, which also says at once if the server is still down."""
    old = pool(address)
    try:
        connection = old.getconn()
        try:
            ConnectionPool.check_connection(connection)
        except psycopg.Error:
            with _opening:
                if _pools.get(key := (os.getpid(), address)) is old:
                    del _pools[key]
            old.close()
            old.putconn(connection)
        else:
            return old, connection
    except PoolClosed:  # Another thread has just found the same.
        pass
    return (new := pool(address)), new.getconn()


@contextmanager
def borrow(address: str) -> Iterator[psycopg.Connection[Any]]:
    with _errors():
        lender, borrowed = _live(address)
        try:
            yield borrowed
        finally:
            lender.putconn(borrowed)
