"""Trains and tests a supervised benchmark under each of its conditions."""

import functools
import random
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from heedful.lab import parallel
from heedful.lab.latent.benchmark import Benchmark
from heedful.lab.latent.findings import Scores, Summary, over_items
from heedful.lab.latent.retrieval import Retrieval, hit, open_retrieval
from heedful.lab.latent.supervised import Reader, Training, train
from heedful.lab.runs import Row, Run, Tables

DISTRACTORS = (0, 1, 2, 4, 6)


@dataclass(frozen=True)
class Condition:
    retrieval: str = "none"
    size: Mapping[str, Any] = field(default_factory=dict)
    """Changes to the benchmark."""
    batches: int = 1
    lengths: int = 1
    """The batch and the longest sequence, as multiples of the study's."""
    beside: Sequence[str] = ()
    """Other retrievers to test the trained model with."""
    repeated: bool = False
    """Whether it is run for each of the study's seeds."""
    rounds: int = 1
    """The steps, as a multiple of the study's."""
    training: Mapping[str, Any] = field(default_factory=dict)
    """Other changes to the training."""


class Task:
    """A benchmark whose tests are answered in one pass."""

    distractors = True

    def __init__(self, benchmark: Benchmark) -> None:
        self.benchmark = benchmark

    def score(self, reader: Reader, test: str, contexts: list[list[int]]) -> list[float]:
        return reader.accuracy(self.benchmark.tests[test], contexts)

    def keepsakes(self) -> Any:
        """Whatever the tests left that is worth drawing."""
        return None


@dataclass
class Trial:
    """One trained model's results. `hits` and `sweep` are of the study's latent tests."""

    seconds: float
    scores: dict[str, Scores] = field(default_factory=dict)
    """By the retriever that was used in the tests."""
    hits: dict[str, list[bool]] = field(default_factory=dict)
    sweep: dict[int, list[float]] = field(default_factory=dict)
    keepsakes: Any = None


@dataclass(frozen=True)
class Study:
    task: Callable[[Any, int], Task]
    size: Any
    training: Training
    conditions: Mapping[str, Condition]
    latent: Sequence[str] = ("latent",)
    seeds: int = 1
    distractors: Sequence[int] = DISTRACTORS
    omitted: Sequence[str] = ()
    """Tests of the benchmark that the study leaves out."""

    def trials(self, run: Run) -> dict[str, list[Trial]]:
        """`--set` may give conditions, seeds, steps, batch, tests (how many of each) and retriever=MODULE:NAME."""
        conditions = dict(self.conditions)
        if "retriever" in run.options:
            conditions["yours"] = Condition(run.options["retriever"], repeated=True)
        seeds, found = run.number("seeds", 1, self.seeds), {}
        for name in run.choices("conditions", list(conditions)):
            runs = [replace(run, seed=run.seed + n) for n in range(seeds if conditions[name].repeated else 1)]
            found[name] = [self._trial(one, name, conditions[name]) for one in runs]
        return found

    def _trial(self, run: Run, name: str, condition: Condition) -> Trial:
        size, training = replace(self.size, **condition.size), replace(self.training, **condition.training)
        steps, batch = (
            run.number(key, getattr(training, key), getattr(training, key)) for key in ("steps", "batch")
        )
        training = replace(
            training,
            steps=steps * condition.rounds,
            batch=batch * condition.batches,
            length=training.length * condition.lengths,
        )
        tests, label = run.number("tests", 8, 1_000_000), f"{run.name}-{name}"

        def work() -> Trial:
            task = self.task(size, run.seed)
            task.benchmark.tests = {
                test: items[:tests]
                for test, items in task.benchmark.tests.items()
                if test not in self.omitted
            }
            reader = Reader(task.benchmark, training, run.seed, parallel.join())
            opened = functools.cache(lambda name: open_retrieval(name, task.benchmark, task.distractors))
            checkpoint = run.checkpoint(label, size, training, condition.retrieval)
            trial = Trial(train(reader, opened(condition.retrieval), run.seed, checkpoint))
            self._test(trial, task, reader, condition, opened)
            return trial

        return run.once(f"{label}-tested", work, size, training, condition, tests)

    def _test(
        self,
        trial: Trial,
        task: Task,
        reader: Reader,
        condition: Condition,
        opened: Callable[[str], Retrieval],
    ) -> None:
        tests = task.benchmark.tests

        def retrieved(retriever: str, test: str, count: int) -> list[list[int]]:
            rng = random.Random(test)
            return [opened(retriever)(item, None, count, rng) for item in tests[test]]

        for retriever in (condition.retrieval, *condition.beside):
            contexts = {test: retrieved(retriever, test, reader.training.retrieved) for test in tests}
            trial.scores[retriever] = {test: task.score(reader, test, contexts[test]) for test in tests}
            trial.keepsakes = trial.keepsakes or task.keepsakes()
            if retriever not in ("none", "irrelevant"):
                pairs = (
                    pair for test in self.latent for pair in zip(tests[test], contexts[test], strict=True)
                )
                trial.hits[retriever] = [hit(*pair) for pair in pairs]
        for count in self.distractors if task.distractors and condition.retrieval in trial.hits else ():
            contexts = {test: retrieved(condition.retrieval, test, count + 1) for test in self.latent}
            trial.sweep[count] = [
                one for test in self.latent for one in task.score(reader, test, contexts[test])
            ]


def pooled(trials: Mapping[str, Sequence[Trial]]) -> dict[str, Scores]:
    """Each condition's scores over all its seeds. A retriever that was only tested with gets a name of its own."""
    found: dict[str, Scores] = {}
    for name, some in trials.items():
        for place, (retriever, tests) in enumerate(some[0].scores.items()):
            scores = {
                test: [one for trial in some for one in trial.scores[retriever][test]] for test in tests
            }
            found[_label(name, retriever, place)] = scores
    return found


def tables(trials: Mapping[str, Sequence[Trial]], summary: Summary = over_items) -> Tables:
    rows, sweeps = [], []
    for name, some in trials.items():
        minutes = round(sum(trial.seconds for trial in some) / len(some) / 60, 1)
        for place, (retriever, tests) in enumerate(some[0].scores.items()):
            rows.append(
                {
                    "condition": _label(name, retriever, place),
                    **{test: summary([trial.scores[retriever][test] for trial in some]) for test in tests},
                    "hit rate": summary([trial.hits.get(retriever, ()) for trial in some]),
                    "seeds": len(some),
                    "minutes": None if place else minutes,
                }
            )
        if counts := some[0].sweep:
            sweep = {str(n): summary([trial.sweep[n] for trial in some]) for n in counts}
            sweeps.append({"condition": name, **sweep})
    return {"Accuracy": rows} | (
        {"Latent accuracy against the number of distractors": sweeps} if sweeps else {}
    )


def by_seed(trials: Mapping[str, Sequence[Trial]], first: int, score: Callable[[Trial], float]) -> list[Row]:
    """One figure for each trained model. `first` is the run's seed."""
    return [
        {"condition": name, **{f"seed {n}": round(score(trial), 4) for n, trial in enumerate(some, first)}}
        for name, some in trials.items()
    ]


def _label(condition: str, retriever: str, place: int) -> str:
    return f"{condition}, tested with {retriever}" if place else condition
