"""LongMemEval's questions whose answer is spelled out in their chats, with ten other chats mixed in."""

import json
import random
import re
from datetime import datetime
from typing import Any

from heedful import Memory
from heedful.lab.runs import Row, Run, Tables
from heedful.lab.scratch import holds, scratch_store
from heedful.lab.stats import mean, share

KINDS = {"knowledge-update": "updates", "single-session-user": "a user's facts"}
OTHERS = 10
Sitting = tuple[datetime, list[dict[str, str]]]


def _moment(text: str) -> datetime:
    year, month, day, hour, minute = [*map(int, re.findall(r"\d+", text)), 0, 0][:5]
    return datetime(year, month, day, hour, minute)


def _sittings(record: dict[str, Any]) -> list[Sitting]:
    return [
        (_moment(at), [{"role": turn["role"], "content": turn["content"]} for turn in turns])
        for at, turns in zip(record["haystack_dates"], record["haystack_sessions"], strict=True)
        if turns
    ]


def _spelled_out(record: dict[str, Any]) -> bool:
    return any(
        holds(turn["content"], str(record["answer"])) for _, turns in _sittings(record) for turn in turns
    )


def run(run: Run) -> Tables:
    records = [
        json.loads(line) for line in run.dataset("longmemeval/test.jsonl").read_text("utf-8").splitlines()
    ]
    rng, rows = random.Random(run.seed), list[Row]()
    for kind, title in KINDS.items():
        found = []
        for record in [one for one in records if one["question_type"] == kind and _spelled_out(one)][
            : run.size(1, None)
        ]:
            others = rng.sample([one for one in records if one is not record and _sittings(one)], OTHERS)
            sittings = [*_sittings(record), *(rng.choice(_sittings(one)) for one in others)]
            with scratch_store() as path, Memory(path) as memory:
                for number, (at, turns) in enumerate(sorted(sittings, key=lambda one: one[0])):
                    memory.append(str(number), turns, at=at)
                question, now = record["question"], _moment(record["question_date"])
                found.append(
                    (memory.ask(question, at=now), memory.recall(question, at=now), str(record["answer"]))
                )
        rows.append(
            {
                "questions": title,
                "the answer holds it": share(holds(answer.text, right) for answer, _, right in found),
                "words in an answer": mean(len(answer.text.split()) for answer, _, _ in found),
                "the prompt holds it": share(holds(recall.prompt, right) for _, recall, right in found),
            }
        )
    return {f"With a sitting from each of {OTHERS} other questions' chats mixed in": rows}
