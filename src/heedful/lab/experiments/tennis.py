"""The default combination of ten bookmakers' forecasts, against their plain mean."""

from heedful.lab.runs import Run, Tables
from heedful.lab.stats import mean
from heedful.online import forecasts
from heedful.online.sources import LEARNING_RATE


def run(run: Run) -> Tables:
    table = forecasts.read_forecasts(run.dataset("tennis/forecasts.csv").read_bytes(), "a_won")
    ours, plain = (
        (votes - table.outcomes) ** 2
        for votes in (forecasts.combine(table, LEARNING_RATE).votes, forecasts.plain_mean(table))
    )
    row = {
        "combination": f"{ours.mean():.5f}",
        "plain mean": f"{plain.mean():.5f}",
        "difference × 1,000": mean(1000 * (ours - plain)),
    }
    return {f"Brier score on {len(ours):,} tennis matches": [row]}
