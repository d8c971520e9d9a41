import pytest
from langchain_core.messages import AIMessage
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode, tools_condition
from support.interfaces import GATE, stored_bytes

from heedful import Memory
from heedful.langgraph import memory_tools, recall_node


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
    assert "Decline" in messages[-1].text and "4471" not in messages[-1].text


def test_bad_input_goes_back_to_the_model(talk):
    result = talk("ann", "Remember:  ")[-2]
    assert (result.type, result.status, result.text) == ("tool", "error", "The document is empty.")
