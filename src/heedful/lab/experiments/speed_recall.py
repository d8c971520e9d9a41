"""Recall over a large scope beside mem0's search over a small one, and where its time goes (--set spans=N)."""

import statistics

from heedful.lab.peers import Mem0
from heedful.lab.runs import Run, Tables
from heedful.lab.scratch import scratch_store
from heedful.lab.timing import recalls, seconds, shares, turns_and_questions


def run(run: Run) -> Tables:
    turns, questions = turns_and_questions(run)
    spans = run.number("spans", 300, 100_000)
    with scratch_store() as path:
        peer = Mem0(path.parent)
        for number, turn in enumerate(turns):
            peer.add("user", turn, number)
        theirs = [seconds(peer.search, "user", question, 10) for question in questions]
        peer.close()
        ours = recalls(path, spans, turns, questions, run.seed)
    measures = {
        "recall": (ours.median, statistics.median(theirs)),
        "recall, by the means": (ours.mean, statistics.mean(theirs)),
        "search alone": (ours.search, statistics.median(theirs)),
    }
    return {
        f"Medians of {len(questions)} questions: {spans:,} spans, beside mem0's search over {len(turns):,} turns": [
            {"measure": name, "ms": round(1000 * own, 1), "mem0, ms": round(1000 * other, 1)}
            | {"ratio": round(own / other, 2)}
            for name, (own, other) in measures.items()
        ],
        "Where recall's time goes": shares(ours.spent),
    }
