"""The verbs that take a question: ask, recall, chat and feedback; and trust, which feedback changes."""

import sys
from typing import Any

import click

from heedful.cli import options, printing
from heedful.errors import InputError, ModelError

asked_at = click.option(
    "--at", metavar="DATE", help="When the question is asked, such as 2025-03-31. By default, now."
)


@click.command()
@click.argument("question")
@asked_at
@options.where
@options.shared
@options.reader
@options.common
def ask(question: str, at: str | None, where: Any, as_json: bool, **given: Any) -> None:
    """Answer a question, and cite the evidence.

    \b
    heedful ask "When should a fever go to the surgeon?"
    heedful ask "Who signs refunds?" --where ward=3 --reader local
    heedful ask "What did we decide last week?" --at 2025-03-31
    """
    with options.open_memory(**given) as memory:
        printing.answer(memory.ask(question, where=where, at=at), as_json)


@click.command()
@click.argument("question")
@click.option("-k", "--k", type=int, default=10, show_default=True, help="How many spans.")
@click.option("--prompt", is_flag=True, help="Print only the text to give a model.")
@asked_at
@options.where
@options.shared
@options.common
def recall(
    question: str, k: int, prompt: bool, at: str | None, where: Any, as_json: bool, **given: Any
) -> None:
    """List the spans that bear most on a question.

    \b
    heedful recall "notice period" -k 5 --json
    heedful recall "Which seat should I book?" --prompt
    """
    with options.open_memory(**given) as memory:
        found = memory.recall(question, k=k, where=where, at=at)
    if as_json:
        return printing.record(found)
    if prompt:
        return click.echo(printing.safe(found.prompt))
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


def _show_trust(weights: dict[str, float], as_json: bool, right: dict[str, bool] | None = None) -> None:
    if as_json:
        return printing.record(weights)
    said = {source: "  (was right)" if was else "  (was wrong)" for source, was in (right or {}).items()}
    rows = [
        f"{weight:.3f}  {printing.line(source)}{said.get(source, '')}"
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
        right = memory.feedback(question, answer)
        if not right:
            printing.warn("No source has an answer to that question, so nothing changed.")
        _show_trust(memory.trust(), as_json, right)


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
