"""The stores that a benchmark runs on."""

import os

from heedful import Memory
from heedful.errors import InputError
from heedful.lab.runs import Run


def postgres(run: Run) -> dict[str, str]:
    """By the store's name, the address in the environment variable that `--set postgres=VARIABLE` names, if any."""
    if not (variable := run.options.get("postgres")):
        return {}
    if variable not in os.environ:
        raise InputError(f"{variable} is not set; it should hold a postgresql:// address.")
    with Memory(os.environ[variable]) as memory:
        if memory.scopes():
            raise InputError(f"{run.name} needs an empty database.")
    return {"PostgreSQL": os.environ[variable]}
