"""The `exact` engines: weighted majority and tabular Q-learning, as the textbooks give them."""

from dataclasses import dataclass

import numpy as np

from heedful.online import sources


@dataclass(frozen=True)
class ExactExperts:
    """The latent holds log-weights. A forecast of NaN abstains; at least one expert must vote."""

    n_experts: int
    learning_rate: float

    def start(self) -> np.ndarray:
        return np.zeros(self.n_experts)

    def vote(self, latent: np.ndarray, forecasts: np.ndarray) -> float:
        voting = ~np.isnan(forecasts)
        return float(sources.weights(latent[voting]) @ forecasts[voting])

    def update(self, latent: np.ndarray, forecasts: np.ndarray, outcome: float) -> np.ndarray:
        voting, updated = ~np.isnan(forecasts), latent.copy()
        errors = forecasts[voting] - outcome
        updated[voting] = sources.reweigh(latent[voting], errors * errors, self.learning_rate)
        return updated


@dataclass(frozen=True)
class ExactQ:
    """The latent has one row for each action, holding its value in each state."""

    n_states: int
    n_actions: int
    alpha: float
    gamma: float

    def start(self) -> np.ndarray:
        return np.zeros((self.n_actions, self.n_states))

    def best(self, latent: np.ndarray, state: int) -> np.ndarray:
        return np.flatnonzero(latent[:, state] == latent[:, state].max())

    def update(
        self, latent: np.ndarray, state: int, action: int, reward: float, next_state: int, terminated: bool
    ) -> np.ndarray:
        """Changes `latent` in place, so that a step's cost doesn't depend on the number of states."""
        target = reward if terminated else reward + self.gamma * latent[:, next_state].max()
        latent[action, state] += self.alpha * (target - latent[action, state])
        return latent
