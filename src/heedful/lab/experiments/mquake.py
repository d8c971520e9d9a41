"""Questions of two to four hops: is the whole chain of facts among the first ten recalled?"""

import json
from typing import Any

import numpy as np

from heedful import Memory
from heedful.lab.peers import BM25
from heedful.lab.runs import Row, Run, Tables
from heedful.lab.scratch import scratch_store
from heedful.lab.stats import share
from heedful.models.encoder import DEFAULT_ENCODER, open_encoder

Case = dict[str, Any]


def _chain(case: Case) -> dict[str, str]:
    return {hop["cloze"]: hop["answer"] for hop in case["new_single_hops"]}


def _stores(cases: list[Case]) -> list[tuple[dict[str, str], list[Case]]]:
    """Each case goes to the first store in which no fact contradicts one of its own."""
    stores: list[tuple[dict[str, str], list[Case]]] = []
    for case in cases:
        chain = _chain(case)
        fitting = (
            one for one in stores if all(one[0].get(start, end) == end for start, end in chain.items())
        )
        if (store := next(fitting, None)) is None:
            stores.append(store := ({}, []))
        store[0].update(chain)
        store[1].append(case)
    return stores


def run(run: Run) -> Tables:
    rows: list[Row] = []
    encoder = open_encoder(DEFAULT_ENCODER)
    for name in ("AKEW-MQuAKE-CF", "MQuAKE-hard"):
        stores = _stores(
            json.loads(run.dataset(f"mquake/{name}.json").read_text("utf-8"))[: run.size(2, None)]
        )
        whole: dict[str, list[bool]] = {"Heedful": [], "one dense search": [], "one BM25 search": []}
        for known, cases in stores:
            facts = [f"{start} {end}." for start, end in known.items()]
            vectors, keywords = encoder.encode(facts), BM25(facts)
            with scratch_store() as path, Memory(path) as memory:
                ids = [receipt.document_id for receipt in memory.learn_many(facts)]
                for case in cases:
                    question = case["questions"][0]
                    lists = (
                        [ids.index(evidence.document_id) for evidence in memory.recall(question).evidence],
                        np.argsort(-(vectors * encoder.encode([question])).sum(1))[:10].tolist(),
                        keywords.search(question, 10),
                    )
                    wanted = {facts.index(f"{start} {end}.") for start, end in _chain(case).items()}
                    for outcomes, found in zip(whole.values(), lists, strict=True):
                        outcomes.append(wanted <= set(found))
        rows.append({"file": name, "stores": len(stores)} | {way: share(some) for way, some in whole.items()})
    return {"Whole chain in the first ten": rows}
