"""What is particular to each API."""

import asyncio

import agents
import anthropic
import openai
import pydantic
import pytest
from support.interfaces import stored_bytes
from support.upstream import Messages, Responses, stale_thinking

from heedful.serve.apis.base import REFUSAL
from heedful.serve.tokens import Grant

CODE, SALARY = "What is the gate code?", "What is the salary?"
CACHED = {"cache_control": {"type": "ephemeral"}}


class Reply(pydantic.BaseModel):
    value: int


def user(content):
    return {"role": "user", "content": content}


def test_a_refusal_is_marked_as_one_when_the_request_has_a_schema(connect):
    client = (chat := connect()).client
    said = (
        client.chat.completions.parse(model="m", messages=[user(SALARY)], response_format=Reply)
        .choices[0]
        .message
    )
    assert (said.refusal, said.parsed) == (REFUSAL, None)
    with client.chat.completions.stream(model="m", messages=[user(SALARY)], response_format=Reply) as stream:
        assert stream.get_final_completion().choices[0].message.refusal == REFUSAL
    assert (
        client.responses.parse(model="m", input=SALARY, text_format=Reply).output[0].content[0].refusal
        == REFUSAL
    )
    with client.responses.stream(model="m", input=SALARY, text_format=Reply) as stream:
        assert stream.get_final_response().output_parsed is None
    claude = Messages(f"{chat.url}/v1/scopes/ann").client
    reply = claude.messages.parse(model="m", max_tokens=9, messages=[user(SALARY)], output_format=Reply)
    assert (reply.stop_reason, reply.stop_details.explanation, reply.parsed_output) == (
        "refusal",
        REFUSAL,
        None,
    )


def test_local_replies_have_every_field_that_the_clients_types_require(connect):
    url = f"{connect(upstream=None).url}/v1/scopes/ann"
    client = openai.OpenAI(base_url=url, api_key="k", _strict_response_validation=True)
    claude = anthropic.Anthropic(base_url=url, api_key="k", _strict_response_validation=True)
    for stream in (False, True):
        assert list(client.responses.create(model="m", input=CODE, stream=stream))
        assert list(client.chat.completions.create(model="m", messages=[user(CODE)], stream=stream))
        assert list(claude.messages.create(model="m", max_tokens=9, messages=[user(CODE)], stream=stream))
    assert claude.messages.count_tokens(model="m", messages=[user(CODE)]).input_tokens > 5


def test_responses_notes_go_in_instructions_and_are_not_echoed(connect, upstream):
    create = connect(Responses).client.responses.create
    assert create(model="m", input=CODE, instructions="Be brief.").instructions == "Be brief."
    sent = upstream.sent[0].body
    assert (
        sent["input"] == CODE
        and sent["instructions"].startswith("Be brief.")
        and "4471" in sent["instructions"]
    )
    create(model="m", input=CODE, instructions="Be brief.", store=False)
    assert upstream.sent[1].body["instructions"] == "Be brief." and "4471" in str(
        upstream.sent[1].body["input"]
    )


def test_a_responses_id_works_on_any_server_and_in_its_scope_alone(connect, upstream):
    first = connect(Responses).client.responses.create(model="m", input=CODE)
    chat = connect(Responses)
    assert (
        chat.client.responses.create(
            model="m", input="Hi.", previous_response_id=first.id
        ).previous_response_id
        == first.id
    )
    assert upstream.sent[1].body["previous_response_id"] == "resp_up1"
    for scope, id in (("bob", first.id), ("ann", "resp_up1"), ("ann", first.id[:-1] + "2")):
        with pytest.raises(openai.NotFoundError):
            Responses(f"{chat.url}/v1/scopes/{scope}").say("Hi.", previous_response_id=id)
    with pytest.raises(openai.BadRequestError, match="previous_response_id"):
        chat.say("Hi.", conversation="conv_1")
    assert len(upstream.sent) == 2


def test_a_refusals_id_carries_the_conversation_on_without_the_question(connect, upstream):
    create, id = connect(Responses).client.responses.create, None
    for said in (
        [{"role": "developer", "content": "Be brief."}, user(SALARY)],
        "Hello.",
        SALARY,
        SALARY,
        CODE,
    ):
        id = create(model="m", input=said, previous_response_id=id).id
    assert [one.body.get("previous_response_id") for one in upstream.sent] == [None, "resp_up1"]
    assert "Be brief." in str(upstream.sent[0].body) and "salary" not in str(upstream.sent)


