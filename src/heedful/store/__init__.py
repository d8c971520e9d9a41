"""The only record: episodes with their verdicts, the index made from them, policies and trust."""

import os
import re
from pathlib import Path

from heedful.errors import InputError, require
from heedful.store.sql import Store
from heedful.store.sqlite import SqliteStore


def open_store(location: str | os.PathLike[str]) -> Store:
    if not isinstance(location, str | os.PathLike) or not os.fspath(location):
        raise InputError("A store is a file's path or a postgresql:// address.")
    if isinstance(location, str) and location.startswith(("postgresql://", "postgres://")):
        for module in ("psycopg", "psycopg_pool", "pgvector"):
            require(module, "postgres")
        from heedful.store.postgres import PostgresStore

        return PostgresStore(location)
    if isinstance(location, str) and re.match(r"\w[\w+]+://", location):
        raise InputError("A store is a file's path or a postgresql:// address.")
    if os.fspath(location) == ":memory:":
        raise InputError("A store is always a file; for a passing one, use a temporary folder.")
    return SqliteStore(Path(location))
