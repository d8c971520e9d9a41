"""The verbs that look after a store: list, show, forget, export and import."""

from typing import Any

import click

from heedful.cli import options, printing
from heedful.errors import InputError


@click.command("list")
@click.option("--scopes", is_flag=True, help="List the store's scopes instead.")
@options.where
@options.common
def list_documents(scopes: bool, where: Any, as_json: bool, **given: Any) -> None:
    """List the documents in a scope.

    \b
    heedful list --where ward=3
    """
    with options.open_memory(**given) as memory:
        if scopes:
            rows: list[tuple[Any, str]] = [({"scope": name}, printing.line(name)) for name in memory.scopes()]
        else:
            rows = []
            for one in memory.documents(where=where):
                cells = [f"{one.at or one.learned_at:%Y-%m-%d}", one.document_id, one.source, one.instruction]
                rows.append((one, "  ".join(map(printing.line, filter(None, cells)))))
    for record, text in rows:
        printing.record(record) if as_json else click.echo(text)


@click.command()
@click.argument("document_id")
@options.common
def show(document_id: str, as_json: bool, **given: Any) -> None:
    """Show a document's receipt: every span with its verdict.

    \b
    heedful show calls.txt
    """
    with options.open_memory(**given) as memory:
        printing.receipt(memory.receipt(options.resolve(memory, document_id)), as_json)


@click.command()
@click.argument("document_id", required=False)
@options.where
@click.option("--all", "everything", is_flag=True, help="The whole scope, with its policy and trust.")
@click.option("--purge/--no-purge", default=None, help="Rewrite the file now (the default), or put that off.")
@options.common
def forget(
    document_id: str | None, where: Any, everything: bool, purge: bool | None, as_json: bool, **given: Any
) -> None:
    """Remove documents for good.

    \b
    heedful forget calls.txt
    heedful forget --where patient=17 --no-purge
    heedful forget --purge
    """
    named = document_id is not None or where is not None
    if everything == named and (named or not purge):
        raise InputError("Name a document, a filter with --where, or --all.")
    with options.open_memory(**given) as memory:
        ids = [one.document_id for one in memory.documents()] if everything else []
        if named:
            id = None if document_id is None else options.resolve(memory, document_id)
            ids = memory.forget(id, where=where, purge=purge is not False)
        else:
            memory.clear() if everything else memory.purge()
    printing.record({"forgotten": ids}) if as_json else click.echo(f"Documents forgotten: {len(ids)}")


@click.command()
@click.argument("path")
@options.common
def export(path: str, as_json: bool, **given: Any) -> None:
    """Write a scope to a JSON Lines file, with its ignored and refused text.

    \b
    heedful export ward-3.jsonl --scope ward-3
    """
    if path == "-":
        raise InputError("Give a file to export to.")
    with options.open_memory(**given) as memory:
        memory.dump(path)
        count = len(memory.documents())
    printing.record({"path": path, "documents": count}) if as_json else click.echo(
        f"Documents exported: {count}"
    )


@click.command("import")
@click.argument("path")
@options.gate
@options.encoder
@options.common
def import_scope(path: str, as_json: bool, **given: Any) -> None:
    """Read an export into a scope, whole or not at all.

    \b
    heedful import ward-3.jsonl --store new.heed --scope ward-3
    """
    with options.open_memory(**given) as memory:
        for receipt in memory.load(path):
            printing.receipt(receipt, as_json, 0)
