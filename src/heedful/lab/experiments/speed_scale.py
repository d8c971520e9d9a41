"""Recall's time and memory over a million spans, beside a tenth as many (--set spans=N)."""

from heedful.lab.runs import Run, Tables
from heedful.lab.scratch import scratch_store
from heedful.lab.timing import recalls, shares, turns_and_questions


def run(run: Run) -> Tables:
    turns, questions = turns_and_questions(run)
    most = run.number("spans", 3000, 1_000_000)
    with scratch_store() as path:
        found = {spans: recalls(path, spans, turns, questions, run.seed) for spans in (most // 10, most)}
    rows = [
        {
            "spans": f"{spans:,}",
            "recall, ms": round(1000 * own.median, 1),
            "ratio": round(own.median / found[most // 10].median, 2),
            "search alone, ms": round(1000 * own.search, 1),
            "first question, s": round(own.first, 1),
            "peak memory, GB": round(own.gigabytes, 2),
        }
        for spans, own in found.items()
    ]
    return {
        f"Medians of {len(questions)} questions": rows,
        f"Where recall's time goes, over {most:,} spans": shares(found[most].spent),
    }
