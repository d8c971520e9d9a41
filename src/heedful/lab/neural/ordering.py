"""Fits the weights by which a later sentence wins: on validation, since the read is too sure of what it was taught."""

import random
from collections.abc import Callable, Iterator

import torch
from torch import Tensor

from heedful.lab import parallel
from heedful.lab.neural.learners import ShippedLearner
from heedful.lab.neural.training import Source
from heedful.neural.order import CANDIDATES, Candidates, latest
from heedful.neural.text import UNKNOWN


def _cases(learner: ShippedLearner, source: Source, episodes: int) -> Iterator[tuple[Tensor, ...]]:
    """A turn's candidates, and how right it is to read each: for an absent fact, any that gives `unknown` is."""
    network = learner.network
    for number in range(episodes):
        learner.reset()
        for turn in source(number, random.Random(f"order/{number}")):
            learner.write(turn)
            probes = [one for one in turn.probes if learner.holding(one.about) or one.answer == UNKNOWN]
            if probes and len(learner.sentences) >= CANDIDATES:
                found = network.candidates(
                    learner.slots, [network.tokens.spaced(one.prompt) for one in probes]
                )
                right = [
                    (sentences == own[-1]).float()
                    if (own := learner.holding(one.about))
                    else (-tells).sigmoid()
                    for one, sentences, tells in zip(probes, found.sentences, found.tells, strict=True)
                ]
                yield *found, torch.stack(right)


def fit(learner: ShippedLearner, source: Source, episodes: int) -> None:
    with torch.no_grad(), parallel.mixed_precision(learner.network.device):
        *found, right = map(torch.cat, zip(*_cases(learner, source, episodes), strict=True))
    weights = learner.network.adapters.focus.order
    start = weights.detach().clone()
    optimizer = torch.optim.LBFGS([weights], max_iter=50, line_search_fn="strong_wolfe")

    def loss() -> Tensor:
        optimizer.zero_grad()
        chances = (latest(weights, Candidates(*found)) * right).sum(1)
        total = 0.1 * ((weights - start) ** 2).sum() - (chances + 0.01).log().sum()
        total.backward()
        return total

    step: Callable[..., object] = optimizer.step
    step(loss)
