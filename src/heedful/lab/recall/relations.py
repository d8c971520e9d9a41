"""Questions on made-up relations between names: asked either way round, over two hops, or of the wrong name."""

import random
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from heedful.lab.gate.corpus import FOLDER
from heedful.lab.recall.examples import Example
from heedful.recall.statements import Statement


class Relation(NamedTuple):
    """`A` and `B` stand for the names. Wordings are set apart by bars."""

    kinds: str
    noun: str
    statements: str
    forward: str
    backward: str
    wikidata: str = ""


RELATIONS = [
    Relation(*line.split(";")) for line in (FOLDER / "relations.txt").read_text("utf-8").splitlines()
]
_FAMILY = {"mother", "father", "child"}


def fill(wordings: str, a: str, b: str, rng: random.Random) -> str:
    words = rng.choice(wordings.split("|"))
    for letter, mark in (("A", "\0"), ("B", "\1")):
        words = words.replace(letter, mark)
    return words.replace("\0", a).replace("\1", b)


def read_names(articles: Sequence[Mapping[str, Any]]) -> dict[str, list[str]]:
    """Names by kind, from Re-DocRED."""
    names: dict[str, list[str]] = {}
    for entity in (entity[0] for article in articles for entity in article["vertexSet"]):
        if not entity["name"][0].islower() and len(entity["name"]) < 28:
            names.setdefault(entity["type"], []).append(entity["name"])
    return names


def world(
    names: Mapping[str, Sequence[str]], size: int, rng: random.Random
) -> dict[tuple[str, Relation], str]:
    """Made-up facts among a few names, so that they link up."""
    cast = {
        kind: rng.sample(sorted(set(some)), size // (20 if kind == "LOC" else 8))
        for kind, some in names.items()
    }
    chosen = rng.choices(RELATIONS, k=size)
    return {
        (rng.choice(cast[one.kinds.split()[0]]), one): rng.choice(cast[one.kinds.split()[1]])
        for one in chosen
    }


def examples(names: Mapping[str, Sequence[str]], rng: random.Random) -> Iterator[Example]:
    while True:
        relation = rng.choice(RELATIONS[:8] if rng.random() < 0.25 else RELATIONS)
        first, second = relation.kinds.split()
        a, b, other_a, other_b = (rng.choice(names[kind]) for kind in (first, second, first, second))
        if rng.random() < 0.4:  # A relative's name, or a sister firm's.
            other_a, other_b = (
                " ".join([o.split()[0], *n.split()[1:]]) for o, n in ((other_a, a), (other_b, b))
            )
        if len({a, b, other_a, other_b}) < 4:
            continue
        stated = fill(relation.statements, a, b, rng) + "."
        backward = rng.random() < 0.45
        asking = relation.backward if backward else relation.forward
        yield Example(fill(asking, a, b, rng), Statement(stated), True, a if backward else b)
        if rng.random() < 0.5:
            yield Example(fill(asking, other_a, other_b, rng), Statement(stated), False)
        elif (unrelated := rng.choice(RELATIONS)).kinds[:3] == first and not (
            unrelated is relation or {unrelated.noun, relation.noun} <= _FAMILY
        ):
            yield Example(fill(unrelated.forward, a, b, rng), Statement(stated), False)
        onward = [one for one in RELATIONS if one.kinds.split()[0] == second and one is not relation]
        if onward and rng.random() < 0.3:
            further = rng.choice(onward)
            c = rng.choice(names[further.kinds.split()[1]])
            then = fill(further.statements, b, c, rng) + "."
            via = rng.choice([f"the {relation.noun} of {a}", f"{a}'s {relation.noun}"])
            question = fill(further.forward, via, c, rng)
            yield Example(question, Statement(f"{stated} {then}"), True)
            aside = fill(
                rng.choice([one for one in onward if one is not further] or [relation]).statements, b, c, rng
            )
            yield Example(
                question, Statement(rng.choice([stated, stated, then, f"{stated} {aside}."])), False
            )
