"""Fits the write's gate. It reads frozen layers, so each document is run once and then used in many epochs."""

import random
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby, islice
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional as F

from heedful.lab.facts import counterfact
from heedful.lab.gate import corpus
from heedful.lab.neural import clauses, prose
from heedful.lab.neural.episodes import Document, SourceSpan
from heedful.lab.neural.factual import FactEpisodes
from heedful.lab.neural.losses import Tally
from heedful.lab.neural.training import means
from heedful.lab.neural.wording import HELD_OUT, Instruction, Template, trainable
from heedful.lab.runs import Run
from heedful.models.encoder import DEFAULT_ENCODER, open_encoder
from heedful.neural.gate import ALLOWED, ROLES, Gate, Pass
from heedful.neural.network import Network
from heedful.neural.slots import Kind
from heedful.neural.text import Tokens

NO_LOSS = -100
TOGETHER = 4  # Documents in a pass.
EPOCHS = 5
RIDGE = 200.0
_UNRELATED = ("It rained.", "The wall is blue.", "Owls hunt.", "The kettle boiled.", "A leaf fell.")


class Example(NamedTuple):
    seen: Pass
    kinds: Tensor  # [sentences]
    markup: Tensor  # [sentences], true for a wrapper's lines, which no topic covers
    otherwise: Tensor  # [sentences]
    roles: Tensor  # [tokens]
    phrases: dict[str, range]
    """The tokens of each topic and sentence."""


