"""Synthetic experts, and the predictors that a learner is compared with. Everything is batched."""

from dataclasses import dataclass

import numpy as np

from heedful.online.gpt import ABSTAINS

WORST, BEST = 0.3, 0.9


@dataclass(frozen=True)
class Streams:
    """Each expert names a fair coin's side with a probability of its own, its quality."""

    quality: np.ndarray  # (streams, experts)
    forecasts: np.ndarray  # (streams, rounds, experts), 0, 1 or ABSTAINS
    outcomes: np.ndarray  # (streams, rounds), 0 or 1

    @classmethod
    def draw(
        cls, rng: np.random.Generator, streams: int, rounds: int, experts: int = 4, absence: float = 0
    ) -> "Streams":
        """Each expert abstains in a share of the rounds that is its own, from 0 to `absence`."""
        quality = rng.uniform(WORST, BEST, (streams, experts))
        outcomes = rng.integers(2, size=(streams, rounds))
        right = rng.random((streams, rounds, experts)) < quality[:, None]
        forecasts = np.where(right, outcomes[..., None], 1 - outcomes[..., None])
        if absence:
            forecasts[rng.random(right.shape) < rng.uniform(0, absence, (streams, 1, experts))] = ABSTAINS
        return cls(quality, forecasts, outcomes)

    @property
    def voting(self) -> np.ndarray:
        return self.forecasts != ABSTAINS

    @property
    def right(self) -> np.ndarray:
        return self.forecasts == self.outcomes[..., None]

    @property
    def mistakes(self) -> np.ndarray:
        """Each expert's mistakes before each round."""
        wrong = self.voting & ~self.right
        return wrong.cumsum(1) - wrong

    def score(self, votes: np.ndarray) -> np.ndarray:
        """1 for each right call and 0 for each wrong one; a tie is a coin's toss, worth a half."""
        return np.where(np.abs(votes - 0.5) < 1e-12, 0.5, (votes > 0.5) == self.outcomes)


def weighted_majority(streams: Streams, rate: float) -> np.ndarray:
    """For streams in which nobody abstains."""
    mistakes = streams.mistakes
    weights = np.exp(-rate * (mistakes - mistakes.min(-1, keepdims=True)))
    return (weights * streams.forecasts).sum(-1) / weights.sum(-1)


def majority_with_abstentions(streams: Streams, rate: float) -> np.ndarray:
    """What the `exact` engine votes: a round's voters keep their total weight."""
    voting, wrong = streams.voting, ~streams.right
    log_weights, votes = np.zeros(streams.quality.shape), np.empty(streams.outcomes.shape)
    for at in range(streams.outcomes.shape[1]):
        # If all abstain, all count as voting alike, which moves no weight.
        anyone = voting[:, at].sum(1) > 0
        voters = voting[:, at] | ~anyone[:, None]
        shares = np.where(voters, log_weights, -np.inf)
        shares = np.exp(shares - np.logaddexp.reduce(shares, 1, keepdims=True))
        votes[:, at] = np.where(anyone, (shares * streams.forecasts[:, at]).sum(1), 0.5)
        penalty = rate * wrong[:, at]
        log_weights -= voters * (penalty + np.log((shares * np.exp(-penalty)).sum(1, keepdims=True)))
    return votes


def oracle(streams: Streams) -> np.ndarray:
    """The probability of outcome 1, for someone who is told the qualities."""
    return _posterior(streams, streams.quality[:, None])


def bayes(streams: Streams) -> np.ndarray:
    """The same from the prior and the rounds so far: no online learner can expect to do better."""
    mistakes, voted = streams.mistakes, streams.voting.cumsum(1) - streams.voting
    spans = [slice(start, start + 50) for start in range(0, mistakes.shape[1], 50)]  # To bound the memory.
    expected = [expected_quality(mistakes[:, span], voted[:, span]) for span in spans]
    return _posterior(streams, np.concatenate(expected, 1))


def expected_quality(mistakes: np.ndarray, rounds: np.ndarray | int) -> np.ndarray:
    """The posterior mean for each expert, who made so many mistakes in so many rounds."""
    edges = np.linspace(WORST, BEST, 121)
    grid = (edges[1:] + edges[:-1]) / 2
    base = np.max(rounds) + 1  # A record becomes one number, so that each is worked out once.
    records, where = np.unique((mistakes * base + rounds).ravel(), return_inverse=True)
    wrong, voted = np.divmod(records, base)
    likelihood = np.column_stack([wrong, voted - wrong]) @ np.log([1 - grid, grid])
    density = np.exp(likelihood - likelihood.max(1, keepdims=True))
    return (density @ grid / density.sum(1))[where].reshape(mistakes.shape)


def log_odds(forecasts: np.ndarray, quality: np.ndarray) -> np.ndarray:
    """Of outcome 1, when experts of those qualities say so."""
    return (np.where(forecasts == ABSTAINS, 0, 2 * forecasts - 1) * np.log(quality / (1 - quality))).sum(-1)


def _posterior(streams: Streams, quality: np.ndarray) -> np.ndarray:
    return 1 / (1 + np.exp(-log_odds(streams.forecasts, quality)))
