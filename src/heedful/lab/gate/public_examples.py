"""Examples from public training sets, which keep the tagger from learning one writer's habits."""

import csv
import json
import random
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import accumulate
from pathlib import Path
from typing import Any

from heedful.intake.sentences import sentences
from heedful.lab.facts import counterfact
from heedful.lab.facts.wording import CATEGORIES, GROUPS, RELATIONS, listing
from heedful.lab.gate.corpus import Line
from heedful.lab.gate.examples import Example, Topic, occurrences
from heedful.lab.gate.own_examples import NAMES, names_topic

Examples = Iterator[Example]
_ROLES = {
    "background": ("background", "motivation and context", "prior work"),
    "objective": ("the aim of the study", "objectives", "what the paper sets out to do"),
    "method": ("methods", "how the work was done", "the approach taken"),
    "result": ("results", "findings", "what the experiments showed"),
}
_ENTITIES = {
    "ORG": ("names of organisations", "company and organisation names"),
    "LOC": ("place names", "cities and countries", "locations"),
    "TIME": ("dates", "dates and years"),
}


def _records(path: Path) -> list[dict[str, Any]]:
    return [json.loads(line) for line in path.read_text("utf-8").split("\n") if line]


def _where(wording: str, flags: Sequence[bool]) -> Topic:
    lines = [number for number, flag in enumerate(flags) if flag]
    return Topic(wording, frozenset(lines), whole=dict.fromkeys(lines, True))


def _spaced(text: str) -> str:
    """Undoes the spaces that a set's tokenizer put around punctuation."""
    return re.sub(r" (?=[,.;:)!?]|'s\b)|(?<=\() ", "", " ".join(text.split()))


def from_counterfact(folder: Path, rng: random.Random) -> Examples:
    """The training split alone, which has no fact of a held-out category."""
    facts = counterfact.load(folder, "train")
    kinds = {name: [fact for fact in facts if fact.category == name] for name in CATEGORIES}
    while True:
        chosen = [rng.choice(kinds[name]) for name in rng.choices(list(CATEGORIES), k=rng.randint(3, 8))]
        topics = []
        for name in sorted(
            {*(fact.category for fact in rng.sample(chosen, 3)), rng.choice(list(CATEGORIES))}
        ):
            examples = listing(rng, sorted({fact.new for fact in rng.sample(kinds[name], 3)}))
            wording = rng.choice(CATEGORIES[name]) + f", such as {examples}" * (rng.random() < 0.4)
            topics.append(_where(wording, [fact.category == name for fact in chosen]))
        wordings, names = rng.choice(list(GROUPS.items()))
        topics.append(_where(rng.choice(wordings), [fact.category in names for fact in chosen]))
        for wordings, relations in RELATIONS.items():
            if chosen[0].relation in relations:
                topics.append(_where(rng.choice(wordings), [fact.relation in relations for fact in chosen]))
        lines = [Line(f"{fact.prompt} {fact.new}.") for fact in chosen]
        yield Example(lines, rng.sample(topics, rng.randint(2, len(topics))))


def _from_requests(requests: Mapping[str, Sequence[str]], rng: random.Random) -> Examples:
    while True:
        intents = rng.sample(list(requests), rng.randint(2, 6))
        topics = [_where(one.replace("_", " "), [one == own for own in intents[1:]]) for one in intents[:4]]
        yield Example(
            [Line(rng.choice(requests[one])) for one in intents[1:]], rng.sample(topics, len(topics))
        )


def from_clinc(folder: Path, rng: random.Random) -> Examples:
    domains = json.loads((folder / "domains.json").read_text("utf-8"))
    requests = defaultdict(list)
    for text, intent in json.loads((folder / "data_full.json").read_text("utf-8"))["train"]:
        if intent not in domains["meta"]:
            requests[intent].append(text)
    return _from_requests(requests, rng)


def from_banking(path: Path, rng: random.Random) -> Examples:
    requests = defaultdict(list)
    with path.open(encoding="utf-8", newline="") as file:
        for row in csv.DictReader(file):
            requests[row["category"]].append(row["text"].strip())
    return _from_requests(requests, rng)


def from_abstracts(path: Path, rng: random.Random) -> Examples:
    abstracts = _records(path)
    while True:
        one = rng.choice(abstracts)
        topics = [
            _where(rng.choice(some), [own == role for own in one["labels"][:6]])
            for role, some in _ROLES.items()
        ]
        yield Example([Line(sentence[:300]) for sentence in one["sentences"][:6]], rng.sample(topics, 3))


