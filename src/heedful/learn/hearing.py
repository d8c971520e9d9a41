"""The two writes of the chat endpoint: one turn of a user's, and taking it back."""

from collections.abc import Mapping
from typing import Any

from heedful.learn import appending, turns
from heedful.learn.drafts import Drafter
from heedful.learn.progress import Progress
from heedful.learn.writing import Change, Writer
from heedful.records import Span
from heedful.store.episode import fits
from heedful.store.verdicts import IGNORE, LEARN, Mark, Origin, clipped


def hear(
    writer: Writer,
    id: str,
    message: Mapping[str, Any],
    question: str | None,
    instruction: str | None,
    asked: bool,
) -> list[Span]:
    """Append a turn that replies to the assistant's `question`, and return its own spans."""
    if not (said := turns.read([message])):
        return []
    context = turns.read([{"role": "assistant", "content": question}])
    request = appending.Request(id, said, instruction, None, None, None, True, context, asked)
    spans = appending.append(writer, request, Progress()).spans
    start = max((span.end for span in spans), default=0) - len(said[0].content.text)
    return [span for span in spans if span.start >= start]


def retract(writer: Writer, id: str, message: Mapping[str, Any]) -> bool:
    """Take a chat's latest copy of a turn out of answers, as an agent's revision does. Returns whether it changed."""
    texts = [said.content.text for said in turns.read([message])]

    def attempt(drafter: Drafter) -> bool:
        if not texts or (chat := writer.find(id)) is None:
            return False
        copies = (one for one in reversed(chat.blocks) if fits(chat.text[one.start : one.end], texts[0]))
        block = next(copies, None)
        marks = [
            Mark(mark.start, mark.end, IGNORE, Origin.REVISION, doubtful=True, pending=True)
            for mark in (clipped(chat.shown(), block.start, block.end) if block else ())
            if mark.verdict is LEARN
        ]
        if marks:
            writer.commit(drafter, [Change(chat.tightened(Origin.REVISION, marks).sealed(), chat)])
        return bool(marks)

    return writer.retry(attempt)
