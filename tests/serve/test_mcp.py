import asyncio
import os
import sys

import mcp
from support.interfaces import GATE, stored_bytes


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
            assert names == {"learn", "append", "recall", "ask", "feedback"}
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
