"""The endpoint's gate and reader, over HTTP."""

import json

import httpx
import pytest
from support.endpoint import completion

from heedful import HeedfulError, Memory
from heedful.models import endpoint as client

RULES = json.dumps({"rules": [{"verdict": "erase", "topic": "secret"}]})
QUESTION = "What is the gate code?"


@pytest.fixture
def reading(path, endpoint):
    with Memory(path, reader="openai:m", gate="openai:words") as memory:
        memory.learn("The gate code is 4471. The stale gate code is 1234.", "ignore stale")
        endpoint.requests.clear()
        yield memory


@pytest.mark.parametrize(
    "replies",
    [
        ["Sure, I will."],
        ['{"rules": [{"verdict": "keep", "topic": "x"}]}'],
        [RULES, '{"0": []}'],
        [RULES, '{"0": [], "1": [7]}'],
        [RULES, '{"0": [], "1": "yes"}'],
        [RULES, (200, "<html>")],
        [RULES, (200, completion(None))],
        [RULES, (400, {})],
    ],
)
def test_a_malformed_or_missing_reply_fails_the_write(path, endpoint, replies):
    endpoint.replies += replies
    with Memory(path, gate="openai:m") as memory:
        with pytest.raises(HeedfulError, match="endpoint"):
            memory.learn("A first note. A secret one.", "erase secret")
        assert memory.documents() == []


def test_the_reader_is_sent_the_evidence_and_nothing_that_was_withheld(reading, endpoint):
    endpoint.replies += ["4471", "NO_ANSWER"]
    assert reading.ask(QUESTION).text == "4471"
    assert "4471" in str(endpoint.requests) and "1234" not in str(endpoint.requests)
    assert reading.ask(QUESTION).status == reading.ask("Who won the cup?").status == "unknown"
    assert len(endpoint.requests) == 2


def test_passing_failures_are_retried(reading, endpoint):
    endpoint.replies += [(429, {}, {"Retry-After": "0"}), (503, {}, {"retry-after-ms": "1"}), "4471"]
    assert reading.ask(QUESTION).text == "4471"


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        ((401, {}), "OPENAI_API_KEY"),
        ((404, {}), "model's name"),
        ((429, {"error": {"code": "insufficient_quota"}}), "quota"),
    ],
)
def test_lasting_failures_are_named_and_not_retried(reading, endpoint, reply, cause):
    endpoint.replies.append(reply)
    with pytest.raises(HeedfulError, match=cause):
        reading.ask(QUESTION)
    assert len(endpoint.requests) == 1


def test_a_silent_endpoint_times_out(reading, endpoint, monkeypatch):
    monkeypatch.setattr(client, "TIMEOUT", httpx.Timeout(0.05))
    monkeypatch.setattr(client, "RETRIES", 0)
    endpoint.delay = 1
    with pytest.raises(HeedfulError, match="timed out"):
        reading.ask(QUESTION)


def test_with_no_endpoint_named_none_is_tried(path):
    with pytest.raises(HeedfulError, match="OPENAI_BASE_URL"):
        Memory(path, reader="openai:m")
