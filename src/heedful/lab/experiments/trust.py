"""Five sources of reliability 0.3 to 0.9 contradict each other on 300 facts, and 50 get feedback (--set seeds=N)."""

import itertools
import random
from collections import Counter, defaultdict

from heedful import Document, Memory
from heedful.lab.runs import Run, Tables
from heedful.lab.scratch import holds, scratch_store
from heedful.lab.stats import share

RELIABILITY = (0.3, 0.45, 0.6, 0.75, 0.9)
KINDS = (
    ("{} lives in {}.", "Where does {} live?", ("Lisbon", "Oslo", "Nairobi", "Lima", "Osaka", "Perth")),
    ("{}'s locker number is {}.", "What is {}'s locker number?", ("17", "204", "58", "391", "76", "120")),
    (
        "{} drives a {} car.",
        "What colour is the car that {} drives?",
        ("red", "blue", "green", "white", "black"),
    ),
)
GIVEN = ("Ada", "Bruno", "Chen", "Dalia", "Emil", "Farah", "Goran", "Hana", "Ivo", "Juno")
FAMILY = ("Abara", "Brandt", "Costa", "Dahl", "Egan", "Fujita", "Grieg", "Haddad", "Ibsen", "Jansen")


def run(run: Run) -> Tables:
    right: dict[str, list[bool]] = defaultdict(list)
    (count, lessons), seeds = (
        run.size((6, 3), (300, 50)),
        range(run.seed, run.seed + run.number("seeds", 1, 3)),
    )
    for seed in seeds:
        rng = random.Random(seed)
        sources = dict(zip("ABCDE", rng.sample(RELIABILITY, 5), strict=True))
        facts, documents = [], []
        for given, family, (stated, asked, values) in rng.sample(
            list(itertools.product(GIVEN, FAMILY, KINDS)), count
        ):
            name, truth = f"{given} {family}", rng.choice(values)
            wrong = [value for value in values if value != truth]
            order = rng.sample(list(sources), 5)
            claims = {
                source: truth if rng.random() < sources[source] else rng.choice(wrong) for source in order
            }
            documents += [
                Document(stated.format(name, value), source=source) for source, value in claims.items()
            ]
            facts.append((asked.format(name), truth, claims))
        with scratch_store() as path, Memory(path) as memory:
            memory.learn_many(documents)
            for question, truth, _ in facts[:lessons]:
                memory.feedback(question, truth)
            for question, truth, claims in facts[lessons:]:
                newest = list(claims.values())[::-1]
                answer = memory.ask(question).text
                rivals = any(holds(answer, value) for value in newest if value != truth)
                right[f"Heedful, after {lessons} feedbacks"].append(holds(answer, truth) and not rivals)
                right["always the best source"].append(claims[max(sources, key=sources.__getitem__)] == truth)
                right["plain majority"].append(Counter(newest).most_common(1)[0][0] == truth)
                right["newest wins"].append(newest[0] == truth)
    rows = [{"": name, "right": share(some)} for name, some in right.items()]
    return {f"On the facts that had no feedback, over {len(seeds)} seeds": rows}
