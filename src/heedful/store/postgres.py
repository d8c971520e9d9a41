"""A store in the schema `heedful` of a PostgreSQL database with pgvector. Many processes may share it."""

import atexit
import os
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from typing import Any

import numpy as np
import psycopg
from pgvector import HalfVector
from pgvector.psycopg import register_vector
from psycopg import sql
from psycopg_pool import ConnectionPool

from heedful.errors import StoreError
from heedful.store import postgres_search
from heedful.store.filters import Where
from heedful.store.postgres_schema import MIGRATIONS, TABLES
from heedful.store.postgres_search import PostgresSearch, index_name, totals
from heedful.store.search import Search
from heedful.store.sql import Store
from heedful.store.tables import Connection

CONNECTIONS = 10
"""At most, for each process and database."""
_pools: dict[tuple[int, str], ConnectionPool] = {}
_opening = threading.Lock()


class _Adapter:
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
        cause = "the connection was lost, or none was free" if lost else type(error).__name__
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
        connection.execute("CREATE EXTENSION IF NOT EXISTS vector")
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
        migrate(_Adapter(connection))
        query = "INSERT INTO settings VALUES ('version', %s) ON CONFLICT (name) DO UPDATE SET value = excluded.value"
        connection.execute(query, (str(number),))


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
    pool = ConnectionPool(
        kwargs={**options, "autocommit": True},
        min_size=1,
        max_size=CONNECTIONS,
        configure=_configure,
        check=ConnectionPool.check_connection,
        open=True,
    )
    atexit.register(pool.close)
    return pool


class PostgresStore(Store):
    def __init__(self, address: str) -> None:
        with _opening:
            if (key := (os.getpid(), address)) not in _pools:
                _pools[key] = _connect(address)
        self._pool: ConnectionPool | None = _pools[key]

    @contextmanager
    def _connection(self) -> Iterator[psycopg.Connection[Any]]:
        if self._pool is None:
            raise StoreError("This Memory is closed.")
        with _errors(), self._pool.connection() as connection:
            yield connection

    @contextmanager
    def _transaction(self, first: str, *parameters: str) -> Iterator[Connection]:
        with self._connection() as connection, connection.transaction():
            connection.execute(first, parameters or None)
            yield _Adapter(connection)

    def reading(self) -> AbstractContextManager[Connection]:
        return self._transaction("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY")

    def writing(self, scope: str | None) -> AbstractContextManager[Connection]:
        if scope is None:
            return self._transaction("SELECT pg_advisory_xact_lock(hashtext('heedful writers'), 0)")
        return self._transaction(
            "SELECT pg_advisory_xact_lock_shared(hashtext('heedful writers'), 0), "
            "pg_advisory_xact_lock(hashtextextended(%s, 0))",
            scope,
        )

    def written(self, scopes: Sequence[str], purge: bool) -> None:
        """No purge follows a removal, since it locks out every server. The operator chooses when."""
        for scope in scopes:
            self._fit_index(scope)

    def _fit_index(self, scope: str) -> None:
        """Build a scope's index once it is large, and drop it once it is empty.

        The write has committed, and search is right without the index, so a failure waits for the next write.
        """
        name = sql.Identifier(index_name(scope))
        with suppress(StoreError), self._connection() as db:
            query = "SELECT indisvalid FROM pg_index WHERE indexrelid = to_regclass(%s)"
            valid = db.execute(query, (index_name(scope),)).fetchone()
            if valid == (True,) and db.execute("SELECT 1 FROM scopes WHERE name = %s", (scope,)).fetchone():
                return
            large = totals(_Adapter(db), scope)[0] >= postgres_search.INDEXED_FROM
            lock = "advisory_{}(hashtext('heedful index'), 0)"
            if not (valid or large) or db.execute(f"SELECT pg_try_{lock.format('lock')}").fetchone() != (
                True,
            ):
                return
            try:
                db.execute(sql.SQL("DROP INDEX CONCURRENTLY IF EXISTS {}").format(name))
                if large:
                    query = "SELECT vector_dims(vector) FROM entries WHERE scope = %s LIMIT 1"
                    ((width,),) = db.execute(query, (scope,)).fetchall()
                    index = "CREATE INDEX CONCURRENTLY {} ON entries USING hnsw ((vector::halfvec({})) halfvec_ip_ops)"
                    db.execute("SET maintenance_work_mem = '256MB'")
                    db.execute(sql.SQL(index + " WHERE scope = {}").format(name, width, scope))
                    db.execute("ANALYZE entries, postings")
            finally:
                db.execute(f"SELECT pg_{lock.format('unlock')}")

    def _search(self, db: Connection, scopes: Sequence[str], where: Where) -> Search:
        return PostgresSearch(db, scopes, where)

    def purge(self) -> None:
        with self._connection() as db:
            db.execute(f"VACUUM (FULL, ANALYZE) {', '.join(TABLES)}")

    def close(self) -> None:
        self._pool = None
