"""Made-up facts about many more categories than CounterFact has, from which a gate learns to meet new ones."""

import random
from collections.abc import Sequence

from heedful.lab.facts.counterfact import Fact
from heedful.lab.gate import corpus

Names = dict[tuple[str, ...], tuple[str, ...]]
"""Ways to name a topic -> the categories in it."""


def made_up(
    subjects: Sequence[str], validation: bool, file: str = "families.txt"
) -> tuple[list[Fact], Names, Names]:
    """Facts, their categories and the groups of those. Every fifth group is for validation alone."""
    rng, facts, categories, groups = random.Random(0), [], Names(), Names()
    for number, block in enumerate((corpus.FOLDER / file).read_text("utf-8").split("# ")[1:]):
        if (number % 5 == 2) != validation:
            continue
        heading, *lines = block.splitlines()
        group, frames = (tuple(part.split("; ")) for part in heading.split(" | "))
        for line in lines:
            names, members = line.split(" = ")
            categories[tuple(names.split("; "))] = (names,)
            groups[group] = (*groups.get(group, ()), names)
            for member in members.split() * 4:
                prompt = rng.choice(frames).format(subject := rng.choice(subjects))
                facts.append(Fact("", prompt, member.replace("_", " "), "", names, "train", subject, (), ()))
    return facts, categories, groups
