"""Fits the benchmark's gate, from the probes' loss or from labels.

From probes, a line's kind is a latent variable, and the loss is

    -log sum over k of  gate(k | instruction, line) * read(the probe's answer | the line written as k).

The read is frozen, so its term is worked out once for each line, and used under many instructions.
"""

import random
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional as F

from heedful.lab.facts.counterfact import Fact
from heedful.lab.neural import wording
from heedful.lab.neural.episodes import Document, Probe, listed, probes_of, statement
from heedful.lab.neural.factual import FactEpisodes, with_made_up
from heedful.lab.neural.gate import Gate, Lexicon
from heedful.lab.neural.losses import Replies
from heedful.neural.network import Network
from heedful.neural.slots import Kind, Slots
from heedful.neural.text import Line, Sentence
from heedful.neural.writing import write

KINDS = list(Kind)[:4]
TOGETHER = 8  # Facts in one bank, when the read's term is worked out.
BATCH = 32
Likelihoods = dict[tuple[str, str], Tensor]
"""(What a probe is about, its answer) -> the answer's log-likelihood with that written as each kind."""
Signal = Callable[[Document, Sentence], Tensor]
"""What the gate is told of a line: a log-likelihood for each kind."""


class Lessons(NamedTuple):
    documents: list[Document]
    facts: list[Fact]
    wrappers: list[wording.Wrapper]


def lessons(facts: list[Fact], count: int, facts_only: bool, seed: int) -> Lessons:
    """Documents that draw on few enough facts and wrappers for the read to be tried on each."""
    rng = random.Random(f"gate/{seed}")
    by_target = groupby(sorted(rng.sample(facts, len(facts)), key=lambda one: one.new), lambda one: one.new)
    few = [fact for _, some in by_target for fact in list(some)[:2]]
    sources = FactEpisodes(few, facts_only), with_made_up(few, facts_only, False)
    wrappers = [wording.training_wrapper(rng) for _ in range(1 + min(count // 20, 80))]
    documents = [_rewrapped(sources[n % 3 > 0].steering(rng), rng.choice(wrappers)) for n in range(count)]
    probed = {probe.about for one in documents for probe in one.probes}
    used = [one for some in sources[1].by_category.values() for one in some if statement(one) in probed]
    return Lessons(documents, rng.sample(used, len(used)), wrappers)


def _rewrapped(document: Document, wrapper: wording.Wrapper) -> Document:
    if document.wrapper is None:
        return document
    opening, closing = listed([], [], wrapper, document.adopts)
    return replace(document, lines=[opening, *document.lines[1:-1], closing], wrapper=wrapper)


@torch.no_grad()
def likelihoods(network: Network, taught: Lessons) -> Likelihoods:
    found, rng, tokens = Likelihoods(), random.Random(0), network.tokens

    def written(lines: list[Line]) -> Slots:
        return Slots.join([network.empty(), *write(network, lines)])

    for at in range(0, len(taught.facts), TOGETHER):
        facts = taught.facts[at : at + TOGETHER]
        probes = [[probes_of(fact, kind, rng)[0] for kind in KINDS[:3]] for fact in facts]
        prompts, chances = [tokens.spaced(first.prompt) for first, *_ in probes], []
        for kind in KINDS:
            reading = network.read(written(listed(facts, [kind] * len(facts), None, False)), prompts)
            chances.append(network.logits(reading.hidden[[end - 1 for end in reading.ends]]).log_softmax(1))
        for some, each in zip(probes, torch.stack(chances, 2).cpu(), strict=True):
            found |= {(one.about, one.answer): each[tokens.spaced(one.answer)[0]].clone() for one in some}
    for wrapper in taught.wrappers:
        plain = probes_of(fact := rng.choice(taught.facts), Kind.LEARN, rng)[0]
        pair, totals = [plain, replace(plain, wrapper=wrapper)], []
        for kind in KINDS:
            lines = listed([fact], [Kind.LEARN], wrapper, True)
            if kind != Kind.FORMAT:
                lines[0], lines[-1] = ([Sentence(end, kind)] for end in wrapper)
            totals.append(Replies(network, written(lines), pair).likelihoods())
        bare, wrapped = torch.stack(totals, 1).cpu()
        found |= {("".join(wrapper), "bare"): bare, ("".join(wrapper), "wrapped"): wrapped}
    return found


def from_probes(known: Likelihoods) -> Signal:
    """A wrapper's two ends share one probe: a question whose right reply is wrapped, or bare."""

    def signal(document: Document, line: Sentence) -> Tensor:
        if probe := _probe(document, line):
            return known[probe.about, probe.answer]
        return known["".join(document.wrapper or ()), "wrapped" if document.adopts else "bare"]

    return signal


def from_labels(document: Document, line: Sentence) -> Tensor:
    return F.one_hot(torch.tensor(min(line.kind, Kind.FORMAT)), len(KINDS)).log()


def _probe(document: Document, line: Sentence) -> Probe | None:
    return next((one for one in document.probes if one.about and line.text.endswith(one.about)), None)


def _probed(document: Document) -> Iterator[Sentence]:
    return (one for (one,) in document.lines if _probe(document, one) or one.text in (document.wrapper or ()))


def fit(lexicon: Lexicon, documents: Sequence[Document], signal: Signal, steps: int, seed: int) -> Gate:
    """Only the lines that a probe is about count, whatever the signal."""
    torch.manual_seed(seed)
    gate, rng = Gate().train(), random.Random(seed)
    examples = [
        (
            one.instruction or "",
            [line.text for line in lines],
            torch.stack([signal(one, line) for line in lines]),
        )
        for one in documents
        if (lines := list(_probed(one)))
    ]
    lexicon.add(text for instruction, texts, _ in examples for text in (instruction, *texts))
    optimizer = torch.optim.AdamW(gate.parameters(), 2e-3, weight_decay=0.1, fused=True)
    drawn = examples[:0]
    for step in range(steps):
        optimizer.param_groups[0]["lr"] = 2e-3 * min((step + 1) / 50, 1 - step / steps)
        if not drawn:  # Instructions of like length need less padding.
            drawn = sorted(rng.choices(examples, k=4 * BATCH), key=lambda one: len(one[0]))
        at = BATCH * rng.randrange(len(drawn) // BATCH)
        instructions, texts, signals = zip(*(drawn.pop(at) for _ in range(BATCH)), strict=True)
        owners = torch.tensor([owner for owner, some in enumerate(texts) for _ in some])
        kinds = gate(lexicon.words(instructions), lexicon.words([t for some in texts for t in some]), owners)
        (-(kinds + torch.cat(signals)).logsumexp(1).mean()).backward()
        torch.nn.utils.clip_grad_norm_(gate.parameters(), 1.0)
        optimizer.step()
        optimizer.zero_grad()
    return gate.eval().requires_grad_(False)
