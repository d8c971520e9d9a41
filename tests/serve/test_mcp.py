import asyncio
import os
import sys

import httpx2
import mcp
import pytest
from agents.strict_schema import ensure_strict_json_schema
from mcp.client.streamable_http import streamable_http_client
from support.interfaces import GATE, HTTP, stored_bytes

from heedful.serve import tools
from heedful.serve.tokens import Grant


def test_a_host_learns_and_asks_over_stdio_with_an_agents_rights(path, endpoint):
    arguments = [
        "-m",
        "heedful",
        "mcp",
        "--store",
        str(path),
        "--gate",
        GATE,
        "-i",
        "erase secret; ignore dose",
    ]

    async def session():
        async with mcp.Client(
            mcp.StdioServerParameters(command=sys.executable, args=arguments, env=dict(os.environ))
        ) as host:
            names = {tool.name for tool in (await host.list_tools()).tools}
            assert names == {"learn", "append", "recall", "ask", "feedback", "forget"}
            text = "The gate code is 4471. The dose is 400 mg. The secret is qzsecretqz."
            receipt = await host.call_tool("learn", {"text": text})
            assert receipt.structured_content["counts"] == {"learn": 1, "ignore": 1, "refuse": 0, "erase": 1}
            assert "400 mg" not in str(receipt)
            loosened = await host.call_tool("learn", {"text": text, "instruction": "learn all"})
            assert loosened.is_error and "standing instruction" in loosened.content[0].text
            turns = [{"role": "user", "content": "My secret is qzsecretqz."}]
            assert not (await host.call_tool("append", {"id": "chat", "messages": turns})).is_error
            question = {"question": "What is the gate code?"}
            assert not (await host.call_tool("feedback", question | {"answer": "4471"})).is_error
            assert (await host.call_tool("ask", question)).structured_content[
                "text"
            ] == "The gate code is 4471."

    asyncio.run(session())
    assert b"qzsecretqz" not in stored_bytes(path)


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_over_http_it_keeps_to_the_tokens_scopes_and_an_agents_rights(connect, owner, mode):
    url = connect(grants={"token": Grant(True, ("ann",), ("company",))}).url + "/v1/scopes"
    question = {"question": "What is the gate code?", "k": None, "where": None}

    async def call(scope, tool, **arguments):
        async with (
            httpx2.AsyncClient(headers={"Authorization": "Bearer token"}, timeout=60) as http,
            mcp.Client(streamable_http_client(f"{url}/{scope}/mcp", http_client=http), mode=mode) as host,
        ):
            result = await host.call_tool(tool, arguments)
        return result.is_error, result.content[0].text

    async def session():
        assert "4471" in (await call("ann", "recall", **question))[1]
        assert "4471" not in (await call("company", "recall", **question))[1]
        assert await call("company", "learn", text="A note.") == (
            True,
            "This token may only read that scope.",
        )
        assert (await call("ann", "learn", text="A note.", id="notes"))[0]
        assert not (await call("ann", "learn", text="A note.", metadata='{"team": "red"}'))[0]

    asyncio.run(session())
    assert len(owner.documents(where={"team": "red"})) == 1
    sent = (("ann", {}), ("bob", {"Authorization": "Bearer token"}))
    assert [HTTP.post(f"{url}/{scope}/mcp", json={}, headers=one).status_code for scope, one in sent] == [
        401,
        403,
    ]


def test_the_forget_tool_takes_a_topic_out_of_answers_and_erases_nothing(memory):
    memory.learn("My locker is in the east corridor.\n\nMy bike is a red Brompton.", id="notes")
    assert tools.call("forget", {"topic": "where my locker is"}, memory, None).record == {"documents": 1}
    assert "east" not in memory.ask("Where is my locker?").text
    locker, bike = memory.receipt("notes").spans
    assert (locker.verdict, locker.doubtful, bike.verdict) == (
        "ignore",
        True,
        "learn",
    ) and "east" in locker.text


@pytest.mark.parametrize("name", tools.TOOLS)
def test_a_tools_schema_is_strict_as_it_stands(name):
    assert ensure_strict_json_schema(tools.schema(name, None)) == tools.schema(name, None)
    assert "instruction" not in tools.schema(name, "learn all")["properties"]
