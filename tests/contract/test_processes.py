"""Promises 4 and 7, with real processes."""

import random
import re
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from support.interfaces import stored_bytes

from heedful import Memory


def writer(location, name, count):
    arguments = [sys.executable, Path(__file__).with_name("writer.py"), location, name, str(count)]
    return subprocess.Popen(arguments, stdout=subprocess.PIPE, text=True)


def versions(memory, name):
    """The version of each line, in the episode and in the index."""
    indexed = [one for one in memory.recall(f"Line of {name}", k=500).evidence if one.document_id == name]
    return [int(re.search(r"v(\d+)", one.text)[1]) for one in (*memory.receipt(name).spans, *indexed)]


def test_4_a_write_is_whole_or_absent_under_a_kill(location):
    rng = random.Random(0)
    for attempt in range(6):
        with writer(location, name := f"doc{attempt}", 10_000) as process:
            first = process.stdout.readline()
            time.sleep(rng.uniform(0, 0.15))
            process.kill()
            acknowledged = int((first + process.stdout.read()).split()[-1])
        with Memory(location) as memory:
            assert versions(memory, name) in ([acknowledged] * 80, [acknowledged + 1] * 80)
            if f"passing {name}" in [one.document_id for one in memory.documents()]:
                memory.forget(f"passing {name}")
        assert b"qzpassingqz" not in stored_bytes(location)


def test_4_processes_that_write_at_once_lose_nothing(location):
    processes = [writer(location, f"doc{number}", 8) for number in range(4)]
    assert [(len(process.communicate()[0].split()), process.returncode) for process in processes] == [
        (8, 0)
    ] * 4
    with Memory(location) as memory:
        assert len({span.text for span in memory.receipt("chat").spans}) == 32
        assert all(versions(memory, f"doc{number}") == [7] * 80 for number in range(4))


def test_4_threads_may_share_a_handle(location):
    with Memory(location) as memory, ThreadPoolExecutor(8) as pool:

        def work(number):
            memory.learn(f"Locker {number} belongs to guest G{number}.")
            return memory.recall(f"guest G{number}").evidence[0].text

        assert list(pool.map(work, range(16))) == [f"Locker {n} belongs to guest G{n}." for n in range(16)]


def test_4_what_another_process_forgot_is_not_served_from_a_cache(way):
    way.learn("default", "The gate code is 4471.")
    assert way.query("ask", "default", "What is the gate code?")["status"] == "answered"
    subprocess.run(
        [sys.executable, "-m", "heedful", "forget", "--all", "--yes", "--store", way.location], check=True
    )
    assert way.query("recall", "default", "What is the gate code?")["evidence"] == []


def test_7_once_the_models_are_on_disk_no_socket_is_opened(memory, tmp_path):
    memory.learn("A fever above 39 goes to the surgeon.", "Learn about fevers.")
    memory.ask("What fever goes to the surgeon?")
    program = """
import os, sys
sys.addaudithook(lambda event, _: event in ("socket.connect", "socket.getaddrinfo") and os._exit(9))
from heedful import Memory
memory = Memory(sys.argv[1])
memory.learn("A fever above 39 goes to the surgeon.", "Learn about fevers.")
print(memory.ask("What fever goes to the surgeon?").status)
"""
    done = subprocess.run(
        [sys.executable, "-c", program, tmp_path / "b.heed"], capture_output=True, text=True
    )
    assert (done.returncode, done.stdout, done.stderr) == (0, "answered\n", "")