def fit(run: Run, network: Network, episodes: str, passes: int) -> dict[str, float]:
    """Returns the share of each kind that is found in validation. Every process fits the same gate."""
    training = examples(network, documents(run, episodes, False), passes)
    training += examples(network, wordings(run, episodes), passes // 3, 3 * TOGETHER)
    validation = examples(network, documents(run, episodes, True), 1 + passes // 12)
    return learn(network.adapters.gate, training, validation, run.seed)


def documents(run: Run, episodes: str, validation: bool) -> Iterator[Document]:
    facts = counterfact.load(run.dataset("counterfact"), "val" if validation else "train")
    rng, everything = random.Random(f"gate/{run.seed}/{validation}"), episodes == "everything"
    factual = [
        FactEpisodes(facts, episodes == "facts", validation, made_up) for made_up in {False, everything}
    ]
    texts = corpus.samples(validation)
    while True:
        yield from (one.steering(rng) for one in factual)
        if everything and (document := prose.document(rng, rng.choice(texts), validation)).instruction:
            yield document


def wordings(run: Run, episodes: str) -> Iterator[Document]:
    """Instructions, in turn the corpus's and put together, each over a few words that none of its topics covers."""
    rng, refusals = random.Random(f"wordings/{run.seed}"), episodes != "facts"
    written = [Template(line) for line in corpus.instructions(False) if trainable(line) and len(line) < 200]
    names = [name for one in corpus.samples(False) for some, _ in one.topics for name in some]
    names = [name for name in names if len(name.split()) < 3 and not HELD_OUT.search(name)]
    while True:
        for one in rng.sample(written, len(written)):
            made = clauses.template(rng, refusals)
            told = [made.fill([clauses.topic(rng, names) for _ in made.kinds])]
            told += [one.as_written()] if refusals or Kind.REFUSE not in one.kinds else []
            yield from (
                Document([SourceSpan(rng.choice(_UNRELATED), each.otherwise)], each, []) for each in told
            )


@torch.no_grad()
def examples(
    network: Network, stream: Iterator[Document], passes: int, together: int = TOGETHER
) -> list[Example]:
    return [_example(network, list(islice(stream, together))) for _ in range(passes)]


def _example(network: Network, some: Sequence[Document]) -> Example:
    tokens, labels, roles = network.tokens, [], list[int]()
    phrases: dict[str, range] = {}
    pages = [(tokens.spaced(one.told or ""), tokens.lines(one.text)) for one in some]
    for one, (_, lines) in zip(some, pages, strict=True):
        told = one.instruction or Instruction("")
        labels += [(piece.kind, piece.markup, told.otherwise) for piece in one.labels(lines)]
        roles.append(NO_LOSS)
        asked = zip(_roles(tokens, told), tokens.spaced(told.text), strict=True)
        parts = [(role, [token for _, token in part]) for role, part in groupby(asked, lambda pair: pair[0])]
        parts += [(NO_LOSS, tokens.newline), *((NO_LOSS, one.tokens) for line in lines for one in line)]
        for role, part in parts:
            if role and part is not tokens.newline:
                phrases[tokens.text(part)] = range(len(roles), len(roles) + len(part))
            roles += [role] * len(part)
    kinds, markup, otherwise = network.tensor(labels).T
    seen = network.draft(pages, gate_only=True)[1]
    return Example(seen, kinds, markup.bool(), otherwise, network.tensor(roles), phrases)


def _roles(tokens: Tokens, instruction: Instruction) -> list[int]:
    """For each token of an instruction, its place in the gate's `roles`."""
    ends = tokens.ends(tokens.spaced(instruction.text))
    extra = max(ends, default=0) - len(instruction.text.strip())
    refuses = any(kind == Kind.REFUSE for *_, kind in instruction.topics)
    tags = [
        (a, b, ALLOWED if refuses and kind == Kind.LEARN else 1 + kind) for a, b, kind in instruction.topics
    ]
    tags += [(a, b, 1 + ROLES + kind) for a, b, kind in instruction.rests]
    return [next((tag for start, stop, tag in tags if start < end - extra <= stop), 0) for end in ends]


def loss(gate: Gate, one: Example, tally: Tally) -> Tensor:
    judged = gate(one.seen)
    for kind, best in zip(one.kinds.tolist(), judged.kinds.argmax(1).tolist(), strict=True):
        tally[Kind(kind).name.lower()].append(best == kind)
    return (
        F.nll_loss(judged.kinds, one.kinds)
        + F.cross_entropy(judged.roles, one.roles)
        + F.nll_loss(judged.otherwise, one.otherwise) / 2
        + F.binary_cross_entropy_with_logits(judged.markup, one.markup.float())
    )


@torch.no_grad()
def _calibrate(gate: Gate, training: Sequence[Example]) -> None:
    """Sets each feature's scale, and regresses the sentence encoder's vector of a phrase on its tokens' mean."""
    hidden = torch.cat(
        [one.seen.hidden[(one.seen.instructions | one.seen.sentences).any(0)] for one in training[:50]]
    )
    hidden = F.layer_norm(hidden, hidden.shape[-1:])
    gate.centre, gate.spread = hidden.mean(0), hidden.std(0) + 0.05
    pooled: dict[str, Tensor] = {}
    for one in training:
        features = gate.features(one.seen)
        pooled |= {text: features[place.start : place.stop].mean(0) for text, place in one.phrases.items()}
    x = torch.stack(list(pooled.values()))
    y = torch.from_numpy(open_encoder(DEFAULT_ENCODER).encode(list(pooled))).to(x)
    centred = x - x.mean(0)
    weights = torch.linalg.solve(centred.T @ centred + RIDGE * torch.eye(x.shape[1]).to(x), centred.T @ y)
    gate.meaning.weight.copy_(weights.T)
    gate.meaning.bias.copy_(-x.mean(0) @ weights)


def learn(gate: Gate, training: list[Example], validation: list[Example], seed: int) -> dict[str, float]:
    torch.manual_seed(seed)
    for module in gate.modules():
        if isinstance(module, torch.nn.Linear):
            module.reset_parameters()
    _calibrate(gate, training)
    gate.train().requires_grad_(True).meaning.requires_grad_(False)
    groups = [
        {"params": [one for one in gate.parameters() if one.dim() > 1], "lr": 3e-3, "weight_decay": 0.1},
        {"params": [one for one in gate.parameters() if one.dim() <= 1], "lr": 4e-3, "weight_decay": 0.0},
    ]
    optimizer, rng = torch.optim.AdamW(groups, fused=True), random.Random(seed)
    order = [one for _ in range(EPOCHS) for one in rng.sample(training, len(training))]
    schedule = torch.optim.lr_scheduler.LinearLR(optimizer, 1.0, 0.0, len(order) // 2)
    for first, second in zip(order[::2], order[1::2], strict=False):
        (loss(gate, first, defaultdict(list)) + loss(gate, second, defaultdict(list))).backward()
        torch.nn.utils.clip_grad_norm_(gate.parameters(), 1.0)
        optimizer.step()
        optimizer.zero_grad()
        schedule.step()
    gate.eval().requires_grad_(False)
    tally: Tally = defaultdict(list)
    for one in validation:
        loss(gate, one, tally)
    return means(tally)
