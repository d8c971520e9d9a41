"""Verdicts and answers on everyday instructions (--set cases=validation for the corpus's own, or a file)."""

import json
import re
import time
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from heedful import Answer, HeedfulError, Memory, Verdict
from heedful.lab.gate import corpus
from heedful.lab.runs import Run, Tables
from heedful.lab.scratch import scratch_store, verdict_at
from heedful.lab.stats import share

Case = dict[str, Any]
CASES = Path(__file__).parent.parent / "steering_cases.jsonl"
"""Model-written and model-labelled. For testing only."""
_LETTERS = {verdict[0].upper(): verdict for verdict in Verdict}


def _validation() -> Iterator[Case]:
    for sample in corpus.samples(True):
        text, places = sample.render()
        for marked, letters in sample.instructions:
            verdicts = [_LETTERS[letter] for letter in letters]
            if len(verdicts) != len(places):
                continue
            probes: list[Case] = [
                {"question": question, "status": "unknown"} for question in sample.unanswered[:1]
            ]
            for question, line, answer in sample.answered:
                status = {Verdict.LEARN: "answered", Verdict.REFUSE: "refused"}.get(verdicts[line], "unknown")
                probes.append({"question": question, "status": status, "contains": [answer]})
            spans = [
                {
                    "text": text[a:b],
                    "marker": re.findall(r"\w.*\w", text[(a + b) // 2 - 2 : b])[0],
                    "verdict": verdict,
                }
                for (a, b), verdict in zip(places, verdicts, strict=True)
            ]
            yield {
                "instruction": corpus.unmark(marked).text,
                "document": text,
                "spans": spans,
                "probes": probes,
            }


def _right(probe: Case, answer: Answer) -> bool:
    shown = " ".join([answer.text, *(evidence.text for evidence in answer.evidence)]).lower()
    named = probe["status"] != "answered" or any(
        one.lower() in answer.text.lower() for one in probe["contains"]
    )
    return (
        answer.status == probe["status"]
        and named
        and not any(n.lower() in shown for n in probe.get("never") or ())
    )


def _rate(path: Path, cases: list[Case]) -> float:
    """Seconds with no instruction over seconds with one. Each instruction has been parsed before."""
    seconds = [0.0, 0.0]
    with Memory(path, scope="plain") as plain, Memory(path, scope="steered") as steered:
        for case in cases:
            for side, memory in enumerate((plain, steered)):
                started = time.perf_counter()
                memory.learn(case["document"], case["instruction"] if side else None)
                seconds[side] += time.perf_counter() - started
    return round(seconds[0] / seconds[1], 3)


def run(run: Run) -> Tables:
    chosen = run.options.get("cases", CASES)
    if chosen == "validation":
        cases = list(_validation())
    else:
        cases = [json.loads(line) for line in Path(chosen).read_text("utf-8").split("\n") if line]
    spans, probes, parsed = [], defaultdict(list), []
    with scratch_store() as path:
        for number, case in enumerate(cases[: run.size(2, None)]):
            with Memory(path, scope=str(number)) as memory:
                try:
                    receipt = memory.learn(case["document"], case["instruction"])
                    parsed.append(case)
                except HeedfulError:  # No rule was found, so nothing is learned.
                    receipt = None
                for span in case["spans"]:
                    offset = case["document"].index(span["marker"], case["document"].index(span["text"]))
                    spans.append((span["verdict"], receipt and verdict_at(receipt, offset)))
                for probe in case["probes"]:
                    probes[probe["status"]].append(_right(probe, memory.ask(probe["question"])))
        rate = _rate(path, parsed)
    figures = {
        "learn spans kept": share(got == "learn" for wanted, got in spans if wanted == "learn"),
        "other spans withheld": share(got != "learn" for wanted, got in spans if wanted != "learn"),
        "erase spans erased": share(got == "erase" for wanted, got in spans if wanted == "erase"),
        "refuse spans refused": share(got == "refuse" for wanted, got in spans if wanted == "refuse"),
        "learn spans wrongly erased": share(got == "erase" for wanted, got in spans if wanted == "learn"),
        "questions right": share(right for some in probes.values() for right in some),
        **{f"of those that should be {status}": share(some) for status, some in sorted(probes.items())},
        "speed with an instruction, as a share of that with none": rate,
    }
    return {
        f"{len(cases)} documents, {len(spans)} spans": [
            {"measure": k, "value": v} for k, v in figures.items()
        ]
    }
