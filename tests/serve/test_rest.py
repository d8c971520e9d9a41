import base64
import threading
import time

import pytest
import schemathesis
from hypothesis import given, settings
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import response_schema_conformance
from support.interfaces import GATE, HTTP, stored_bytes

from heedful import HeedfulError
from heedful.serve.tokens import read_tokens

NOTES = "The fever limit is 39. The dose is 400 mg. The secret is qzsecretqz."
OWNER, AGENT = "owner-0123456789ab", "agent-0123456789ab"
TOKENS = f"""
[[token]]
secret = "{OWNER}"
rights = "owner"
scopes = ["*"]

[[token]]
secret = "{AGENT}"
rights = "agent"
scopes = ["user-*"]
read_only = ["company", "user-archive"]
"""


@pytest.fixture
def start(serve, path, endpoint, tmp_path):
    (tmp_path / "tokens.toml").write_text(TOKENS)

    def started(**options):
        url = serve(path, gate=GATE, grants=read_tokens(tmp_path / "tokens.toml"), **options)

        def call(route, body=None, token=OWNER, method=None, headers=None, **more):
            headers = {"Authorization": f"Bearer {token}", **(headers or {})}
            method = method or ("GET" if body is None else "POST")
            return HTTP.request(method, f"{url}/v1/scopes{route}", json=body, headers=headers, **more)

        call.url = url
        return call

    return started


def test_every_verb(start):
    call = start()
    assert call("/a/policy", {"instruction": "erase secret"}, method="PUT").json() == []
    assert call("/a/policy").json() == {"instruction": "erase secret"}
    file = {"name": "dir/notes.txt", "data": base64.b64encode(NOTES.encode("utf-16")).decode()}
    receipt = call(
        "/a/learn", {"file": file, "instruction": "learn fever", "source": "calls", "metadata": {"n": 1}}
    ).json()
    assert [span["verdict"] for span in receipt["spans"]] == ["learn", "ignore", "erase"]
    id = {"document_id": "dir/notes.txt"}
    assert call("/a/receipt", params=id).json() == receipt
    call("/a/relearn", id | {"instruction": "learn dose"})
    call("/a/overrule", id | {"start": 0, "end": 22, "verdict": "refuse"})
    assert [
        call("/a/ask", {"question": f"What is the {x}?"}).json()["status"] for x in ("dose", "fever limit")
    ] == [*("answered", "refused")]
    many = call("/a/learn_many", {"documents": ["One.", {}, {"document": "Two.", "id": "2"}]}).json()
    assert [bool(one["error"]) for one in many] == [False, True, False]
    assert call("/a/append", {"id": "chat", "messages": [{"role": "user", "content": "Hi."}]}).json()["spans"]
    assert call("/a/feedback", {"question": "What is the dose?", "answer": "400"}).json() == {"calls": True}
    assert (call("/a/reset_trust", {}).status_code, call("/a/trust").json()) == (204, {"calls": 1})
    assert len(call("/b/load", method="POST", content=call("/a/dump").content).json()) == 4
    assert len(call("/b/documents", params={"where": '{"n": 1}'}).json()) == 1
    assert call("/b/forget", {"where": {"n": 1}, "purge": False}).json() == ["dir/notes.txt"]
    assert [call(f"/b/{verb}", {}).status_code for verb in ("purge", "clear")] == [204, 204]
    assert call("").json() == ["a"]


def test_an_overrule_from_a_preview_is_applied_before_anything_is_stored(start, path):
    body = {
        "document": NOTES,
        "overrules": [{"start": NOTES.index("qz"), "end": len(NOTES), "verdict": "erase"}],
    }
    assert start()("/a/learn", body).json()["spans"][-1]["verdict"] == "erase"
    assert b"qzsecretqz" not in stored_bytes(path)


def test_an_agent_is_never_shown_withheld_text(start):
    call = start()
    chat = {"id": "a", "messages": [{"role": "user", "content": "Hello."}]}
    replies = [
        call(
            "/user-1/learn",
            {"document": NOTES, "instruction": "learn fever", "id": "a", "dry_run": dry},
            AGENT,
        )
        for dry in (True, False)
    ]
    replies += [
        call("/user-1/append", chat, AGENT),
        call("/user-1/learn_many", {"documents": [NOTES]}, AGENT),
    ]
    assert replies[0].json()["counts"] == {"learn": 1, "ignore": 2, "refuse": 0, "erase": 0}
    assert all(reply.is_success and "400 mg" not in reply.text for reply in replies)


def test_an_agent_has_its_own_verbs_and_no_other(start):
    call = start()
    bodies = {
        "relearn": {"document_id": "a", "instruction": None},
        "overrule": {"document_id": "a", "start": 0, "end": 1, "verdict": "learn"},
        "policy": {"instruction": None},
    }
    own = {"learn", "learn_many", "append", "recall", "ask", "feedback", "revise"}
    own |= {"completions", "responses", "messages", "count_tokens", "embeddings", "models", "{id}"}
    routes = HTTP.get(f"{call.url}/openapi.json").json()["paths"]
    others = [
        (route.rpartition("/")[2], method)
        for route in routes
        if "{scope}" in route
        for method in routes[route]
    ]
    codes = {
        (verb, method): call(f"/user-1/{verb}?document_id=a", bodies.get(verb, {}), AGENT, method).status_code
        for verb, method in others
        if verb not in own
    }
    assert len(codes) == 14 and set(codes.values()) == {403}


