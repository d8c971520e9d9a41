"""Reads chat messages as turns, and tells those that are sent again from those that are said again."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Mapping, Sequence
from datetime import datetime
from heapq import merge
from itertools import pairwise
from typing import Any, NamedTuple

from heedful.errors import InputError
from heedful.intake import Content, from_messages
from heedful.intake.chat import read_message
from heedful.records import PLACEHOLDER, PROMPT_CLOSE, PROMPT_OPEN
from heedful.store.episode import fits
from heedful.text import checks

_NOT_SAID = {"system", "developer", "tool", "function", "ipython"}
"""The roles of what a program put in the chat."""
_ROLES = {"human": "user", "ai": "assistant"}
"""By the `type` that LangChain gives a message in place of a role."""
_RECALLED = re.compile(rf"{re.escape(PROMPT_OPEN)}.*?(?:{re.escape(PROMPT_CLOSE)}|\Z)", re.S)


class Said(NamedTuple):
    content: Content
    speaker: str
    at: datetime | None
    """The message's own date."""


class Held(NamedTuple):
    text: str
    at: datetime | None


def read(messages: Sequence[Mapping[str, Any]]) -> list[Said]:
    """What users and assistants said, without anything that recall put in a prompt."""
    if isinstance(messages, str | bytes) or not isinstance(messages, Sequence):
        raise InputError("Messages must be a list of objects, each with a role and content.")
    found = []
    for number, given in enumerate(messages, 1):
        if (message := _spoken(given)) is None:
            continue
        speaker, words = read_message(message, number)
        content = from_messages([{"role": speaker, "content": _RECALLED.sub("", words)}])
        if content.spans:
            found.append(Said(content, speaker, checks.moment(message.get("at"))))
    return found


def _spoken(message: Any) -> Any:
    """A message in OpenAI's shape, or None for a prompt, a tool's call or its result."""
    if not isinstance(message, Mapping):
        return message
    role, kind = message.get("role"), message.get("type")
    if role is None and isinstance(kind, str) and kind != "message":
        return {**message, "role": _ROLES[kind]} if kind in _ROLES else None
    if isinstance(role, str) and role.strip().lower() in _NOT_SAID:
        return None
    parts = message.get("content", message.get("parts"))  # Gemini has parts.
    if isinstance(parts, list | tuple):
        return {**message, "content": [part for part in parts if not _is_aside(part)]}
    return message


def _is_aside(part: object) -> bool:
    """Whether a part of a message has text that is a model's reasoning or a tool's."""
    if not isinstance(part, Mapping):
        return False
    return bool(part.get("thought")) or part.get("type") not in (None, "text", "input_text", "output_text")


def is_history(said: Sequence[Said]) -> bool:
    """Whether messages hold more than one exchange."""
    return any(one.speaker == said[0].speaker for one in said[1:])


def resent(held: Sequence[Held], said: Sequence[Said], whole: bool) -> dict[int, int]:
    """From each message that is sent again to the turn that it is. `whole` says that `held` has the chat's opening.

    One exchange is sent again only if the chat ends with it. A longer history may also leave the chat earlier,
    as when a reply is edited, or several conversations share an id.
    """
    matcher = _Matcher(held, said)
    found = matcher.opening_run(whole)
    if is_history(said):
        found = matcher.continued(found) if found else matcher.after_forgotten_turns()
    # The same words at the same time of their own are the same turn, wherever it stands.
    dated = {(turn.at, len(turn.text)): place for place, turn in enumerate(held)}
    for number, one in enumerate(said):
        place = dated.get((one.at, len(one.content.text))) if one.at else None
        if place is not None and number not in found and matcher.same(number, place):
            found[number] = place
    return found


class _Matcher:
    def __init__(self, held: Sequence[Held], said: Sequence[Said]) -> None:
        self._held, self._said, self._texts = held, said, [one.content.text for one in said]
        self._places: dict[str | int, list[int]] = defaultdict(list)
        """By a turn's text; by its length if it has placeholders."""
        for place, (text, _) in enumerate(held):
            self._places[len(text) if PLACEHOLDER in text else text].append(place)

    def same(self, number: int, place: int) -> bool:
        if not (0 <= number < len(self._said) and 0 <= place < len(self._held)):
            return False
        (text, at), own = self._held[place], self._said[number].at
        return (own is None or at in (None, own)) and (
            text == self._texts[number] or fits(text, self._texts[number])
        )

    def _candidates(self, number: int, first: int = 0) -> list[int]:
        text = self._texts[number]
        lists = (self._places.get(key, []) for key in (text, len(text)))
        return [
            place
            for place in merge(*(one[bisect_left(one, first) :] for one in lists))
            if self.same(number, place)
        ]

    def _run(self, number: int, place: int) -> dict[int, int]:
        size = 0
        while self.same(number + size, place + size):
            size += 1
        return {number + step: place + step for step in range(size)}

    def opening_run(self, whole: bool) -> dict[int, int]:
        """The longest run from the first message that counts as sent again; of equals, the latest."""
        best, history = dict[int, int](), is_history(self._said)
        for place in self._candidates(0) if self._said else ():
            if len(self._held) - place < len(best):
                break
            run = self._run(0, place)
            counts = place + len(run) == len(self._held) or (
                history and (len(run) > 1 or (whole and place == 0))
            )
            best = run if counts and len(run) >= len(best) else best
        return best

    def continued(self, found: dict[int, int]) -> dict[int, int]:
        """Past the first run: turns of another branch may stand between, and the chat may lack some messages."""
        pairs = {pair: place for place, pair in enumerate(pairwise(turn.text for turn in self._held))}
        last, end = max(found.values()), len(self._held) - 1
        for number in range(max(found) + 1, len(self._said)):
            if last == end:
                break
            closing = number == len(self._said) - 1
            place = last + 1 if self.same(number, last + 1) else None
            if place is None and not closing:
                place = pairs.get((self._texts[number], self._texts[number + 1]))
            if (place is None or place <= last) and number - 1 in found:
                place = next((p for p in self._candidates(number, last + 1) if not closing or p == end), None)
            if place is not None and place > last and self.same(number, place):
                found[number] = last = place
        return found

    def after_forgotten_turns(self) -> dict[int, int]:
        """A history that begins before the chat does, and holds all of it."""
        for number in range(1, len(self._said) - len(self._held) + 1):
            if self.same(number + len(self._held) - 1, len(self._held) - 1):  # noqa: SIM102
                if len(run := self._run(number, 0)) == len(self._held):
                    return run
        return {}
