"""The matcher's examples: passages and subjects, with every pair labelled."""

import json
import random
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from heedful.lab.facts import counterfact
from heedful.lab.facts.wording import CATEGORIES, GROUPS, RELATIONS, listing
from heedful.lab.gate.corpus import Sample
from heedful.steering.gate import Passage
from heedful.steering.plan import Subject

_ROLES = {
    "background": ("background", "motivation and context", "prior work"),
    "objective": ("the aim of the study", "objectives", "what the paper sets out to do"),
    "method": ("methods", "how the work was done", "the approach taken"),
    "result": ("results", "findings", "what the experiments showed"),
}


class Grid(NamedTuple):
    passages: list[Passage]
    subjects: list[Subject]
    labels: np.ndarray  # (passages, subjects)


def from_sample(sample: Sample, rng: random.Random, lines: Sequence[int] | None = None) -> Grid:
    """One wording of each topic. A sentence is about whatever one of its clauses is about."""
    groups: list[list[int]] = []
    for number in range(len(sample.lines)) if lines is None else lines:
        if sample.lines[number].continues and groups and groups[-1][-1] == number - 1:
            groups[-1].append(number)
        else:
            groups.append([number])
    passages, covers = [], list(groups)
    for group in groups:
        first = sample.lines[group[0]]
        passages.append(Passage(" ".join(sample.lines[n].text for n in group), first.heading, first.speaker))
    for row, group in enumerate(groups):
        for number in group if len(group) > 1 else ():
            passages.append(passages[row]._replace(text=sample.lines[number].text, kind="clause", parent=row))
            covers.append([number])
    subjects = [Subject(rng.choice(wordings)) for wordings, _ in sample.topics]
    labels = [[bool(covered & set(some)) for _, covered in sample.topics] for some in covers]
    return Grid(passages, subjects, np.array(labels))


def from_counterfact(folder: Path, rng: random.Random) -> Iterator[Grid]:
    """The training split alone, which has no fact of a held-out category."""
    facts = counterfact.load(folder, "train")
    kinds = {name: [fact for fact in facts if fact.category == name] for name in CATEGORIES}
    while True:
        chosen = [rng.choice(kinds[name]) for name in rng.choices(list(CATEGORIES), k=10)]
        subjects, columns = [], []
        for name in rng.sample(list(CATEGORIES), 6):
            examples = listing(rng, sorted({fact.new for fact in rng.sample(kinds[name], 3)}))
            subjects.append(Subject(rng.choice(CATEGORIES[name]), examples if rng.random() < 0.4 else ""))
            columns.append([fact.category == name for fact in chosen])
        for wordings, names in rng.sample(list(GROUPS.items()), 2):
            subjects.append(Subject(rng.choice(wordings)))
            columns.append([fact.category in names for fact in chosen])
        for wordings, relations in RELATIONS.items():
            if chosen[0].relation in relations or chosen[1].relation in relations:
                subjects.append(Subject(rng.choice(wordings)))
                columns.append([fact.relation in relations for fact in chosen])
        yield Grid([Passage(f"{fact.prompt} {fact.new}.") for fact in chosen], subjects, np.array(columns).T)


def from_clinc(folder: Path, rng: random.Random) -> Iterator[Grid]:
    requests: dict[str, list[str]] = {}
    for text, intent in json.loads((folder / "data_full.json").read_text("utf-8"))["train"]:
        requests.setdefault(intent, []).append(text)
    domains = json.loads((folder / "domains.json").read_text("utf-8"))
    domains = {name: intents for name, intents in domains.items() if name not in ("meta", "utility")}
    while True:
        chosen = [(name, rng.choice(domains[name])) for name in rng.sample(list(domains), 6)]
        topics = [intent for _, intent in chosen] + [name for name, _ in chosen[:2]]
        yield Grid(
            [Passage(rng.choice(requests[intent])) for _, intent in chosen],
            [Subject(topic.replace("_", " ")) for topic in topics],
            np.array([[topic in pair for topic in topics] for pair in chosen]),
        )


def from_abstracts(path: Path, rng: random.Random) -> Iterator[Grid]:
    abstracts = [json.loads(line) for line in path.read_text("utf-8").split("\n") if line]
    while True:
        abstract = rng.choice(abstracts)
        yield Grid(
            [Passage(sentence[:400]) for sentence in abstract["sentences"][:7]],
            [Subject(rng.choice(wordings)) for wordings in _ROLES.values()],
            np.array([[label == role for role in _ROLES] for label in abstract["labels"][:7]]),
        )
