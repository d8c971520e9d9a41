"""`heedful experts`: combine the forecasters in a table."""

from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

import click

from heedful.cli import options, printing
from heedful.errors import InputError, require

if TYPE_CHECKING:
    from heedful.online.forecasts import Combination, Table


@click.command()
@click.argument("file", type=click.File("rb"))
@click.option("--outcome", required=True, metavar="COLUMN", help="The column that says what happened.")
@click.option("--learning-rate", type=float, default=0.5, show_default=True, help="How fast weights move.")
@click.option(
    "--plot",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Draw the weights to this PNG, SVG or PDF.",
)
@options.as_json
def experts(file: BinaryIO, outcome: str, learning_rate: float, plot: Path | None, as_json: bool) -> None:
    """Combine forecasters by weighted majority, going down the rows in order.

    The loss is the Brier score, each forecaster's over the rows that it forecast.

    \b
    heedful experts forecasts.csv --outcome rained --plot weights.png
    """
    from heedful.intake.limits import MAX_TEXT, too_large
    from heedful.online import checks, forecasts
    from heedful.online.experts import HIGHEST_RATE

    if len(data := file.read(MAX_TEXT + 1)) > MAX_TEXT:
        raise too_large()
    table = forecasts.read_forecasts(data, outcome)
    combined = forecasts.combine(table, checks.number("--learning-rate", learning_rate, 0, HIGHEST_RATE))
    if plot:
        _draw(plot, table, combined)
    rows = sorted(
        zip(table.names, combined.weights[-1].tolist(), table.forecasts.T, strict=True), key=lambda r: -r[1]
    )
    lines = [*rows, ("plain mean", None, forecasts.plain_mean(table)), ("combination", None, combined.votes)]
    if table.left_out:
        printing.warn(f"Left out, as they are not forecasts: {', '.join(table.left_out)}.")
    for note in table.notes:
        printing.warn(note)
    width = min(max(len(name) for name, _, _ in lines), 40)
    if not as_json:
        click.echo(f"{'':{width}}  weight   Brier      rows")
    for name, weight, column in lines:
        loss, count = forecasts.brier(column, table.outcomes)
        if as_json:
            printing.record({"name": name, "weight": weight, "loss": loss, "rows": count})
        else:
            cells = "" if weight is None else f"{weight:.4f}", "" if loss is None else f"{loss:.5f}"
            click.echo(f"{printing.line(name):{width}}  {cells[0]:6}  {cells[1]:7}  {count:7}")


def _draw(path: Path, table: "Table", combined: "Combination") -> None:
    figure = require("matplotlib.figure", "lab").Figure(figsize=(8, 4.5), layout="constrained")
    axes = figure.subplots()
    legend = axes.legend(
        axes.plot(combined.weights), map(printing.line, table.names), loc="upper left", bbox_to_anchor=(1, 1)
    )
    for label in legend.get_texts():
        label.set_parse_math(False)
    axes.set(xlabel="row", ylabel="weight")
    try:
        figure.savefig(path)
    except (OSError, ValueError) as error:
        raise InputError(f"Can't write the plot to {path}: {error}") from error
