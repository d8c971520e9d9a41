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
"""The corpus's documents that a stage reads, unless it names others."""


class Stage(NamedTuple):
    """How many examples of each kind it takes, and its learning rate."""

    documents: int
    squad: int
    relations: int
    answers: int
    comparisons: int
    histories: Sequence[str]
    """For each pass over the histories, the first digits of the files that it reads."""
    distractions: int
    rate: float
    series: str = SERIES
    misses: int = 1
    """Wrong statements for each question of a history."""
    skimmed: int = 0
    """If not 0, the shipped quick judge picks those from so many that search would bring."""
    mined: Sequence[str] = ()
    """Further files of histories, which are searched for the shipped judges' mistakes."""


_ALL = "[a-z]"
_EVERYDAY = ("90", "91", "92", "93", "94")
STAGES = (
    Stage(6800, 1100, 1200, 3000, 4200, "00", 0, 8e-4),
    Stage(350, 200, 100, 100, 200, "1", 250, 4e-4),
    Stage(1500, 3000, 400, 1000, 1000, "1234", 300, 6e-4, "[m-s]"),
    Stage(1800, 2200, 500, 600, 800, "013567", 400, 6e-4, _ALL, misses=3),
    Stage(500, 600, 150, 300, 500, ("6", "31", "73"), 100, 2.5e-4, _ALL, misses=2),
    Stage(800, 1000, 250, 300, 450, ("8", "11", "32"), 100, 6e-4, _ALL, misses=2, skimmed=8),
    Stage(800, 1200, 300, 400, 600, (*_EVERYDAY, "12", "33", "62", "72", "807"), 150, 5e-4, _ALL, 3, 6),
    Stage(
        800, 1200, 300, 400, 600, ("61", "811", "902"), 0, 5e-4, _ALL, 2, 6, mined=("92", "93", "94", "95")
    ),
)
QUICK_STAGES = (
    Stage(13000, 5000, 1500, 5000, 0, "01", 500, 8e-4, "[a-s]"),
    Stage(2500, 2500, 500, 1500, 0, "1234", 500, 6e-4, "[a-s]", misses=2),
    Stage(2500, 2500, 600, 1000, 0, "134567", 300, 5e-4, _ALL, misses=3),
    Stage(3500, 4000, 900, 1200, 0, (*"13678", *_EVERYDAY), 300, 6e-4, _ALL, misses=3),
)


def mixture(stage: Stage, run: Run, rng: random.Random) -> list[Example]:
    def some(found: Iterable[Example], size: int | None) -> list[Example]:
        return list(islice(islice(found, size), run.size(2, None)))

    documents = list(examples.from_documents(corpus.samples(False, stage.series)[: run.size(2, None)], rng))
    names = relations.read_names(json.loads(run.dataset("redocred/dev_revised.json").read_text("utf-8")))
    own = threads.read(False)
    natural, mined = (
        [one for series in files for one in histories.read(False, series)]
        for files in (stage.histories, stage.mined)
    )
    return [
        *some(rng.sample(documents, len(documents)), stage.documents),
        *some(examples.from_squad(run.dataset("squad2/dev.jsonl"), rng), stage.squad),
        *some(relations.examples(names, rng), stage.relations),
        *some(threads.answers(own, rng), stage.answers),
        *some(threads.comparisons(own, rng), stage.comparisons),
        *some(history_examples.examples(natural, rng, stage.misses, stage.skimmed), None),
        *some((one for history in mined for one in history_examples.mistakes(history, run.seed)), None),
        *some(history_examples.distractions(natural, rng), stage.distractions),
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
