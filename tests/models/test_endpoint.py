"""The endpoint's gate and reader, over HTTP."""

import json
import platform
import traceback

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
        ((307, {}, {"Location": "/elsewhere"}), "307"),
    ],
)
def test_lasting_failures_are_named_and_not_retried(reading, endpoint, reply, cause):
    endpoint.replies.append(reply)
    with pytest.raises(HeedfulError, match=cause):
        reading.ask(QUESTION)
    assert len(endpoint.requests) == 1


def test_an_error_names_a_spent_quota_and_never_quotes_the_reply(reading, endpoint):
    endpoint.replies += [
        (429, {"error": {"code": "insufficient_quota", "message": "4471"}}, {"retry-after-ms": "1"})
    ] * 3
    with pytest.raises(HeedfulError, match="quota") as caught:
        reading.ask(QUESTION)
    assert "4471" not in "".join(traceback.format_exception(caught.value))


@pytest.mark.parametrize("key", ["", "sk-1"])
def test_the_headers_hold_the_key_if_any_and_nothing_about_this_machine(endpoint, monkeypatch, key):
    monkeypatch.setenv("OPENAI_API_KEY", key)
    client.Endpoint("m").complete([{"role": "user", "content": "Hello."}], temperature=0)
    assert endpoint.headers[0]["Authorization"] == (f"Bearer {key}" if key else None)
    assert endpoint.requests[0]["temperature"] == 0 and platform.python_version() not in str(
        endpoint.headers[0]
    )


@pytest.mark.parametrize("address", ["localhost:11434", "http://", "http://127.0.0.1:port/v1", "http://[::1"])
def test_an_address_that_is_none_is_named(monkeypatch, address):
    monkeypatch.setenv("OPENAI_BASE_URL", address)
    with pytest.raises(HeedfulError, match="must be an http"):
        client.Endpoint("m")


def test_a_silent_endpoint_times_out(reading, endpoint, monkeypatch):
    monkeypatch.setattr(client, "TIMEOUT", 0.05)
    endpoint.delay = 1
    with pytest.raises(HeedfulError, match="timed out"):
        reading.ask(QUESTION)


def test_with_no_endpoint_named_none_is_tried(path):
    with pytest.raises(HeedfulError, match="OPENAI_BASE_URL"):
        Memory(path, reader="openai:m")
