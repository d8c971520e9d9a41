"""The chat endpoint, through the official client."""

import json

import openai
import pytest
from support.endpoint import chunk, completion
from support.interfaces import GATE, stored_bytes

from heedful import Memory

QUESTION = [{"role": "user", "content": "What is the gate code?"}]
CALL = {"id": "1", "type": "function", "function": {"name": "open", "arguments": "{}"}}


@pytest.fixture
def owner(path, endpoint):
    with Memory(path, scope="ann", gate=GATE) as memory:
        memory.learn(
            "The gate code is 4471. The salary is 91,000. The stale code is 1234.",
            "refuse salary; ignore stale",
        )
        endpoint.requests.clear()
        yield memory


@pytest.fixture
def connect(serve, path, owner):
    def client(route="/v1/scopes/ann", **options):
        return openai.OpenAI(
            base_url=serve(path, gate=GATE, **options) + route, api_key="callers-key", max_retries=0
        )

    return client


def say(client, messages=QUESTION, stream=False, **more):
    reply = client.chat.completions.create(model="m", messages=messages, stream=stream, **more)
    return (
        "".join(one.choices[0].delta.content or "" for one in reply)
        if stream
        else reply.choices[0].message.content
    )


@pytest.mark.parametrize("stream", [False, True])
def test_with_no_upstream_it_answers_locally(connect, stream):
    assert say(client := connect(), stream=stream) == "The gate code is 4471."
    assert [model.id for model in client.models.list()] == ["heedful"]


def test_evidence_is_added_and_all_else_passes_through(connect, endpoint):
    client, tools = (
        connect(upstream=endpoint.url, upstream_key="own-key"),
        [{"type": "function", "function": {"name": "open"}}],
    )
    endpoint.replies.append((200, completion(None, tool_calls=[CALL]) | {"novel": 1}))
    messages = [{"role": "system", "content": "Be brief."}, *QUESTION]
    reply = client.chat.completions.create(model="m", messages=messages, tools=tools, extra_body={"top_k": 3})
    assert (reply.choices[0].message.tool_calls[0].function.name, reply.novel) == ("open", 1)
    sent = endpoint.requests[0]
    assert sent | {"messages": sent["messages"][1:]} == {
        "model": "m",
        "messages": QUESTION,
        "tools": tools,
        "top_k": 3,
    }
    system = sent["messages"][0]["content"]
    assert (
        system.startswith("Be brief.")
        and "4471" in system
        and "1234" not in system
        and "91,000" not in system
    )
    assert endpoint.headers[-1]["Authorization"] == "Bearer own-key"
    assert [model.id for model in client.models.list()] == ["fake"]


@pytest.mark.parametrize("stream", [False, True])
def test_a_refused_question_never_goes_upstream(connect, endpoint, stream):
    assert say(
        connect(upstream=endpoint.url), [{"role": "user", "content": "What is the salary?"}], stream
    ).startswith("Sorry")
    assert endpoint.requests == []


@pytest.mark.parametrize("finish", ["stop", None])
def test_the_adopted_format_is_applied_whole_or_streamed(connect, endpoint, owner, finish):
    client, spans = (
        connect(upstream=endpoint.url),
        [chunk({"content": 'It is "44'}), chunk({"content": '\u202871"'}, finish)],
    )
    endpoint.replies.append(spans)
    assert say(client, stream=True) == (text := 'It is "44\u202871"')
    owner.learn('{"reply": "Hi."}', "adopt")
    endpoint.replies += [text, spans, "{}"]
    assert json.loads(say(client)) == json.loads(say(client, stream=True)) == {"reply": text}
    assert say(client, response_format={"type": "json_object"}) == "{}"


def test_a_request_must_name_its_scope_unless_the_server_has_one(connect):
    client = connect("/v1")
    with pytest.raises(openai.BadRequestError, match="Name a scope"):
        say(client)
    assert "4471" in say(client, extra_headers={"X-Heedful-Scope": "ann"})
    assert "4471" in say(client := connect("/v1", scope="ann"))
    assert "4471" not in say(client, extra_headers={"X-Heedful-Scope": "bob"})


def test_it_learns_from_the_users_turns_alone_and_only_with_a_standing_instruction(connect, owner, path):
    chat = [{"role": "user", "content": "My secret is qzsecretqz. I keep two goats."}]
    say(connect(), chat)
    assert len(owner.documents()) == 1
    client = connect(instruction="erase secret")
    for turn in ("What is the gate code?", "How many goats do I keep?"):
        chat += [{"role": "assistant", "content": say(client, chat)}, {"role": "user", "content": turn}]
    assert say(client, chat) == "I keep two goats."
    assert [span.text for span in owner.receipt("chat").spans][1:] == [
        "I keep two goats.",
        chat[2]["content"],
        turn,
    ]
    assert b"qzsecretqz" not in stored_bytes(path)


@pytest.mark.parametrize(
    ("reply", "status"), [((429, {}), 429), ((401, "own-key"), 502), ((500, ""), 502), ((200, "<p>"), 502)]
)
def test_an_upstreams_failure_is_passed_on_without_its_words(connect, endpoint, reply, status):
    endpoint.replies.append(reply)
    with pytest.raises(openai.APIStatusError) as caught:
        say(connect(upstream=endpoint.url))
    assert caught.value.status_code == status and "own-key" not in str(caught.value)
