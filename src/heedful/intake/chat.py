"""Chat messages, in the shape that OpenAI's and Anthropic's APIs give them."""

from collections.abc import Mapping, Sequence
from typing import Any

from heedful.errors import InputError
from heedful.intake.content import Content
from heedful.intake.limits import MAX_LABEL
from heedful.intake.writer import Writer, one_line


def from_messages(messages: Sequence[Mapping[str, Any]]) -> Content:
    """One `role: content` block a turn. A longer list only adds to the text and spans of a shorter one."""
    if isinstance(messages, str | bytes) or not isinstance(messages, Sequence):
        raise InputError("Messages must be a list of objects, each with a role and content.")
    turns = [read_message(message, number) for number, message in enumerate(messages, 1)]
    if not any(one_line(words) for _, words in turns):
        return Content("", ())
    writer = Writer()
    for speaker, words in turns:
        writer.turn(speaker, words)
    return writer.content()


def read_message(message: object, number: int) -> tuple[str, str]:
    """A message's speaker and words. Pictures, sound and tool calls have no words."""
    if not isinstance(message, Mapping):
        raise InputError(f"Message {number} must be an object with a role and content.")
    role, name = message.get("role"), message.get("name") or ""
    if not isinstance(role, str) or not 0 < len(role := _label(role)) <= MAX_LABEL:
        raise InputError(f'Message {number} needs a role, such as "user", of up to {MAX_LABEL} characters.')
    if not isinstance(name, str):
        raise InputError(f"The name in message {number} must be text.")
    if "content" not in message and not message.keys() & {"tool_calls", "function_call", "refusal", "audio"}:
        raise InputError(f"Message {number} has no content.")
    name, words = _label(name), _words(message.get("content"), number)
    if len(name) > MAX_LABEL:
        return role, words.strip() and f"{name}: {words}"
    return name or role, words


def _label(name: str) -> str:
    return one_line(name.replace(":", " "))


def _words(content: object, number: int) -> str:
    if content is None or isinstance(content, str):
        return content or ""
    if isinstance(content, list | tuple):
        parts = [part.get("text", "") if isinstance(part, Mapping) else part for part in content]
        if all(part is None or isinstance(part, str) for part in parts):
            return "\n".join(part for part in parts if part)
    raise InputError(f"The content of message {number} must be text or a list of content parts.")
