"""Anthropic's Messages."""

import secrets
from collections.abc import Iterator, Sequence

from heedful.serve.apis.base import DECLINED, MODEL, ROLES, Api, Json, Role, Turn, parts_of, rewrap, words_of

BREAKPOINTS = 4
"""The most blocks of a request that may carry `cache_control`."""
BINDING_CONTROLS = "thinking-binding-controls-2026-08-01"
_THINKING = ("thinking", "redacted_thinking")


def _has(message: Json, *kinds: str) -> bool:
    return any(block.get("type") in kinds for block in parts_of(message))


def _marked(blocks: object) -> int:
    """How many cache breakpoints there are among blocks or messages, and inside them."""
    if not isinstance(blocks, list):
        return 0
    found = [block for block in blocks if isinstance(block, dict)]
    return sum(bool(block.get("cache_control")) + _marked(block.get("content")) for block in found)


class Messages(Api):
    path = "messages"

    def __init__(self, body: Json) -> None:
        super().__init__(body, body["messages"])
        self._calling = False

    @property
    def structured(self) -> bool:
        config = self.body.get("output_config")
        return bool(self.body.get("output_format") or (isinstance(config, dict) and config.get("format")))

    def turns(self) -> list[Turn]:
        """A tool's result comes with the user's role, and may have the user's words beside it."""
        found = []
        for place, message in enumerate(self.items):
            role, words = ROLES.get(str(message.get("role")), Role.TOOL), words_of(message)
            if _has(message, "tool_use") or (_has(message, "tool_result") and not words):
                role = Role.TOOL
            found.append(Turn(role, words, place))
        return found

    def withhold(self, place: int) -> None:
        blocks = parts_of(self.items[place])
        results = [block for block in blocks if block.get("type") == "tool_result"]
        mark = {key: value for key, value in blocks[-1].items() if key == "cache_control"}
        self.items[place] = {
            "role": "user",
            "content": [*results, {"type": "text", "text": DECLINED, **mark}],
        }

    def add_notes(self, place: int | None, notes: str) -> None:
        """Automatic caching marks the last block. The next request won't have these notes, so mark the one before."""
        assert place is not None
        *blocks, last = parts_of(self.items[place])
        used = sum(map(_marked, (self.body.get("tools"), self.body.get("system"), self.items)))
        if (automatic := self.body.get("cache_control")) and used + 1 < BREAKPOINTS:
            last = {"cache_control": automatic} | last
        self.items[place] = self.items[place] | {"content": [*blocks, last, {"type": "text", "text": notes}]}

    def forwarded(self) -> Json:
        """A thinking block is bound to all that came before it, and earlier turns' notes are no longer there.

        So the upstream is asked to drop a block that no longer fits, where it would fail the request. That
        switch is part of `thinking`; a request with none is sent without the blocks.
        """
        body, thinking = super().forwarded(), self.body.get("thinking")
        if not any(_has(message, *_THINKING) for message in self.items):
            return body
        if isinstance(thinking, dict) and thinking.get("type") in ("enabled", "adaptive"):
            betas = [*self.headers.get("anthropic-beta", "").replace(" ", "").split(","), BINDING_CONTROLS]
            self.headers["anthropic-beta"] = ",".join(filter(None, dict.fromkeys(betas)))
            binding = thinking.get("block_binding") or {"prefix_mismatch_behavior": "drop_block"}
            return body | {"thinking": thinking | {"block_binding": binding}}
        messages = []
        for message in self.items:
            if not _has(message, *_THINKING):
                messages.append(message)
            elif rest := [block for block in parts_of(message) if block.get("type") not in _THINKING]:
                messages.append(message | {"content": rest})
        return body | {"messages": messages}

    def local(self, text: str, refused: bool) -> Json:
        """The client parses every text block by the request's schema, so a refusal of such a request has none."""
        reply = {
            "id": f"msg_{secrets.token_hex(12)}",
            "type": "message",
            "role": "assistant",
            "model": self.body.get("model", MODEL),
            "content": [{"type": "text", "text": text}],
            "stop_reason": "end_turn",
            "stop_sequence": None,
            "stop_details": None,
            "usage": {"input_tokens": 0, "output_tokens": 0},
        }
        details = {"type": "refusal", "category": None, "explanation": text}
        return (
            reply | {"content": [], "stop_reason": "refusal", "stop_details": details}
            if self.structured
            else reply
        )

    def events(self, reply: Json) -> Iterator[Json]:
        stop = {key: reply[key] for key in ("stop_reason", "stop_sequence", "stop_details")}
        yield {"type": "message_start", "message": reply | {"content": []} | dict.fromkeys(stop)}
        for index, block in enumerate(reply["content"]):
            yield {"type": "content_block_start", "index": index, "content_block": block | {"text": ""}}
            yield {"type": "content_block_delta", "index": index, "delta": block | {"type": "text_delta"}}
            yield {"type": "content_block_stop", "index": index}
        yield {"type": "message_delta", "delta": stop, "usage": reply["usage"]}
        yield {"type": "message_stop"}

    def returned(self, reply: Json, format: str | None) -> Json:
        """An answer in several blocks, as one with citations is, keeps its own shape."""
        texts = [block for block in reply["content"] if block["type"] == "text"]
        if format and len(texts) == 1 and not _has(reply, "tool_use"):
            rewrap(texts, "text", format)
        return reply

    def passed(self, event: Json) -> Json:
        self.ended |= event["type"] == "message_stop"
        self._calling |= event.get("content_block", {}).get("type") == "tool_use"
        return event

    def has_text(self, event: Json) -> bool:
        return event["type"] == "content_block_delta" and event["delta"]["type"] == "text_delta"

    def wrap(self, events: Sequence[Json], format: str) -> None:
        texts = list(filter(self.has_text, events))
        if len({event["index"] for event in texts}) == 1 and not self._calling:
            rewrap([event["delta"] for event in texts], "text", format)
