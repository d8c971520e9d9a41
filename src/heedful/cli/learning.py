"""The verbs that give verdicts: learn, append, sync, relearn and overrule."""

import json
import shlex
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click

from heedful.cli import consent, options, printing
from heedful.errors import InputError
from heedful.records import Document, Receipt, Verdict

SPANS_SHOWN = 40


@click.command()
@click.argument("paths", nargs=-1, required=True, metavar="FILE|FOLDER|-")
@click.option(
    "-i",
    "--instruction",
    help="What to learn, ignore, refuse or never store. Without it, a stored document keeps its own.",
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
        with options.open_memory(**given) as memory, printing.progress("Learning") as report:
            receipt = memory.learn(document, **keywords, dry_run=dry_run, progress=report)
        printing.receipt(receipt, as_json, None if dry_run else SPANS_SHOWN)
        return 0
    if keywords["id"] is not None or "-" in paths:
        raise InputError("--id and standard input are for one document at a time.")
    skip, left_out = [Path(given["store"]).expanduser()], Counter[str]()
    files = [
        file
        for path in map(Path, paths)
        for file in (intake.walk(path, skip, left_out) if _is_folder(path) else [path])
    ]
    for warning in intake.describe_left_out(left_out):
        printing.warn(warning)
    if not files:
        raise InputError(f"There are no files to learn in {', '.join(paths)}.")
    with options.open_memory(**given) as memory:
        documents = (Document(file, **keywords) for file in _with_progress(files))
        if dry_run:
            receipts = [_try(memory, document) for document in documents]
        else:
            receipts = memory.learn_many(documents, keywords["instruction"])
        _name_missing_files(memory, [Path(path) for path in paths if _is_folder(Path(path))])
    return printing.receipts(receipts, as_json, None if dry_run else 0)


def _name_missing_files(memory: Any, folders: list[Path]) -> None:
    from heedful.learn.syncing import without_files

    for folder in folders:
        if gone := without_files(memory._writer, folder):
            for id in gone:
                printing.warn(f"{id}: its file is gone, and it is still remembered.")
            printing.warn(
                f"To forget what is gone and follow renames, run: heedful sync {shlex.quote(str(folder))}"
            )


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
@click.argument("path", metavar="FILE|-")
@click.option("-i", "--instruction", help="Without it, the chat's own.")
@click.option("--source", help="Who or what it came from.")
@click.option("--at", metavar="DATE", help="When the new turns were said. By default, now.")
@options.pairs("--metadata", "Something to filter by later. Repeat it for several.")
@click.option(
    "--archive/--no-archive", default=True, help="Whether to keep ignored text for a later relearn."
)
@options.gate
@options.encoder
@options.common
def append(document_id: str, path: str, as_json: bool, **given: Any) -> None:
    """Add turns to a chat, from a JSON list of messages or from JSON Lines.

    \b
    echo '{"role": "user", "content": "I have moved to Leeds."}' | heedful append chat - --at 2025-03-31
    """
    keywords = {name: given.pop(name) for name in ("instruction", "source", "at", "metadata", "archive")}
    messages = _messages(path)
    with options.open_memory(**given) as memory, printing.progress("Learning") as report:
        receipt = memory.append(document_id, messages, **keywords, progress=report)
    printing.receipt(receipt, as_json, SPANS_SHOWN)


def _messages(path: str) -> Any:
    try:
        data = sys.stdin.buffer.read() if path == "-" else Path(path).expanduser().read_bytes()
    except OSError as error:
        raise InputError(f"Can't read {path}: {error.strerror}.") from None
    try:
        text = data.decode(json.detect_encoding(data))
        try:
            read = json.loads(text)
        except ValueError:
            read = [json.loads(line) for line in text.split("\n") if line.strip()]
    except (ValueError, RecursionError):
        raise InputError("Give the messages as JSON: a list, or one message a line.") from None
    return read.get("messages", [read]) if isinstance(read, dict) else read


@click.command()
@click.argument("folder")
@click.option(
    "-i", "--instruction", help="Without it, each stored file keeps its own, and new ones are learned whole."
)
@options.dry_run
@options.yes
@options.gate
@options.encoder
@options.common
def sync(folder: str, instruction: str | None, dry_run: bool, yes: bool, as_json: bool, **given: Any) -> int:
    """Follow a folder: learn what is new or edited, follow renames, and forget what is gone.

    \b
    heedful sync handbook/ -i "Never store passwords."
    heedful sync handbook/ --yes
    """

    def confirm(ids: list[str]) -> bool:
        return yes or consent.required("These files are gone. Forget them?", map(printing.line, ids))

    with options.open_memory(**given) as memory, printing.progress("Syncing") as report:
        synced = memory.sync(folder, instruction, dry_run=dry_run, confirm=confirm, progress=report)
    for warning in synced.warnings:
        printing.warn(warning)
    if as_json:
        printing.record(synced)
        return printing.receipts((one for one in synced.learned if one.error), as_json, 0)
    code = printing.receipts(synced.learned, as_json, None if dry_run else 0)
    for old, new in synced.renamed.items():
        click.echo(printing.line(f"{old}: renamed to {new}"))
    for id in synced.forgotten:
        click.echo(printing.line(f"{id}: {'would be ' * dry_run}forgotten"))
    click.echo(f"Files unchanged: {synced.unchanged}")
    return code


@click.command()
@click.argument("document_id")
@click.argument("words", required=False, metavar="[INSTRUCTION]")
@click.option("-i", "--instruction", help="The new instruction, if it is not given after the id.")
@click.option("--none", is_flag=True, help="Lift its instruction.")
@options.dry_run
@options.yes
@options.gate
@options.common
def relearn(
    document_id: str,
    words: str | None,
    instruction: str | None,
    none: bool,
    dry_run: bool,
    yes: bool,
    as_json: bool,
    **given: Any,
) -> None:
    """Judge a stored document under another instruction, or under none.

    \b
    heedful relearn calls.txt -i "Learn when to escalate, and the dosing."
    heedful relearn calls.txt --none
    """
    if (words is not None) + (instruction is not None) + none != 1:
        raise InputError('Give one new instruction, as in -i "Learn everything", or --none.')
    instruction = instruction if words is None else words
    with options.open_memory(**given) as memory:
        id = options.resolve(memory, document_id)

        def judged(dry_run: bool) -> Receipt:
            with printing.progress("Judging") as report:
                return memory.relearn(id, instruction, dry_run=dry_run, progress=report)

        # A script has named both the document and its instruction, so only a person is asked.
        if (
            sys.stdin.isatty()
            and not (yes or dry_run or none)
            and (lines := consent.to_erase([judged(True)]))
        ):
            consent.required("Erase this for good?", lines)
        receipt = judged(dry_run)
    printing.receipt(receipt, as_json, None if dry_run else SPANS_SHOWN)


@click.command()
@click.argument("document_id")
@click.argument("start", type=int)
@click.argument("end", type=int)
@click.argument("verdict", type=click.Choice([verdict.value for verdict in Verdict]))
@click.option(
    "--version", help="The one that `show` printed. If the document has changed since, nothing is done."
)
@options.gate
@options.common
def overrule(
    document_id: str, start: int, end: int, verdict: str, version: str | None, as_json: bool, **given: Any
) -> None:
    """Give a range of characters your own verdict.

    \b
    heedful show calls.txt
    heedful overrule calls.txt 120 164 erase
    """
    with options.open_memory(**given) as memory:
        receipt = memory.overrule(options.resolve(memory, document_id), start, end, verdict, version=version)
    printing.receipt(receipt, as_json, SPANS_SHOWN)
