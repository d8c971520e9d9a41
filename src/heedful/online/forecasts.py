"""Reads a table of forecasts as people save one, and combines its forecasters row by row."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from heedful.errors import InputError
from heedful.intake.decoding import decode
from heedful.intake.formats.delimited import read_rows
from heedful.online import sources
from heedful.online.exact import ExactExperts
from heedful.online.experts import Experts

_WORDS = dict.fromkeys(("yes", "y", "true", "t", "ja", "oui", "si", "sí", "wahr", "vrai"), 1.0)
_WORDS |= dict.fromkeys(("no", "n", "false", "f", "nein", "non", "falsch", "faux"), 0.0)
_WORDS |= dict.fromkeys(("", "-", "--", "–", "—", ".", "?", "na", "n/a", "nan", "null", "none"), np.nan)
_NUMBER = re.compile(r"([-+]?(?:\d+[.,]?\d*|[.,]\d+)(?:e[-+]?\d+)?)\s*(%?)")
_SUMMARY = re.compile(r"(grand )?(totals?|sum|average|mean)\b:?", re.I)
_NOT_A_FORECAST = re.compile(r"(id|index|row|no\.?|#|unnamed.*)?", re.I)
STRAY = 0.05
"""A column with a larger share of cells that aren't probabilities is not a forecaster's."""


@dataclass(frozen=True)
class Table:
    names: list[str]
    forecasts: np.ndarray  # (rows, forecasters), NaN for a gap
    outcomes: np.ndarray  # (rows,), NaN where it isn't known yet
    notes: list[str]
    left_out: list[str]


@dataclass(frozen=True)
class Combination:
    votes: np.ndarray  # (rows,), each made before that row's outcome was seen
    weights: np.ndarray | None  # (rows, forecasters), after each row; the trained engine has none


def _column(name: str, cells: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
    """The probabilities, and which cells are neither one nor a gap."""
    percent = "%" in name or "percent" in name.lower()

    def read(cell: str) -> float:
        cell = unicodedata.normalize("NFKC", cell).strip().strip("'").lower()
        if number := _NUMBER.fullmatch(cell):
            return float(number[1].replace(",", ".")) / (100 if number[2] else 1)
        return np.nan if cell.startswith("#") else _WORDS.get(cell, np.inf)  # As in #DIV/0!

    known = {cell: read(cell) for cell in set(cells)}
    values = np.array([known[cell] for cell in cells])
    if percent and (values[np.isfinite(values)] > 1).any():
        values = np.where(["%" in cell for cell in cells], values, values / 100)
    stray = (values < 0) | (values > 1)
    return np.where(stray, np.nan, values), stray


def read_forecasts(data: bytes, outcome: str) -> Table:
    rows = [words for row in read_rows(decode(data)[0]) if any(words := [cell.words for cell in row])]
    wanted = " ".join(outcome.split()).casefold()

    def named(row: Sequence[str]) -> list[int]:
        return [at for at, cell in enumerate(row) if " ".join(cell.split()).casefold() == wanted]

    first = next((at for at, row in enumerate(rows[:50]) if named(row) and sum(map(bool, row)) > 1), None)
    if first is None:
        widest = max(rows[:50], key=lambda row: sum(map(bool, row)), default=[])
        raise InputError(
            f"There is no column named {outcome!r}. The table has: {', '.join(widest)[:300] or 'nothing'}."
        )
    header, (result, *again) = [" ".join(cell.split()) for cell in rows[first]], named(rows[first])
    if again:
        raise InputError(f"Two columns are named {outcome!r}; rename one.")
    body = [row for row in rows[first + 1 :] if row != rows[first] and not _SUMMARY.fullmatch(row[0].strip())]
    body = [row for row in body if sum(map(bool, row)) > 1 or len(row[0].split()) < 3]  # Not a footnote.
    if long := next((row for row in body if any(map(str.strip, row[len(header) :]))), None):
        raise InputError(f"The row that starts {long[0][:40]!r} has more cells than the header has names.")
    columns = [[row[at] if at < len(row) else "" for row in body] for at in range(len(header))]
    outcomes, stray = _column(header[result], columns[result])
    if stray.any():
        cell = columns[result][stray.argmax()][:40]
        raise InputError(
            f"Row {stray.argmax() + 1} under the header has the outcome {cell!r}; use 0, 1, yes or no."
        )
    if np.isnan(outcomes).all():
        raise InputError(f"The column {outcome!r} holds no outcomes.")
    names, forecasts, notes, left_out = [], [], [], []
    for at, name in enumerate(header):
        values, stray = _column(name, columns[at])
        given = int((~np.isnan(values)).sum())
        if at == result or not (name or given or stray.any()):
            continue
        if not given or _NOT_A_FORECAST.fullmatch(name) or stray.sum() > max(STRAY * given, given >= 3):
            left_out.append(name or f"column {at + 1}")
            continue
        if stray.any():
            notes.append(f"{name}: {stray.sum()} of its cells are not probabilities, and count as gaps.")
        names.append(name if name not in names else f"{name} (column {at + 1})")
        forecasts.append(values)
    if not names:
        raise InputError(
            "No column holds forecasts: numbers from 0 to 1, percentages with their sign, or yes and no."
        )
    if unknown := int(np.isnan(outcomes).sum()):
        notes.append(f"{unknown} rows have no outcome, and are not scored.")
    return Table(names, np.column_stack(forecasts), outcomes, notes, left_out)


def combine(table: Table, learning_rate: float) -> Combination:
    engine = ExactExperts(len(table.names), learning_rate)
    latent, latents, votes = (
        engine.start(),
        np.empty(table.forecasts.shape),
        np.full(len(table.outcomes), np.nan),
    )
    voted = (~np.isnan(table.forecasts)).any(1).tolist()
    for row, (forecasts, outcome) in enumerate(zip(table.forecasts, table.outcomes.tolist(), strict=True)):
        if voted[row]:
            votes[row] = engine.vote(latent, forecasts)
            latent = latent if np.isnan(outcome) else engine.update(latent, forecasts, outcome)
        latents[row] = latent
    return Combination(votes, sources.weights(latents))


def combine_trained(table: Table) -> Combination:
    experts = Experts(len(table.names), "trained")
    for name, column in zip([*table.names, "The outcome"], [*table.forecasts.T, table.outcomes], strict=True):
        if (between := (column > 0) & (column < 1)).any():
            raise InputError(
                f"{name[:40]} has {column[between][0]:g} in row {between.argmax() + 1} under the header, but "
                "the trained engine takes only 0, 1, yes or no. The exact engine takes probabilities."
            )
    votes = np.full(len(table.outcomes), np.nan)
    for row in np.flatnonzero((~np.isnan(table.forecasts)).any(1)):
        forecasts = [None if np.isnan(cell) else cell for cell in table.forecasts[row]]
        votes[row] = experts.predict(forecasts)
        if not np.isnan(table.outcomes[row]):
            experts.update(forecasts, table.outcomes[row])
    return Combination(votes, None)


def brier(forecasts: np.ndarray, outcomes: np.ndarray) -> tuple[float | None, int]:
    """The mean squared error over the rows that have both, and how many do."""
    errors = ((forecasts - outcomes) ** 2)[~np.isnan(forecasts - outcomes)]
    return (float(errors.mean()) if len(errors) else None), len(errors)


def plain_mean(table: Table) -> np.ndarray:
    counts = (~np.isnan(table.forecasts)).sum(1)
    return np.nansum(table.forecasts, 1) / np.where(counts, counts, np.nan)
