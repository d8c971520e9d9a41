"""A store in the schema `heedful` of a PostgreSQL database with pgvector. Many processes may share it."""

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from typing import Any

import psycopg

from heedful.errors import StoreError
from heedful.store import postgres_index, postgres_pool
from heedful.store.filters import Where
from heedful.store.postgres_pool import Adapter
from heedful.store.postgres_schema import TABLES
from heedful.store.postgres_search import PostgresSearch
from heedful.store.search import Search
from heedful.store.sql import Store
from heedful.store.tables import Connection


class PostgresStore(Store):
    def __init__(self, address: str) -> None:
        postgres_pool.pool(address)
        self._address, self._closed = address, False

    def _connection(self) -> AbstractContextManager[psycopg.Connection[Any]]:
        if self._closed:
            raise StoreError("This Memory is closed.")
        return postgres_pool.borrow(self._address)

    @contextmanager
    def _transaction(self, first: str, *parameters: str) -> Iterator[Connection]:
        with self._connection() as connection, connection.transaction():
            connection.execute(first, parameters or None)
            yield Adapter(connection)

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
            with (
                suppress(StoreError),
                self._connection() as db,
            ):  # The write has committed, whatever happens here.
                postgres_index.fit(db, scope)

    def _search(self, db: Connection, scopes: Sequence[str], where: Where) -> Search:
        return PostgresSearch(db, scopes, where)

    def purge(self) -> None:
        """VACUUM passes over a table that the role may not rewrite, with only a warning. A rewrite gives a new file."""
        files = "SELECT name, pg_relation_filenode(name::regclass) FROM unnest(%s::text[]) AS name"
        with self._connection() as db:
            before = db.execute(files, (list(TABLES),)).fetchall()
            db.execute(f"VACUUM (FULL, ANALYZE) {', '.join(TABLES)}")
            after = db.execute(files, (list(TABLES),)).fetchall()
        if skipped := [name for name, file in before if (name, file) in after]:
            raise StoreError(
                f"The purge did not rewrite {', '.join(skipped)}, so forgotten text may be left there. "
                "Run it as the tables' owner."
            )

    def close(self) -> None:
        self._closed = True
