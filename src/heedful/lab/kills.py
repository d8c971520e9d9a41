"""Kills a process while it writes, and counts what it had acknowledged and the store then lacks.

Run as a module, this is that process. Its encoder and gate are stand-ins, so that its time is spent in the store.
"""

import json
import random
import sqlite3
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import Any
from unittest import mock

import numpy as np

from heedful import Document, Memory, Rule, Verdict
from heedful.learn import writing
from heedful.models.encoder import DEFAULT_ENCODER
from heedful.steering.plan import Plan
from heedful.store import migrations

DOCUMENTS = 3
"""That each revision erases."""
OLD_DOCUMENTS = 150


class _StandIn:
    def encode(self, texts: Sequence[str]) -> np.ndarray:
        return np.full((len(texts), 384), 384**-0.5)

    def parse(self, instruction: str) -> Plan:
        return Plan(default=Verdict.ERASE, default_rule=Rule(Verdict.ERASE, "everything"))


def _stand_in_encoder() -> Any:
    return mock.patch.object(writing, "open_encoder", lambda _: _StandIn())


def _write(location: str, scope: str) -> None:
    """Prints each step before it starts, so every line but the last stands for an acknowledged write."""
    print("open 0", flush=True)
    with _stand_in_encoder(), Memory(location, scope=scope) as memory:
        gate: Any = _StandIn()
        memory._writer = replace(memory._writer, gate=gate)
        for step in count():
            print("learn", step, flush=True)
            text = "\n\n".join(f"Line {line} of step {step}." for line in range(10))
            memory.learn_many(
                Document(f"{text} {n}", id=f"{step} {n}", metadata={"step": step}) for n in range(DOCUMENTS)
            )
            print("append", step, flush=True)
            memory.append("chat", [{"role": "user", "content": f"Turn {step}."}])
            print("revise", step, flush=True)
            memory.revise("Erase everything.", where={"step": step})


def _killed(location: str, scope: str, after: str, delay: float | None) -> tuple[list[list[str]], float]:
    """The steps that the process began, and the seconds until its first write. It is killed `delay` after a step."""
    with subprocess.Popen(
        [sys.executable, "-m", __name__, location, scope], stdout=subprocess.PIPE, text=True
    ) as child:
        assert child.stdout is not None
        lines, started = [child.stdout.readline()], time.perf_counter()
        while lines[-1] and not lines[-1].startswith(after):
            lines.append(child.stdout.readline())
        seconds = time.perf_counter() - started
        time.sleep(delay or 0)
        if child.poll() is not None:
            raise RuntimeError("The writer stopped before it was killed.")
        child.kill()
        return [line.split() for line in (*lines, *child.stdout)], seconds


def _faults(memory: Memory, steps: list[list[str]]) -> Counter[str]:
    listed = {one.document_id: one.counts for one in memory.documents()}
    turns = {span.text for span in memory.receipt("chat").spans} if "chat" in listed else set()
    faults = Counter[str]()
    for number, (verb, step) in enumerate(steps, 1):
        held = [listed.get(f"{step} {n}") for n in range(DOCUMENTS)]
        parts = {
            "open": [True],
            "learn": [counts is not None for counts in held],
            "append": [f"Turn {step}." in turns],
            "revise": [counts is not None and not counts[Verdict.LEARN] for counts in held],
        }[verb]
        acknowledged = number < len(steps) and verb != "open"
        faults.update(
            acknowledged=acknowledged, lost=acknowledged and not all(parts), partial=any(parts) != all(parts)
        )
    return faults


def while_writing(location: str, kills: int, rng: random.Random) -> Counter[str]:
    tally = Counter[str]()
    for number in range(kills):
        steps = _killed(location, scope := f"killed {number}", "append", rng.uniform(0, 0.25))[0]
        with Memory(location, scope=scope) as memory:
            tally.update(_faults(memory, steps))
            memory.clear()
        tally.update(kills=1, revising=steps[-1][0] == "revise")
    return tally


def while_migrating(path: Path, kills: int, rng: random.Random) -> Counter[str]:
    tally, texts = Counter[str](), _version_1(path)
    old = path.read_bytes()
    seconds = _killed(str(path), "new", "learn", None)[1]
    for _ in range(kills):
        Memory(path).close()  # Clears away what the last kill left beside the file.
        path.write_bytes(old)
        steps = _killed(str(path), "new", "open", rng.uniform(0, seconds))[0]
        with _stand_in_encoder(), Memory(path, scope="old") as memory:
            whole = {one.title for one in memory.documents() if one.counts[Verdict.LEARN] == 1}
        tally.update(kills=1, migrating=len(steps) == 1, acknowledged=len(texts), lost=len(texts - whole))
    return tally


def _version_1(path: Path) -> set[str]:
    """Makes a store as the first release did, but with no index. Returns its texts."""
    texts, now = [f"Old note {number}." for number in range(OLD_DOCUMENTS)], "2025-01-01T00:00:00+00:00"
    with closing(sqlite3.connect(path)) as db, db:
        tables: Any = db
        migrations.m001_create(tables)
        db.execute(f"PRAGMA application_id = {migrations.APPLICATION_ID}")
        db.execute("PRAGMA user_version = 1")
        db.execute("INSERT INTO settings VALUES ('encoder', ?)", (DEFAULT_ENCODER,))
        db.execute("INSERT INTO scopes VALUES ('old', NULL, 1, 1, x'')")
        for number, text in enumerate(texts):
            episode = dict.fromkeys(("instruction", "source", "at", "format")) | {
                **{"id": text, "text": text, "learned_at": now, "metadata": {}, "archive": True, "title": ""},
                **{"warnings": [], "rules": [], "overrules": [], "spans": [[0, len(text), "learn", 1, None]]},
                "pieces": [[0, len(text), "sentence", 0, [], None, [], []]],
            }
            db.execute(
                "INSERT INTO documents VALUES (NULL, 'old', ?, 1, ?, NULL, NULL, ?, '', '{}', NULL, NULL, ?)",
                (text, number, now, json.dumps(episode)),
            )
    return set(texts)


if __name__ == "__main__":
    _write(*sys.argv[1:])
