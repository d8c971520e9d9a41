"""A long document's vectors wait for its commit in a file, and not in memory."""

import tracemalloc

import numpy as np

from heedful.learn import spool


def test_a_spool_holds_no_more_than_its_share_in_memory(tmp_path):
    held, count = spool.Spool(tmp_path), 2000
    tracemalloc.start()
    held.add((str(number), np.full(10_000, number)) for number in range(count))  # 40 MB
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 3 * spool.IN_MEMORY and not list(tmp_path.iterdir())
    assert [held.read(str(number))[-1] for number in (0, 1999, 7)] == [0, 1999, 7]


def test_spans_keep_their_own_vectors_through_the_file_and_an_edit(steered, monkeypatch):
    monkeypatch.setattr(spool, "IN_MEMORY", 1)
    text = "The physician is away.\n\nThe automobile is red.\n\nThe puppy sleeps."
    for version in (text, f"Lunch is soup.\n\n{text}"):
        steered.learn(version, id="a")
        found = [steered.recall(question, k=1).evidence[0].text for question in ("doctor", "car", "dog")]
        assert found == text.split("\n\n")
