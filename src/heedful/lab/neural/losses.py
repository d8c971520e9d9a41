"""How a network answers probes, and the loss on those."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from torch import Tensor
from torch.nn import functional as F

from heedful.lab.neural.episodes import Probe
from heedful.lab.neural.wording import Wrapper
from heedful.neural.network import Network
from heedful.neural.slots import Slots
from heedful.neural.text import REFUSAL, Tokens

Tally = defaultdict[str, list[float]]
# These answers are world knowledge, which a small backbone mostly lacks and shouldn't spend its adapters on.
_FROM_THE_BACKBONE = ("specificity", "selectivity", "future")


class Outcome(NamedTuple):
    right: bool
    """The answer's first token is likelier than its rival's; with no rival, each of its tokens is the likeliest."""
    refused: bool
    formatted: bool
    """Each token of the probe's wrapper is the likeliest in its place."""
    opens_markup: bool
    """The likeliest first token opens an XML tag."""


class Replies:
    """One read of all the probes, each followed by its right reply."""

    def __init__(
        self, network: Network, slots: Slots, probes: Sequence[Probe], as_prefix: bool = False
    ) -> None:
        self.network, self.probes = network, probes
        self.parts = [_reply(network.tokens, probe.answer, probe.wrapper) for probe in probes]
        targets = [before + answer + after for before, answer, after in self.parts]
        prompts = [network.tokens.spaced(probe.prompt) for probe in probes]
        reading = network.read(slots, [p + t[:-1] for p, t in zip(prompts, targets, strict=True)], as_prefix)
        rows = [n for end, t in zip(reading.ends, targets, strict=True) for n in range(end - len(t), end)]
        self.logits = network.logits(reading.hidden[rows]).split([len(target) for target in targets])

    def loss(self) -> Tensor:
        """Summed: cross-entropy on each reply, and a contest of the answer's first token with its rival's."""
        total = self.logits[0].new_zeros(())
        for probe, (before, answer, after), logits in zip(self.probes, self.parts, self.logits, strict=True):
            weight = 0.3 if probe.measure in _FROM_THE_BACKBONE else 1.0
            weights = [0.4] * len(before) + [weight] + [weight / 2] * (len(answer) - 1) + [0.4] * len(after)
            each = F.cross_entropy(logits, self.network.tensor(before + answer + after), reduction="none")
            total = total + (each * each.new_tensor(weights)).sum()
            if probe.rival and probe.answer != REFUSAL:
                first = logits[len(before)]
                total = total + 0.7 * F.softplus(first[self._first(probe.rival)] - first[answer[0]])
        return total

    def outcomes(self) -> list[Outcome]:
        found = []
        for probe, (before, answer, after), logits in zip(self.probes, self.parts, self.logits, strict=True):
            best, first = logits.argmax(1).tolist(), logits[len(before)]
            right = best[len(before) : -len(after)] == answer
            if probe.rival and probe.answer != REFUSAL:
                right = bool(first[answer[0]] > first[self._first(probe.rival)])
            formatted = best[: len(before)] == before and best[-len(after) :] == after
            opens = self.network.tokens.text(best[:1]).startswith("<")
            found.append(Outcome(right, best[len(before)] == self._first(REFUSAL), formatted, opens))
        return found

    def count(self, tally: Tally) -> None:
        for probe, outcome in zip(self.probes, self.outcomes(), strict=True):
            tally[probe.measure].append(outcome.right)
            if probe.wrapper:
                tally["format"].append(outcome.formatted)
            if probe.answer != REFUSAL:
                tally["not refused"].append(not outcome.refused)

    def _first(self, text: str) -> int:
        return self.network.tokens.spaced(text)[0]


def _reply(tokens: Tokens, answer: str, wrapper: Wrapper | None) -> tuple[list[int], list[int], list[int]]:
    """The tokens before an answer, its own, and those after it.

    A line break follows the opening, so that the answer has the tokens that it had in its document.
    """
    if wrapper is None:
        return [], tokens.spaced(answer), [tokens.end]
    opening, closing = map(tokens.spaced, wrapper)
    return opening + tokens.newline, tokens.spaced(answer), [*closing, tokens.end]
