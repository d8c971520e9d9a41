"""Each supervised benchmark's sizes, training and conditions, for a run's preset."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from heedful.lab.latent import cloning, codebooks, reversals, semantic
from heedful.lab.latent.benchmark import Benchmark
from heedful.lab.latent.model import Shape
from heedful.lab.latent.studies import Condition, Study, Task
from heedful.lab.latent.supervised import Training
from heedful.lab.runs import Run

_SMOKE = Training(Shape(1, 16, 32, 2, echo=1), steps=3, batch=4, rate=1e-2, retrieved=2, muon=True)
_PAPER_STEPS = 100_000  # The paper doesn't say how long it trained.


def _small(shape: Shape, steps: int, batch: int, rate: float = 1e-2) -> Training:
    return Training(shape, steps, batch, rate, muon=True, decay=0.02)


def _task(generate: Callable[[Any, int], Benchmark]) -> Callable[[Any, int], Task]:
    return lambda size, seed: Task(generate(size, seed))


def of_reversals(run: Run) -> Study:
    size = run.size(reversals.Size(8, 2, 4), reversals.Size(500, 8, 200), reversals.Size())
    training = run.size(
        _SMOKE, _small(Shape(2, 64, 192, 4, echo=2), 1600, 128), Training(Shape(), _PAPER_STEPS, 1024, 3e-5)
    )
    conditions = {
        "baseline": Condition(repeated=True),
        "oracle": Condition("oracle", repeated=True),
        "associates": Condition("associates", repeated=True),
        "associates-twice": Condition("associates", repeated=True, rounds=2),
        "recall": Condition("recall"),
        "lookup": Condition("lookup"),
        "no-examples": Condition("oracle", {"both": 0.0}),
        "irrelevant": Condition("irrelevant"),
        "larger-batch": Condition(batches=4),
    }
    seeds = run.size(1, 3, 4)
    return Study(_task(reversals.generate), size, training, conditions, seeds=seeds, omitted=["in context"])


def of_codebooks(run: Run) -> Study:
    size = run.size(
        codebooks.Size(8, 6, 12, 4, 2, 2), codebooks.Size(1600, 8, 32, 256, 3, 16), codebooks.Size()
    )
    paper = Training(Shape(), _PAPER_STEPS, 1024, 1e-3, retrieved=7)
    training = run.size(
        _SMOKE,
        replace(_small(Shape(2, 64, 256, 2, echo=3, heading=True), 2400, 64, 6e-3), retrieved=2),
        paper,
    )
    conditions = {
        "baseline": Condition(repeated=True),
        "oracle": Condition("oracle", beside=["lookup"], repeated=True),
        "lookup": Condition("lookup", repeated=True),
        "no-examples": Condition("oracle", {"in_context": False}),
        "larger-batch": Condition(batches=run.size(2, 2, 8)),
    }
    return Study(_task(codebooks.generate), size, training, conditions, seeds=run.size(1, 1, 4))


def of_semantic(run: Run) -> Study:
    size = run.size(semantic.Size(2, 1, (6, 8), 8), semantic.Size(2, 12, (2, 4), 150), semantic.Size())
    paper = Training(Shape(), _PAPER_STEPS, 1024, 2e-3, retrieved=7)
    training = run.size(_SMOKE, _small(Shape(2, 64, 192, 4, echo=2), 1000, 48), paper)
    real = run.size("lookup", "recall")  # Recall's index of even the smallest trees takes more than seconds.
    conditions = {
        f"{cues}-{name}": Condition(
            retrieval, {"strong_cues": cues == "strong"}, beside=beside, repeated=True
        )
        for cues in ("strong", "reduced")
        for name, retrieval, beside in (
            ("baseline", "none", ()),
            ("oracle", "oracle", (real,)),
            ("lookup", "lookup", ()),
        )
    }
    return Study(_task(semantic.generate), size, training, conditions, semantic.TESTS[1:], run.size(1, 1, 4))


def of_cloning(run: Run) -> Study:
    size = run.size(
        cloning.Size(2, 3, 30, 4, 8, True), cloning.Size(24, 3, 800, 20, 500, True), cloning.Size()
    )
    small = replace(_small(Shape(2, 96, 384, 2, heading=True), 3200, 64, 6e-3), retrieved=2, length=10)
    training = run.size(_SMOKE, small, Training(Shape(), _PAPER_STEPS, 64, 1e-3))
    conditions = {
        "baseline": Condition(),
        "oracle": Condition("oracle", beside=["views", "lookup"]),
        "views": Condition("views"),
        "larger-batch": Condition(batches=run.size(2, 2, 4)),
        "longer": Condition(lengths=4),
    }
    return Study(cloning.Cloning, size, training, conditions)


STUDIES = {
    "reversals": of_reversals,
    "codebooks": of_codebooks,
    "semantic": of_semantic,
    "cloning": of_cloning,
}
