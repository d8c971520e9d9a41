"""The loss on probes, and on the gate."""

from collections import defaultdict

import torch
from torch import Tensor
from torch.nn import functional as F

from heedful.lab.neural.episodes import Piece, Probe
from heedful.lab.neural.wording import Wrapper
from heedful.neural.network import Network
from heedful.neural.slots import Slots
from heedful.neural.text import REFUSAL, Tokens

Tally = defaultdict[str, list[float]]
# These answers are world knowledge, which a small backbone mostly lacks and shouldn't spend its adapters on.
_FROM_THE_BACKBONE = ("specificity", "selectivity", "future")


def reply(tokens: Tokens, answer: str, wrapper: Wrapper | None) -> tuple[list[int], list[int], list[int]]:
    """The tokens before an answer, its own, and those after it."""
    if wrapper is None:
        return [], tokens.spaced(answer), [tokens.end]
    return tokens.spaced(wrapper[0]), tokens.exact(answer), [*tokens.exact(wrapper[1]), tokens.end]


def probe_loss(
    network: Network, slots: Slots, probes: list[Probe], tally: Tally, lead: bool = True
) -> Tensor:
    """Summed over probes: cross-entropy on the reply, and a contest of the answer's first token with its rival's."""
    replies = [reply(network.tokens, probe.answer, probe.wrapper) for probe in probes]
    targets = [before + answer + after for before, answer, after in replies]
    sequences = [
        network.tokens.spaced(p.prompt) + target[:-1] for p, target in zip(probes, targets, strict=True)
    ]
    reading = network.read(slots, sequences, lead)
    rows = [
        n for end, target in zip(reading.ends, targets, strict=True) for n in range(end - len(target), end)
    ]
    logits = network.logits(reading.hidden[rows])
    wanted = network.tensor([token for target in targets for token in target])
    best = logits.argmax(1)

    weights: list[float] = []
    contests = []
    for probe, (before, answer, after) in zip(probes, replies, strict=True):
        start, first = len(weights), len(weights) + len(before)
        weight = 0.3 if probe.measure in _FROM_THE_BACKBONE else 1.0
        weights += [0.4] * len(before) + [weight] + [weight / 2] * (len(answer) - 1) + [0.4] * len(after)
        right = (best == wanted)[start : len(weights)].tolist()
        if probe.wrapper:
            tally["format"].append(all(right[: len(before)] + right[-len(after) :]))
        refusal = reply(network.tokens, REFUSAL, probe.wrapper)[1][0]
        if probe.answer != REFUSAL:
            tally["not refused"].append(int(best[first]) != refusal)
        if probe.rival is None or probe.answer == REFUSAL:
            tally[probe.measure].append(all(right[len(before) : len(before) + len(answer)]))
        elif (rival := reply(network.tokens, probe.rival, probe.wrapper)[1][0]) != answer[0]:
            contests.append((first, answer[0], rival))
            tally[probe.measure].append(bool(logits[first, answer[0]] > logits[first, rival]))
    loss = F.cross_entropy(logits, wanted, reduction="none") @ logits.new_tensor(weights)
    if contests:
        row, ours, theirs = network.tensor(contests).T
        loss = loss + 0.7 * F.softplus(logits[row, theirs] - logits[row, ours]).sum()
    return loss.float()


def gate_loss(logits: Tensor, pieces: list[Piece], tally: Tally) -> Tensor:
    """Summed over sentences: cross-entropy on the kind and, where known, on whether the topic is named."""
    kinds = torch.tensor([piece.kind for piece in pieces], device=logits.device)
    known = [n for n, piece in enumerate(pieces) if piece.named is not None]
    named = logits.new_tensor([pieces[n].named for n in known])
    for piece, right in zip(pieces, (logits[:, :4].argmax(1) == kinds).tolist(), strict=True):
        tally["gate, named" if piece.named else "gate, other"].append(right)
    loss = F.cross_entropy(logits[:, :4], kinds, reduction="sum")
    return loss + F.binary_cross_entropy_with_logits(logits[known, 4], named, reduction="sum")
