"""Evidence turns among the first ten recalled from long conversations (--set mem0=no leaves mem0 out)."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime
from typing import Any

from heedful import Memory
from heedful.lab.peers import BM25, Mem0
from heedful.lab.runs import Row, Run, Tables
from heedful.lab.scratch import scratch_store
from heedful.lab.stats import mean

CATEGORIES = {1: "several turns", 2: "time", 3: "inference", 4: "one turn"}


def sessions(record: dict[str, Any]) -> Iterator[tuple[datetime, dict[str, str]]]:
    """Each session's date, and its turns by id, with their pictures' captions."""
    chat = record["conversation"]
    for name in (name for name in chat if re.fullmatch(r"session_\d+", name)):
        yield (
            datetime.strptime(chat[f"{name}_date_time"], "%I:%M %p on %d %B, %Y"),
            {
                turn["dia_id"]: " ".join(
                    f"{turn['speaker']}: {turn['text']} {turn.get('blip_caption', '')}".split()
                )
                for turn in chat[name]
            },
        )


def run(run: Run) -> Tables:
    records = json.loads(run.dataset("locomo/locomo_first5.json").read_text("utf-8"))[: run.size(1, None)]
    found: dict[str, list[tuple[int, float]]] = defaultdict(list)
    with scratch_store() as path:
        peer = Mem0(path.parent) if run.options.get("mem0", run.size("no", "yes")) == "yes" else None
        for record in records:
            with Memory(path, scope=record["sample_id"]) as memory:
                stored = list(sessions(record))[: run.size(1, None)]
                texts = ["\n".join(turns.values()) for _, turns in stored]
                for number, (at, _) in enumerate(stored):
                    memory.learn(texts[number], id=str(number), at=at)
                ids, lines = zip(*(turn for _, turns in stored for turn in turns.items()), strict=True)
                keywords = BM25(lines)
                if peer:
                    for number, line in enumerate(lines):
                        peer.add(record["sample_id"], line, number)
                for asked in record["qa"]:
                    wanted = set(re.findall(r"D\d+:\d+", " ".join(asked["evidence"]))) & set(ids)
                    if asked["category"] not in CATEGORIES or not wanted:
                        continue
                    ours = [
                        list(stored[int(e.document_id)][1])[texts[int(e.document_id)].count("\n", 0, e.start)]
                        for e in memory.recall(asked["question"], k=40).evidence
                    ]
                    lists = {
                        "Heedful": ours,
                        "BM25": [ids[n] for n in keywords.search(asked["question"], 10)],
                    }
                    if peer:
                        lists["mem0"] = [
                            ids[n] for n in peer.search(record["sample_id"], asked["question"], 10)
                        ]
                    for name, turns in lists.items():
                        first = set(list(dict.fromkeys(turns))[:10])
                        found[name].append((asked["category"], len(first & wanted) / len(wanted)))
        if peer:
            peer.close()
    rows: list[Row] = [
        {"": name, "all": mean(value for _, value in some)}
        | {
            title: mean(value for kind, value in some if kind == number)
            for number, title in CATEGORIES.items()
        }
        for name, some in found.items()
    ]
    return {
        f"The share of a question's evidence turns among the first ten, over {len(found['BM25'])} questions": rows
    }
