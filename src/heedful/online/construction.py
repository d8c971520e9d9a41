"""The `construction` engines: transformers whose weights are set so that they run the algorithms.

Each constructor is the formula for the weights. The methods only embed tokens, run the layers and
read the last token.
"""

import math

import numpy as np

from heedful.online.transformer import NEVER, Fields, Head, Layer, forward

SHARP = 2.0**200
"""Scaled by this, a softmax is a maximum for values more than 1e-57 apart."""


class ConstructedExperts:
    """A round is [latent, a forecast for each expert, predict, outcome, each forecast again, update].

    The predict token ends with the vote, and the update token with the next latent. The first copy
    of a forecast is scored by its expert's log-weight, and the second (its review) by that less its
    charge. Attention over both shows how much weight the voters lost, which is then given back.
    """

    def __init__(self, n_experts: int, learning_rate: float) -> None:
        n = self.n_experts = n_experts
        vectors = dict.fromkeys(["latent", "weights", "expert", "charges", "voters"], n)
        flags = dict.fromkeys(["one", "is_latent", "is_outcome", "is_review", "mute"], 1)
        numbers = dict.fromkeys(["forecast", "outcome", "error", "score", "charge", "refund", "vote"], 1)
        f = self.fields = Fields(**vectors, **flags, **numbers)

        # Every token copies the latent. A review starts with its forecast as `error`, less the outcome here.
        look_up = Layer(
            [
                Head(f.one, NEVER * f.is_latent, f.latent, f.weights),
                Head(f.one, NEVER * f.is_outcome, f.outcome, -f.error),
            ],
            [
                (f.expert, f.weights, f.score),
                (f.error, f.error, learning_rate * f.charge),
                (-f.error, -f.error, learning_rate * f.charge),
            ],
        )
        # The reviews' scores are raised by the refund so far. If it is d short of the right one, this
        # head adds 2 tanh(d / 2) to it, which leaves it less than d^3 / 12 short.
        score = f.score - f.charge - NEVER * f.mute
        query, key = np.hstack([f.one, f.refund]), np.hstack([score, f.is_review])
        balance = Head(query, key, 2 * f.one - 4 * f.is_review, f.refund)
        vote = Layer([Head(f.one, score, f.forecast, f.vote), balance], [(f.expert, f.charge, f.charges)])
        # Even attention over the n reviews, times n, is their sum.
        sums = n * np.hstack([f.charges, f.expert]), np.hstack([-f.weights, f.voters])
        write = Layer([Head(f.one, NEVER * f.is_review, *sums), balance], [(f.voters, f.refund, f.weights)])
        self.layers = [look_up, vote, *[Layer([balance])] * (_balancing_steps(learning_rate) - 2), write]

        plain, both = (f.one + f.mute).T, np.eye(2 * n, n) + np.eye(2 * n, n, -n)
        review = (np.arange(2 * n) >= n)[:, None]
        self._latent, self._predict, self._outcome = plain + f.is_latent.T, plain, plain + f.is_outcome.T
        self._update = plain + learning_rate / 2 * f.refund.T
        self._abstaining = plain + review * f.is_review.T
        self._voting = f.one.T + review * f.is_review.T + both @ f.expert.T
        self._forecast = np.where(review, f.error.T, f.forecast.T)

    def start(self) -> np.ndarray:
        return np.zeros(self.n_experts)

    def vote(self, latent: np.ndarray, forecasts: np.ndarray) -> float:
        before_the_outcome = self.embed(latent, forecasts, 0)[: self.n_experts + 2]
        return (forward(self.layers, before_the_outcome) @ self.fields.vote).item()

    def update(self, latent: np.ndarray, forecasts: np.ndarray, outcome: float) -> np.ndarray:
        return forward(self.layers, self.embed(latent, forecasts, outcome)) @ self.fields.weights

    def embed(self, latent: np.ndarray, forecasts: np.ndarray, outcome: float) -> np.ndarray:
        f, n, twice = self.fields, self.n_experts, np.tile(forecasts, 2)[:, None]
        experts = np.where(np.isnan(twice), self._abstaining, self._voting + twice * self._forecast)
        context, told = self._latent + latent @ f.latent.T, self._outcome + outcome * f.outcome.T
        return np.vstack([context, experts[:n], self._predict, told, experts[n:], self._update])


def _balancing_steps(learning_rate: float) -> int:
    """The refund lies between 0 and the learning rate. How often must a guess midway be refined?"""
    steps, short = 0, learning_rate / 2
    while short > 1e-14:
        steps, short = steps + 1, short - 2 * math.tanh(short / 2)
    return steps


class ConstructedQ:
    """A step is [a latent for each action, one token for the transition].

    An action's latent is its column of Q, as a sum of state embeddings. The last token ends with the
    greedy policy at its next state, and with the new latent of the action that was taken.
    """

    def __init__(self, n_states: int, n_actions: int, alpha: float, gamma: float) -> None:
        self.n_states, self.n_actions = n_states, n_actions
        by_state = dict.fromkeys(["latent", "state", "next_state", "best", "column"], n_states)
        by_action = dict.fromkeys(["action", "taken", "policy"], n_actions)
        f = self.fields = Fields(**by_state, **by_action, is_step=1, terminated=1, target=1)

        # The next state's embedding picks its value out of each latent, and the highest wins.
        query, key = np.hstack([f.next_state, f.is_step]), np.hstack([SHARP * f.latent, -NEVER * f.is_step])
        maximum = Head(query, key, np.hstack([f.latent, f.action]), np.hstack([f.best, f.policy]))
        own = Head(f.taken, NEVER * f.action, f.latent, f.column)
        self.layers = [
            Layer([maximum], [(f.next_state - f.terminated, f.best, gamma * f.target)]),
            Layer([own], [(f.state, f.target - f.column, alpha * f.column)]),
        ]

    def start(self) -> np.ndarray:
        return np.zeros((self.n_actions, self.n_states))

    def best(self, latent: np.ndarray, state: int) -> np.ndarray:
        tokens = self.embed(latent, state, 0, 0, state, False)
        return np.flatnonzero(forward(self.layers, tokens) @ self.fields.policy)

    def update(
        self, latent: np.ndarray, state: int, action: int, reward: float, next_state: int, terminated: bool
    ) -> np.ndarray:
        tokens, updated = self.embed(latent, state, action, reward, next_state, terminated), latent.copy()
        updated[action] = forward(self.layers, tokens) @ self.fields.column
        return updated

    def embed(
        self, latent: np.ndarray, state: int, action: int, reward: float, next_state: int, terminated: bool
    ) -> np.ndarray:
        f = self.fields
        step = f.state[:, state] + f.taken[:, action] + f.next_state[:, next_state]
        step = step + (f.is_step + reward * f.target + terminated * f.terminated).T
        return np.vstack([latent @ f.latent.T + f.action.T, step])
