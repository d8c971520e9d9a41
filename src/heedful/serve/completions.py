"""Chat completions as OpenAI's API shapes them, whole or streamed."""

import json
import secrets
import time
from collections import defaultdict
from collections.abc import AsyncIterator, Mapping
from typing import Any

from starlette.responses import Response

from heedful.readers import formats

MODEL = "heedful"
EVENTS = "text/event-stream"


def event(data: Any) -> str:
    return f"data: {json.dumps(data)}\n\n"


def local(text: str, request: Mapping[str, Any]) -> Response:
    """A reply made here. No tokens are counted."""
    head = {
        "id": f"chatcmpl-{secrets.token_hex(12)}",
        "created": int(time.time()),
        "model": request.get("model", MODEL),
    }
    usage = {"prompt_tokens": 0, "completion_tokens": 0, "total_tokens": 0}
    message = {"role": "assistant", "content": text}
    if not request.get("stream"):
        choices = [{"index": 0, "message": message, "finish_reason": "stop"}]
        whole = head | {"object": "chat.completion", "choices": choices, "usage": usage}
        return Response(json.dumps(whole), media_type="application/json")
    chunks: list[dict[str, Any]] = [
        {"choices": [{"index": 0, "delta": message, "finish_reason": None}]},
        {"choices": [{"index": 0, "delta": {}, "finish_reason": "stop"}]},
    ]
    if isinstance(options := request.get("stream_options"), dict) and options.get("include_usage"):
        chunks.append({"choices": [], "usage": usage})
    events = (event(head | {"object": "chat.completion.chunk"} | chunk) for chunk in chunks)
    return Response("".join(events) + "data: [DONE]\n\n", media_type=EVENTS)


def wrapped(content: bytes, format: str | None) -> str:
    """A whole completion, with each answer in the format. A turn that calls tools is no answer yet."""
    completion = json.loads(content)
    for message in (choice["message"] for choice in completion["choices"]):
        if isinstance(message.get("content"), str) and not message.get("tool_calls"):
            message["content"] = formats.apply(format, message["content"])
    return json.dumps(completion)


async def wrapped_stream(lines: AsyncIterator[str], format: str) -> AsyncIterator[str]:
    """An answer is escaped as a whole, so its text is held back until it ends. All else flows on."""
    held: dict[int, str] = defaultdict(str)
    calling: set[int] = set()
    last: dict[str, Any] = {}

    def release(index: int) -> str:
        return held.pop(index) if index in calling else formats.apply(format, held.pop(index))

    def unfinished() -> str:
        choices = [{"index": index, "delta": {"content": release(index)}} for index in list(held)]
        return event(last | {"choices": choices}) if choices else ""

    async for line in lines:
        if not line.startswith("data:"):
            yield f"{line}\n" if line else ""
        elif line[5:].strip() == "[DONE]":
            yield unfinished() + "data: [DONE]\n\n"
        else:
            last = json.loads(line[5:])
            for choice in last.get("choices") or ():
                index, delta = choice.get("index", 0), choice.setdefault("delta", {})
                calling |= {index} if delta.get("tool_calls") else set()
                if delta.get("content"):
                    held[index] += delta.pop("content")
                if choice.get("finish_reason") and index in held:
                    delta["content"] = release(index)
            yield event(last)
    yield unfinished()
