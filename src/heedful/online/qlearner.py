"""Q-learning with discrete states and actions."""

import os
from typing import Protocol

import numpy as np

from heedful.errors import InputError, installed
from heedful.online import checks, saved
from heedful.online.construction import ConstructedQ
from heedful.online.exact import ExactQ

ALPHA, GAMMA = 0.1, 0.9


class Engine(Protocol):
    def start(self) -> np.ndarray: ...
    def best(self, latent: np.ndarray, state: int) -> np.ndarray: ...
    def update(
        self, latent: np.ndarray, state: int, action: int, reward: float, next_state: int, terminated: bool
    ) -> np.ndarray: ...


class QLearner:
    """Learns which action pays in each state. States and actions are numbered from 0.

    `alpha` (the step size) is 0.1 and `gamma` (the discount) 0.9 unless given. The "trained" engine
    takes up to 8 states, 4 actions and rewards from 0 to 1, and has neither rate to set.
    """

    __slots__ = ("_engine", "_epsilon", "_latent", "_n_actions", "_n_states", "_rng", "_trained")

    def __init__(
        self,
        n_states: int,
        n_actions: int,
        engine: str = "construction",
        alpha: float | None = None,
        gamma: float | None = None,
        epsilon: float = 0.1,
        seed: int | None = 0,
    ):
        checks.engine(engine, alpha=alpha, gamma=gamma)
        states, actions = (512, 64) if engine == "construction" else (1_000_000, 256)
        self._n_states = checks.whole(f"n_states, on the {engine} engine,", n_states, 1, states)
        self._n_actions = checks.whole(f"n_actions, on the {engine} engine,", n_actions, 1, actions)
        self.epsilon = epsilon
        self._rng = np.random.default_rng(None if seed is None else checks.whole("seed", seed, 0, 2**64 - 1))
        self._trained = engine == "trained"
        self._engine: Engine
        if self._trained:
            installed("neural", "torch")
            from heedful.online.trained import TrainedQ

            self._engine = TrainedQ(self._n_states, self._n_actions)
        else:
            alpha = checks.number("alpha", ALPHA if alpha is None else alpha, 0, 1)
            gamma = checks.number("gamma", GAMMA if gamma is None else gamma, 0, 1)
            kind = ExactQ if engine == "exact" else ConstructedQ
            self._engine = kind(self._n_states, self._n_actions, alpha, gamma)
        self._latent = self._engine.start()

    def act(self, state: int) -> int:
        """Any action with probability `epsilon`, and otherwise the best; ties are broken at random."""
        state = checks.whole("state", state, 0, self._n_states - 1)
        explore, pick = self._rng.random(2)
        actions = range(self._n_actions) if explore < self.epsilon else self._engine.best(self._latent, state)
        return int(actions[int(pick * len(actions))])

    def update(
        self, state: int, action: int, reward: float, next_state: int, terminated: bool = False
    ) -> None:
        """Learn from one step. A time limit is not `terminated`: the next state still has a value."""
        state = checks.whole("state", state, 0, self._n_states - 1)
        action = checks.whole("action", action, 0, self._n_actions - 1)
        next_state = checks.whole("next_state", next_state, 0, self._n_states - 1)
        if self._trained:
            reward = checks.number("reward, on the trained engine,", reward, 0, 1)
        reward = checks.number("reward", reward, -1e15, 1e15)
        if not np.isscalar(terminated) or terminated not in (False, True):
            raise InputError(f"terminated must be True or False, not {terminated!r:.40}.")
        self._latent = self._engine.update(self._latent, state, action, reward, next_state, bool(terminated))

    @property
    def epsilon(self) -> float:
        """How often `act` explores. Set it to explore less as time goes on."""
        return self._epsilon

    @epsilon.setter
    def epsilon(self, value: float) -> None:
        self._epsilon = checks.number("epsilon", value, 0, 1)

    @property
    def q_values(self) -> np.ndarray:
        """A copy of the table, with a row for each state and a column for each action."""
        if self._trained:
            raise checks.NoTableError("The trained engine has no q_values: its state is learned vectors.")
        return self._latent.T.copy()

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write what has been learned, and the state of the random numbers, to a file."""
        saved.save(path, self._kind(), self._latent, random=self._rng.bit_generator.state)

    def load(self, path: str | os.PathLike[str]) -> None:
        """Take up what `save` wrote. This learner keeps its own engine and rates."""
        self._latent, state = saved.load(path, self._kind(), self._latent)
        self._rng.bit_generator.state = state["random"]

    def _kind(self) -> str:
        held = "trained latents" if self._trained else "values"
        return f"{held} for {self._n_states} states and {self._n_actions} actions"
