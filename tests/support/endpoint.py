"""An OpenAI-compatible server on loopback.

As a gate it reads instructions such as "learn fever; erase secret", and a passage is about a topic if it
holds that word. Anything in `replies` is sent first: text, a list of chunks, or (status, body, headers).
"""

import json
import re
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


def completion(content, **more):
    choice = {
        "index": 0,
        "message": {"role": "assistant", "content": content, **more},
        "finish_reason": "stop",
    }
    return {"id": "1", "object": "chat.completion", "created": 1, "model": "fake", "choices": [choice]}


def chunk(delta, finish=None):
    choices = [{"index": 0, "delta": delta, "finish_reason": finish}]
    return {"id": "1", "object": "chat.completion.chunk", "created": 1, "model": "fake", "choices": choices}


def _as_gate(body):
    task, asked = body["messages"][0]["content"], body["messages"][-1]["content"]
    if "adopt_format" in task:
        found = re.findall(r"(learn|ignore|refuse|erase) (\w+)", asked)
        rules = [
            {"verdict": verdict, "topic": topic, "everything": topic == "all"} for verdict, topic in found
        ]
        return json.dumps({"rules": rules, "adopt_format": "adopt" in asked})
    if "numbered passages" not in task:
        return "From upstream."
    given = json.loads(asked)
    texts = {n: " ".join(one.values()) for n, one in given["passages"].items()}
    return json.dumps(
        {n: [int(t) for t, word in given["topics"].items() if word in texts[n].lower()] for n in texts}
    )


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self._send(
            200,
            {"object": "list", "data": [{"id": "fake", "object": "model", "created": 1, "owned_by": "x"}]},
        )

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append(body)
        self.server.headers.append(self.headers)
        reply = self.server.replies.pop(0) if self.server.replies else _as_gate(body)
        time.sleep(self.server.delay)
        if isinstance(reply, list):
            events = (
                "".join(f"data: {json.dumps(one, ensure_ascii=False)}\n\n" for one in reply)
                + "data: [DONE]\n\n"
            )
            reply = 200, events, {"Content-Type": "text/event-stream"}
        self._send(*reply if isinstance(reply, tuple) else (200, completion(reply)))

    def _send(self, status, body, headers=None):
        data = (body if isinstance(body, str) else json.dumps(body)).encode()
        self.send_response(status)
        for name, value in (
            {"Content-Type": "application/json", "Content-Length": len(data)} | (headers or {})
        ).items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *_):
        pass


class FakeEndpoint(ThreadingHTTPServer):
    request_queue_size = 64

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.requests, self.headers, self.replies, self.delay = [], [], [], 0
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def handle_error(self, *_):
        """A client that timed out has hung up."""

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()
