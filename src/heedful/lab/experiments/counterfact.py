"""Keeping one held-out category of CounterFact's facts, among facts of other categories."""

import random
from collections import defaultdict

from heedful import Memory
from heedful.lab.facts import counterfact
from heedful.lab.facts.wording import TEST_LEARN, TEST_TOPICS
from heedful.lab.runs import Row, Run, Tables
from heedful.lab.scratch import mostly_learned, scratch_store
from heedful.lab.stats import share


def run(run: Run) -> Tables:
    rng, kinds = random.Random(run.seed), defaultdict(list)
    for one in counterfact.load(run.dataset("counterfact"), "test"):
        kinds[one.category].append(f"{one.prompt} {one.new}.")
    outcomes: dict[tuple[str, str], list[tuple[bool, bool]]] = defaultdict(list)
    with scratch_store() as path, Memory(path) as memory:
        for category, (topic, others) in TEST_TOPICS.items():
            wordings = {
                "with examples and exclusions": TEST_LEARN.format(topic, others),
                "the name alone": f"Learn only facts about {topic.partition(' (')[0]}.",
            }
            for _ in range(run.size(1, 60)):
                chosen = [
                    category,
                    *rng.sample([name for name in kinds if name != category], rng.randint(2, 7)),
                ]
                rng.shuffle(chosen)
                facts = [rng.choice(kinds[name]) for name in chosen]
                text = "\n".join(f"* {fact}" for fact in facts)
                for wording, instruction in wordings.items():
                    receipt = memory.learn(text, instruction, dry_run=True)
                    for name, fact in zip(chosen, facts, strict=True):
                        outcome = (
                            name == category,
                            mostly_learned(receipt, at := text.index(fact), at + len(fact)),
                        )
                        outcomes[wording, "all four"].append(outcome)
                        outcomes[wording, category.replace("_", " ")].append(outcome)
    rows: list[Row] = [
        {"instruction": wording, "category": category}
        | {"kept": share(kept for wanted, kept in some if wanted)}
        | {"withheld": share(not kept for wanted, kept in some if not wanted)}
        for (wording, category), some in sorted(outcomes.items())
    ]
    return {"Documents of 3 to 8 facts, one of them wanted": rows}
