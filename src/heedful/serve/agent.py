"""What an agent may do with a memory, and what it is shown: the same over HTTP, MCP and LangGraph."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from heedful.errors import InputError
from heedful.memory import Memory
from heedful.records import Receipt, Verdict
from heedful.text.checks import MAX_WORDS, words


def summary(receipt: Receipt) -> dict[str, Any]:
    """A receipt with counts in place of text."""
    counts = {verdict.value: sum(span.verdict is verdict for span in receipt.spans) for verdict in Verdict}
    return {
        "document_id": receipt.document_id,
        "counts": counts,
        "warnings": receipt.warnings,
        "error": receipt.error,
    }


def check_standing(memory: Memory, instruction: str | None) -> None:
    """So that a standing instruction with no rule fails at the start, and not at every write."""
    if instruction is not None:
        memory.learn_many([], instruction)


def choose(standing: str | None, given: str | None) -> str | None:
    """An agent can't set aside the instruction that its developer gave."""
    if standing is not None and given not in (None, standing):
        raise InputError("This memory has a standing instruction, so an agent can't give another.")
    return standing if given is None else given


def forget(memory: Memory, topic: str) -> int:
    """Take a topic out of answers, for the owner to settle. Returns how many documents changed."""
    return len(memory.as_agent().revise(f"Forget {words(topic, 'topic').strip().rstrip('.')}."))


def first_problem(errors: Sequence[Mapping[str, Any]]) -> str:
    """Of pydantic's. The name of an unknown field is the caller's text, so only a plain identifier is repeated."""
    place = [str(part) for part in errors[0]["loc"] if str(part).isascii() and str(part).isidentifier()]
    return f"{'.'.join(place)[:80]}: {errors[0]['msg']}."


def storable(text: str) -> str:
    """Without NUL and half an emoji, which JSON can carry and no store can hold."""
    return re.sub("[\0\ud800-\udfff]", " ", text)


def question_in(turn: str) -> str:
    """Of a turn that is longer than a question may be, the two ends."""
    turn = storable(turn).strip()
    return turn if len(turn) <= MAX_WORDS else f"{turn[:500]} {turn[-1500:]}"
