"""The readers side by side, each behind the same recall (--set readers=A,B for others)."""

import random
import statistics
import time

from heedful import Memory
from heedful.lab.experiments.reversal import reversed_facts
from heedful.lab.experiments.xquad import halves
from heedful.lab.runs import Row, Run, Tables
from heedful.lab.scratch import holds, scratch_store
from heedful.lab.stats import share

READERS = "quote,neural,local,local:HuggingFaceTB/SmolLM2-135M-Instruct"


def run(run: Run) -> Tables:
    rng, count = random.Random(run.seed), run.size(2, 30)
    sets = {"XQuAD": halves(run)[:2], "reversed": reversed_facts(run)}
    sets = {name: (texts, rng.sample(questions, count)) for name, (texts, questions) in sets.items()}
    rows: list[Row] = []
    times: list[float] = []
    with scratch_store() as path:
        for reader in run.options.get("readers", run.size("quote", READERS)).split(","):
            row, words, seconds = dict[str, object](reader=reader), [], []
            for name, (texts, questions) in sets.items():
                with Memory(path, scope=name, reader=reader) as memory:
                    memory.learn_many(texts)
                    right = []
                    for question, answers in questions:
                        started = time.process_time()
                        answer = memory.ask(question)
                        seconds.append(time.process_time() - started)
                        words.append(len(answer.text.split()))
                        right.append(
                            answer.status == "answered" and any(holds(answer.text, one) for one in answers)
                        )
                    row[name] = share(right)
            times.append(statistics.median(seconds))
            rows.append(
                row | {"median words": statistics.median(words), "time": round(times[-1] / times[0], 1)}
            )
    return {
        f"Answers that hold the right one, of {count} questions each; processor time is relative to quote": rows
    }
