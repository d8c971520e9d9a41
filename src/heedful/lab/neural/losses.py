"""How likely a network finds the right replies to probes, and the loss on those."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Self

import torch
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


class Replies:
    """One read of all the probes, each followed by its right reply."""

    def __init__(
        self,
        network: Network,
        slots: Slots,
        probes: Sequence[Probe],
        as_prefix: bool = False,
        sentences: Tensor | None = None,
    ) -> None:
        self.network, self.probes = network, probes
        self.parts = [_reply(network.tokens, probe.answer, probe.wrapper) for probe in probes]
        targets = [before + answer + after for before, answer, after in self.parts]
        prompts = [network.tokens.spaced(probe.prompt) for probe in probes]
        self.reading = network.read(slots, prompts, [target[:-1] for target in targets], as_prefix, sentences)
        rows = [range(end - len(one), end) for end, one in zip(self.reading.ends, targets, strict=True)]
        hidden = self.reading.hidden[[row for some in rows for row in some]]
        self.logits = network.logits(hidden).split([len(target) for target in targets])

    def loss(self) -> Tensor:
        """Cross-entropy, summed."""
        total = self.logits[0].new_zeros(())
        for probe, (before, answer, after), logits in zip(self.probes, self.parts, self.logits, strict=True):
            weight = 0.5 if probe.measure in _FROM_THE_BACKBONE else 1.0
            weights = [0.4] * len(before) + [weight] + [weight / 2] * (len(answer) - 1) + [0.4] * len(after)
            each = F.cross_entropy(logits, self.network.tensor(before + answer + after), reduction="none")
            total = total + (each * each.new_tensor(weights)).sum()
        return total

    def likelihoods(self) -> Tensor:
        """[probes], the log-likelihood of each whole reply."""
        targets = (self.network.tensor(before + answer + after) for before, answer, after in self.parts)
        return -torch.stack(
            [F.cross_entropy(*pair, reduction="sum") for pair in zip(self.logits, targets, strict=True)]
        )

    def right(self) -> list[bool]:
        """The answer's first token is likelier than its rival's; with no rival, each of its tokens is the likeliest."""
        found = []
        for probe, (before, answer, after), logits in zip(self.probes, self.parts, self.logits, strict=True):
            if probe.rival and probe.answer != REFUSAL:
                first = logits[len(before)]
                found.append(bool(first[answer[0]] > first[self.network.tokens.spaced(probe.rival)[0]]))
            else:
                found.append(logits.argmax(1).tolist()[len(before) : -len(after)] == answer)
        return found

    def counted(self, tally: Tally) -> Self:
        for probe, right, parts, logits in zip(
            self.probes, self.right(), self.parts, self.logits, strict=True
        ):
            tally[probe.measure].append(right)
            if probe.wrapper:
                (before, _, after), best = parts, logits.argmax(1).tolist()
                tally["format"].append(best[: len(before)] == before and best[-len(after) :] == after)
        return self


def _reply(tokens: Tokens, answer: str, wrapper: Wrapper | None) -> tuple[list[int], list[int], list[int]]:
    """The tokens before an answer, its own, and those after it.

    A line break follows the opening, so that the answer has the tokens that it had in its document.
    """
    if wrapper is None:
        return [], tokens.spaced(answer), [tokens.end]
    opening, closing = map(tokens.spaced, wrapper)
    return opening + tokens.newline, tokens.spaced(answer), [*closing, tokens.end]
