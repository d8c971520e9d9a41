"""The models that say whether a statement answers a question, and how a later one bears on an earlier.

The quick judge costs a seventh as much as the judge, and picks the statements that are worth the judge's reading.
"""

import hashlib
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from heedful.models import hub
from heedful.models.catalog import DEBERTA_BASE, MS_MARCO, WEIGHTS
from heedful.models.runtime import Model
from heedful.recall.statements import Layout, Statement, layout, quick_layout

REMEMBERED = 20_000
"""Readings that a process keeps, by a hash of their tokens, since a question is often put twice."""


class Judge:
    def __init__(self, weights: Path) -> None:
        self._model = Model(DEBERTA_BASE, weights)
        self._read: dict[bytes, np.ndarray] = {}

    def odds(self, question: str, statement: Statement) -> float:
        """Log-odds that the statement answers the question."""
        return float(self._head("answers", layout(self._model.tokenizer, question, statement))[0])

    def relation(self, question: str, earlier: Statement, later: Statement) -> np.ndarray:
        """The chance of each `Relation`."""
        odds = self._head("relation", layout(self._model.tokenizer, question, later, earlier))
        return np.exp(odds - np.logaddexp.reduce(odds))

    def reading(self, question: str) -> np.ndarray:
        """What it makes of a question alone, as features for a fitted head."""
        return self._model.states(self._model.tokens([question[-1000:]], 64))[0].mean(0)

    def _head(self, name: str, laid: Layout) -> np.ndarray:
        key = hashlib.blake2b(repr((name, laid)).encode(), digest_size=16).digest()
        if (odds := self._read.get(key)) is None:
            states = self._model.states([laid.ids])[0]
            pooled = (
                np.concatenate([states[0], states[laid.statement].mean(0), states[laid.other].mean(0)]) / 3
            )
            if len(self._read) >= REMEMBERED:
                self._read.clear()
            odds = self._read[key] = self._model.linear(f"head.{name}", pooled)
        return odds


class QuickJudge:
    def __init__(self, weights: Path) -> None:
        self._model = Model(MS_MARCO, weights)

    def odds(self, readings: Sequence[tuple[str, Statement]]) -> list[float]:
        """For each question and statement, the log-odds that the statement answers."""
        model = self._model
        states = model.states([quick_layout(model.tokenizer, *one) for one in readings])
        return [
            float(model.linear("head.answers", np.tanh(model.linear("pooler.dense", one[0])))[0])
            for one in states
        ]


@hub.once
def open_quick_judge() -> QuickJudge:
    return QuickJudge(WEIGHTS / "quick-judge.safetensors")


@hub.once
def open_judge() -> Judge:
    return Judge(WEIGHTS / "judge.safetensors")
