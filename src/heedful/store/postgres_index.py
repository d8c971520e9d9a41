"""Builds a scope's vector index once the scope is large, and drops it once the scope is gone."""

import logging
import time
from typing import Any

import psycopg
from psycopg import sql

from heedful.store import postgres_search
from heedful.store.postgres_pool import Adapter
from heedful.store.postgres_search import index_name
from heedful.store.tables import set_setting, setting

RETRY_AFTER = 3600
"""Seconds until a build that failed is tried again, by any process."""
_CREATE = (
    "CREATE INDEX CONCURRENTLY {} ON entries USING hnsw ((vector::halfvec({})) halfvec_ip_ops) "
    "WITH (m = 24, ef_construction = 100) WHERE scope = {}"
)
_LOCK = "hashtext('heedful index'), 0"
_log = logging.getLogger("heedful")


def fit(db: psycopg.Connection[Any], scope: str) -> None:
    """Search is right without the index, and only slower, so a build that fails is no error."""
    name, tables = index_name(scope), Adapter(db)
    query = (
        "SELECT indisvalid AND attstattarget IS NOT DISTINCT FROM 0 FROM pg_index "
        "JOIN pg_attribute ON attrelid = indexrelid WHERE indexrelid = to_regclass(%s)"
    )
    ready = db.execute(query, (name,)).fetchone()
    exists = db.execute("SELECT 1 FROM scopes WHERE name = %s", (scope,)).fetchone()
    if exists and (ready == (True,) or float(setting(tables, name) or 0) > time.time()):
        return
    query = "SELECT COALESCE(SUM(learned + refused), 0) >= %s FROM documents WHERE scope = %s"
    ((large,),) = db.execute(query, (postgres_search.INDEXED_FROM, scope)).fetchall()
    if not (ready or large) or db.execute(f"SELECT pg_try_advisory_lock({_LOCK})").fetchone() != (True,):
        return
    drop = sql.SQL("DROP INDEX CONCURRENTLY IF EXISTS {}").format(sql.Identifier(name))
    try:
        db.execute(drop)
        if large:
            _build(db, scope)
        set_setting(tables, name, None)
    except psycopg.Error as error:
        _log.warning(
            "A vector index could not be built (%s). Search compares every vector.", type(error).__name__
        )
        set_setting(tables, name, str(time.time() + RETRY_AFTER))
        db.execute(drop)  # What a failed build leaves is never searched, but every write keeps it up.
    finally:
        db.execute(f"SELECT pg_advisory_unlock({_LOCK})")


def _build(db: psycopg.Connection[Any], scope: str) -> None:
    name = sql.Identifier(index_name(scope))
    query = "SELECT vector_dims(vector) FROM entries WHERE scope = %s LIMIT 1"
    for (width,) in db.execute(query, (scope,)).fetchall():
        # A parallel build takes all this at once from shared memory, of which a container has 64 MB.
        db.execute("SET max_parallel_maintenance_workers = 0; SET maintenance_work_mem = '256MB'")
        try:
            db.execute(sql.SQL(_CREATE).format(name, width, scope))
        finally:
            db.execute("RESET max_parallel_maintenance_workers; RESET maintenance_work_mem")
        # ANALYZE would keep samples of the indexed vectors, and they would outlive their rows.
        db.execute(sql.SQL("ALTER INDEX {} ALTER COLUMN 1 SET STATISTICS 0").format(name))
        db.execute("ANALYZE entries, postings")
