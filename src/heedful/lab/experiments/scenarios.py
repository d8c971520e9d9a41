"""Dated chats, manuals and whole documents, with questions (--set cases=validation for the corpus's own)."""

import json
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from heedful import Memory, Verdict
from heedful.lab.recall import histories
from heedful.lab.runs import Row, Run, Tables
from heedful.lab.scratch import scratch_store
from heedful.lab.stats import Estimate, bootstrap

Case = dict[str, Any]
Outcomes = dict[str, list[float]]
_QUESTIONS = ("right", "wrong while answered", "words in an answer", "prompt holds it", "words in a prompt")


def _has(text: str, words: str) -> bool:
    return "".join(words.lower().split()) in "".join(text.lower().split())


def _holds(text: str, probe: Case) -> bool:
    one_of = not probe["contains"] or any(_has(text, one) for one in probe["contains"])
    return one_of and all(_has(text, one) for one in probe.get("all", ()))


def validation() -> Iterator[Case]:
    """The corpus's validation histories, in the form of the scenarios."""
    for number, history in enumerate(histories.read(True)):
        steps = [
            {"op": "append", "at": at, "messages": chat}
            if (chat := histories.messages(lines))
            else {"op": "learn", "at": at, "text": "\n".join(lines)}
            for at, lines in history.sittings
        ]
        probes = [
            {
                "question": one.text,
                "status": "answered" if one.values else "unknown",
                "contains": one.values * ("|" in one.signs),
                "all": one.standing * ("|" not in one.signs),
                "never": one.values[: len(one.values) - len(one.standing)],
            }
            for one in history.questions
        ]
        yield {
            "id": str(number),
            "kind": "chat" if steps[0]["at"] else "manual",
            "steps": steps,
            "probes": probes,
        }


def play(memory: Memory, case: Case) -> None:
    if "policy" in case:
        memory.set_policy(case["policy"])
    for step in case["steps"]:
        if step["op"] == "append":
            memory.append("chat", step["messages"], step.get("instruction"), at=step.get("at"))
        elif step["op"] == "learn":
            memory.learn(step["text"], step.get("instruction"), at=step.get("at"))
        else:
            memory.revise(step["instruction"])


def outcomes(memory: Memory, case: Case) -> Outcomes:
    found: Outcomes = defaultdict(list)
    for probe in case["probes"]:
        answer = memory.ask(probe["question"])
        answered, clean = (
            answer.status == "answered",
            not any(_has(answer.text, one) for one in probe["never"]),
        )
        right = answer.status == probe["status"] and clean and (not answered or _holds(answer.text, probe))
        found["right"].append(right)
        found["wrong while answered"].append(answered and not right)
        found["words in an answer"] += [len(answer.text.split())] * answered
        if probe["status"] == "answered":
            prompt = memory.recall(probe["question"]).prompt
            found["prompt holds it"].append(_holds(prompt, probe))
            found["words in a prompt"].append(len(prompt.split()))
    spans = [span for one in memory.documents() for span in memory.receipt(one.document_id).spans]
    stored = " ".join(span.text for span in spans)
    learned = " ".join(span.text for span in spans if span.verdict is Verdict.LEARN)
    found["kept"] = [_has(learned, one) for one in case.get("kept", ())]
    found["dropped"] = [not _has(learned, one) for one in case.get("dropped", ())]
    found["absent"] = [not _has(stored, one) for one in case.get("absent", ())]
    return found


def _pooled(some: Sequence[Outcomes], measure: str) -> Estimate | None:
    """Over all items. The interval resamples whole scenarios, since one's questions fail together."""
    sums = np.array([(sum(one[measure]), len(one[measure])) for one in some if one[measure]])
    estimate = bootstrap(lambda rows: np.divide(*sums[rows.astype(int)].sum(0)), range(len(sums)))
    return estimate and estimate | {"n": int(sums[:, 1].sum())}


def _rows(kinds: Mapping[str, Sequence[Outcomes]], measures: Sequence[str]) -> list[Row]:
    rows = [{"kind": kind} | {name: _pooled(some, name) for name in measures} for kind, some in kinds.items()]
    return [row for row in rows if any(row[name] for name in measures)]


def run(run: Run) -> Tables:
    if run.choice("cases", ("test", "validation"), run.size("validation", "test")) == "test":
        cases = [
            json.loads(line) for line in run.dataset("scenarios/cases.jsonl").read_text("utf-8").splitlines()
        ]
    else:
        cases = list(validation())
    chosen = run.choices("kinds", sorted({case["kind"] for case in cases}))
    kinds: dict[str, list[Outcomes]] = defaultdict(list)
    with scratch_store() as path:
        for case in [case for case in cases if case["kind"] in chosen][: run.size(1, None)]:
            with Memory(path, scope=case["id"]) as memory:
                play(memory, case)
                kinds[case["kind"]].append(outcomes(memory, case))
    every = [one for some in kinds.values() for one in some]
    tables = {
        f"Questions on {len(every)} scenarios": _rows({"all": every} | kinds, _QUESTIONS),
        "What was stored": _rows(kinds, ("kept", "dropped", "absent")),
    }
    return {title: rows for title, rows in tables.items() if rows}
