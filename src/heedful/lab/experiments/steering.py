"""Verdicts and answers on everyday instructions (--set cases=blind,varied,harder,everyday, or a file)."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from heedful import Answer, HeedfulError, Memory, Verdict
from heedful.lab.runs import Run, Tables
from heedful.lab.scratch import scratch_store, verdict_at
from heedful.lab.stats import Estimate, pooled_share

Case = dict[str, Any]
FOLDER = Path(__file__).parent.parent / "cases"
"""Model-written and model-labelled. The errors on `blind` are never read; the others are for validation."""


class Outcome(NamedTuple):
    spans: list[tuple[str, Verdict | None]]
    """The verdict that each should get, and the one that it got."""
    probes: list[tuple[str, bool]]
    """The status that each should get, and whether the answer was right."""


def load(name: str) -> list[Case]:
    file = FOLDER / f"{name}.jsonl" if (FOLDER / f"{name}.jsonl").exists() else Path(name)
    return [json.loads(line) for line in file.read_text("utf-8").split("\n") if line]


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


def verdicts(case: Case, memory: Memory, dry_run: bool = True) -> list[tuple[str, Verdict | None]]:
    try:
        receipt = memory.learn(text := case["document"], case["instruction"], dry_run=dry_run)
    except HeedfulError:  # No rule was found, so nothing is learned.
        return [(span["verdict"], None) for span in case["spans"]]
    return [
        (span["verdict"], verdict_at(receipt, text.index(span["marker"], text.index(span["text"]))))
        for span in case["spans"]
    ]


def play(case: Case, memory: Memory) -> Outcome:
    spans = verdicts(case, memory, dry_run=False)
    return Outcome(
        spans, [(one["status"], _right(one, memory.ask(one["question"]))) for one in case["probes"]]
    )


def figures(outcomes: list[Outcome]) -> dict[str, Estimate | None]:
    def of_spans(among: set[str], right: Callable[[Verdict | None], bool]) -> Estimate | None:
        return pooled_share([right(got) for wanted, got in one.spans if wanted in among] for one in outcomes)

    def of_probes(*among: str) -> Estimate | None:
        return pooled_share([right for status, right in one.probes if status in among] for one in outcomes)

    statuses = ("answered", "refused", "unknown")
    return {
        "learn spans kept": of_spans({"learn"}, lambda got: got == "learn"),
        "other spans withheld": of_spans({"ignore", "refuse", "erase"}, lambda got: got != "learn"),
        "erase spans erased": of_spans({"erase"}, lambda got: got == "erase"),
        "refuse spans refused": of_spans({"refuse"}, lambda got: got == "refuse"),
        "learn spans wrongly erased": of_spans({"learn"}, lambda got: got == "erase"),
        "questions right": of_probes(*statuses),
        **{f"of those that should be {status}": of_probes(status) for status in statuses},
    }


def run(run: Run) -> Tables:
    columns = {}
    for name in run.options.get("cases", run.size("harder", "blind,varied,harder,everyday")).split(","):
        outcomes = []
        with scratch_store() as path:
            for number, case in enumerate(load(name)[: run.size(2, None)]):
                with Memory(path, scope=str(number)) as memory:
                    outcomes.append(play(case, memory))
        columns[f"{Path(name).stem} ({len(outcomes)} documents)"] = figures(outcomes)
    measures = next(iter(columns.values()))
    rows = [{"measure": key} | {name: column[key] for name, column in columns.items()} for key in measures]
    return {"Spans and questions, with intervals over documents": rows}
