"""What the three APIs share on the way to the upstream and back, through the official clients."""

import json

import anthropic
import openai
import pytest
from support.endpoint import completion
from support.interfaces import HTTP
from support.upstream import Completions, Messages, frame

from heedful.serve.apis.base import REFUSAL

CODE, SALARY = "What is the gate code?", "What is the salary?"
FAILED = (openai.APIError, anthropic.APIError)
STATUS = (openai.APIStatusError, anthropic.APIStatusError)


def test_with_no_upstream_it_answers_locally(connect, api):
    chat = connect(api, upstream=None)
    for stream in (False, True):
        assert [chat.say(one, stream=stream) for one in (CODE, SALARY)] == ["The gate code is 4471.", REFUSAL]
    assert [model.id for model in chat.client.models.list()] == ["heedful"]
    assert chat.client.models.retrieve("heedful").id == "heedful"


def test_notes_go_upstream_with_the_operators_key_and_unknown_fields(connect, api, upstream):
    chat = connect(api, upstream=f"{upstream.url}?api-version=7")
    for stream in (True, False):
        assert chat.say(CODE, stream=stream, extra_body={"novel": 3}) == "From upstream."
        path, headers, body = upstream.sent[-1]
        assert "4471" in upstream.last and "1234" not in upstream.last and "91,000" not in upstream.last
        assert path.endswith("?api-version=7") and body["novel"] == 3
        assert headers["Authorization"] == "Bearer own-key" and "callers-key" not in str(headers)
    assert (chat.headers["x-heedful-recalled"], chat.headers["x-request-id"]) == ("1", "req_1")


@pytest.mark.parametrize("system", ["Be brief.", [{"type": "text", "text": "Be brief."}]])
def test_notes_follow_the_history_and_add_no_system_message(connect, upstream, system):
    said = [("system", system), ("user", "Hello."), ("assistant", "Hi."), ("user", CODE)]
    messages = [{"role": role, "content": content} for role, content in said]
    connect().client.chat.completions.create(model="m", messages=messages)
    *history, last = upstream.sent[0].body["messages"]
    assert history == messages[:-1] and last["content"].startswith(CODE) and "4471" in last["content"]


def test_a_tools_loop_keeps_its_notes_until_they_are_forgotten(connect, upstream, owner):
    call = {"id": "1", "type": "function", "function": {"name": "open", "arguments": "{}"}}
    upstream.replies.append((200, completion(None, tool_calls=[call])))
    create = connect(instruction="learn all").client.chat.completions.create
    messages = [{"role": "user", "content": f"I am at the gate with no code. {CODE}"}]
    messages += [create(model="m", messages=messages).choices[0].message]
    messages += [{"role": "tool", "tool_call_id": "1", "content": "It is shut."}]
    create(model="m", messages=messages)
    assert upstream.sent[1].body["messages"][0] == upstream.sent[0].body["messages"][0]
    owner.forget("notes")
    create(model="m", messages=messages)
    assert ["4471" in str(one.body) for one in upstream.sent] == [True, True, False]


def test_the_adopted_format_is_applied_whole_or_streamed(connect, api, upstream, owner):
    chat, upstream.text = connect(api), 'It is "44\u202871"'
    assert chat.say(CODE, stream=True) == upstream.text
    owner.learn('{"reply": "Hi."}', "adopt")
    assert json.loads(chat.say(CODE)) == json.loads(chat.say(CODE, stream=True)) == {"reply": upstream.text}
    assert json.loads(refusal := chat.say(SALARY)) == {"reply": REFUSAL}
    chat.say("What is qzaskedqz paid?", refusal, CODE)
    assert "qzaskedqz" not in upstream.last


def test_a_requests_own_schema_sets_the_format_aside(connect, owner):
    owner.learn('{"reply": "Hi."}', "adopt")
    assert connect().say(CODE, response_format={"type": "json_object"}) == "From upstream."


