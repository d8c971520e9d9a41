"""The `heedful` command. Verbs import what they need when they run, so that it starts quickly."""

import io
import sys

import click

from heedful.cli import asking, demo, experts, keeping, lab, learning, printing, serving, withholding
from heedful.errors import HeedfulError


@click.group(context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="heedful")
def heedful() -> None:
    """A memory that learns what it is told to.

    \b
    heedful learn calls.txt -i "Learn when to escalate. Never store phone numbers."
    heedful ask "When should a fever go to the surgeon?"
    heedful demo
    """


for command in (
    *(learning.learn, learning.append, learning.sync, learning.relearn, learning.overrule),
    *(withholding.revise, withholding.policy),
    *(asking.ask, asking.recall, asking.chat, asking.feedback, asking.trust),
    *(keeping.list_documents, keeping.show, keeping.forget, keeping.export, keeping.import_scope),
    *(serving.serve, serving.mcp, demo.demo, experts.experts, lab.lab),
):
    heedful.add_command(command)


def main() -> None:
    """Run a verb. A user's mistake prints one line and exits 2."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # A console that can't show a character still gets the rest.
    try:
        sys.exit(heedful.main(prog_name="heedful", standalone_mode=False) or 0)
    except click.exceptions.NoArgsIsHelpError as error:
        click.echo(error.format_message())
    except (click.ClickException, HeedfulError) as error:
        message = error.format_message() if isinstance(error, click.ClickException) else str(error)
        printing.warn(message)
        sys.exit(2)
    except click.Abort:
        sys.exit(130)
