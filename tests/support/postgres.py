"""A real PostgreSQL server, from the programs in HEEDFUL_POSTGRES or on the PATH."""

import itertools
import os
import shutil
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import quote

import psycopg
import pytest


class Cluster:
    def __init__(self, folder):
        self.folder, self._numbers = folder, itertools.count()

    def address(self, database):
        return f"postgresql://heedful@{quote(str(self.folder), safe='')}/{database}"

    def new_database(self):
        name = f"test{next(self._numbers)}"
        with psycopg.connect(self.address("postgres"), autocommit=True) as db:
            db.execute(f"CREATE DATABASE {name}")
        return self.address(name)


@contextmanager
def cluster():
    # Naming the folder says that the tests must run, so then nothing is skipped.
    missing = pytest.fail if "HEEDFUL_POSTGRES" in os.environ else pytest.skip
    if not (initdb := shutil.which("initdb", path=os.environ.get("HEEDFUL_POSTGRES"))):
        missing("Needs PostgreSQL with pgvector: set HEEDFUL_POSTGRES to the folder that holds initdb.")
    user = "nobody" if os.geteuid() == 0 else None  # PostgreSQL won't run as root.
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        if user:
            shutil.chown(folder, user)

        def run(program, *arguments):
            command = [Path(initdb).parent / program, "-D", folder / "data", *arguments]
            subprocess.run(command, check=True, user=user, cwd=folder, stdout=subprocess.DEVNULL)

        run("initdb", "-U", "heedful", "-E", "UTF8", "--no-locale", "--no-sync", "-A", "trust")
        options = f"-k {folder} -c listen_addresses= -c fsync=off -c max_connections=500"
        run("pg_ctl", "-w", "-l", folder / "log", "-o", options, "start")
        try:
            with psycopg.connect(Cluster(folder).address("postgres")) as db:
                if not db.execute("SELECT 1 FROM pg_available_extensions WHERE name = 'vector'").fetchone():
                    missing("This PostgreSQL has no pgvector.")
            yield Cluster(folder)
        finally:
            run("pg_ctl", "-m", "immediate", "stop")
