"""The verbs that take a question: ask, recall, chat and feedback; and trust, which feedback changes."""

import sys
from typing import Any

import click

from heedful.cli import options, printing
from heedful.errors import InputError, ModelError


@click.command()
@click.argument("question")
@options.where
@options.shared
@options.reader
@options.common
def ask(question: str, where: Any, as_json: bool, **given: Any) -> None:
    """Answer a question, and cite the evidence.

    \b
    heedful ask "When should a fever go to the surgeon?"
    heedful ask "Who signs refunds?" --where ward=3 --reader local
    """
    with options.open_memory(**given) as memory:
        printing.answer(memory.ask(question, where=where), as_json)


@click.command()
@click.argument("question")
@click.option("-k", "--k", type=int, default=10, show_default=True, help="How many spans.")
@options.where
@options.shared
@options.common
def recall(question: str, k: int, where: Any, as_json: bool, **given: Any) -> None:
    """List the spans that bear most on a question.

    \b
    heedful recall "notice period" -k 5 --json
    """
    with options.open_memory(**given) as memory:
        found = memory.recall(question, k=k, where=where)
    if as_json:
        return printing.record(found)
    click.echo(found.status)
    for evidence in found.evidence:
        printing.evidence(evidence)
    return None


@click.command()
@options.where
@options.shared
@options.reader
@options.common
def chat(where: Any, as_json: bool, **given: Any) -> None:
    """Ask one question a line, with the models kept loaded. End with Ctrl-D or "exit".

    \b
    heedful chat --reader local
    """
    sys.stdin.reconfigure(errors="replace")  # type: ignore[union-attr]
    with options.open_memory(**given) as memory:
        while True:
            click.echo("? " * sys.stdin.isatty(), nl=False, err=True)
            if (question := sys.stdin.readline()).strip().lower() in ("exit", "quit") or not question:
                return
            try:
                if question.strip():
                    printing.answer(memory.ask(question.strip(), where=where), as_json)
            except (InputError, ModelError) as error:
                printing.warn(str(error))


def _show_trust(weights: dict[str, float], as_json: bool) -> None:
    if as_json:
        return printing.record(weights)
    rows = [
        f"{weight:.3f}  {printing.line(source)}"
        for source, weight in sorted(weights.items(), key=lambda w: -w[1])
    ]
    return click.echo("\n".join(rows) or "No document has a source.")


@click.command()
@click.argument("question")
@click.argument("answer")
@options.shared
@options.common
def feedback(question: str, answer: str, as_json: bool, **given: Any) -> None:
    """Give the right answer, so that it learns which sources to believe.

    \b
    heedful feedback "Which floor is the pharmacy on?" "the second"
    """
    with options.open_memory(**given) as memory:
        memory.feedback(question, answer)
        _show_trust(memory.trust(), as_json)


@click.command()
@click.option("--reset", is_flag=True, help="Make every source equal again.")
@options.common
def trust(reset: bool, as_json: bool, **given: Any) -> None:
    """Show each source's weight.

    \b
    heedful trust --scope ward-3
    """
    with options.open_memory(**given) as memory:
        if reset:
            memory.reset_trust()
        _show_trust(memory.trust(), as_json)
