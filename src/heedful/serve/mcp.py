"""One scope as an MCP server, with an agent's rights."""

from collections.abc import Callable
from typing import Any

from mcp.server import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations

from heedful.errors import HeedfulError
from heedful.memory import Memory
from heedful.records import plain
from heedful.serve import agent


def _attempt(verb: Callable[[], Any]) -> Any:
    try:
        return plain(verb())
    except HeedfulError as error:
        raise ToolError(str(error)) from None


def make_server(memory: Memory, standing: str | None) -> MCPServer:
    def learn(
        text: str,
        instruction: str | None = None,
        id: str | None = None,
        source: str | None = None,
        at: str | None = None,
        metadata: dict[str, Any] | None = None,
    ) -> dict[str, Any]:
        keywords: dict[str, Any] = {"id": id, "source": source, "at": at, "metadata": metadata}
        return _attempt(
            lambda: agent.summary(memory.learn(text, agent.choose(standing, instruction), **keywords))
        )

    def append(id: str, messages: list[dict[str, Any]], instruction: str | None = None) -> dict[str, Any]:
        return _attempt(
            lambda: agent.summary(memory.append(id, messages, agent.choose(standing, instruction)))
        )

    def recall(question: str, k: int = 10, where: dict[str, Any] | None = None) -> dict[str, Any]:
        return _attempt(lambda: memory.recall(question, k=k, where=where))

    def ask(question: str, where: dict[str, Any] | None = None) -> dict[str, Any]:
        return _attempt(lambda: memory.ask(question, where=where))

    def feedback(question: str, answer: str) -> str:
        _attempt(lambda: memory.feedback(question, answer))
        return "Noted."

    server = MCPServer("heedful", log_level="WARNING")
    verbs: list[Callable[..., Any]] = [learn, append, recall, ask, feedback]
    for verb in verbs:
        hints = ToolAnnotations(read_only_hint=verb in (recall, ask), open_world_hint=False)
        server.tool(description=agent.describe(verb.__name__, standing), annotations=hints)(verb)
    return server