def from_redocred(path: Path, rng: random.Random) -> Examples:
    records = json.loads(path.read_text("utf-8"))
    while True:
        record = rng.choice(records)
        lines = [Line(_spaced(" ".join(words))) for words in record["sents"][:4]]
        named = defaultdict(list)
        for mention in (mention for entity in record["vertexSet"] for mention in entity):
            named[mention["type"]].append(_spaced(mention["name"]))
        kind = rng.choice(list(_ENTITIES))
        holding = [number for number, line in enumerate(lines) if occurrences(named[kind], line.text)]
        other = Topic(
            rng.choice(_ENTITIES[kind]),
            frozenset(holding),
            values=named[kind],
            whole=dict.fromkeys(holding, False),
        )
        yield Example(lines, rng.sample([names_topic(rng.choice(NAMES), lines, named["PER"]), other], 2))


def _ranged(
    text: str, places: Sequence[tuple[int, int]], labels: Sequence[Any], rng: random.Random
) -> Example:
    """An example from labels that give ranges of characters. Those that cover something come first."""
    topics = []
    for one in labels:
        inside = [[(a, b) for a, b in one["ranges"] if a < end and start < b] for start, end in places]
        topic = _where(one["query"], list(map(bool, inside)))
        if one["kind"] == "entity":
            topic = topic._replace(values=[_spaced(text[a:b]) for some in inside for a, b in some], whole={})
        topics += [topic] * (one["kind"] != "question")
    topics = sorted(topics, key=lambda topic: rng.random() - 0.6 * bool(topic.covered))[: rng.randint(2, 4)]
    return Example([Line(_spaced(text[a:b])[:400]) for a, b in places], rng.sample(topics, len(topics)))


def from_dialogues(path: Path, rng: random.Random) -> Examples:
    records = _records(path)
    while True:
        record = rng.choice(records)
        turns = list(re.finditer(r"(?m)^(\w+): (.+)$", record["text"]))
        turns = turns[(start := rng.randrange(max(len(turns) - 6, 1))) : start + 7]
        lines, topics = _ranged(record["text"], [turn.span(2) for turn in turns], record["labels"], rng)
        yield Example(
            [Line(line.text, speaker=turn[1]) for line, turn in zip(lines, turns, strict=True)], topics
        )


def from_pages(path: Path, rng: random.Random) -> Examples:
    """The first sentences of each section, with the sections shuffled: their order gives the label away."""
    records = [record for record in _records(path) if len(record["labels"]) > 1]
    while True:
        record = rng.choice(records)
        sections = [tuple(at) for one in record["labels"] for at in one["ranges"]]
        chosen = rng.sample(sections, min(len(sections), 3))
        places = [at for section in chosen for at in list(sentences(record["text"], *section))[:2]]
        yield _ranged(record["text"], places, record["labels"], rng)


def from_sentences(path: Path, rng: random.Random, count: int = 4) -> Examples:
    """Several short texts as one, under the labels that all of them have."""
    records = _records(path)
    found = [record for record in records if any(one["ranges"] for one in record["labels"])]
    while True:
        chosen = [rng.choice(rng.choice((found, records))) for _ in range(count)]
        starts = list(accumulate((len(record["text"]) for record in chosen), initial=0))
        merged = defaultdict[tuple[str, str], list[tuple[int, int]]](list)
        for record, start in zip(chosen, starts, strict=False):
            for one in record["labels"]:
                merged[one["query"], one["kind"]] += [(a + start, b + start) for a, b in one["ranges"]]
        labels = [
            {"query": query, "kind": kind, "ranges": ranges} for (query, kind), ranges in merged.items()
        ]
        text = "".join(record["text"] for record in chosen)
        yield _ranged(text, list(zip(starts, starts[1:], strict=False)), labels, rng)


SETS: dict[str, tuple[Callable[[Path, random.Random], Examples], float]] = {
    "counterfact": (from_counterfact, 0.30),
    "clinc150": (from_clinc, 0.12),
    "banking77/train.csv": (from_banking, 0.05),
    "csabstruct/train.jsonl": (from_abstracts, 0.04),
    "redocred/dev_revised.json": (from_redocred, 0.12),
    "sgd/train.jsonl": (from_dialogues, 0.09),
    "medquad/all.jsonl": (from_pages, 0.06),
    "wnut17/train.jsonl": (from_sentences, 0.12),
    "crossner/train.jsonl": (lambda path, rng: from_sentences(path, rng, 1), 0.07),
    "email-intent/train.jsonl": (from_sentences, 0.03),
}
"""Each set's reader, and its share of the public examples."""


def mixed(find: Callable[[str], Path], rng: random.Random) -> Examples:
    readers = [read(find(name), rng) for name, (read, _) in SETS.items()]
    while True:
        yield next(rng.choices(readers, [share for _, share in SETS.values()])[0])
