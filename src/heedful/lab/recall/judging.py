"""Trains the two judges, in stages."""

import json
import random
from collections.abc import Iterable, Sequence
from itertools import islice
from typing import Any, NamedTuple

import torch

from heedful.lab.gate import corpus, tuning
from heedful.lab.recall import examples, histories, history_examples, relations, threads
from heedful.lab.recall.examples import Example
from heedful.lab.recall.network import Network
from heedful.lab.recall.quick_network import QuickNetwork
from heedful.lab.runs import Row, Run

SERIES = "[a-l]"
"""The corpus's documents that the first stages read."""


class Counts(NamedTuple):
    """How many examples of each kind a stage takes."""

    documents: int
    squad: int
    relations: int
    answers: int
    comparisons: int
    distractions: int


class Stage(NamedTuple):
    counts: Counts
    rate: float
    histories: str
    """For each pass over the histories, the first digits of the files that it reads."""
    series: str = "[a-z]"
    """The corpus's documents that it reads."""
    misses: int = 1
    """Wrong statements for each question of a history."""
    skimmed: int = 0
    """If not 0, the shipped quick judge picks those from so many that search would bring."""
    mined: str = ""
    """Further files of histories, which are searched for the shipped judges' mistakes."""


STAGES = (
    Stage(Counts(6800, 1100, 1200, 3000, 4200, 0), 8e-4, "0 0", SERIES),
    Stage(Counts(350, 200, 100, 100, 200, 250), 4e-4, "1", SERIES),
    Stage(Counts(1500, 3000, 400, 1000, 1000, 300), 6e-4, "1 2 3 4", "[m-s]"),
    Stage(Counts(1800, 2200, 500, 600, 800, 400), 6e-4, "0 1 3 5 6 7", misses=3),
    Stage(Counts(500, 600, 150, 300, 500, 100), 2.5e-4, "6 31 73", misses=2),
    Stage(Counts(800, 1000, 250, 300, 450, 100), 6e-4, "8 11 32", misses=2, skimmed=8),
    Stage(Counts(800, 1200, 300, 400, 600, 150), 5e-4, "90 91 92 93 94 12 33 62 72 807", misses=3, skimmed=6),
    Stage(Counts(800, 1200, 300, 400, 600, 0), 5e-4, "61 811 902", misses=2, skimmed=6, mined="93 94 95"),
    Stage(Counts(400, 500, 150, 350, 1300, 100), 2.5e-4, "803 813 958", misses=2, skimmed=6),
)
QUICK_STAGES = (
    Stage(Counts(13000, 5000, 1500, 5000, 0, 500), 8e-4, "0 1", "[a-s]"),
    Stage(Counts(2500, 2500, 500, 1500, 0, 500), 6e-4, "1 2 3 4", "[a-s]", misses=2),
    Stage(Counts(2500, 2500, 600, 1000, 0, 300), 5e-4, "1 3 4 5 6 7", misses=3),
    Stage(Counts(3500, 4000, 900, 1200, 0, 300), 6e-4, "1 3 6 7 8 90 91 92 93 94", misses=3),
    Stage(Counts(3000, 3500, 800, 1000, 0, 200), 4e-4, "6 7 8 90 95", misses=3, mined="93 94 95"),
)


def mixture(stage: Stage, run: Run, rng: random.Random) -> list[Example]:
    def some(found: Iterable[Example], size: int | None) -> list[Example]:
        return list(islice(islice(found, size), run.size(2, None)))

    documents = list(examples.from_documents(corpus.samples(False, stage.series)[: run.size(2, None)], rng))
    names = relations.read_names(json.loads(run.dataset("redocred/dev_revised.json").read_text("utf-8")))
    own, counts = threads.read(False), stage.counts
    natural, mined = (
        [one for series in files.split() for one in histories.read(False, series)]
        for files in (stage.histories, stage.mined)
    )
    return [
        *some(rng.sample(documents, len(documents)), counts.documents),
        *some(examples.from_squad(run.dataset("squad2/dev.jsonl"), rng), counts.squad),
        *some(relations.examples(names, rng), counts.relations),
        *some(threads.answers(own, rng), counts.answers),
        *some(threads.comparisons(own, rng), counts.comparisons),
        *some(history_examples.examples(natural, rng, stage.misses, stage.skimmed), None),
        *some((one for history in mined for one in history_examples.mistakes(history, run.seed)), None),
        *some(history_examples.distractions(natural, rng), counts.distractions),
    ]


def _train(network: Network | QuickNetwork, stages: Sequence[Stage], name: str, run: Run) -> list[Row]:
    """Each stage starts from the file that the one before wrote, so `--set stages=2` takes up an earlier run."""
    file = run.out / f"{name}.safetensors"
    for number in map(int, run.choices("stages", [str(n + 1) for n in range(len(stages))])):
        if number > 1:
            network.load(file)
        stage, rng = stages[number - 1], random.Random(run.seed + number - 1)
        batches: Sequence[Any] = network.batches(mixture(stage, run, rng), rng)
        tuning.fit([network], batches, network.loss, stage.rate, f"{name}, stage {number}")
        network.save(file)
    return []


def build(run: Run) -> list[Row]:
    torch.manual_seed(run.seed)
    return _train(Network(), STAGES, "judge", run)


def build_quick(run: Run) -> list[Row]:
    torch.manual_seed(run.seed)
    return _train(QuickNetwork(), QUICK_STAGES, "quick-judge", run)
