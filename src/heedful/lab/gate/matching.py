"""Trains the matcher: the quick model, then the careful one on what that finds hard, then the weights
that join them with the document's context. Those few weights are fitted on the validation files."""

import itertools
import random
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import torch
from tokenizers import Encoding
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits as cross_entropy

from heedful.lab.gate import corpus, topics, tuning
from heedful.lab.gate.topics import Grid
from heedful.lab.runs import Row, Run
from heedful.lab.stats import share
from heedful.models.backbone import Backbone, mean_pool
from heedful.steering import matcher
from heedful.steering.gate import Passage
from heedful.steering.matcher import Matcher


def _grids(run: Run, epochs: int, rng: random.Random) -> Iterator[Grid]:
    samples = corpus.samples(False)[: run.size(4, None)]
    public = [
        (topics.from_counterfact(run.dataset("counterfact"), rng), 0.2),
        (topics.from_clinc(run.dataset("clinc150"), rng), 0.04),
        (topics.from_abstracts(run.dataset("csabstruct/train.jsonl"), rng), 0.03),
    ]
    for _ in range(epochs):
        grids = [topics.from_sample(sample, rng) for sample in samples]
        grids += [
            one for source, part in public for one in itertools.islice(source, int(part * len(samples)))
        ]
        yield from rng.sample(grids, len(grids))


def _train_quick(grids: Sequence[Grid]) -> tuple[Backbone, Tensor, list[np.ndarray]]:
    """Also returns each grid's scores from just before it was trained on."""
    backbone = Backbone(matcher.QUICK)
    tuning.add_delta(backbone, rank=16)
    head = nn.ParameterList([torch.tensor([1.0, 0.4, -0.36], device=backbone.device)])
    seen: list[np.ndarray] = []

    def loss(batch: Sequence[Grid]) -> Tensor:
        asked = [matcher.worded(subject) for grid in batch for subject in grid.subjects]
        output, mask = backbone.forward(backbone.tokens(asked, 32))
        vectors = mean_pool(output.last_hidden_state, mask)
        encodings = backbone.tokens([matcher.spoken(one) for grid in batch for one in grid.passages], 96)
        parts = [
            (rows, matcher.likeness(output.last_hidden_state, mask, vectors))
            for rows, output, mask in backbone.batches(encodings, slack=96)
        ]
        cosines = torch.cat([some for _, some in parts])[
            np.argsort([row for rows, _ in parts for row in rows])
        ]
        scores = 12 * (cosines @ head[0][:2] + head[0][2])
        labels = torch.block_diag(*(torch.tensor(grid.labels) + 1.0 for grid in batch)).to(scores.device)
        own = labels > 0
        seen.extend(
            np.split(scores[own].detach().cpu().numpy(), np.cumsum([g.labels.size for g in batch])[:-1])
        )
        # Another document's span is seldom on the topic, so those pairs are weak negatives.
        strangers = nn.functional.softplus(scores[~own].clamp(max=1)).sum() / own.numel()
        return (
            cross_entropy(scores[own], labels[own] - 1, pos_weight=scores.new_tensor(2.0)) + 0.3 * strangers
        )

    batches = [grids[start : start + 3] for start in range(0, len(grids), 3)]
    tuning.fit([backbone.model, head], batches, loss, 5e-4, "quick matcher")
    return backbone, 12 * head[0].detach(), seen


def _train_careful(
    grids: Sequence[Grid], scores: Sequence[np.ndarray], count: int, rng: random.Random
) -> Backbone:
    backbone = Backbone(matcher.CAREFUL, kind="AutoModelForSequenceClassification", reach=matcher.REACH)
    tuning.add_delta(backbone, rank=16, first_layer=5)
    pairs: dict[tuple[str, str], tuple[float, bool]] = {}
    for grid, found in zip(grids, scores, strict=True):
        for (row, column), score in np.ndenumerate(found.reshape(grid.labels.shape)):
            label = bool(grid.labels[row, column])
            hardness = (2 - 0.6 * score if label else score) + 1.5 * rng.gauss(0, 1)
            pairs.setdefault(matcher.claim(grid.subjects[column], grid.passages[row]), (hardness, label))
    chosen = []
    for wanted, part in ((True, 0.42), (False, 0.58)):
        some = sorted((pair for pair in pairs if pairs[pair][1] is wanted), key=lambda pair: -pairs[pair][0])
        chosen += some[: int(part * count)]
    examples = list(zip(backbone.tokens(chosen, 128), (pairs[pair][1] for pair in chosen), strict=True))

    def loss(batch: list[tuple[Encoding, bool]]) -> Tensor:
        odds = matcher.entailment(backbone.forward([encoding for encoding, _ in batch])[0].logits)
        return cross_entropy(odds, odds.new_tensor([0.97 if label else 0.02 for _, label in batch]))

    batches = tuning.bucketed(examples, 32, lambda example: len(example[0]), rng)
    tuning.fit([backbone.model], batches, loss, 5e-4, "careful matcher")
    return backbone


