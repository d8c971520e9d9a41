"""Questions on chats among several people, some of which have no answer (--set questions=N of them)."""

import json
import random

from heedful import Memory
from heedful.lab.runs import Run, Tables
from heedful.lab.scratch import holds, scratch_store
from heedful.lab.stats import share


def run(run: Run) -> Tables:
    records = [json.loads(line) for line in run.dataset("molweni/test.jsonl").read_text("utf-8").splitlines()]
    asked = [(record, label) for record in records for label in record["labels"]]
    asked = random.Random(run.seed).sample(
        asked, min(run.number("questions", 3, 300, len(asked)), len(asked))
    )
    answerable, declined = [], []
    with scratch_store() as path:
        for record, label in asked:
            with Memory(path, scope=record["id"]) as memory:
                if not memory.documents():
                    memory.learn(record["text"])
                answer = memory.ask(label["query"])
            if label["ranges"]:
                answerable.append((answer.status == "answered", holds(answer.text, label["answer"])))
            else:
                declined.append(answer.status == "unknown")
    row = {
        "answered, with the labelled words": share(said and right for said, right in answerable),
        "answered, without them": share(said and not right for said, right in answerable),
        "unanswerable and declined": share(declined),
    }
    return {f"{len(asked)} questions, each on its own chat": [row]}
