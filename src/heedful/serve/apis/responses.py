"""OpenAI's Responses."""

import secrets
import time
from collections.abc import Iterator, Sequence

from heedful.errors import InputError
from heedful.serve.apis.base import (
    MODEL,
    REFUSAL,
    ROLES,
    Api,
    Json,
    Role,
    Turn,
    UpstreamFailed,
    rewrap,
    words_of,
)
from heedful.serve.apis.chains import Chain, Chains
from heedful.text import formats

_REFUSAL_ID = "msg_refused_"
_ENDS = ("response.completed", "response.incomplete")
_DELTA = "response.output_text.delta"
_CALLS = ("function_call", "custom_tool_call", "computer_call", "shell_call", "apply_patch_call")


def _texts(item: Json) -> list[Json]:
    parts = item["content"] if item.get("type") == "message" else ()
    return [part for part in parts if part["type"] == "output_text"]


def _answer(output: Sequence[Json]) -> Json | None:
    """The last message, if it is one text and the client has no tool to run. Earlier ones are commentary."""
    messages = [item for item in output if _texts(item)]
    answered = (
        messages and len(_texts(messages[-1])) == 1 and not any(item["type"] in _CALLS for item in output)
    )
    return messages[-1] if answered else None


class Responses(Api):
    path, text_part = "responses", "input_text"

    def __init__(self, body: Json, scope: str, chains: Chains) -> None:
        for field, instead in (("conversation", "previous_response_id"), ("background", "stream")):
            if body.get(field):
                raise InputError(f"Heedful doesn't serve `{field}`; use `{instead}`.")
        previous, given = body.get("previous_response_id"), body.get("input") or []
        self._previous = chains.upstream_id(scope, previous) if previous else ""
        chain = chains.get(previous) if previous else Chain()
        items = [{"role": "user", "content": given}] if isinstance(given, str) else given
        super().__init__(body, [*chain.unsent, *items])
        self._scope, self._chains, self._earlier = scope, chains, chain.turns
        self._notes: tuple[int | None, str] | None = None
        self._sequence = 0

    @property
    def structured(self) -> bool:
        text = self.body.get("text")
        return isinstance(text, dict) and text.get("format") not in (None, {"type": "text"})

    def turns(self) -> list[Turn]:
        found = list(self._earlier)
        for place, item in enumerate(self.items):
            if str(item.get("id")).startswith(_REFUSAL_ID):  # It may be only a reference.
                found.append(Turn(Role.ASSISTANT, REFUSAL, place))
            elif role := ROLES.get(str(item.get("role"))):
                found.append(Turn(role, words_of(item), place))
            else:
                found.append(Turn(Role.TOOL))
        return found

    def add_notes(self, place: int | None, notes: str) -> None:
        self._notes = place, notes

    def forwarded(self) -> Json:
        """Input items stay in the upstream's conversation, beyond `forget`, and instructions don't carry over.

        So notes go in the instructions, unless nothing is stored: then they can follow the history.
        """
        body = {key: value for key, value in self.body.items() if key != "previous_response_id"}
        if self._notes:
            place, notes = self._notes
            if body.get("store") is False and place is not None:
                super().add_notes(place, notes)
            else:
                body["instructions"] = "\n\n".join(filter(None, (body.get("instructions"), notes)))
        if self.items and self.items != [{"role": "user", "content": body.get("input")}]:
            body["input"] = self.items
        return body | ({"previous_response_id": self._previous} if self._previous else {})

    def local(self, text: str, refused: bool) -> Json:
        part: Json = {"type": "output_text", "text": text, "annotations": []}
        message = {
            "id": (_REFUSAL_ID if refused else "msg_") + secrets.token_hex(12),
            "type": "message",
            "role": "assistant",
            "status": "completed",
            "content": [{"type": "refusal", "refusal": text} if self.structured else part],
        }
        id = self._chains.bound(self._scope, self._previous, local=True)
        self._keep(id, Chain(self._earlier, [*self.items, {"role": "assistant", "content": text}]))
        defaults: Json = {"model": MODEL, "parallel_tool_calls": True, "tool_choice": "auto", "tools": []}
        echoed = (*defaults, "instructions", "previous_response_id", "metadata")
        return {key: self.body.get(key, defaults.get(key)) for key in echoed} | {
            "id": id,
            "object": "response",
            "created_at": int(time.time()),
            "status": "completed",
            "output": [message],
            "usage": {
                "input_tokens": 0,
                "input_tokens_details": {"cached_tokens": 0, "cache_write_tokens": 0},
                "output_tokens": 0,
                "output_tokens_details": {"reasoning_tokens": 0},
                "total_tokens": 0,
            },
        }

    def events(self, reply: Json) -> Iterator[Json]:
        (message,) = reply["output"]
        (part,) = message["content"]
        kind, field = part["type"], "refusal" if self.structured else "text"
        started: Json = {"status": "in_progress"}
        item, inside = {"output_index": 0}, {"output_index": 0, "item_id": message["id"], "content_index": 0}
        events: list[tuple[str, Json]] = [
            ("created", {"response": reply | started | {"output": [], "usage": None}}),
            ("output_item.added", item | {"item": message | started | {"content": []}}),
            ("content_part.added", inside | {"part": part | {field: ""}}),
            (f"{kind}.delta", inside | {"delta": part[field], "logprobs": []}),
            (f"{kind}.done", inside | {field: part[field], "logprobs": []}),
            ("content_part.done", inside | {"part": part}),
            ("output_item.done", item | {"item": message}),
            ("completed", {"response": reply}),
        ]
        for number, (name, event) in enumerate(events):
            yield {"type": f"response.{name}", "sequence_number": number, **event}

    def returned(self, reply: Json, format: str | None) -> Json:
        reply = self._own(reply, whole=True)
        if format and (answer := _answer(reply["output"])):
            rewrap(_texts(answer), "text", format)
        return reply

    def passed(self, event: Json) -> Json:
        self._sequence = event.get("sequence_number", self._sequence) + 1
        self.ended |= event["type"] in _ENDS
        return (
            event | {"response": self._own(event["response"], self.ended)} if "response" in event else event
        )

    def has_text(self, event: Json) -> bool:
        return event["type"] == _DELTA

    def wrap(self, events: Sequence[Json], format: str) -> None:
        """Four closing events repeat the text."""
        closed = [event["item"] for event in events if event["type"] == "response.output_item.done"]
        output = [
            item
            for event in events
            if event["type"] in _ENDS
            for item in event["response"].get("output") or ()
        ]
        if not (answer := _answer(output or closed)):
            return
        own = [event for event in events if event.get("item_id") == answer["id"]]
        rewrap(list(filter(self.has_text, own)), "delta", format)
        copies = [event for event in own if event["type"] == "response.output_text.done"]
        copies += [event["part"] for event in own if event["type"] == "response.content_part.done"]
        copies += [
            part for item in (*closed, *output) if item.get("id") == answer["id"] for part in _texts(item)
        ]
        for copy in copies:
            copy["text"] = formats.apply(format, copy["text"])

    def error_event(self, error: Json) -> Json:
        """The API's event has the fields at its top, and the `openai` client raises only if it finds `error`."""
        return error | super().error_event(error) | {"sequence_number": self._sequence}

    def _own(self, response: Json, whole: bool) -> Json:
        """With the scope's ids, and the instructions that the client gave."""
        if response.get("error") or response.get("status") == "failed":
            raise UpstreamFailed(response.get("error"))
        id = self._chains.bound(self._scope, response["id"])
        if whole:
            answer = _answer(response.get("output") or ())
            said = Turn(Role.ASSISTANT, words_of(answer)) if answer else Turn(Role.TOOL)
            self._keep(id, Chain([*(turn._replace(place=None) for turn in self.turns()), said]))
        given = {key: self.body.get(key) for key in ("instructions", "previous_response_id")}
        return response | given | {"id": id}

    def _keep(self, id: str, chain: Chain) -> None:
        if self.body.get("store") is not False:
            self._chains.put(id, chain)
