"""Prediction from expert advice."""

import os
from collections.abc import Iterable, Mapping, Set
from typing import Protocol

import numpy as np

from heedful.errors import InputError, installed
from heedful.online import checks, saved, sources
from heedful.online.construction import ConstructedExperts
from heedful.online.exact import ExactExperts

HIGHEST_RATE = 20
ONE_LATENT = "a trained latent for 4 experts"
"""What the trained engine of 0.1.0 saved. Only its own weights can read that."""


class Engine(Protocol):
    def start(self) -> np.ndarray: ...
    def vote(self, latent: np.ndarray, forecasts: np.ndarray) -> float: ...
    def update(self, latent: np.ndarray, forecasts: np.ndarray, outcome: float) -> np.ndarray: ...


class Experts:
    """Combines forecasts, and learns from each outcome whose to trust.

    A forecast is 0, 1, a probability, or None to abstain. `learning_rate` is 0.5 unless given.
    The "trained" engine takes 2 to 16 experts who say 0 or 1 or abstain, and has no rate to set.
    """

    __slots__ = ("_engine", "_kind", "_latent", "_n_experts", "_trained")

    def __init__(self, n_experts: int, engine: str = "construction", learning_rate: float | None = None):
        checks.engine(engine, learning_rate=learning_rate)
        most = 256 if engine == "construction" else 1_000_000
        self._n_experts = checks.whole(f"n_experts, on the {engine} engine,", n_experts, 1, most)
        self._trained = engine == "trained"
        self._engine: Engine
        if self._trained:
            installed("neural", "torch")
            from heedful.online.trained import TrainedExperts

            self._engine = TrainedExperts(self._n_experts)
        else:
            rate = sources.LEARNING_RATE if learning_rate is None else learning_rate
            kind = ExactExperts if engine == "exact" else ConstructedExperts
            self._engine = kind(self._n_experts, checks.number("learning_rate", rate, 0, HIGHEST_RATE))
        self._latent, self._kind = self._engine.start(), self._own_kind()

    def predict(self, forecasts: Iterable[float | None]) -> float:
        """The weighted vote, from 0 to 1. It is 0.5 when everyone abstains."""
        given = self._read(forecasts)
        if np.isnan(given).all():
            return 0.5
        return min(self._engine.vote(self._latent, given), 1.0)  # Rounding can carry a vote past 1.

    def update(self, forecasts: Iterable[float | None], outcome: float) -> None:
        """Multiply each voter's weight by exp(-learning_rate * squared error), keeping their total."""
        given, outcome = self._read(forecasts), self._probability("outcome", outcome)
        if not np.isnan(given).all():
            self._latent = self._engine.update(self._latent, given, outcome)

    @property
    def weights(self) -> np.ndarray:
        """Each expert's weight. They sum to 1."""
        if self._trained:
            raise checks.NoTableError("The trained engine has no weights: its state is learned vectors.")
        return sources.weights(self._latent)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write what has been learned to a file."""
        saved.save(path, self._kind, self._latent)

    def load(self, path: str | os.PathLike[str]) -> None:
        """Take up what `save` wrote. This learner keeps its own engine and rate."""
        older = ONE_LATENT if self._trained and self._n_experts == 4 else None
        latent, state = saved.load(path, self._own_kind(), self._latent, older)
        if self._trained:
            from heedful.online.trained import OneLatentExperts, TrainedExperts

            self._engine = (
                OneLatentExperts() if state["learner"] == older else TrainedExperts(self._n_experts)
            )
        self._latent, self._kind = latent, state["learner"]

    def _own_kind(self) -> str:
        return (
            f"{'trained latents (experts-2)' if self._trained else 'weights'} for {self._n_experts} experts"
        )

    def _read(self, forecasts: Iterable[float | None]) -> np.ndarray:
        """The forecasts as engines take them, with NaN for an abstention."""
        if isinstance(forecasts, str | bytes | Mapping | Set) or not np.iterable(forecasts):
            raise InputError(f"Forecasts come as a list in the experts' order, not {forecasts!r:.40}.")
        given = list(forecasts)
        if len(given) != self._n_experts:
            raise InputError(f"There are {self._n_experts} experts but {len(given)} forecasts.")
        name = "A forecast (or None, to abstain)"
        return np.array([np.nan if value is None else self._probability(name, value) for value in given])

    def _probability(self, name: str, value: float) -> float:
        probability = checks.number(name, value, 0, 1)
        if self._trained and probability not in (0, 1):
            raise InputError(f"{name} must be 0 or 1 on the trained engine, not {probability}.")
        return probability
