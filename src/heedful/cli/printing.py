"""Shows records in a terminal. A document's control characters are never sent to it."""

import json
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import click

from heedful.records import Answer, Evidence, Receipt, Verdict, plain

COLOURS = {
    Verdict.LEARN: "green",
    Verdict.IGNORE: "bright_black",
    Verdict.REFUSE: "yellow",
    Verdict.ERASE: "red",
}
_CONTROL = re.compile("[\0-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def safe(text: object) -> str:
    return _CONTROL.sub("\ufffd", str(text))


def line(text: object) -> str:
    return safe(" ".join(str(text).split()))


def record(value: Any) -> None:
    click.echo(json.dumps(plain(value)))


def warn(text: str) -> None:
    click.echo(f"heedful: {line(text)}", err=True)


@contextmanager
def progress(task: str) -> Iterator[Callable[[int, int], None]]:
    """A bar on a terminal, from the first report until all is done, so that a question may follow it."""
    from rich.console import Console
    from rich.progress import Progress

    console = Console(stderr=True)
    bar = Progress(console=console, transient=True, disable=not console.is_terminal)
    number = bar.add_task(task, total=None)

    def report(done: int, total: int) -> None:
        bar.update(number, completed=done, total=total)
        if console.is_terminal:
            bar.start() if done < total else bar.stop()

    try:
        yield report
    finally:
        if console.is_terminal:
            bar.stop()


def receipts(shown: Iterable[Receipt], as_json: bool, spans: int | None) -> int:
    """Of many documents, some of which may have failed. Returns the exit code."""
    failed = False
    for one in shown:
        if one.error:
            warn(one.error if one.error.count(": ") else f"{one.document_id}: {one.error}")
            failed = True
        else:
            receipt(one, as_json, spans)
    return 2 * failed


def receipt(shown: Receipt, as_json: bool = False, spans: int | None = None) -> None:
    """At most `spans` of its spans; all if None."""
    if as_json:
        return record(shown)
    counts = Counter(span.verdict for span in shown.spans)
    tally = ", ".join(click.style(f"{counts[one]} {one}", fg=COLOURS[one]) for one in Verdict if counts[one])
    click.echo(f"{click.style(line(shown.document_id), bold=True)}: {tally or 'no spans'}")
    for rule in shown.rules if spans != 0 else ():
        click.echo(f"  rule: {click.style(rule.verdict, fg=COLOURS[rule.verdict])} {line(rule.topic)}")
    for span in shown.spans[:spans]:
        place = f"{span.start}-{span.end}"
        notes = " (overruled)" * span.overruled + " (doubtful)" * span.doubtful
        click.secho(f"  {span.verdict:6} {place:>11}  {line(span.text)}{notes}", fg=COLOURS[span.verdict])
    if spans and len(shown.spans) > spans:
        click.echo(f"  ... and {len(shown.spans) - spans} more; `heedful show` lists them all.")
    if shown.version and spans is None:
        click.secho(f"  version: {shown.version}", dim=True)
    if shown.format:
        click.echo(f"  format: {line(shown.format)}")
    for warning in shown.warnings:
        click.secho(f"  warning: {line(warning)}", fg="magenta")
    return None


def evidence(shown: Evidence, quote: bool = True) -> None:
    origin = [
        shown.source,
        f"{shown.document_id} {shown.start}-{shown.end}",
        f"{shown.at:%Y-%m-%d}" if shown.at else None,
    ]
    if quote:
        click.echo(f"  {'dissent: ' * shown.dissents}{line(shown.text)}")
    click.secho(f"  {'  ' * quote}from {line(', '.join(filter(None, origin)))}", dim=True)


def answer(shown: Answer, as_json: bool = False) -> None:
    if as_json:
        return record(shown)
    click.secho(safe(shown.text), bold=True)
    for one in shown.evidence:
        evidence(one, quote=line(one.text) not in line(shown.text) or one.dissents)
    return None
