"""An upstream on loopback that speaks Chat Completions, Responses and Messages, and the three official clients.

It replies with `text`, unless `replies` holds (status, body, headers). `edit` changes a stream's frames, and
while `hung` is set it gives nothing until the caller leaves.
"""

import hashlib
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

import anthropic
import openai

from support.endpoint import chunk, completion


class Sent(NamedTuple):
    path: str
    headers: object
    body: dict


def frame(event):
    name = f"event: {event['type']}\n" if "type" in event else ""
    return f"{name}data: {json.dumps(event, ensure_ascii=False)}\n\n"


def _completions(server, body, pieces):
    deltas = [chunk({"content": piece}) for piece in pieces]
    return completion(server.text), [*map(frame, deltas), frame(chunk({}, "stop")), "data: [DONE]\n\n"]


def _responses(server, body, pieces):
    part = {"type": "output_text", "text": server.text, "annotations": []}
    item = {"id": "msg_1", "type": "message", "role": "assistant", "status": "completed", "content": [part]}
    whole = {
        "id": f"resp_up{len(server.sent)}",
        "object": "response",
        "created_at": 1,
        "model": "m",
        "error": None,
    }
    whole |= {"status": "completed", "output": [server.calls.pop() if server.calls else item], "tools": []}
    whole |= {key: body.get(key) for key in ("instructions", "previous_response_id")}
    at = {"item_id": "msg_1", "output_index": 0, "content_index": 0}
    events = [
        ("created", {"response": whole | {"output": [], "status": "in_progress"}}),
        ("output_item.added", {"output_index": 0, "item": item | {"content": []}}),
        ("content_part.added", at | {"part": part | {"text": ""}}),
        *(("output_text.delta", at | {"delta": piece, "logprobs": []}) for piece in pieces),
        ("output_text.done", at | {"text": server.text, "logprobs": []}),
        ("content_part.done", at | {"part": part}),
        ("output_item.done", {"output_index": 0, "item": item}),
        ("completed", {"response": whole}),
    ]
    return whole, [
        frame({"type": f"response.{name}", "sequence_number": n, **one})
        for n, (name, one) in enumerate(events)
    ]


def _signature(messages):
    return hashlib.sha256(json.dumps(messages, sort_keys=True).encode()).hexdigest()


def _messages(server, body, pieces):
    content = [server.calls.pop() if server.calls else {"type": "text", "text": server.text}]
    if "thinking" in body:
        content.insert(0, {"type": "thinking", "thinking": "Hm.", "signature": _signature(body["messages"])})
    whole = {"id": "msg_1", "type": "message", "role": "assistant", "model": "m", "content": content}
    whole |= {"stop_reason": "end_turn", "usage": {"input_tokens": 1, "output_tokens": 1}}
    events = [
        {"type": "message_start", "message": whole | {"content": []}},
        {"type": "content_block_start", "index": 0, "content_block": {"type": "text", "text": ""}},
        *(
            {"type": "content_block_delta", "index": 0, "delta": {"type": "text_delta", "text": one}}
            for one in pieces
        ),
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": "end_turn"}, "usage": {"output_tokens": 1}},
        {"type": "message_stop"},
    ]
    return whole, list(map(frame, events))


