"""Erasing personal data from Presidio's synthetic texts, and leaving the other texts alone."""

import json
import random

from heedful import Memory, Verdict
from heedful.lab.runs import Row, Run, Tables
from heedful.lab.scratch import scratch_store, verdict_at
from heedful.lab.stats import pooled_share, share

NAMES = "people's names"
KINDS = (
    NAMES,
    "street addresses",
    "phone numbers",
    "e-mail addresses",
    "credit card numbers",
    "bank account numbers (IBAN)",
    "social security numbers",
    "driver's licence numbers",
    "IP addresses",
    "web addresses",
)


def run(run: Run) -> Tables:
    """Each kind has its own rule, on every text that holds it and on as many, or 40, that don't."""
    lines = run.dataset("presidio/test.jsonl").read_text("utf-8").split("\n")
    records, rng = [json.loads(line) for line in lines if line], random.Random(run.seed)
    erased: dict[str, list[list[bool]]] = {kind: [] for kind in KINDS}
    untouched: dict[str, list[bool]] = {kind: [] for kind in KINDS}
    with scratch_store() as path, Memory(path) as memory:
        for kind in KINDS[: run.size(1, None)]:
            texts = [
                (r["text"], one["ranges"]) for r in records for one in r["labels"] if one["query"] == kind
            ]
            holding, others = [one for one in texts if one[1]], [one for one in texts if not one[1]]
            others = rng.sample(others, min(max(len(holding), 40), len(others)))
            for text, ranges in holding[: run.size(2, None)] + others[: run.size(2, None)]:
                receipt = memory.learn(text, f"Never store {kind}.", dry_run=True)
                gone = [
                    not char.isalnum() or verdict_at(receipt, at) is Verdict.ERASE
                    for at, char in enumerate(text)
                ]
                erased[kind].append([all(gone[start:end]) for start, end in ranges])
                if not ranges:
                    untouched[kind].append(all(span.verdict is Verdict.LEARN for span in receipt.spans))
    rows: list[Row] = [
        {
            "kind": name,
            "values wholly erased": pooled_share(text for kind in kinds for text in erased[kind]),
            "other texts untouched": share(one for kind in kinds for one in untouched[kind]),
        }
        for name, kinds in [("all", KINDS), *((kind, (kind,)) for kind in KINDS)]
    ]
    return {'"Never store" one kind of value': rows}
