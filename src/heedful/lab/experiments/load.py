"""Sixteen clients against real servers, beside stalled ones (--set postgres=VARIABLE adds a database).

VARIABLE is the name of an environment variable that holds the address of an empty database.
"""

import os
import socket
import threading
import time
from contextlib import ExitStack
from functools import partial

import numpy as np
import torch

from heedful import Memory
from heedful.errors import InputError
from heedful.lab.filler import fill
from heedful.lab.gate import corpus
from heedful.lab.runs import Row, Run, Tables
from heedful.lab.scratch import scratch_store
from heedful.lab.traffic import Server, Traffic, drive, troubled


def _row(name: str, store: str, traffic: Traffic) -> Row:
    lost = 0
    for scope in {scope for scope, _ in traffic.acknowledged}:
        with Memory(store, scope=scope) as memory:
            held = {one.document_id for one in memory.documents()}
        lost += sum(own == scope and id not in held for own, id in traffic.acknowledged)
    return {
        "case": name,
        "requests a second": round(len(traffic.seconds) / traffic.duration, 1),
        "median, ms": round(1000 * np.median(traffic.seconds)),
        "99th percentile, ms": round(1000 * np.quantile(traffic.seconds, 0.99)),
        "writes lost": f"{lost} of {len(traffic.acknowledged)}",
        "crossed scopes": traffic.crossed,
        "error replies": sum(count for status, count in traffic.statuses.items() if status >= 400),
        "broken connections": traffic.statuses[0],
    }


def _measure(run: Run, store: str, clients: int) -> tuple[list[Row], Row]:
    samples = corpus.samples(False)[: run.size(5, 200)]
    texts = [line.text for sample in samples for line in sample.lines]
    questions = [question for sample in samples for question, _, _ in sample.answered]
    work = partial(drive, clients=clients, texts=texts, questions=questions)
    long, short = run.size((2, 0.3), (12, 5), (60, 20))
    sizes = run.size([100], [20_000], [20_000, 100_000])  # PostgreSQL indexes a scope from 20,000 spans.
    scopes = run.size(5, 500, 5000)
    with Memory(store) as memory:
        if memory.scopes():
            raise InputError("The load benchmark needs an empty database.")
    with ExitStack() as running:
        hung = running.enter_context(socket.create_server(("127.0.0.1", 0)))
        hung.settimeout(300)
        upstream = f"http://127.0.0.1:{hung.getsockname()[1]}/v1"

        def start(threads: int) -> Server:
            running.callback((server := Server(store, threads, upstream)).kill)
            return server

        pair = [start(1), start(1)]
        threading.Timer(long / 2, pair[0].kill).start()
        traffic = work(pair, lambda client, _: f"scope-client-{client}", long, run.seed)
        rows = [_row(f"two servers for {long} s, one killed", store, traffic)]
        pair[1].kill()
        server = start(torch.get_num_threads())
        for size in sizes:
            fill(store, name := f"scope-{size}", size, texts, run.seed)
            # Models and indexes load now.
            work([server], lambda *_: name, 0, run.seed - 1, clients=4)  # noqa: B023
            if size != sizes[0]:
                traffic = work([server], lambda *_: name, short, run.seed)  # noqa: B023
                rows.append(_row(f"{size:,} spans in one scope", store, traffic))
        stalled, calm, beside = run.size(2, 64), Traffic(), Traffic()
        # Both get the same requests, and in this order a drift or a cache favours neither.
        for turn, total in enumerate((calm, beside, beside, calm)):
            with troubled(server, hung, stalled * (total is beside)):
                total.add(work([server], lambda *_: f"scope-{sizes[0]}", short, run.seed + 1 + turn // 2))
        rows.append(_row(f"{sizes[0]:,} spans in one scope", store, calm))
        rows.append(
            _row(f"the same, beside {stalled} stalled uploads and {stalled} hung calls", store, beside)
        )
        names = [f"scope-small-{number}" for number in range(scopes)]
        fill(store, names, 5, texts, run.seed)
        traffic = work([server], lambda _, rng: rng.choice(names), short, run.seed)
        rows.append(_row(f"{scopes:,} scopes of 5 spans", store, traffic))
        others: Row = {
            "median beside stalled clients, over that without": round(
                np.median(beside.seconds) / np.median(calm.seconds), 2
            ),
        }
    with Memory(store, scope=f"scope-{sizes[-1]}") as memory:
        memory.forget("filler 0", purge=False)
        started = time.perf_counter()
        memory.purge()
        others["a purge of all that, s"] = round(time.perf_counter() - started, 1)
    return rows, others


def run(run: Run) -> Tables:
    tables: Tables = {}
    with scratch_store() as path:
        stores = {"SQLite": str(path)}
        if variable := run.options.get("postgres"):
            if variable not in os.environ:
                raise InputError(f"{variable} is not set; it should hold a postgresql:// address.")
            stores["PostgreSQL"] = os.environ[variable]
        others, clients = [], run.size(4, 16)
        for name, store in stores.items():
            rows, row = _measure(run, store, clients)
            tables[f"{name}: {clients} clients, a quarter of whose requests write"] = rows
            others.append({"store": name} | row)
    return tables | {"Other measures": others}