def held_out_grids(run: Run) -> Iterator[Grid]:
    """Whole documents; scraps, since a chat turn is often a document by itself; cuts in which one topic
    fills most of the text, as "the recipe" does; and cuts that lack a topic, as most lack a policy's."""
    rng = random.Random(run.seed)
    for sample in corpus.samples(True)[: run.size(2, None)]:
        everything = range(len(sample.lines))
        cuts = [
            (sample, list(everything)),
            (sample, list(everything[rng.choice(everything) :][: rng.randint(1, 3)])),
        ]
        for topic in (topic for topic in sample.topics if len(topic[1]) > 1):
            others = [line for line in everything if line not in topic[1]]
            lines = sorted([*topic[1], *rng.sample(others, min(len(others), rng.randint(1, 3)))])
            cuts.append((replace(sample, topics=[topic]), lines))
        for topic in rng.sample(sample.topics, 2):
            cuts.append(
                (replace(sample, topics=[topic]), [line for line in everything if line not in topic[1]])
            )
        cuts.append((sample, [rng.choice(everything)]))
        for cut, lines in cuts:
            grid = topics.from_sample(cut, rng, lines)
            headings = sorted({passage.heading for passage in grid.passages} - {""})
            yield grid._replace(passages=grid.passages + [Passage(one, kind="label") for one in headings])


def calibrate(model: Matcher, grids: Sequence[Grid]) -> dict[str, Tensor]:
    scores = [model.glance(grid.subjects, grid.passages) for grid in grids]
    inputs = [
        matcher.features(s, g.subjects, g.passages)[: len(g.labels)]
        for s, g in zip(scores, grids, strict=True)
    ]
    labels = np.concatenate([grid.labels.ravel() for grid in grids])
    model.heads["context"] = tuning.logistic(
        np.vstack([one.reshape(-1, one.shape[-1]) for one in inputs]), labels, 2
    )
    claims, first, truth = [], [], []
    for grid, found in zip(grids, scores, strict=True):
        odds = model.in_context(found, grid.subjects, grid.passages)
        for row, column in zip(*np.nonzero(np.abs(odds[: len(grid.labels)] + 0.5) < 2.5), strict=True):
            claims.append(matcher.claim(grid.subjects[column], grid.passages[row]))
            first.append(odds[row, column])
            truth.append(grid.labels[row, column])
    both = np.column_stack([first, model.study(claims)])
    model.heads["together"] = tuning.logistic(both, np.array(truth), 2)
    return {name: torch.tensor(weights) for name, weights in model.heads.items()}


def build(run: Run) -> list[Row]:
    rng = random.Random(run.seed)
    torch.manual_seed(run.seed)
    grids = list(_grids(run, run.size(1, 3), rng))
    quick, head, scores = _train_quick(grids)
    careful = _train_careful(grids, scores, run.size(32, 16_000), rng)
    model, held_out = Matcher(quick, careful, {"quick": head}), list(held_out_grids(run))
    heads = calibrate(model, held_out)
    tuning.save(
        run.out / "matcher.safetensors", quick=tuning.delta(quick), careful=tuning.delta(careful), heads=heads
    )
    pairs = [
        (label, chance >= 0.5)
        for grid in held_out[::5]
        for column, subject in enumerate(grid.subjects)
        for label, chance in zip(
            grid.labels[:, column], model.match([subject], grid.passages)[:, 0], strict=False
        )
    ]
    return [
        {
            "model": "matcher",
            "measure": name,
            "value": share(found == label for label, found in pairs if label == kind),
        }
        for name, kind in (("spans on a topic found", True), ("spans off it passed over", False))
    ]
