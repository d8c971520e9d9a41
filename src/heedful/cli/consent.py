"""Shows what a command is about to take away, and asks."""

from collections.abc import Iterable, Sequence

import click

from heedful.cli import printing
from heedful.errors import InputError
from heedful.records import PLACEHOLDER, Receipt, Span, Verdict


def offered(question: str, lines: Iterable[str]) -> bool | None:
    """The answer, or None if there is nobody to give one. It writes to standard error, so --json stays clean."""
    for line in lines:
        click.echo(printing.safe(line), err=True)
    try:
        return click.confirm(question, err=True)
    except click.Abort:
        click.echo(err=True)
        return None


def required(question: str, lines: Iterable[str]) -> bool:
    """Ends the command unless the answer is yes."""
    if not (answer := offered(question, lines)):
        raise InputError(
            f"Nothing was changed.{' To go ahead without asking, pass --yes.' * (answer is None)}"
        )
    return True


def to_erase(receipts: Sequence[Receipt]) -> list[str]:
    """From dry runs, lines that show the text which is still stored and would be erased."""
    lines = []
    for receipt in receipts:
        spans = [
            span for span in receipt.spans if span.verdict is Verdict.ERASE and span.text.strip(PLACEHOLDER)
        ]
        lines += [printing.line(receipt.document_id), *map(_line, spans)] if spans else []
    return lines


def _line(span: Span) -> str:
    return f"  {span.start}-{span.end}  {printing.line(span.text)}"
