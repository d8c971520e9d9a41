"""Trains the tagger: in stages from plain documents to hard ones, with public sets in each."""

import random
from collections.abc import Sequence
from functools import partial
from itertools import islice
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from heedful.lab.gate import (
    corpus,
    eight_bit,
    examples,
    field_examples,
    fields,
    frame_examples,
    public_examples,
    tuning,
)
from heedful.lab.gate.examples import UNKNOWN, Example, Labelled
from heedful.lab.gate.own_examples import OwnExamples
from heedful.lab.runs import Row, Run
from heedful.models.catalog import DEBERTA_BASE

WIDTH = 256
BATCH_TOKENS = 800


class Head(nn.Module):
    """For each token and topic: is its span covered, does all of that span go, and is the token a value."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.token, self.topic = nn.Linear(width, 2 * WIDTH), nn.Linear(width, 2 * WIDTH)
        self.out = nn.Linear(2 * WIDTH, 3)
        with torch.no_grad():  # It starts as a likeness between token and topic.
            self.topic.weight[WIDTH:] = self.token.weight[WIDTH:]
            self.out.weight[:, WIDTH:] = 1 / WIDTH**0.5
            self.out.bias[:] = torch.tensor([-2.0, 0.0, -5.0])

    def forward(self, tokens: Tensor, topics: Tensor) -> Tensor:
        """(tokens, width), (topics, width) -> (tokens, topics, 3)."""
        (a, b), (c, d) = self.token(tokens)[:, None].chunk(2, -1), self.topic(topics)[None].chunk(2, -1)
        return self.out(torch.cat([(a + c).relu(), b * d], -1))


class Model(eight_bit.Tuned):
    def __init__(self) -> None:
        super().__init__()
        self.tokenizer, self.body = eight_bit.trainable(DEBERTA_BASE, first_layer=3)
        self.head = Head(self.body.config.hidden_size)

    def forward(self, batch: Sequence[Labelled]) -> list[tuple[Tensor, Tensor]]:
        """For each window, its spans' log-odds (spans, topics, 3) and its tokens' (tokens, topics, 3)."""
        ids = eight_bit.padded([one.window.ids for one in batch])
        found = []
        for one, states in zip(batch, eight_bit.states(self.body, ids), strict=True):
            states = states[: len(one.window.ids)]
            tokens = self.head(states, _means(one.window.topics, len(states)) @ states)
            spans = _means([place for _, place in one.window.spans], len(states)) @ tokens.flatten(1)
            found.append((spans.view(len(spans), -1, 3), tokens))
        return found


def _means(places: Sequence[slice], tokens: int) -> Tensor:
    weights = torch.zeros(len(places), tokens)
    for row, place in enumerate(places):
        weights[row, place] = 1 / (place.stop - place.start)
    return weights


def _error(odds: Tensor, labels: np.ndarray) -> Tensor:
    targets = torch.from_numpy(labels)
    known = targets != UNKNOWN
    return nn.functional.binary_cross_entropy_with_logits(odds[known], targets[known], reduction="sum")


def _loss(model: Model, batch: Sequence[Labelled]) -> Tensor:
    """A window's pairs of span and topic count for less the more it has, so that short texts are not drowned."""
    total = torch.zeros(())
    for one, (spans, tokens) in zip(batch, model(batch), strict=True):
        error = _error(spans[..., 0], one.covers) + 0.5 * _error(spans[..., 1], one.whole)
        total = total + (error + 0.4 * _error(tokens[..., 2], one.values)) / max(one.covers.size, 1) ** 0.25
    return total / 80


def _batches(model: Model, some: Sequence[Example], rng: random.Random) -> list[list[Labelled]]:
    labelled = [
        one for example in some for one in examples.label(model.tokenizer, example, turns=rng.random() < 0.75)
    ]
    batches: list[list[Labelled]] = [[]]
    for one in sorted(labelled, key=lambda one: len(one.window.ids)):
        if len(one.window.ids) * (len(batches[-1]) + 0.5) > BATCH_TOKENS:
            batches.append([])
        batches[-1].append(one)
    return rng.sample(batches, len(batches))


