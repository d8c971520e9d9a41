"""Trains the judge: whether a statement answers a question, and how a later one bears on an earlier."""

import json
import random
from collections.abc import Iterable, Sequence
from itertools import islice
from typing import NamedTuple

import torch

from heedful.lab.gate import corpus, tuning
from heedful.lab.recall import examples, histories, relations, threads
from heedful.lab.recall.examples import Example
from heedful.lab.recall.network import Network
from heedful.lab.runs import Row, Run

SERIES = "[a-l]"
"""The corpus's documents that it reads."""


class Stage(NamedTuple):
    """How many examples of each kind it takes, and its learning rate."""

    documents: int
    squad: int
    relations: int
    answers: int
    comparisons: int
    histories: Sequence[str]
    """For each pass over the histories, the first digit of the files that it reads."""
    distractions: int
    rate: float


STAGES = (
    Stage(6800, 1100, 1200, 3000, 4200, "00", 0, 8e-4),
    Stage(350, 200, 100, 100, 200, "1", 250, 4e-4),
)


def mixture(stage: Stage, run: Run, rng: random.Random) -> list[Example]:
    def some(found: Iterable[Example], size: int) -> list[Example]:
        return list(islice(found, min(size, run.size(2, size))))

    documents = list(examples.from_documents(corpus.samples(False, SERIES)[: run.size(2, None)], rng))
    names = relations.read_names(json.loads(run.dataset("redocred/dev_revised.json").read_text("utf-8")))
    own, natural = (
        threads.read(False),
        [one for series in stage.histories for one in histories.read(False, series)],
    )
    return [
        *some(rng.sample(documents, len(documents)), stage.documents),
        *some(examples.from_squad(run.dataset("squad2/dev.jsonl"), rng), stage.squad),
        *some(relations.examples(names, rng), stage.relations),
        *some(threads.answers(own, rng), stage.answers),
        *some(threads.comparisons(own, rng), stage.comparisons),
        *some(histories.examples(natural, rng), 2400),
        *some(histories.distractions(natural, rng), stage.distractions),
    ]


def build(run: Run) -> list[Row]:
    """Each stage starts from the file that the one before wrote, so `--set stages=2` takes up an earlier run."""
    torch.manual_seed(run.seed)
    network, file = Network(), run.out / "judge.safetensors"
    for number in map(int, run.choices("stages", [str(n + 1) for n in range(len(STAGES))])):
        if number > 1:
            network.load(file)
        stage, rng = STAGES[number - 1], random.Random(run.seed + number - 1)
        batches = network.batches(mixture(stage, run, rng), rng)
        tuning.fit([network], batches, network.loss, stage.rate, f"judge, stage {number}")
        network.save(file)
    return []
