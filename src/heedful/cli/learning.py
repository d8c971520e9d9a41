"""The verbs that give verdicts: learn, relearn, overrule and policy."""

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click

from heedful.cli import options, printing
from heedful.errors import InputError
from heedful.records import Document, Receipt, Verdict

SPANS_SHOWN = 40


@click.command()
@click.argument("paths", nargs=-1, required=True, metavar="FILE|FOLDER|-")
@click.option(
    "-i", "--instruction", help="What to learn, ignore, refuse or never store. Without it, all is learned."
)
@click.option(
    "--id", help="Learning under an existing id replaces that document. A file's default is its path."
)
@click.option("--source", help="Who or what it came from.")
@click.option("--at", metavar="DATE", help="When it was true, such as 2025-03-31.")
@options.pairs("--metadata", "Something to filter by later. Repeat it for several.")
@click.option(
    "--archive/--no-archive", default=True, help="Whether to keep ignored text for a later relearn."
)
@options.dry_run
@options.gate
@options.encoder
@options.common
def learn(paths: tuple[str, ...], dry_run: bool, as_json: bool, **given: Any) -> int:
    """Learn files, folders or standard input.

    \b
    heedful learn calls.txt -i "Learn when to escalate. Never store phone numbers."
    heedful learn contracts/ -i "Only governing law and termination" --dry-run
    echo "The spare key is with Dana." | heedful learn - --source notes
    """
    from heedful import intake
    from heedful.text import checks

    keywords = {
        name: given.pop(name) for name in ("instruction", "id", "source", "at", "metadata", "archive")
    }
    checks.moment(keywords["at"])
    if len(paths) == 1 and not _is_folder(Path(paths[0])):
        # Standard input is read as a file is, whatever its encoding and format.
        document: Any = Path(paths[0])
        if paths[0] == "-":
            document = intake.from_bytes(sys.stdin.buffer.read(intake.limits.MAX_FILE + 1))
        with options.open_memory(**given) as memory:
            receipt = memory.learn(document, **keywords, dry_run=dry_run)
        printing.receipt(receipt, as_json, None if dry_run else SPANS_SHOWN)
        return 0
    if keywords["id"] is not None or "-" in paths:
        raise InputError("--id and standard input are for one document at a time.")
    skip = [Path(given["store"]).expanduser()]
    files = [
        file
        for path in map(Path, paths)
        for file in (intake.walk(path, skip) if _is_folder(path) else [path])
    ]
    if not files:
        raise InputError(f"There are no files to learn in {', '.join(paths)}.")
    with options.open_memory(**given) as memory:
        documents = (Document(file, **keywords) for file in _with_progress(files))
        if dry_run:
            receipts = [_try(memory, document) for document in documents]
        else:
            receipts = memory.learn_many(documents, keywords["instruction"])
    for receipt in receipts:
        if receipt.error:
            printing.warn(
                receipt.error if receipt.error.count(": ") else f"{receipt.document_id}: {receipt.error}"
            )
        else:
            printing.receipt(receipt, as_json, None if dry_run else 0)
    return 2 if any(receipt.error for receipt in receipts) else 0


def _is_folder(path: Path) -> bool:
    try:
        return path.is_dir()
    except OSError:  # Reading it will name the cause.
        return False


def _with_progress(files: list[Path]) -> Iterator[Path]:
    from rich.console import Console
    from rich.progress import track

    console = Console(stderr=True)
    yield from track(files, "Learning", console=console, transient=True, disable=not console.is_terminal)


def _try(memory: Any, document: Document) -> Receipt:
    try:
        return memory.learn(**vars(document), dry_run=True)
    except InputError as error:
        if not str(error).startswith(str(document.document)[:20]):  # The fault is not this file's.
            raise
        return Receipt(str(document.document), (), (), (), error=str(error))


@click.command()
@click.argument("document_id")
@click.argument("words", required=False, metavar="[INSTRUCTION]")
@click.option("-i", "--instruction", help="The new instruction, if it is not given after the id.")
@options.dry_run
@options.gate
@options.common
def relearn(
    document_id: str, words: str | None, instruction: str | None, dry_run: bool, as_json: bool, **given: Any
) -> None:
    """Judge a stored document under another instruction.

    \b
    heedful relearn calls.txt -i "Learn when to escalate, and the dosing."
    """
    if (words is None) == (instruction is None):
        raise InputError('Give one new instruction, as in -i "Learn everything".')
    with options.open_memory(**given) as memory:
        id = options.resolve(memory, document_id)
        receipt = memory.relearn(id, instruction if words is None else words, dry_run=dry_run)
    printing.receipt(receipt, as_json, None if dry_run else SPANS_SHOWN)


@click.command()
@click.argument("document_id")
@click.argument("start", type=int)
@click.argument("end", type=int)
@click.argument("verdict", type=click.Choice([verdict.value for verdict in Verdict]))
@options.gate
@options.common
def overrule(document_id: str, start: int, end: int, verdict: str, as_json: bool, **given: Any) -> None:
    """Give a range of characters your own verdict.

    \b
    heedful show calls.txt
    heedful overrule calls.txt 120 164 erase
    """
    with options.open_memory(**given) as memory:
        receipt = memory.overrule(options.resolve(memory, document_id), start, end, verdict)
    printing.receipt(receipt, as_json, SPANS_SHOWN)


@click.command()
@click.argument("instruction", required=False)
@click.option("--clear", is_flag=True, help="Lift the policy.")
@options.gate
@options.common
def policy(instruction: str | None, clear: bool, as_json: bool, **given: Any) -> None:
    """Show or set the instruction that every later write obeys.

    \b
    heedful policy "Never store phone numbers or card numbers."
    heedful policy
    """
    if clear and instruction is not None:
        raise InputError("Give a policy or --clear, not both.")
    with options.open_memory(**given) as memory:
        if clear or instruction is not None:
            memory.set_policy(instruction)
        if as_json:
            printing.record({"policy": memory.policy})
        else:
            click.echo(printing.safe(memory.policy or "There is no policy."))
