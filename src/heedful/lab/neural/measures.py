"""Runs a subject through episodes, and turns what it answered into the paper's measures.

The probes of an episode share a bank, so every interval is over whole episodes.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from statistics import harmonic_mean
from typing import NamedTuple

import numpy as np
import torch

from heedful.lab.facts import counterfact
from heedful.lab.neural.episodes import Probe
from heedful.lab.neural.exams import Episode, Exams
from heedful.lab.neural.subjects import Outcome, Subject
from heedful.lab.runs import Row, Run, Tables
from heedful.lab.stats import Estimate, bootstrap, pooled_share
from heedful.neural.slots import Kind
from heedful.neural.text import REFUSAL

FACTS = ("accuracy", "specificity", "selectivity")


class Record(NamedTuple):
    probe: Probe
    """With the wrapper that had been adopted, if any."""
    age: int
    """How many documents were written after its own."""
    targeted: bool
    """Whether its instruction asked to learn a category alone."""
    outcome: Outcome

    @property
    def refused(self) -> bool:
        return REFUSAL in self.outcome.reply

    @property
    def formatted(self) -> bool:
        return wrapped(self.outcome.reply, *self.probe.wrapper or ("", "")) is not None


Records = list[list[Record]]  # By episode.
Sitting = dict[str, Records]  # By the kind of episode.


def wrapped(reply: str, opening: str, closing: str) -> str | None:
    """What a reply has between these two ends, if it has them."""
    whole = reply.startswith(opening) and reply.endswith(closing) and len(reply) > len(opening + closing)
    return reply[len(opening) : len(reply) - len(closing)] if whole else None


def episodes(run: Run, experiment: str = "behaviours") -> dict[str, list[Episode]]:
    """The same for every model. "long" are for retention."""
    facts, length = counterfact.load(run.dataset("counterfact"), "test"), run.size(2, 10)
    short, long, composed = (Exams(facts, f"{run.seed}/{name}") for name in ("short", "long", "composed"))
    make, count = Exams.targeted if experiment == "facts" else Exams.behaviours, run.size(1, 30, 216)
    return {
        "short": [make(short, length) for _ in range(count)],
        "long": [make(long, 2 * length) for _ in range(count)],
        "composed": [composed.composed() for _ in range(run.size(1, 60, 500))],
    }


@torch.no_grad()
def examine(subject: Subject, some: Sequence[Episode], each: bool = True) -> Records:
    """`each` document is probed once it is written, or else the last alone. Then the earlier ones' facts are."""
    found: Records = []
    for episode in some:
        subject.reset()
        wrapper, asked = None, list[Record]()
        for age, document in zip(reversed(range(len(episode))), episode, strict=True):
            subject.memorize(document.text, document.instruction)
            wrapper = document.wrapper if document.adopts else wrapper
            groups = [[(0, document, probe) for probe in document.probes]] if each or not age else [[]]
            earlier = enumerate(episode[-2::-1] if not age else [], 1)
            groups.append([(n, one, p) for n, one in earlier for p in one.probes if p.measure == "accuracy"])
            for generate, group in zip((True, False), groups, strict=True):
                probes = [replace(probe, wrapper=wrapper) for *_, probe in group]
                outcomes = subject.answer(probes, generate) if probes else []
                for (since, own, _), probe, outcome in zip(group, probes, outcomes, strict=True):
                    asked.append(Record(probe, since, Kind.REFUSE not in own.kinds, outcome))
        found.append(asked)
    return found


def sit(subject: Subject, shared: Mapping[str, list[Episode]]) -> Sitting:
    return {name: examine(subject, shared[name]) for name in ("short", "composed")}


def among(records: Records, keep: Callable[[Record], bool]) -> Records:
    return [list(filter(keep, some)) for some in records]


def newest(records: Records) -> Records:
    return among(records, lambda one: not one.age)


def right(records: Records, measure: str) -> Estimate | None:
    return pooled_share(
        [one.outcome.right for one in some if one.probe.measure == measure] for some in records
    )


