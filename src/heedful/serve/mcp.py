"""An agent's tools as an MCP server: for one scope over standard input and output, or for any over HTTP."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from importlib.metadata import version
from typing import Any

import anyio
from mcp import types
from mcp.server.context import ServerRequestContext
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server

from heedful.errors import HeedfulError
from heedful.memory import Memory
from heedful.serve import tools
from heedful.serve.failures import log_crash

Opener = Callable[[Any, bool], AbstractContextManager[Memory]]
"""From the HTTP request, if there is one, and whether the tool writes."""


def make_server(memory: Memory | Opener, standing: str | None) -> Server[Any]:
    async def list_tools(_context: ServerRequestContext[Any], _params: object) -> types.ListToolsResult:
        listed = [
            types.Tool(
                name=name,
                description=tools.description(name),
                input_schema=tools.schema(name, standing),
                annotations=types.ToolAnnotations(read_only_hint=tool.read_only, open_world_hint=False),
            )
            for name, tool in tools.TOOLS.items()
        ]
        return types.ListToolsResult(tools=listed)

    def work(request: Any, name: str, arguments: dict[str, Any]) -> tools.Result:
        writes = name in tools.TOOLS and not tools.TOOLS[name].read_only
        with nullcontext(memory) if isinstance(memory, Memory) else memory(request, writes) as opened:
            return tools.call(name, arguments, opened, standing)

    async def call_tool(
        context: ServerRequestContext[Any], params: types.CallToolRequestParams
    ) -> types.CallToolResult:
        try:
            text, record = await anyio.to_thread.run_sync(
                work, context.request, params.name, params.arguments or {}
            )
        except HeedfulError as error:
            text, record = str(error), None
        except Exception as error:  # The library would log its message.
            log_crash(error)
            text, record = "The memory failed.", None
        content: list[types.ContentBlock] = [types.TextContent(text=text)]
        return types.CallToolResult(content=content, structured_content=record, is_error=record is None)

    server: Server[Any] = Server(
        "heedful", version=version("heedful"), on_list_tools=list_tools, on_call_tool=call_tool
    )
    server.middleware.clear()  # It holds only the library's tracing.
    return server


async def serve_stdio(memory: Memory, standing: str | None) -> None:
    server = make_server(memory, standing)
    async with stdio_server() as (reader, writer):
        await server.run(reader, writer, server.create_initialization_options())