def test_a_token_is_tied_to_its_scopes(start):
    call = start(shared=("company", "board"))
    for scope in ("company", "board", "user"):
        call(f"/{scope}/learn", {"document": f"A {scope} note."})
    note, question = {"document": "A note."}, {"question": "note"}
    assert [one["scope"] for one in call("/user-1/recall", question, AGENT).json()["evidence"]] == ["company"]
    assert call("", token=AGENT).json() == ["company"]
    for route, body in (
        *((f"/{scope}/learn", note) for scope in ("company", "user-archive", "user", "User-1")),
        ("/company/feedback", question | {"answer": "x"}),
        ("/board/ask", question),
        ("/user-1/recall", question | {"shared": ["board"]}),
        ("/board/embeddings", {"input": "note"}),
        ("/board/responses", {"input": "note"}),
        ("/board/v1/messages", {"messages": [{"role": "user", "content": "note"}]}),
        ("/board/chat/completions", {"messages": [{"role": "user", "content": "note"}]}),
    ):
        assert call(route, body, AGENT).status_code == 403, route
    assert call("/user-1/ask", question, "another-0123456789").status_code == 401


def test_an_agent_cant_set_aside_the_standing_instruction(start, path):
    call = start(instruction="erase secret")
    assert call("/user-1/learn", {"document": NOTES, "instruction": "learn all"}, AGENT).status_code == 400
    assert (
        call("/user-1/learn_many", {"documents": [{"document": NOTES}]}, AGENT).json()[0]["counts"]["erase"]
        == 1
    )
    assert b"qzsecretqz" not in stored_bytes(path)


@pytest.mark.parametrize(
    "headers", [{"Host": "rebound.example"}, {"Origin": "https://other.example"}, {"Origin": "null"}]
)
def test_another_host_or_origin_is_refused(serve, path, headers):
    url = serve(path)
    assert HTTP.get(f"{url}/v1/scopes", headers={"Origin": url}).status_code == 200
    assert HTTP.get(f"{url}/v1/scopes", headers=headers).status_code == 403


def test_a_large_body_gets_413_whether_or_not_it_says_its_length(start):
    call = start(max_body=100)
    assert [
        call("/a/learn", method="POST", content=body).status_code
        for body in (b"x" * 101, iter([b"x" * 60] * 2))
    ] == [413] * 2


def test_a_full_queue_gets_429_and_health_still_answers(start, endpoint):
    call, endpoint.delay = start(max_queue=1), 0.4
    (
        slow := threading.Thread(
            target=call, args=("/a/learn", {"document": NOTES, "instruction": "learn fever"})
        )
    ).start()
    while not endpoint.requests:
        time.sleep(0.01)
    assert (call("/a/trust").status_code, HTTP.get(f"{call.url}/healthz").status_code) == (429, 200)
    slow.join()


def test_no_error_or_log_quotes_the_user(start, capfd, caplog, monkeypatch):
    call = start()
    replies = [
        call("/a/learn", {"document": ["qztextqz"]}),
        call("/a/learn", {"document": "qztextqz", "instructions": "qztextqz"}),
        call("/a/learn", {"document": "qztextqz", "instruction": "qztextqz"}),
        call("/a/learn", {"file": {"name": "qztextqz.pdf", "data": "AAAA"}}),
        call("/a/learn", method="POST", content='{"qztextqz', headers={"Content-Type": "application/json"}),
        call("/a/receipt?document_id=qztextqz"),
    ]
    monkeypatch.setattr("heedful.memory.find", lambda _store, request: int(request.question))
    replies.append(call("/a/ask", {"question": "qztextqz"}))
    assert [reply.status_code for reply in replies] == [400] * 5 + [404, 500]
    assert "ValueError" in caplog.text
    assert "qztextqz" not in "".join([*(reply.text for reply in replies), *capfd.readouterr(), caplog.text])


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        (OWNER, "short", "16"),
        ("read_only", "readonly", "only"),
        ('["*"]', '"*"', "list"),
        (AGENT, OWNER, "same secret"),
    ],
)
def test_a_mistake_in_the_tokens_is_named(tmp_path, old, new, cause):
    (file := tmp_path / "tokens.toml").write_text(TOKENS.replace(old, new))
    with pytest.raises(HeedfulError, match=cause):
        read_tokens(file)


def test_no_generated_request_gets_a_500_or_a_reply_outside_the_schema(serve, location, endpoint):
    schema = schemathesis.openapi.from_url(f"{serve(location, gate=GATE)}/openapi.json")
    # The routes under the plain base URL have the same handlers.
    operations = [one.ok() for one in schema.include(path_regex="^/v1/scopes").get_all_operations()]
    assert len(operations) > 20
    for operation in operations:
        for mode in schemathesis.GenerationMode:

            @settings(max_examples=3)
            @given(operation.as_strategy(generation_mode=mode))
            def check(case):
                case.call_and_validate(checks=[not_a_server_error, response_schema_conformance])

            if mode.is_positive or operation.body:
                check()