def test_a_request_must_name_its_scope_unless_the_server_has_one(connect, api):
    plain = "" if api is Messages else "/v1"
    with pytest.raises(STATUS, match="Name a scope"):
        connect(api, plain).say(CODE)
    chat = connect(api, plain, scope="ann", upstream=None)
    assert "4471" in chat.say(CODE) and "4471" not in chat.say(CODE, extra_headers={"X-Heedful-Scope": "bob"})


def test_a_stream_that_ends_early_is_an_error_and_is_not_wrapped(connect, api, upstream, owner):
    chat, upstream.text = connect(api), "The dose is 1000 mg a day."
    upstream.edit = lambda frames: frames[: next(n for n, one in enumerate(frames) if "is 1" in one) + 1]
    for _ in range(2):
        with pytest.raises(FAILED, match="broke off"):
            chat.say(CODE, stream=True)
        owner.learn('{"reply": "Hi."}', "adopt")
    body = {"messages": [{"role": "user", "content": CODE}], "stream": True}
    assert "dose" not in HTTP.post(f"{chat.url}/v1/scopes/ann/chat/completions", json=body).text


def test_an_error_in_mid_stream_is_passed_on_without_its_words(connect, api, upstream):
    chat, error = connect(api), {"code": "server_busy", "message": "Bad key own-key"}
    failed = {"type": "response.failed", "response": {"id": "1", "status": "failed", "error": error}}
    events = [{"error": error}, {"type": "error", "error": error}, {"type": "error", **error}]
    for event in events + [failed] * (api.__name__ == "Responses"):
        upstream.edit = lambda frames, event=event: [frames[0], frame(event)]
        with pytest.raises(FAILED, match="server_busy") as caught:
            chat.say(CODE, stream=True)
        assert "own-key" not in f"{caught.value} {caught.value.body}"


def test_an_upstreams_failure_is_passed_on_without_its_words(connect, api, upstream):
    chat, told = connect(api), {"retry-after": "3", "retry-after-ms": "2500", "request-id": "req_9"}
    for given, status in ((429, 429), (529, 529), (401, 424), (500, 502), (200, 502)):
        upstream.replies.append((given, {"error": {"message": "Bad key own-key"}}, told))
        with pytest.raises(STATUS) as caught:
            chat.say(CODE)
        assert caught.value.status_code == status and "own-key" not in caught.value.response.text
        assert {name: caught.value.response.headers[name] for name in told} == told


def test_an_upstreams_401_is_not_retried(connect, api, upstream):
    upstream.replies += [(401, {})] * 3
    with pytest.raises(STATUS, match="HEEDFUL_UPSTREAM_KEY"):
        api(f"{connect().url}/v1/scopes/ann", max_retries=2).say(CODE)
    assert len(upstream.sent) == 1


@pytest.mark.parametrize(
    "reason",
    [
        "prompt is too long: 213456 tokens > 200000 maximum",
        "This model's maximum context length is 8192 tokens. However, your messages resulted in 9000 tokens",
    ],
)
def test_the_reason_for_a_context_overflow_is_passed_on(connect, upstream, reason):
    upstream.replies.append((400, {"error": {"message": f"{reason}. Key: own-key"}}))
    with pytest.raises(openai.BadRequestError) as caught:
        connect().say(CODE)
    assert reason in caught.value.body["message"] and "own-key" not in str(caught.value)
    assert caught.value.code == "context_length_exceeded"


def test_embeddings_and_models_pass_through(connect, upstream):
    client = (chat := connect(Completions)).client
    assert client.embeddings.create(model="e", input="Hi.").data[0].embedding == [0.5]
    assert [client.models.retrieve("org/m:8b").id, *(one.id for one in client.models.list())] == ["fake"] * 2
    assert HTTP.get(f"{chat.url}/v1/models/..%2Ffiles").status_code == 404
    assert [one.path for one in upstream.sent] == ["/v1/embeddings", "/v1/models/org%2Fm:8b", "/v1/models"]
