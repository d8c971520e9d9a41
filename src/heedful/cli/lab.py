"""`heedful lab`: list, run and report experiments."""

from pathlib import Path

import click

from heedful.errors import InputError

FOLDER = click.Path(file_okay=False, path_type=Path)


@click.group()
def lab() -> None:
    """Run benchmarks and training (experimental)."""


@lab.command("list")
def list_experiments() -> None:
    """Name every experiment."""
    from heedful.lab.runs import experiments

    for name, summary in experiments().items():
        click.echo(f"{name:22} {summary}")


@lab.command("run")
@click.argument("name")
@click.option("--preset", type=click.Choice(["smoke", "cpu", "paper"]), default="cpu", show_default=True)
@click.option("--data", type=FOLDER, help="The folder of data sets.")
@click.option("--out", type=FOLDER, default="runs", show_default=True, help="Where results go.")
@click.option("--seed", type=int, default=0, show_default=True)
@click.option("--set", "options", multiple=True, metavar="KEY=VALUE", help="An experiment's own setting.")
def run_experiment(
    name: str, preset: str, data: Path | None, out: Path, seed: int, options: tuple[str, ...]
) -> None:
    """Run one experiment, print its figures and save them as JSON.

    \b
    heedful lab run steering
    heedful lab run locomo --data ~/datasets --out results
    """
    from heedful.lab.report import markdown
    from heedful.lab.runs import Run, execute

    if any("=" not in option for option in options):
        raise InputError("--set takes KEY=VALUE.")
    settings = dict(option.split("=", 1) for option in options)
    click.echo(markdown(execute(Run(name, preset, data, out, seed, settings))))


@lab.command()
@click.option("--out", type=FOLDER, default="runs", show_default=True, help="Where the results are.")
@click.option(
    "--docs",
    type=click.Path(exists=True, path_type=Path),
    multiple=True,
    help="Refresh the figures in this Markdown page, or folder of them, instead.",
)
def report(out: Path, docs: tuple[Path, ...]) -> None:
    """Make one HTML page of the saved results."""
    from heedful.lab.report import html_page, refresh

    if not docs:
        (out / "report.html").write_text(html_page(out), "utf-8")
        click.echo(out / "report.html")
        return
    for page in (page for path in docs for page in (path.rglob("*.md") if path.is_dir() else [path])):
        before = page.read_text("utf-8")
        if (after := refresh(before, out)) != before:
            page.write_text(after, "utf-8")
            click.echo(page)