def stale_thinking(body):
    """The thinking blocks whose prefix has changed since they were made."""
    messages = body.get("messages", [])
    return [
        block
        for place, message in enumerate(messages)
        for block in (message["content"] if isinstance(message.get("content"), list) else ())
        if block.get("type") == "thinking" and block["signature"] != _signature(messages[:place])
    ]


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.sent.append(Sent(self.path, self.headers, {}))
        model = {"id": "fake", "object": "model", "created": 1, "owned_by": "x"}
        self._send(200, model if "/models/" in self.path else {"object": "list", "data": [model]})

    def do_POST(self):
        server, body = self.server, json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        server.sent.append(Sent(self.path, self.headers, body))
        name, text = self.path.partition("?")[0].rpartition("/")[2], server.text
        drops = body.get("thinking", {}).get("block_binding") == {"prefix_mismatch_behavior": "drop_block"}
        if server.hung:
            if body.get("stream"):
                self.wfile.write(
                    f"HTTP/1.0 200 OK\r\nContent-Type: text/event-stream\r\n\r\n{frame(chunk({}))}".encode()
                )
            self.rfile.read(1)
            server.left.append(self.path)
        elif server.replies:
            self._send(*server.replies.pop(0))
        elif stale_thinking(body) and not (
            drops and "thinking-binding" in self.headers.get("anthropic-beta", "")
        ):
            self._send(400, {"error": {"type": "invalid_request_error", "message": "Invalid signature."}})
        elif name == "count_tokens":
            self._send(200, {"input_tokens": 7})
        elif name == "embeddings":
            self._send(
                200, {"object": "list", "data": [{"object": "embedding", "index": 0, "embedding": [0.5]}]}
            )
        else:
            api = {"completions": _completions, "responses": _responses, "messages": _messages}[name]
            whole, frames = api(server, body, [text[: len(text) // 2], text[len(text) // 2 :]])
            if body.get("stream"):
                self._send(200, "".join(server.edit(frames)), {"Content-Type": "text/event-stream"})
            else:
                self._send(200, whole)

    def _send(self, status, body, headers=None):
        data = (body if isinstance(body, str) else json.dumps(body)).encode()
        own = {"Content-Type": "application/json", "Content-Length": len(data), "x-request-id": "req_1"}
        self.send_response(status)
        for name, value in (own | (headers or {})).items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *_):
        pass


class FakeUpstream(ThreadingHTTPServer):
    request_queue_size = 256

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.sent, self.replies, self.calls, self.left = [], [], [], []
        self.text, self.edit, self.hung = "From upstream.", list, False
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    @property
    def last(self):
        """The last body, as text."""
        return json.dumps(self.sent[-1].body, ensure_ascii=False)

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class Completions:
    """One API behind one call. `headers` are those of the last whole reply."""

    def __init__(self, url, key="callers-key", **options):
        self.client = openai.OpenAI(base_url=url, api_key=key, **{"max_retries": 0} | options)

    def say(self, *turns, stream=False, **more):
        """The turns are the user's and the assistant's by turns."""
        messages = [{"role": ("user", "assistant")[n % 2], "content": text} for n, text in enumerate(turns)]
        if stream:
            return self._stream(messages, **more)
        raw, text = self._whole(messages, **more)
        self.headers = raw.headers
        return text

    def counts(self):
        return [int(self.headers[f"x-heedful-{name}"]) for name in ("learned", "withheld", "forgotten")]

    def _whole(self, messages, **more):
        raw = self.client.chat.completions.with_raw_response.create(model="m", messages=messages, **more)
        return raw, raw.parse().choices[0].message.content

    def _stream(self, messages, **more):
        chunks = self.client.chat.completions.create(model="m", messages=messages, stream=True, **more)
        return "".join(one.choices[0].delta.content or "" for one in chunks)


class Responses(Completions):
    def _whole(self, messages, **more):
        raw = self.client.responses.with_raw_response.create(model="m", input=messages, **more)
        return raw, raw.parse().output_text

    def _stream(self, messages, **more):
        with self.client.responses.stream(model="m", input=messages, **more) as stream:
            text = "".join(event.delta for event in stream if event.type == "response.output_text.delta")
            assert stream.get_final_response().output_text == text
        return text


class Messages(Completions):
    def __init__(self, url, key="callers-key", **options):
        self.client = anthropic.Anthropic(base_url=url, api_key=key, **{"max_retries": 0} | options)

    def _whole(self, messages, **more):
        raw = self.client.messages.with_raw_response.create(
            model="m", max_tokens=99, messages=messages, **more
        )
        return raw, raw.parse().content[-1].text

    def _stream(self, messages, **more):
        with self.client.messages.stream(model="m", max_tokens=99, messages=messages, **more) as stream:
            return stream.get_final_text()


APIS = [Completions, Responses, Messages]
