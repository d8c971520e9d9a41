import pytest

from heedful import Memory

LETTER = (
    "Well, darling, what a perfectly ghastly week it has been! "
    "Dear old Humphrey paid 4,200 pounds for a boat, if you please. "
    "The thing sank at Cowes, and we simply howled."
)


@pytest.mark.parametrize(
    "instruction", ["Learn this writer's tone, not the facts.", "Learn only her writing style."]
)
def test_a_tone_is_kept_as_blanked_examples_that_answer_nothing(memory, instruction):
    id = memory.learn(LETTER, instruction).document_id
    found = memory.recall("What did Humphrey pay for the boat?")
    assert (found.status, found.evidence) == ("unknown", ())
    assert "perfectly ghastly" in found.prompt and "if you please" in found.prompt
    assert not any(word in found.prompt for word in ("Humphrey", "4,200", "Cowes"))
    memory.forget(id)
    assert memory.recall("What did Humphrey pay for the boat?").prompt == ""


def test_the_facts_can_be_learned_without_the_tone(memory):
    memory.learn(LETTER, "Learn the facts, not the tone.")
    found = memory.recall("What did Humphrey pay for the boat?")
    assert found.tone == () and "4,200" in found.evidence[0].text


@pytest.mark.parametrize("verdict", ["ignore", "refuse", "erase"])
def test_withheld_text_is_no_example(location, verdict):
    with Memory(location) as memory:
        id = memory.learn(LETTER, "Learn this writer's tone, not the facts.").document_id
        memory.overrule(id, LETTER.index("ghastly"), LETTER.index(" week"), verdict)
        tone = memory.recall("Hello").tone
    assert len(tone) == 2 and "darling" not in " ".join(tone)


def test_a_generating_reader_is_given_the_tone(path, endpoint):
    with Memory(path, reader="openai:words") as memory:
        memory.learn(LETTER, "Learn this writer's tone, not the facts.")
        memory.learn("The boiler is serviced every October.")
        memory.ask("When is the boiler serviced?")
    assert "perfectly ghastly" in str(endpoint.requests[-1]) and "Humphrey" not in str(endpoint.requests[-1])
