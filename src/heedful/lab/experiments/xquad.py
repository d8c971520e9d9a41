"""Half of XQuAD's paragraphs are stored: right answers on those, "unknown" on the rest (--set questions=N of each)."""

import json
import random

from heedful import Memory
from heedful.lab.experiments.reversal import Question, answered
from heedful.lab.runs import Run, Tables
from heedful.lab.scratch import scratch_store
from heedful.lab.stats import share


def halves(run: Run) -> tuple[list[str], list[Question], list[Question]]:
    """The stored paragraphs, their questions, and the others'. Most articles have paragraphs on both sides."""
    articles = json.loads(run.dataset("xquad/xquad.en.json").read_text("utf-8"))["data"]
    paragraphs = [paragraph for article in articles for paragraph in article["paragraphs"]][
        : run.size(2, None)
    ]
    random.Random(run.seed).shuffle(paragraphs)
    inside, outside = (
        [(asked["question"], [one["text"] for one in asked["answers"]]) for p in side for asked in p["qas"]]
        for side in (paragraphs[::2], paragraphs[1::2])
    )
    return (
        [one["context"] for one in paragraphs[::2]],
        inside[: run.size(3, None)],
        outside[: run.size(3, None)],
    )


def run(run: Run) -> Tables:
    stored, *sides = halves(run)
    count, rng = run.number("questions", 3, 1000), random.Random(run.seed)
    inside, outside = (rng.sample(side, min(count, len(side))) for side in sides)
    with scratch_store() as path, Memory(path) as memory:
        memory.learn_many(stored)
        row = {
            "right on the stored half": share(answered(memory, inside)),
            "unknown on the other": share(
                memory.ask(question).status == "unknown" for question, _ in outside
            ),
        }
    return {f"{len(stored)} paragraphs stored; an answer is right if it holds the labelled one": [row]}
