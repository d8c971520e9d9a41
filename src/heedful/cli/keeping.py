"""The verbs that look after a store: list, show, forget, export and import."""

import json
import shlex
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import click

from heedful.cli import consent, options, printing
from heedful.errors import InputError
from heedful.records import Listing


@click.command("list")
@click.option("--scopes", is_flag=True, help="List the store's scopes instead.")
@click.option("--doubtful", is_flag=True, help="Only documents with spans that a person should look at.")
@options.where
@options.common
def list_documents(scopes: bool, doubtful: bool, where: Any, as_json: bool, **given: Any) -> None:
    """List the documents in a scope.

    \b
    heedful list --where ward=3
    """
    with options.open_memory(**given) as memory:
        if scopes:
            rows: list[tuple[Any, str]] = [({"scope": name}, printing.line(name)) for name in memory.scopes()]
        else:
            listed = (one for one in memory.documents(where=where) if one.doubtful or not doubtful)
            rows = [(one, _line(one)) for one in listed]
    for record, text in rows:
        printing.record(record) if as_json else click.echo(text)


def _line(one: Listing) -> str:
    title = None if one.document_id.endswith(one.title) else one.title
    cells = [f"{one.at or one.learned_at:%Y-%m-%d}", one.document_id, title, one.source, one.instruction]
    return "  ".join(
        map(printing.line, filter(None, [*cells, one.doubtful and f"({one.doubtful} doubtful)"]))
    )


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
@options.yes
@options.common
def forget(
    document_id: str | None,
    where: Any,
    everything: bool,
    purge: bool | None,
    yes: bool,
    as_json: bool,
    **given: Any,
) -> None:
    """Remove documents for good.

    \b
    heedful forget calls.txt
    heedful forget --where patient=17 --no-purge
    heedful forget --where '{"$at": {"$lt": "2025-01-01"}}' --yes
    heedful forget --purge
    """
    named = document_id is not None or where is not None
    if everything == named and (named or not purge):
        raise InputError("Name a document, a filter with --where, or --all.")
    with options.open_memory(**given) as memory:
        going = memory.documents(where=where) if everything or (where and document_id is None) else None
        if going and not yes:
            consent.required("Forget this for good?", _going(memory, going, where))
        if where and going == []:
            for reason in _why_unmatched(where, memory.documents()):
                printing.warn(f"Nothing matched: {reason}")
        ids = [one.document_id for one in going or ()]
        if named:
            id = None if document_id is None else options.resolve(memory, document_id)
            ids = memory.forget(id, where=where, purge=purge is not False)
        else:
            memory.clear() if everything else memory.purge()
    printing.record({"forgotten": ids}) if as_json else click.echo(f"Documents forgotten: {len(ids)}")


def _going(memory: Any, listed: Sequence[Listing], where: Any) -> Iterator[str]:
    from heedful.learn.forgetting import partly_matched

    for one in listed:
        if "$at" in json.dumps(where) and (parts := partly_matched(memory._writer, one.document_id, where)):
            yield f"From {printing.line(one.document_id)}:"
            yield from (f"  {printing.line(part)}" for part in parts)
        else:
            yield _line(one)


def _why_unmatched(where: Mapping[str, Any], listed: Sequence[Listing]) -> list[str]:
    if not listed:
        return ["this scope holds no documents."]
    return list(_causes(where, listed)) or ["no document meets all of the filter."]


def _causes(where: Mapping[str, Any], listed: Sequence[Listing]) -> Iterator[str]:
    from heedful.store.filters import tests

    for name, wanted in where.items():
        if name == "$or":
            yield from (cause for one in wanted for cause in _causes(one, listed))
        elif name == "$at" and (undated := sum(one.at is None for one in listed)):
            yield f"{undated} documents have no date of their own, and $at matches only what is dated."
        elif not name.startswith("$"):
            held = {json.dumps(one.metadata[name]) for one in listed if name in one.metadata}
            if not held:
                keys = ", ".join(sorted({key for one in listed for key in one.metadata})[:10]) or "none"
                yield f"no document has the key {name}. Their keys are: {keys}."
            values = (
                one for test, value in tests(name, wanted) for one in (value if test == "$in" else [value])
            )
            for value in values if held else ():
                other = value if isinstance(value, str) else json.dumps(json.dumps(value))
                given = json.dumps(value)
                if other in held and given not in held:
                    flag = shlex.quote(f"{name}={other}")
                    yield f"{name} is stored as {other}, and the filter has {given}. Use --where {flag}"
                elif all(one.startswith('"') != isinstance(value, str) for one in held):
                    yield f"{name} is stored as {min(held)} and the like, which is of another type than {given}."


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
    with options.open_memory(**given) as memory, printing.progress("Importing") as report:
        receipts = memory.load(path, progress=report)
    printing.receipts(receipts, as_json, 0)