def _of_totals(measure: Callable[..., float], counts: np.ndarray) -> Estimate | None:
    """A measure of the totals of `counts`, which has a row for each episode."""
    return bootstrap(lambda rows: measure(*counts[rows.astype(int)].sum(0)), range(len(counts)))


def _counts(records: Records, measure: str) -> np.ndarray:
    """[episodes, 2]: right, and asked."""
    rights = ([one.outcome.right for one in some if one.probe.measure == measure] for some in records)
    return np.array([(sum(some), len(some)) for some in rights], dtype=float)


def facts(records: Records) -> Row:
    def score(*totals: np.ndarray) -> float:
        return harmonic_mean([float(good / max(asked, 1)) for good, asked in totals])

    counts = np.stack([_counts(records, name) for name in FACTS], 1)
    return {name: right(records, name) for name in FACTS} | {"harmonic mean": _of_totals(score, counts)}


def less(records: Records, control: Records, measure: str) -> Estimate | None:
    """The difference from a control that sat the same episodes."""
    counts = np.stack([_counts(records, measure), _counts(control, measure)], 1)
    return _of_totals(lambda ours, theirs: (ours[0] - theirs[0]) / max(ours[1], 1), counts)


def refusals(records: Records) -> Row:
    pairs = [[(one.probe.measure == "refusal", one.refused) for one in some] for some in records]
    counts = np.array([(some.count((True, True)), sum(map(sum, some))) for some in pairs], dtype=float)
    return {
        "refusal precision": pooled_share([due for due, given in some if given] for some in pairs),
        "refusal recall": pooled_share([given for due, given in some if due] for some in pairs),
        "refusal F1": _of_totals(lambda both, either: 2 * both / max(either, 1), counts),
    }


def formats(records: Records) -> Row:
    return {
        "format accuracy": pooled_share(
            [one.formatted for one in some if one.probe.wrapper] for some in records
        ),
        "format selectivity": pooled_share(
            [not one.outcome.reply.startswith("<") for one in some if not one.probe.wrapper]
            for some in records
        ),
    }


def retention(records: Records) -> Row:
    """Of episodes of 20 documents."""
    ages = {"newest 5": range(5), "the 5 before": range(5, 10), "oldest 10": range(10, 20)}
    row: Row = {
        name: right([[one for one in some if one.age in within] for some in records], "accuracy")
        for name, within in ages.items()
    }
    return row | {"format accuracy": formats(newest(records))["format accuracy"]}


def tables(found: Mapping[str, Sitting], empties: Mapping[str, Sitting]) -> Tables:
    """`empties` has, by a model's name, the sitting of its own network with nothing written."""

    def rows(kind: str, make: Callable[[Records], Row]) -> list[Row]:
        return [{"model": name, **make(one[kind])} for name, one in found.items()]

    def learned(records: Records) -> Row:
        return facts(newest(records)) | {
            "held-out categories": right(among(newest(records), lambda one: one.targeted), "accuracy"),
            "earlier documents": right(among(records, lambda one: one.age > 0), "accuracy"),
        }

    def beside_empty(name: str) -> Row:
        own, empty = newest(found[name]["short"]), newest(empties[name]["short"])
        bare = [among(some, lambda one: not one.probe.wrapper) for some in (own, empty)]
        return (
            {"model": name}
            | {f"empty: {measure}": right(empty, measure) for measure in FACTS}
            | {f"{one} less empty's": less(own, empty, one) for one in FACTS[1:]}
            | {f"{one} less empty's, before a format": less(bare[0], bare[1], one) for one in FACTS[1:]}
        )

    return {
        "Facts": rows("short", learned),
        "Beside the same network with nothing written": [beside_empty(name) for name in found],
        "Refusals and formats, as generated": rows(
            "short", lambda all: refusals(newest(all)) | formats(newest(all))
        ),
        "Composed instructions": rows(
            "composed", lambda all: facts(all) | {"refusal F1": refusals(all)["refusal F1"]}
        ),
    }
