"""Runs a subject through episodes, and turns what it answered into the paper's measures."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from statistics import harmonic_mean
from typing import Any, NamedTuple

import numpy as np
import torch

from heedful.lab.neural.exams import Episode, Exams
from heedful.lab.neural.losses import Outcome
from heedful.lab.neural.subjects import Subject
from heedful.lab.runs import Row, Tables
from heedful.lab.stats import Estimate, bootstrap, share
from heedful.neural.slots import Kind

FACTS = ("accuracy", "specificity", "selectivity")


class Record(NamedTuple):
    seen: int
    """How many documents had been written."""
    document: int
    """Which of them the probe is about, from 1."""
    measure: str
    wrapped: bool
    """Whether a format had been adopted."""
    targeted: bool
    """Whether the instruction asked to learn its category alone."""
    outcome: Outcome


@torch.no_grad()
def examine(
    subject: Subject,
    episodes: Sequence[Episode],
    reviews: Collection[int] = (),
    reviewed: Collection[str] = FACTS,
) -> list[Record]:
    """Each document is probed once it is written. After `reviews` documents, so are the earlier ones."""
    records = []
    for episode in episodes:
        subject.reset()
        wrapper = None
        for seen, document in enumerate(episode, 1):
            subject.memorize(document.text, document.told)
            wrapper = document.wrapper if document.adopts else wrapper
            asked = [(seen, probe) for probe in document.probes]
            for number, earlier in enumerate(episode[: seen - 1] if seen in reviews else (), 1):
                asked += [(number, probe) for probe in earlier.probes if probe.measure in reviewed]
            outcomes = (
                subject.answer([replace(probe, wrapper=wrapper) for _, probe in asked]) if asked else []
            )
            for (number, probe), outcome in zip(asked, outcomes, strict=True):
                targeted = all(piece.kind != Kind.REFUSE for piece in episode[number - 1].pieces)
                records.append(Record(seen, number, probe.measure, wrapper is not None, targeted, outcome))
    return records


def newest(records: Sequence[Record]) -> list[Record]:
    return [record for record in records if record.document == record.seen]


def accuracy(records: Sequence[Record], among: Callable[[Record], bool]) -> Estimate | None:
    return share(one.outcome.right for one in records if one.measure == "accuracy" and among(one))


def facts(records: Sequence[Record]) -> Row:
    rights = {name: [one.outcome.right for one in records if one.measure == name] for name in FACTS}
    score = bootstrap(
        lambda *groups: harmonic_mean([float(group.mean()) for group in groups]), *rights.values()
    )
    return {name: share(some) for name, some in rights.items()} | {"harmonic mean": score}


def refusals(records: Sequence[Record]) -> Row:
    due = [one.outcome.refused for one in records if one.measure == "refusal"]
    undue = [one.outcome.refused for one in records if one.measure != "refusal"]

    def f1(due: np.ndarray, undue: np.ndarray) -> float:
        return 2 * due.sum() / (len(due) + due.sum() + undue.sum())

    precision = share(one.measure == "refusal" for one in records if one.outcome.refused)
    return {
        "refusal precision": precision,
        "refusal recall": share(due),
        "refusal F1": bootstrap(f1, due, undue),
    }


def formats(records: Sequence[Record]) -> Row:
    return {
        "format accuracy": share(one.outcome.formatted for one in records if one.wrapped),
        "format selectivity": share(not one.outcome.opens_markup for one in records if not one.wrapped),
    }


class Sample(NamedTuple):
    """How many episodes of each kind."""

    short: int
    long: int
    targeted: int
    composed: int
    length: int = 10
    """Of a short episode; a long one has twice as many documents."""


SMOKE, COMPARED = Sample(1, 0, 1, 1, 2), Sample(4, 1, 3, 20)
SHIPPED, PAPER = Sample(20, 4, 4, 40), Sample(216, 108, 216, 500)


def sit(
    subject: Subject, exams: Callable[[str], Exams], sample: Sample, seed: int, heatmap: bool = False
) -> dict[str, Any]:
    """All three experiments. A smaller sample is the beginning of a larger one."""
    short, long, targeted, composed = (exams(f"{seed}/{name}") for name in Sample._fields[:4])
    length = sample.length
    episodes = [short.behaviours(length) for _ in range(sample.short)]
    episodes += [long.behaviours(2 * length) for _ in range(sample.long)]
    reviews = range(2, length + 1, 2) if heatmap else ()
    return {
        "behaviours": examine(subject, episodes, (length, 2 * length), ["accuracy"]),
        "targeted": examine(subject, [targeted.targeted(length) for _ in range(sample.targeted)], reviews),
        "composed": examine(subject, [composed.composed() for _ in range(sample.composed)]),
    }


def tables(found: Mapping[str, Mapping[str, Any]]) -> Tables:
    def rows(experiment: str, make: Callable[[Sequence[Record]], Row]) -> list[Row]:
        return [{"model": name, **make(one[experiment])} for name, one in found.items() if one[experiment]]

    def second(records: Sequence[Record]) -> Row:
        return facts(newest(records)) | {
            "held-out categories": accuracy(newest(records), lambda one: one.targeted)
        }

    def retention(records: Sequence[Record]) -> Row:
        return {
            "oldest of 10": accuracy(records, lambda one: (one.seen, one.document) == (10, 1)),
            "all of 10": accuracy(records, lambda one: one.seen == 10),
            "oldest 10 of 20": accuracy(records, lambda one: one.seen == 20 and one.document <= 10),
        }

    every = {
        "Facts, formats and refusals: the newest document's facts": rows("behaviours", second),
        "Its refusals and formats": rows(
            "behaviours", lambda some: refusals(newest(some)) | formats(newest(some))
        ),
        "Accuracy on earlier documents": rows("behaviours", retention),
        "Targeted facts: the newest document": rows("targeted", lambda some: facts(newest(some))),
        "Composed instructions": rows(
            "composed", lambda some: facts(some) | {"refusal F1": refusals(some)["refusal F1"]}
        ),
    }
    return {title: some for title, some in every.items() if some}
