"""Kills a process while it writes, and counts the writes lost (for PostgreSQL too, --set postgres=VARIABLE).

The process's encoder and gate are stand-ins, so that its time is spent in the store.
"""

import json
import multiprocessing
import random
import sqlite3
import time
from collections import Counter
from collections.abc import Sequence
from contextlib import closing, suppress
from dataclasses import replace
from itertools import count
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any
from unittest import mock

import numpy as np

from heedful import Document, Memory, Rule, Verdict
from heedful.lab import databases
from heedful.lab.runs import Row, Run, Tables
from heedful.lab.scratch import scratch_store
from heedful.learn import writing
from heedful.models.encoder import DEFAULT_ENCODER
from heedful.steering.plan import Plan
from heedful.store import migrations

DOCUMENTS = 3
"""That each revision erases."""
OLD_DOCUMENTS = 150
Step = tuple[str, int]


class _StandIn:
    def encode(self, texts: Sequence[str]) -> np.ndarray:
        return np.full((len(texts), 384), 384**-0.5)

    def parse(self, instruction: str) -> Plan:
        return Plan(default=Verdict.ERASE, default_rule=Rule(Verdict.ERASE, "everything"))


def _stand_in_encoder() -> Any:
    return mock.patch.object(writing, "open_encoder", lambda _: _StandIn())


def _write(location: str, scope: str, steps: Connection) -> None:
    """Sends each step before it starts, so every one but the last stands for an acknowledged write."""
    steps.send(("open", 0))
    with _stand_in_encoder(), Memory(location, scope=scope) as memory:
        gate: Any = _StandIn()
        memory._writer = replace(memory._writer, gate=gate)
        for step in count():
            steps.send(("learn", step))
            text = "\n\n".join(f"Line {line} of step {step}." for line in range(10))
            memory.learn_many(
                Document(f"{text} {n}", id=f"{step} {n}", metadata={"step": step}) for n in range(DOCUMENTS)
            )
            steps.send(("append", step))
            memory.append("chat", [{"role": "user", "content": f"Turn {step}."}])
            steps.send(("revise", step))
            memory.revise("Erase everything.", where={"step": step})


def _killed(location: str, scope: str, after: str, delay: float) -> tuple[list[Step], float]:
    """The steps that the process began, and the seconds until one of them. It is killed `delay` after that one."""
    processes = multiprocessing.get_context("forkserver")
    processes.set_forkserver_preload([__name__, "heedful.memory", "heedful.store.postgres"])
    reader, sender = processes.Pipe(duplex=False)
    child = processes.Process(target=_write, args=(location, scope, sender), daemon=True)
    child.start()
    sender.close()
    steps, started = [reader.recv()], time.perf_counter()
    while steps[-1][0] != after:
        steps.append(reader.recv())
    seconds = time.perf_counter() - started
    time.sleep(delay)
    if not child.is_alive():
        raise RuntimeError("The writer stopped before it was killed.")
    child.kill()
    child.join()
    with reader, suppress(EOFError):
        while True:
            steps.append(reader.recv())
    return steps, seconds


def _faults(memory: Memory, steps: list[Step]) -> Counter[str]:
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


def _while_writing(location: str, kills: int, rng: random.Random) -> Counter[str]:
    tally = Counter[str]()
    for number in range(kills):
        steps = _killed(location, scope := f"killed {number}", "append", rng.uniform(0, 0.25))[0]
        with Memory(location, scope=scope) as memory:
            tally.update(_faults(memory, steps))
            memory.clear()
        tally.update(kills=1, revising=steps[-1][0] == "revise")
    return tally


def _while_migrating(path: Path, kills: int, rng: random.Random) -> Counter[str]:
    tally, texts = Counter[str](), _version_1(path)
    old = path.read_bytes()
    seconds = _killed(str(path), "new", "learn", 0)[1]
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


def _row(case: str, tally: Counter[str]) -> Row:
    return {
        "case": case,
        "kills": tally["kills"],
        "during a revision": tally["revising"],
        "during a migration": tally["migrating"],
        "acknowledged writes": tally["acknowledged"],
        "lost": tally["lost"],
        "left in part": tally["partial"],
    }


def run(run: Run) -> Tables:
    rng, (writes, opens) = random.Random(run.seed), run.size((2, 1), (160, 40))
    with scratch_store() as path:
        stores = {"SQLite": str(path)} | databases.postgres(run)
        rows = [
            _row(f"{name}, writing", _while_writing(store, writes // len(stores), rng))
            for name, store in stores.items()
        ]
        upgrades = _while_migrating(path.with_name("old.heed"), opens, rng)
    return {"Kills": [*rows, _row("SQLite, opening version 1", upgrades)]}