def validate(model: Model, samples: Sequence[corpus.Sample]) -> dict[str, float]:
    """On clauses, at the threshold where precision equals recall."""
    batches = _batches(model, list(OwnExamples(samples, rng := random.Random(0)).documents(3)), rng)
    with torch.no_grad():
        scored = [
            (s[..., 0].numpy(), one.covers) for b in batches for one, (s, _) in zip(b, model(b), strict=True)
        ]
    odds, labels = (np.concatenate([pair[side][pair[1] != UNKNOWN] for pair in scored]) for side in (0, 1))
    return {
        "precision and recall": round(float(labels[np.argsort(-odds)][: int(labels.sum())].mean()), 3),
        "loss": round(float(np.logaddexp(0, odds * (1 - 2 * labels)).mean()), 4),
    }


class Stage(NamedTuple):
    name: str
    passes: Sequence[tuple[str, int]]
    """For each pass, the series of the corpus's documents that it reads, and the most topics in an example. Many
    give more labels for the same work, and few are what instructions have."""
    questions: int
    """Of each document, in each pass."""
    public: int
    """Public examples in each pass."""
    rate: float
    pairs: float = 0
    """The share of documents in which two topics are asked as one."""
    kept: float = 0
    """The share of the weights from before it that is mixed back in, against forgetting."""
    fields: int = 0
    """Passes over the long documents."""
    frames: int = 0
    """Short texts with personal data."""


STAGES = (
    Stage("plain", [(corpus.PLAIN, 6)] * 2, 1, 800, 1e-3),
    Stage("hard", [("[h-l]", 6), ("[h-l]", 4)], 1, 600, 8e-4),
    Stage("implied", [("[m-r]", 6), ("[l-r]", 3)], 2, 550, 7e-4, pairs=0.25, kept=0.4),
    Stage("all", [("[a-r]", 3)], 1, 900, 4e-4, pairs=0.1, kept=0.2),
    Stage("tabular", [("[kos]0[1-4]", 3), ("[ms]01", 2), ("[qs]01", 3)], 1, 60, 2e-4, kept=0.2),
    Stage("varied", [("[t-z]", 6)] * 2, 3, 450, 7e-4, pairs=0.1, kept=0.4, fields=2, frames=1800),
)


def train(model: Model, stage: Stage, run: Run) -> dict[str, Tensor]:
    rng = random.Random(run.seed + STAGES.index(stage))
    public, some = public_examples.mixed(run.dataset, rng), list[Example]()
    for series, most in stage.passes:
        own = OwnExamples(corpus.samples(False, series)[: run.size(1, None)], rng)
        some += [
            *own.documents(most, stage.pairs),
            *own.questions(stage.questions),
            *islice(public, run.size(2, stage.public)),
        ]
    if stage.fields:
        some += field_examples.examples(fields.documents(False)[: run.size(1, None)], stage.fields, rng)
    some += islice(frame_examples.examples(rng), min(stage.frames, run.size(2, stage.frames)))
    batches = _batches(model, some, rng)
    before = {name: one.clone() for name, one in model.trained().items()}
    tuning.fit(
        [model], batches, lambda batch: _loss(model, batch), stage.rate, f"tagger, {stage.name} documents"
    )
    for name, one in model.trained().items():
        one.lerp_(before[name], stage.kept)
    return model.trained()


def build(run: Run) -> list[Row]:
    torch.manual_seed(run.seed)
    model = Model()
    for stage in STAGES:
        trained = run.once(f"tagger-{stage.name}", partial(train, model, stage, run), run.preset)
        model.load_state_dict(trained, strict=False)
    model.save(run.out / "tagger.safetensors")
    figures = validate(model, corpus.samples(True, corpus.HARD)[: run.size(1, None)])
    return [{"model": "tagger", "measure": measure, "value": value} for measure, value in figures.items()]
