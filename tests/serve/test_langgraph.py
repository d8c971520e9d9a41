import pytest
from langchain_core.messages import AIMessage
from langchain_core.utils.function_calling import convert_to_openai_tool
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode, tools_condition
from support.interfaces import GATE, stored_bytes

from heedful import Memory
from heedful.langgraph import memory_tools, recall_node, with_notes
from heedful.serve import tools


@pytest.fixture
def talk(path, endpoint):
    """A real graph. Its model stores what it is told to remember, and otherwise repeats its system messages."""

    def memory(config):
        return Memory(path, scope=config["configurable"]["thread_id"], gate=GATE)

    def model(state):
        last = state["messages"][-1]
        if last.type == "human" and last.text.startswith("Remember: "):
            call = {"name": "learn", "args": {"text": last.text.removeprefix("Remember: ")}, "id": "1"}
            return {"messages": AIMessage("", tool_calls=[call])}
        return {
            "messages": AIMessage(" ".join(one.text for one in state["messages"] if one.type == "system"))
        }

    graph = StateGraph(MessagesState).add_sequence([("recall", recall_node(memory)), ("model", model)])
    graph.add_node("tools", ToolNode(memory_tools(memory, "erase secret; refuse salary")))
    graph.add_edge(START, "recall").add_conditional_edges("model", tools_condition).add_edge("tools", "model")
    app = graph.compile(InMemorySaver())
    return lambda user, text: app.invoke(
        {"messages": [("user", text)]}, {"configurable": {"thread_id": user}}
    )["messages"]


def test_what_a_tool_learns_the_node_recalls_for_that_user_alone(talk, path):
    talk("ann", "Remember: The gate code is 4471. The secret is qzsecretqz.")
    assert "4471" in talk("ann", "What is the gate code?")[-1].text
    assert talk("bob", "What is the gate code?")[-1].text == ""
    assert b"qzsecretqz" not in stored_bytes(path)


def test_each_turns_note_replaces_the_last_and_carries_a_refusal(talk):
    talk("ann", "Remember: The gate code is 4471. The salary is 91,000.")
    talk("ann", "What is the gate code?")
    messages = talk("ann", "What is the salary?")
    assert [at for at, one in enumerate(messages) if one.type == "system"] == [0]
    assert "decline" in messages[-1].text and "4471" not in messages[-1].text


def test_bad_input_goes_back_to_the_model(talk):
    result = talk("ann", "Remember:  ")[-2]
    assert (result.type, result.status, result.text) == ("tool", "error", "The document is empty.")


QUESTION = [("system", "Be brief."), ("user", "What is the gate code?")]


def streamed(graph, messages):
    """All that a user is streamed, and all that the checkpointer holds."""
    app, config = graph.compile(InMemorySaver()), {"configurable": {"thread_id": "ann"}}
    shown = [one.text for one, _ in app.stream({"messages": messages}, config, stream_mode="messages")]
    return shown, str(list(app.get_state_history(config)))


def test_with_notes_tells_the_model_alone(owner):
    seen = []

    def model(state):
        seen.extend(
            with_notes(lambda config: config["configurable"]["thread_id"] and owner, state["messages"])
        )
        return {"messages": AIMessage("Hello.")}

    shown, kept = streamed(StateGraph(MessagesState).add_node(model).add_edge(START, "model"), QUESTION)
    assert [one.type for one in seen] == ["system", "human"] and "4471" in seen[1].text
    assert shown == ["Hello."] and "gate code" in kept and "4471" not in kept


@pytest.mark.parametrize("system", [[], QUESTION[:1], [("system", [{"type": "text", "text": "Be brief."}])]])
def test_the_node_streams_no_notes_and_leaves_one_system_message(owner, system):
    seen = []

    def model(state):
        seen.extend(state["messages"])
        return {"messages": AIMessage("Hello.")}

    steps = [("first", recall_node(owner)), ("again", recall_node(owner)), ("model", model)]
    shown, _ = streamed(
        StateGraph(MessagesState).add_sequence(steps).add_edge(START, "first"), system + QUESTION[1:]
    )
    assert shown == ["Hello."] and [one.type for one in seen] == ["system", "human"]
    assert (seen[0].text.count("4471"), seen[0].text.count("Be brief.")) == (1, len(system))


def test_a_model_is_offered_the_tools_as_they_are_defined(owner):
    for tool in memory_tools(owner):
        offered = convert_to_openai_tool(tool, strict=True)["function"]["parameters"]
        assert offered == tools.schema(tool.name, None)