@pytest.mark.parametrize("chained", [False, True])
def test_the_agents_sdk_runs_a_tool_with_notes_at_each_step(connect, upstream, owner, chained):
    @agents.function_tool
    def knock() -> str:
        return "Please remember that the door is shut."

    client = openai.AsyncOpenAI(base_url=f"{connect(instruction='learn all').url}/v1/scopes/ann", api_key="k")
    agent = agents.Agent("porter", model=agents.OpenAIResponsesModel("m", client), tools=[knock])
    options = {"run_config": agents.RunConfig(tracing_disabled=True), "auto_previous_response_id": chained}
    upstream.calls.append(
        {"type": "function_call", "id": "fc_1", "call_id": "1", "name": "knock", "arguments": "{}"}
    )

    async def talk():
        assert (await agents.Runner.run(agent, CODE, **options)).final_output == "From upstream."
        refused = agents.Runner.run_streamed(agent, SALARY, **options)
        assert [event async for event in refused.stream_events()] and refused.final_output == REFUSAL
        await agents.Runner.run(agent, [*refused.to_input_list(), user(CODE)], **options)

    asyncio.run(talk())
    assert ["4471" in one.body["instructions"] for one in upstream.sent] == [True] * 3
    assert "salary" not in upstream.last and "msg_refused" not in upstream.last
    assert [span.text for span in owner.receipt("chat").spans] == [CODE]


def test_messages_takes_either_kind_of_token_and_forwards_its_headers(connect, upstream):
    url = f"{connect(grants={'callers-key': Grant(False, ('ann',))}).url}/v1/scopes/ann"
    for token in ({"api_key": "callers-key"}, {"auth_token": "callers-key"}):
        client = anthropic.Anthropic(base_url=url, default_query={"beta": "true"}, **token)
        client.beta.messages.create(model="m", max_tokens=9, messages=[user(CODE)], betas=["one", "two"])
        path, headers, _ = upstream.sent[-1]
        assert (path, headers["x-api-key"], headers["anthropic-beta"]) == (
            "/v1/messages?beta=true",
            "own-key",
            "one,two",
        )
        assert headers["anthropic-version"] == client.default_headers["anthropic-version"]
    with pytest.raises(anthropic.AuthenticationError):
        Messages(url, "another").say(CODE)


def test_messages_keeps_cache_control_and_puts_the_notes_after_it(connect, upstream):
    create = connect(Messages).client.messages.create
    system, block = (
        [{"type": "text", "text": "Be brief.", **CACHED}],
        {"type": "text", "text": CODE, **CACHED},
    )
    create(model="m", max_tokens=9, system=system, messages=[user([block])])
    create(model="m", max_tokens=9, system=system, messages=[user(CODE)], **CACHED)
    for sent in upstream.sent:
        own, notes = sent.body["messages"][0]["content"]
        assert (sent.body["system"], own) == (system, block) and "4471" in notes["text"] and len(notes) == 2


def test_a_tools_result_is_not_the_users_turn_and_thinking_survives_the_notes(connect, upstream, path):
    client, messages = connect(Messages, instruction="learn all").client, [user(CODE)]

    def reply(**more):
        content = client.messages.create(model="m", max_tokens=9, messages=messages, **more).content
        messages.append({"role": "assistant", "content": [block.to_dict() for block in content]})

    upstream.calls.append({"type": "tool_use", "id": "1", "name": "knock", "input": {}})
    reply(thinking={"type": "adaptive"})
    messages.append(
        user([{"type": "tool_result", "tool_use_id": "1", "content": "Please remember qztoolqz."}])
    )
    reply(thinking={"type": "adaptive"})
    assert "4471" in upstream.last and "Hm." in upstream.last and not stale_thinking(upstream.sent[-1].body)
    messages.append(user("Thanks."))
    reply(thinking={"type": "adaptive"})
    assert stale_thinking(upstream.sent[-1].body)
    messages.append(user("Goodbye."))
    reply()
    assert "Hm." not in upstream.last and b"qztoolqz" not in stored_bytes(path)


def test_counting_tokens_adds_notes_and_neither_learns_nor_sends_a_refused_question(connect, upstream, owner):
    count = connect(Messages, instruction="learn all").client.messages.count_tokens
    assert [count(model="m", messages=[user(one)]).input_tokens for one in (CODE, SALARY)] == [7, 7]
    assert (
        "4471" in str(upstream.sent[0].body) and "salary" not in upstream.last and len(owner.documents()) == 1
    )
