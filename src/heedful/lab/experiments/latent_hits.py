"""Latent learning: how often real retrievers find every premise, with no training (--set retriever=MODULE:NAME)."""

import random
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from heedful.lab import stats
from heedful.lab.latent import presets, studies
from heedful.lab.latent.retrieval import hit, open_retrieval
from heedful.lab.runs import Run, Tables

COUNTS = [distractors + 1 for distractors in studies.DISTRACTORS]
Hits = dict[tuple[str, int], list[bool]]
"""By test and number of episodes."""


def run(run: Run) -> Tables:
    semantic, reversals = presets.of_semantic(run), presets.of_reversals(run)
    one_hop, two_hops = ["lookup", "associates"], ["chains", "unstated"]
    benchmarks = {
        f"semantic, {cues} cues": (
            semantic,
            replace(semantic.size, strong_cues=cues == "strong"),
            one_hop + two_hops,
        )
        for cues in ("strong", "reduced")
    } | {"reversals": (reversals, reversals.size, one_hop)}
    by_count, by_test, usual = [], [], semantic.training.retrieved
    for name, (study, size, retrievers) in benchmarks.items():
        yours = [run.options["retriever"]] if "retriever" in run.options else []
        for retriever, hits in _hits(run, study, size, retrievers + yours).items():
            label = {"benchmark": name, "retriever": retriever}
            pooled = {n: [one for test in study.latent for one in hits[test, n]] for n in COUNTS}
            by_count.append(label | {str(n): stats.share(some) for n, some in pooled.items()})
            if study is semantic:
                by_test.append(label | {test: stats.share(hits[test, n]) for test, n in hits if n == usual})
    return {
        "Hit rate on the latent tests, against the number of episodes": by_count,
        f"Hit rate on each test, with {usual} episodes": by_test,
    }


def _hits(run: Run, study: studies.Study, size: Any, retrievers: Sequence[str]) -> dict[str, Hits]:
    found: dict[str, Hits] = {name: defaultdict(list) for name in retrievers}
    for seed in range(run.seed, run.seed + run.number("seeds", 1, 3, 4)):
        benchmark, rng = study.task(size, seed).benchmark, random.Random(seed)
        for name, hits in found.items():
            retrieval = open_retrieval(name, benchmark, distractors=True)
            for test, items in benchmark.tests.items():
                for count in COUNTS:
                    hits[test, count] += [hit(item, retrieval(item, None, count, rng)) for item in items]
    return found
