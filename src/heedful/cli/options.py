"""The flags that the verbs share."""

import json
import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import click

if TYPE_CHECKING:
    from heedful import Memory

F = TypeVar("F", bound=Callable[..., Any])


def default_store() -> str:
    from platformdirs import user_data_path

    return str(user_data_path("heedful", appauthor=False) / "memory.heed")


def _pairs(
    _context: click.Context, _parameter: click.Parameter, given: Sequence[str]
) -> dict[str, Any] | None:
    """KEY=VALUE, where a value that reads as JSON is taken as JSON; or a whole JSON object."""

    def value(text: str) -> Any:
        try:
            return json.loads(text, parse_constant=str)
        except (ValueError, RecursionError):
            return text

    found: dict[str, Any] = {}
    for item in given:
        if isinstance(whole := value(item), dict):
            found |= whole
        elif "=" in item and not item.startswith("{"):
            key, _, text = item.partition("=")
            found[key] = value(text)
        else:
            raise click.BadParameter("give KEY=VALUE or a JSON object.")
    return found or None


def pairs(name: str, text: str) -> Callable[[F], F]:
    return click.option(name, multiple=True, metavar="KEY=VALUE", callback=_pairs, help=text)


where = pairs(
    "--where",
    'Only documents with this metadata. Repeat it to require several, or give JSON, as in {"year": {"$gt": 2020}}.',
)
as_json = click.option("--json", "as_json", is_flag=True, help="Print records as JSON, one a line.")
dry_run = click.option("--dry-run", is_flag=True, help="Show the verdicts, and store nothing.")
yes = click.option("-y", "--yes", is_flag=True, help="Go ahead without asking.")
shared = click.option("--shared", multiple=True, metavar="SCOPE", help="Another scope to read as well.")
reader = click.option(
    "--reader", metavar="NAME", help="quote (the default), neural, local, local:MODEL or openai:MODEL."
)
gate = click.option("--gate", metavar="openai:MODEL", help="Send the text to your endpoint for its verdicts.")
encoder = click.option("--encoder", metavar="NAME", help="A new store's encoder: a hub name or a folder.")
store = click.option(
    "--store",
    envvar="HEEDFUL_STORE",
    default=default_store,
    metavar="PATH",
    help="A file or a postgresql:// address. By default HEEDFUL_STORE, or a file in your data folder.",
)


def common(command: F) -> F:
    scope = click.option("--scope", default="default", show_default=True, help="Whose memory.")
    return store(scope(as_json(command)))


def open_memory(store: str, **options: Any) -> "Memory":
    from heedful import Memory

    return Memory(store, **options)


def resolve(memory: "Memory", given: str) -> str:
    """A file's id is its full path, and any path to the file will do."""
    from heedful.errors import NotFoundError

    for id in (given, os.path.abspath(Path(given).expanduser()) if not given.startswith("~") else given):  # noqa: PTH100
        try:
            return memory.receipt(id).document_id
        except NotFoundError:
            continue
    return given
