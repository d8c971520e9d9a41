"""OpenAI's Chat Completions."""

import json
import secrets
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence

from heedful.serve.agent import storable
from heedful.serve.apis.base import MODEL, ROLES, Api, Json, Role, Turn, rewrap, words_of
from heedful.text import formats


def _calls(message: Json) -> bool:
    return bool(message.get("tool_calls") or message.get("function_call"))


def _deltas(event: Json) -> Iterator[tuple[int, Json]]:
    for choice in event.get("choices") or ():
        yield choice.get("index", 0), choice.get("delta") or {}


class Completions(Api):
    path, done = "chat/completions", "[DONE]"

    def __init__(self, body: Json) -> None:
        super().__init__(body, body["messages"])
        self._finished: dict[int, bool] = {}
        self._calling: set[int] = set()

    @property
    def structured(self) -> bool:
        return self.body.get("response_format") not in (None, {"type": "text"})

    def turns(self) -> list[Turn]:
        found = []
        for place, message in enumerate(self.items):
            role, name = ROLES.get(str(message.get("role")), Role.TOOL), message.get("name")
            if role is Role.TOOL or _calls(message):
                found.append(Turn(Role.TOOL))
            else:
                found.append(
                    Turn(role, words_of(message), place, storable(name) if isinstance(name, str) else None)
                )
        return found

    def local(self, text: str, refused: bool) -> Json:
        said = {"content": None, "refusal": text} if self.structured else {"content": text}
        return {
            "id": f"chatcmpl-{secrets.token_hex(12)}",
            "object": "chat.completion",
            "created": int(time.time()),
            "model": self.body.get("model", MODEL),
            "choices": [{"index": 0, "message": {"role": "assistant", **said}, "finish_reason": "stop"}],
            "usage": {"prompt_tokens": 0, "completion_tokens": 0, "total_tokens": 0},
        }

    def events(self, reply: Json) -> Iterator[Json]:
        head = {key: reply[key] for key in ("id", "created", "model")} | {"object": "chat.completion.chunk"}
        for delta, finish in ((reply["choices"][0]["message"], None), ({}, "stop")):
            yield head | {"choices": [{"index": 0, "delta": delta, "finish_reason": finish}]}
        if isinstance(options := self.body.get("stream_options"), dict) and options.get("include_usage"):
            yield head | {"choices": [], "usage": reply["usage"]}

    def returned(self, reply: Json, format: str | None) -> Json:
        for message in (choice["message"] for choice in reply["choices"]):
            if isinstance(message.get("content"), str) and not _calls(message):
                message["content"] = formats.apply(format, message["content"])
        return reply

    def passed(self, event: Json) -> Json:
        for choice in event.get("choices") or ():
            index = choice.get("index", 0)
            self._finished[index] = bool(self._finished.get(index) or choice.get("finish_reason"))
        self._calling |= {index for index, delta in _deltas(event) if _calls(delta)}
        self.ended = bool(self._finished) and all(self._finished.values())
        return event

    def has_text(self, event: Json) -> bool:
        return any(delta.get("content") for _, delta in _deltas(event))

    def wrap(self, events: Sequence[Json], format: str) -> None:
        answers = defaultdict(list)
        for index, delta in (pair for event in events for pair in _deltas(event)):
            if delta.get("content") and index not in self._calling:
                answers[index].append(delta)
        for pieces in answers.values():
            rewrap(pieces, "content", format)

    def frame(self, event: Json) -> str:
        return f"data: {json.dumps(event)}\n\n"
