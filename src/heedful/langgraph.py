"""Notes for a model, tools and a recall node, for LangGraph.

Each takes a `Memory`, or a function from the run's config to one, so that every user has a scope of their own.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from heedful.errors import InputError, require
from heedful.memory import Memory
from heedful.records import PROMPT_CLOSE, PROMPT_OPEN

require("langgraph.graph", "langgraph")

from langchain_core.messages import BaseMessage, HumanMessage, SystemMessage, convert_to_messages  # noqa: E402
from langchain_core.runnables import RunnableConfig, ensure_config  # noqa: E402
from langchain_core.tools import BaseTool, StructuredTool, ToolException  # noqa: E402
from langgraph.graph.message import REMOVE_ALL_MESSAGES  # noqa: E402

from heedful.serve import agent, tools  # noqa: E402

__all__ = ["memory_tools", "recall_node", "with_notes"]

_Source = Memory | Callable[[RunnableConfig], Memory]
_NOTE = "heedful-recall"


def _open(source: _Source, config: RunnableConfig) -> Memory:
    return source if isinstance(source, Memory) else source(config)


def memory_tools(memory: _Source, instruction: str | None = None) -> list[BaseTool]:
    """learn, append, recall, ask, feedback and forget. With a standing `instruction`, the model can't give another."""
    if isinstance(memory, Memory):
        agent.check_standing(memory, instruction)

    def make(name: str) -> BaseTool:
        def run(config: RunnableConfig, **arguments: Any) -> tools.Result:
            try:
                return tools.call(name, arguments, _open(memory, config), instruction)
            except InputError as error:  # The model can put this right; any other error is the developer's.
                raise ToolException(str(error)) from error

        return StructuredTool(
            name=name,
            description=tools.description(name),
            args_schema=tools.schema(name, instruction),
            func=run,
            response_format="content_and_artifact",
            handle_tool_error=True,
        )

    return [make(name) for name in tools.TOOLS]


def _notes(
    memory: _Source, config: RunnableConfig, messages: Sequence[BaseMessage], k: int
) -> tuple[int, str]:
    """Where the last human message is, and what bears on it."""
    place = max((at for at, one in enumerate(messages) if isinstance(one, HumanMessage)), default=-1)
    question = agent.question_in(messages[place].text) if place >= 0 else ""
    return place, question and _open(memory, config).recall(question, k=k).prompt


def _added(content: str | list[Any], notes: str) -> str | list[Any]:
    return (
        f"{content}\n\n{notes}" if isinstance(content, str) else [*content, {"type": "text", "text": notes}]
    )


def _without_notes(content: str | list[Any]) -> str | list[Any]:
    """The reverse of `_added`."""
    if isinstance(content, str):
        return content.partition(f"\n\n{PROMPT_OPEN}")[0] if content.endswith(PROMPT_CLOSE) else content
    return [
        part for part in content if isinstance(part, str) or not part.get("text", "").startswith(PROMPT_OPEN)
    ]


def with_notes(memory: _Source, messages: Sequence[Any], *, k: int = 10) -> list[BaseMessage]:
    """A copy of the messages for the model, with what bears on the last human one added to it.

    The notes never enter the graph's state, so they are not streamed, and no checkpoint outlasts a `forget`.
    """
    copied = convert_to_messages(messages)
    place, notes = _notes(memory, ensure_config(), copied, k)
    if notes:
        copied[place] = copied[place].model_copy(update={"content": _added(copied[place].content, notes)})
    return copied


def recall_node(memory: _Source, *, k: int = 10) -> Callable[[Any, RunnableConfig], dict[str, Any]]:
    """A node for a state with `messages`, reduced by `add_messages` as in `MessagesState`.

    It puts what bears on the last human message in the state's opening system message, in place of the last
    turn's notes. A checkpointer stores them there; `with_notes` avoids that.
    """

    def recall(state: Any, config: RunnableConfig) -> dict[str, Any]:
        held = state["messages"] if isinstance(state, Mapping) else state.messages
        messages: list[Any] = [one for one in held if one.id != _NOTE]
        _, notes = _notes(memory, config, messages, k)
        # LangGraph streams the message objects that a node makes, and not what it gives as a dict.
        if messages and isinstance(own := messages[0], SystemMessage):
            content = _without_notes(own.content)
            messages[0] = own.model_copy(update={"content": _added(content, notes) if notes else content})
        elif notes:
            messages.insert(0, {"role": "system", "content": notes, "id": _NOTE})
        return {"messages": [{"role": "remove", "content": "", "id": REMOVE_ALL_MESSAGES}, *messages]}

    return recall
