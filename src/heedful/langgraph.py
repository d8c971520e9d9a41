"""Tools and a recall node for LangGraph.

Each takes a `Memory`, or a function from the run's config to one, so that every user has a scope of their own.
"""

from collections.abc import Callable, Mapping
from typing import Any

from heedful.errors import InputError, require
from heedful.memory import Memory
from heedful.records import plain
from heedful.serve import agent

require("langgraph.graph", "langgraph")

from langchain_core.messages import HumanMessage, RemoveMessage, SystemMessage  # noqa: E402
from langchain_core.runnables import RunnableConfig  # noqa: E402
from langchain_core.tools import BaseTool, StructuredTool, ToolException  # noqa: E402
from langgraph.graph.message import REMOVE_ALL_MESSAGES  # noqa: E402

__all__ = ["memory_tools", "recall_node"]

_Source = Memory | Callable[[RunnableConfig], Memory]
_NOTE = "heedful-recall"


def _open(source: _Source, config: RunnableConfig) -> Memory:
    return source if isinstance(source, Memory) else source(config)


def memory_tools(memory: _Source, instruction: str | None = None) -> list[BaseTool]:
    """learn, append, recall, ask and feedback. With a standing `instruction`, the model can't give another."""
    standing = instruction
    if isinstance(memory, Memory):
        agent.check_standing(memory, standing)

    def attempt(config: RunnableConfig, verb: Callable[[Memory], Any]) -> Any:
        try:
            return plain(verb(_open(memory, config)))
        except InputError as error:  # The model can put this right; any other error is the developer's.
            raise ToolException(str(error)) from error

    def learn(
        text: str, config: RunnableConfig, instruction: str | None = None, source: str | None = None
    ) -> Any:
        return attempt(
            config, lambda m: agent.summary(m.learn(text, agent.choose(standing, instruction), source=source))
        )

    def append(
        id: str, messages: list[dict[str, str]], config: RunnableConfig, instruction: str | None = None
    ) -> Any:
        return attempt(
            config, lambda m: agent.summary(m.append(id, messages, agent.choose(standing, instruction)))
        )

    def recall(question: str, config: RunnableConfig, k: int = 10) -> Any:
        return attempt(config, lambda m: m.recall(question, k=k))

    def ask(question: str, config: RunnableConfig) -> Any:
        return attempt(config, lambda m: m.ask(question))

    def feedback(question: str, answer: str, config: RunnableConfig) -> Any:
        attempt(config, lambda m: m.feedback(question, answer))
        return "Noted."

    verbs: list[Callable[..., Any]] = [learn, append, recall, ask, feedback]
    return [
        StructuredTool.from_function(
            verb, description=agent.describe(verb.__name__, standing), handle_tool_error=True
        )
        for verb in verbs
    ]


def recall_node(memory: _Source, *, k: int = 10) -> Callable[[Any, RunnableConfig], dict[str, Any]]:
    """A node for a state with `messages`, reduced by `add_messages` as in `MessagesState`.

    It puts what bears on the last human message in one system message, which replaces that of the turn before.
    """

    def recall(state: Any, config: RunnableConfig) -> dict[str, Any]:
        messages = [
            one
            for one in (state["messages"] if isinstance(state, Mapping) else state.messages)
            if one.id != _NOTE
        ]
        question = next(
            (agent.question_in(one.text) for one in reversed(messages) if isinstance(one, HumanMessage)), ""
        )
        if question and (
            note := agent.briefing(_open(memory, config).recall(question, k=k), with_format=True)
        ):
            place = next(at for at, one in enumerate(messages) if not isinstance(one, SystemMessage))
            messages.insert(place, SystemMessage(note, id=_NOTE))
        return {"messages": [RemoveMessage(id=REMOVE_ALL_MESSAGES), *messages]}

    return recall
