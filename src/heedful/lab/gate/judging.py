"""Trains the judge on the corpus's questions, on made-up relations, and on Re-DocRED's sentences."""

import itertools
import json
import random
import re
from collections.abc import Iterator, Sequence
from typing import Any

import torch
from tokenizers import Encoding
from torch import Tensor

from heedful.lab.gate import corpus, relations, tuning
from heedful.lab.gate.relations import Pair
from heedful.lab.runs import Row, Run
from heedful.lab.stats import share
from heedful.models.backbone import Backbone
from heedful.models.encoder import DEFAULT_ENCODER, open_encoder
from heedful.recall import judge
from heedful.recall.judge import Judge, exhibit


def _from_samples(samples: Sequence[corpus.Sample], rng: random.Random) -> Iterator[Pair]:
    """Each question's wrong spans are those most like it, as search would bring them."""
    encoder = open_encoder(DEFAULT_ENCODER)
    for sample in samples:
        asked = [(question, line) for question, line, _ in sample.answered] + [
            (q, -1) for q in sample.unanswered
        ]
        vectors = encoder.encode([line.text for line in sample.lines] + [question for question, _ in asked])
        for (question, answer), vector in zip(asked, vectors[len(sample.lines) :], strict=True):
            nearest = [int(n) for n in (-vectors[: len(sample.lines)] @ vector).argsort() if n != answer]
            wrong = nearest[: 1 + (rng.random() < 0.5)]
            for number in [answer] * (answer >= 0) + wrong:
                line = sample.lines[number]
                # The span before may have been withheld, and then the one before that stands in.
                earlier = [
                    one for n, one in enumerate(sample.lines[:number]) if n != answer or rng.random() < 0.4
                ]
                before = earlier[-1].text if earlier and (line.continues or rng.random() < 0.75) else ""
                yield question, exhibit(line.text, line.speaker, line.heading, before), number == answer


def _from_wikipedia(articles: Sequence[dict[str, Any]], rng: random.Random) -> Iterator[Pair]:
    known = {relation.wikidata: relation for relation in relations.RELATIONS}
    for article in itertools.cycle(articles):
        sentences = [re.sub(r" (?=[,.;:)]|'s)|(?<=\() ", "", " ".join(words)) for words in article["sents"]]
        usable = [one for one in article["labels"] if one["r"] in known and one["r"] != "P27"]
        if not usable:
            continue
        label = rng.choice(usable)
        head, tail = (article["vertexSet"][label[side]] for side in "ht")
        heads, tails = ({mention["sent_id"] for mention in side} for side in (head, tail))
        right = [n for n in label["evidence"] if n in tails and heads & {n, n - 1}]
        wrong = [n for n in range(len(sentences)) if n not in tails and heads & {n, n - 1}]
        question = relations.fill(known[label["r"]].forward, head[0]["name"], "", rng)
        for number in [right[0], rng.choice(wrong)] if right and wrong else ():
            before = sentences[number - 1] if number else ""
            yield question, exhibit(sentences[number], before=before), number == right[0]


def build(run: Run) -> list[Row]:
    rng = random.Random(run.seed)
    torch.manual_seed(run.seed)
    articles = json.loads(run.dataset("redocred/dev_revised.json").read_text("utf-8"))
    made_up, real = relations.pairs(relations.read_names(articles), rng), _from_wikipedia(articles, rng)
    backbone = Backbone(judge.BACKBONE, kind="AutoModelForSequenceClassification")
    tuning.add_delta(backbone, rank=16)
    batches = []
    for _ in range(run.size(1, 2)):
        pairs = list(_from_samples(corpus.samples(False)[: run.size(2, None)], rng))
        pairs += [*itertools.islice(made_up, len(pairs) * 2 // 5), *itertools.islice(real, len(pairs) // 14)]
        encodings = backbone.tokens([pair[:2] for pair in pairs], 160)
        examples = list(zip(encodings, (pair[2] for pair in pairs), strict=True))
        batches += tuning.bucketed(examples, 32, lambda example: len(example[0]), rng)

    def loss(batch: list[tuple[Encoding, bool]]) -> Tensor:
        odds = backbone.forward([encoding for encoding, _ in batch])[0].logits[:, 0] * judge.SCALE
        targets = odds.new_tensor([0.99 if answers else 0.01 for _, answers in batch])
        return torch.nn.functional.binary_cross_entropy_with_logits(
            odds, targets, pos_weight=odds.new_tensor(1.5)
        )

    tuning.fit([backbone.model], batches, loss, 4e-4, "judge")
    tuning.save(run.out / "judge.safetensors", delta=tuning.delta(backbone))
    held_out = list(_from_samples(corpus.samples(True)[: run.size(2, None)], rng))
    found = list(
        zip(
            held_out,
            Judge(run.out / "judge.safetensors").odds([pair[:2] for pair in held_out]) > 0,
            strict=True,
        )
    )
    return [
        {
            "model": "judge",
            "measure": name,
            "value": share(said == kind for pair, said in found if pair[2] == kind),
        }
        for name, kind in (("answering spans accepted", True), ("look-alike spans turned down", False))
    ]
