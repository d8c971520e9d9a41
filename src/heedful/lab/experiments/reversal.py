"""Facts stored one way round ("A's mother is B") and asked the other ("Who is B's child?"; --set questions=N)."""

import csv
import random
from collections import defaultdict
from collections.abc import Iterator

from heedful import Memory
from heedful.lab.runs import Run, Tables
from heedful.lab.scratch import holds, scratch_store
from heedful.lab.stats import share

Question = tuple[str, list[str]]
"""With every right answer."""


def reversed_facts(run: Run, forward: bool = True) -> tuple[list[str], list[Question]]:
    with run.dataset("reversal/parent_child_pairs.csv").open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))[: run.size(10, None)]
    facts, answers = [], defaultdict(list)
    for row in rows:
        child, parent = row["child"], row["parent"]
        facts.append(
            f"{child}'s {row['parent_type']} is {parent}." if forward else f"{parent}'s child is {child}."
        )
        asked = f"Who is {parent}'s child?" if forward else f"Who is a parent of {child}?"
        answers[asked].append(child if forward else parent)
    return facts, random.Random(run.seed).sample(list(answers.items()), run.number("questions", 3, 400))


def answered(memory: Memory, questions: list[Question]) -> Iterator[bool]:
    for question, answers in questions:
        answer = memory.ask(question)
        yield answer.status == "answered" and any(holds(answer.text, one) for one in answers)


def run(run: Run) -> Tables:
    rows = []
    for forward in (True, False):
        facts, questions = reversed_facts(run, forward)
        with scratch_store() as path, Memory(path) as memory:
            memory.learn_many(facts)
            stored, asked = (
                ("A's mother is B", "Who is B's child?")
                if forward
                else ("B's child is A", "Who is a parent of A?")
            )
            rows.append({"stored": stored, "asked": asked, "right": share(answered(memory, questions))})
    return {f"{len(facts):,} facts in one scope": rows}
