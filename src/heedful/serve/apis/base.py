"""What the shared path needs of an API: its turns, a place for notes, and its replies."""

import json
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from enum import Enum, auto
from typing import Any, ClassVar, NamedTuple

from heedful.errors import InputError
from heedful.memory import WITHOUT_ANSWER
from heedful.records import Status
from heedful.serve.agent import storable
from heedful.text import formats

Json = dict[str, Any]
MODEL = "heedful"
REFUSAL = WITHOUT_ANSWER[Status.REFUSED]
DECLINED = "[A question that was declined, and is left out here.]"
_TEXT_PARTS = ("text", "input_text", "output_text", None)


class Role(Enum):
    USER = auto()
    ASSISTANT = auto()
    TOOL = auto()
    """A call, its result, or a model's reasoning."""
    SYSTEM = auto()


ROLES = {"user": Role.USER, "assistant": Role.ASSISTANT, "system": Role.SYSTEM, "developer": Role.SYSTEM}


class Turn(NamedTuple):
    role: Role
    text: str = ""
    place: int | None = None
    """Among the request's items. None for a turn that the upstream already holds."""
    name: str | None = None


class UpstreamFailed(Exception):
    """A reply or an event that reports an error, as the upstream worded it."""

    def __init__(self, error: object) -> None:
        self.error = error


def parts_of(item: Json) -> list[Json]:
    """An item's content as a list, whichever way it was given."""
    if isinstance(content := item.get("content") or [], str):
        return [{"type": "text", "text": content}]
    if not isinstance(content, list) or not all(isinstance(part, dict) for part in content):
        raise InputError("A message's content must be text or a list of content parts.")
    return content


def words_of(item: Json) -> str:
    """Without pictures, files, reasoning or what tools gave."""
    parts = parts_of(item)
    texts = [part.get("text") for part in parts if part.get("type") in _TEXT_PARTS]
    texts += [one.get("refusal") for one in (item, *parts) if item.get("role") == "assistant"]
    return storable("\n".join(text for text in texts if isinstance(text, str))).strip()


def rewrap(pieces: Sequence[Json], field: str, format: str) -> None:
    """Put a streamed answer in its format. It is escaped as a whole, so the first piece takes all of it."""
    whole = formats.apply(format, "".join(piece[field] for piece in pieces))
    for number, piece in enumerate(pieces):
        piece[field] = "" if number else whole


class Api(ABC):
    """One request, from the client's body to the last event of its reply."""

    path: ClassVar[str]
    """Below the upstream's address."""
    text_part: ClassVar[str] = "text"

    def __init__(self, body: Json, items: Sequence[Json]) -> None:
        self.body, self.items = body, list(items)
        self.headers: dict[str, str] = {}
        """For the upstream."""
        self.ended = False
        """Whether the upstream's stream has said that the reply is whole."""

    # The request.

    @property
    @abstractmethod
    def structured(self) -> bool:
        """Whether it names its own schema for the reply."""

    @abstractmethod
    def turns(self) -> list[Turn]: ...

    def withhold(self, place: int) -> None:
        """Take out what the user asked. A stand-in keeps the roles alternating."""
        self.items[place] = {"role": "user", "content": DECLINED}

    def restate_refusal(self, place: int) -> None:
        """Heedful's own reply, without an id or an empty content that the upstream would reject."""
        self.items[place] = {"role": "assistant", "content": REFUSAL}

    def add_notes(self, place: int | None, notes: str) -> None:
        """After the user's last words, so that the upstream can cache all that comes before."""
        assert place is not None
        content = self.items[place]["content"]
        part = {"type": self.text_part, "text": notes}
        content = f"{content}\n\n{notes}" if isinstance(content, str) else [*content, part]
        self.items[place] = self.items[place] | {"content": content}

    def forwarded(self) -> Json:
        return self.body | {"messages": self.items}

    # A reply that is made here.

    @abstractmethod
    def local(self, text: str, refused: bool) -> Json:
        """No tokens are counted."""

    @abstractmethod
    def events(self, reply: Json) -> Iterator[Json]:
        """What `local` gave, as a stream."""

    # The upstream's reply.

    @abstractmethod
    def returned(self, reply: Json, format: str | None) -> Json:
        """A whole reply as the client gets it. One that calls tools is no answer yet, and gets no format."""

    @abstractmethod
    def passed(self, event: Json) -> Json:
        """An event as the client gets it. Sets `ended`."""

    @abstractmethod
    def has_text(self, event: Json) -> bool: ...

    @abstractmethod
    def wrap(self, events: Sequence[Json], format: str) -> None:
        """Put the answer in the format, in the events from the first with text to the last."""

    # Either stream.

    done: ClassVar[str | None] = None
    """The data that closes a stream, if it is not JSON."""

    def frame(self, event: Json) -> str:
        """Anthropic's client skips an event with no name."""
        name = str(event["type"]).encode("unicode_escape").decode()
        return f"event: {name}\ndata: {json.dumps(event)}\n\n"

    def error_event(self, error: Json) -> Json:
        return {"type": "error", "error": error}
