"""Clients that stall or leave, an upstream that hangs, and a store that fails."""

import json
import socket
import time
from contextlib import ExitStack
from urllib.parse import urlsplit

import psycopg
import pytest
from support.interfaces import HTTP

from heedful.serve.tokens import Grant

CHAT = {"messages": [{"role": "user", "content": "Hello."}]}
ASK = {"question": "What is the gate code?"}


def until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


@pytest.fixture
def post():
    """Sends a request by hand, with `missing` bytes of its body never to come, and gives the open socket."""
    with ExitStack() as sockets:

        def posted(url, route, body, missing=0, token="none"):
            address, data = urlsplit(url), json.dumps(body)
            own = sockets.enter_context(socket.create_connection((address.hostname, address.port), 60))
            head = f"POST /v1/scopes/ann/{route} HTTP/1.1\r\nHost: {address.netloc}\r\nx-api-key: {token}\r\n"
            own.sendall(
                f"{head}Content-Type: application/json\r\nContent-Length: {len(data) + missing}\r\n\r\n{data}".encode()
            )
            return own

        yield posted


def test_stalled_uploads_hold_up_nobody_and_end_at_their_deadline(connect, post):
    url = connect(max_queue=2).url
    for _ in range(70):
        post(url, "learn", {}, missing=9)
    assert HTTP.post(f"{url}/v1/scopes/ann/ask", json=ASK).status_code == 200
    assert post(connect(body_timeout=0.1).url, "learn", {}, missing=9).recv(99).startswith(b"HTTP/1.1 408")


@pytest.mark.parametrize("stream", [False, True])
def test_calls_to_a_hung_upstream_are_not_queued_and_end_when_their_clients_leave(
    connect, upstream, post, stream
):
    url, upstream.hung, waiting = connect(max_queue=1, max_open=4).url, True, []

    def ask():
        return HTTP.post(f"{url}/v1/scopes/ann/ask", json=ASK).status_code

    for _ in range(4):
        assert ask() == 200
        waiting.append(post(url, "chat/completions", CHAT | {"stream": stream}))
        until(lambda: len(upstream.sent) == len(waiting))
    assert ask() == 429
    for client in waiting:
        client.close()
    until(lambda: len(upstream.left) == 4 and ask() == 200)


def test_one_tokens_full_queue_does_not_touch_anothers(connect, post, endpoint):
    url = connect(max_queue=1, grants=dict.fromkeys(("busy", "calm"), Grant(False, ("ann",)))).url
    endpoint.requests.clear()
    endpoint.delay = 1
    slow = post(url, "learn", {"document": "A note.", "instruction": "learn note"}, token="busy")
    until(lambda: endpoint.requests)
    replies = [HTTP.get(f"{url}/v1/models", headers={"x-api-key": token}) for token in ("busy", "calm")]
    endpoint.delay = 0
    assert [reply.status_code for reply in replies] == [429, 200] and slow.recv(99).startswith(
        b"HTTP/1.1 200"
    )


def test_health_fails_when_the_store_does(serve, path):
    url = serve(path)
    assert HTTP.get(f"{url}/healthz").status_code == 200
    path.write_bytes(b"Not a store. " * 400)
    reply = HTTP.get(f"{url}/healthz")
    assert reply.status_code == 503 and str(path) not in reply.text


def test_health_fails_while_postgresql_takes_no_connections(serve, cluster, monkeypatch):
    url = serve(address := cluster.new_database())
    name = address.rpartition("/")[2]
    assert HTTP.get(f"{url}/healthz").status_code == 200
    with psycopg.connect(cluster.address("postgres"), autocommit=True) as db:
        db.execute(f"ALTER DATABASE {name} ALLOW_CONNECTIONS false")
        db.execute("SELECT pg_terminate_backend(pid, 9000) FROM pg_stat_activity WHERE datname = %s", (name,))
        with monkeypatch.context() as patch:
            patch.setattr("heedful.serve.app.HEALTH_TIMEOUT", 0.5)
            assert HTTP.get(f"{url}/healthz").status_code == 503
        db.execute(f"ALTER DATABASE {name} ALLOW_CONNECTIONS true")
    until(lambda: HTTP.get(f"{url}/healthz").status_code == 200)
