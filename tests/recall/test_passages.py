"""An answer is all the learned text that it takes to use a span."""

from heedful import Memory

STEPS = "1. Open Settings.\n2. Choose Reset under Security.\n3. Scan the new code."
CODE = "curl -O localhost/agent.tgz\ntar xzf agent.tgz\nsudo ./agent install"
MANUAL = f"""\
# Installing

Run this to install the agent:

```sh
{CODE}
```

# Resetting two-factor sign-in

{STEPS}

# Errors

| Code | Meaning | What to do |
|---|---|---|
| E101 | No network | Check the cable |
| E204 | Disk full | Free 2 GB |
"""


def test_steps_code_and_rows_come_whole_and_alone(memory):
    memory.learn(MANUAL)
    assert memory.ask("How do I reset two-factor sign-in?").text == STEPS
    installing = memory.ask("How do I install the agent?").text
    assert CODE in installing and "Settings" not in installing
    row = memory.ask("What does E204 mean?").text
    assert all(words in row for words in ("Meaning", "Disk full", "Free 2 GB")) and "cable" not in row


def test_a_withheld_step_shows_as_a_gap(path, endpoint):
    with Memory(path, gate="openai:words") as memory:
        memory.learn(f"# Resetting two-factor sign-in\n\n{STEPS}", "ignore security")
        found = memory.recall("How do I reset two-factor sign-in?")
    for text in (found.evidence[0].passage, found.prompt):
        assert text.index("Settings") < text.index("[…]") < text.index("Scan") and "Security" not in text


def test_a_short_reply_comes_with_its_question(memory):
    turns = {"assistant": "Which seat do you prefer?", "user": "The aisle."}
    memory.append("chat", [{"role": role, "content": said} for role, said in turns.items()])
    assert (
        memory.ask("What is my seat preference?").text
        == "assistant: Which seat do you prefer?\nuser: The aisle."
    )
