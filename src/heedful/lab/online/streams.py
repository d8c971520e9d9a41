"""Synthetic experts, and the predictors that a learner is compared with. Everything is batched."""

from dataclasses import dataclass

import numpy as np

WORST, BEST = 0.3, 0.9


@dataclass(frozen=True)
class Streams:
    """Each expert names a fair coin's side with a probability of its own, its quality."""

    quality: np.ndarray  # (streams, experts)
    forecasts: np.ndarray  # (streams, rounds, experts), 0 or 1
    outcomes: np.ndarray  # (streams, rounds), 0 or 1

    @classmethod
    def draw(cls, rng: np.random.Generator, streams: int, rounds: int, experts: int = 4) -> "Streams":
        quality = rng.uniform(WORST, BEST, (streams, experts))
        outcomes = rng.integers(2, size=(streams, rounds))
        right = rng.random((streams, rounds, experts)) < quality[:, None]
        return cls(quality, np.where(right, outcomes[..., None], 1 - outcomes[..., None]), outcomes)

    @property
    def right(self) -> np.ndarray:
        return self.forecasts == self.outcomes[..., None]

    @property
    def mistakes(self) -> np.ndarray:
        """Each expert's mistakes before each round."""
        wrong = ~self.right
        return wrong.cumsum(1) - wrong

    def score(self, votes: np.ndarray) -> np.ndarray:
        """1 for each right call and 0 for each wrong one; a tie is a coin's toss, worth a half."""
        return np.where(np.abs(votes - 0.5) < 1e-12, 0.5, (votes > 0.5) == self.outcomes)


def weighted_majority(streams: Streams, rate: float) -> np.ndarray:
    mistakes = streams.mistakes
    weights = np.exp(-rate * (mistakes - mistakes.min(-1, keepdims=True)))
    return (weights * streams.forecasts).sum(-1) / weights.sum(-1)


def oracle(streams: Streams) -> np.ndarray:
    """The probability of outcome 1, for someone who is told the qualities."""
    return _posterior(streams, streams.quality[:, None])


def bayes(streams: Streams) -> np.ndarray:
    """The same from the prior and the rounds so far: no online learner can expect to do better."""
    mistakes = streams.mistakes
    expected = [expected_quality(mistakes[:, seen], seen) for seen in range(mistakes.shape[1])]
    return _posterior(streams, np.stack(expected, 1))


def expected_quality(mistakes: np.ndarray, rounds: int) -> np.ndarray:
    """The posterior mean for each expert, who made so many mistakes in so many rounds."""
    edges = np.linspace(WORST, BEST, 121)
    grid = (edges[1:] + edges[:-1]) / 2
    counts, where = np.unique(mistakes.ravel(), return_inverse=True)
    likelihood = np.outer(counts, np.log1p(-grid)) + np.outer(rounds - counts, np.log(grid))
    density = np.exp(likelihood - likelihood.max(1, keepdims=True))
    return (density @ grid / density.sum(1))[where].reshape(mistakes.shape)


def log_odds(forecasts: np.ndarray, quality: np.ndarray) -> np.ndarray:
    """Of outcome 1, when experts of those qualities say so."""
    return ((2 * forecasts - 1) * np.log(quality / (1 - quality))).sum(-1)


def _posterior(streams: Streams, quality: np.ndarray) -> np.ndarray:
    return 1 / (1 + np.exp(-log_odds(streams.forecasts, quality)))
