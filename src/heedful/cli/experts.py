"""`heedful experts`: combine the forecasters in a table."""

from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

import click

from heedful.cli import options, printing
from heedful.errors import InputError, require

if TYPE_CHECKING:
    import numpy as np


@click.command()
@click.argument("file", type=click.File("rb"))
@click.option("--outcome", required=True, metavar="COLUMN", help="The column that says what happened.")
@click.option(
    "--engine",
    type=click.Choice(["exact", "trained"]),
    default="exact",
    show_default=True,
    help="Weighted majority, or the trained model, which takes 2 to 16 columns of yes, no and gaps.",
)
@click.option("--learning-rate", type=float, help="How fast weights move.  [default: 0.5]")
@click.option(
    "--plot",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Draw the weights to this PNG, SVG or PDF.",
)
@options.as_json
def experts(
    file: BinaryIO, outcome: str, engine: str, learning_rate: float | None, plot: Path | None, as_json: bool
) -> None:
    """Combine forecasters, going down the rows in order.

    The loss is the Brier score, each forecaster's over the rows that it forecast.

    \b
    heedful experts forecasts.csv --outcome rained --plot weights.png
    heedful experts calls.csv --outcome won --engine trained
    """
    from heedful.intake.limits import MAX_TEXT, too_large
    from heedful.online import checks, forecasts, sources
    from heedful.online.experts import HIGHEST_RATE

    if engine == "trained" and (plot or learning_rate is not None):
        raise InputError("The trained engine has no weights, so it takes neither --plot nor --learning-rate.")
    if len(data := file.read(MAX_TEXT + 1)) > MAX_TEXT:
        raise too_large()
    table = forecasts.read_forecasts(data, outcome)
    if engine == "trained":
        combined = forecasts.combine_trained(table)
    else:
        rate = sources.LEARNING_RATE if learning_rate is None else learning_rate
        combined = forecasts.combine(table, checks.number("--learning-rate", rate, 0, HIGHEST_RATE))
    if plot and combined.weights is not None:
        _draw(plot, table.names, combined.weights)
    weights = [None] * len(table.names) if combined.weights is None else combined.weights[-1].tolist()
    rows = sorted(zip(table.names, weights, table.forecasts.T, strict=True), key=lambda row: -(row[1] or 0))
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


def _draw(path: Path, names: list[str], weights: "np.ndarray") -> None:
    figure = require("matplotlib.figure", "lab").Figure(figsize=(8, 4.5), layout="constrained")
    axes = figure.subplots()
    legend = axes.legend(
        axes.plot(weights), map(printing.line, names), loc="upper left", bbox_to_anchor=(1, 1)
    )
    for label in legend.get_texts():
        label.set_parse_math(False)
    axes.set(xlabel="row", ylabel="weight")
    try:
        figure.savefig(path)
    except (OSError, ValueError) as error:
        raise InputError(f"Can't write the plot to {path}: {error}") from error
