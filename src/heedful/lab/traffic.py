"""Real servers on loopback, and clients that mix writes with recalls."""

import json
import os
import random
import socket
import subprocess
import sys
import threading
import time
import uuid
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field

import httpx2

from heedful.errors import HeedfulError

WRITES = 0.25


class Server:
    def __init__(self, store: str, threads: int, upstream: str) -> None:
        command = [sys.executable, "-m", "heedful", "serve", "--port", "0", "--no-auth"]
        command += ["--upstream", upstream, "--body-timeout", "600"]  # Uploads stay stalled to the end.
        environment = {
            name: value
            for name, value in os.environ.items()
            if not name.startswith(("HEEDFUL_TOKEN", "HEEDFUL_UPSTREAM"))
        }
        environment |= {"HEEDFUL_STORE": store, "OMP_NUM_THREADS": str(threads)}
        self._process = subprocess.Popen(command, stderr=subprocess.PIPE, text=True, env=environment)
        assert self._process.stderr
        if "http://" not in (line := self._process.stderr.readline()):
            raise HeedfulError(f"The server did not start: {line}")
        self.url = line.split()[-1] + "v1/scopes"
        threading.Thread(target=self._process.stderr.read, daemon=True).start()
        for verb, field_name in (("learn", "document"), ("recall", "question")):  # The models load now.
            httpx2.post(
                f"{self.url}/warm/{verb}", json={field_name: "It is warm."}, timeout=600
            ).raise_for_status()

    def kill(self) -> None:
        self._process.kill()
        self._process.wait()


@contextmanager
def troubled(server: Server, upstream: socket.socket, count: int) -> Iterator[None]:
    """Holds open so many uploads that never finish, and as many chats whose upstream never replies."""
    address, chat = httpx2.URL(server.url), json.dumps({"messages": [{"role": "user", "content": "Hello."}]})
    with ExitStack() as held:
        for _ in range(count):
            for route, length in (("learn", 100_000), ("chat/completions", len(chat))):
                client = held.enter_context(socket.create_connection((address.host, address.port)))
                client.sendall(
                    f"POST {address.path}/troubled/{route} HTTP/1.1\r\nHost: localhost\r\n"
                    f"Content-Type: application/json\r\nContent-Length: {length}\r\n\r\n{chat}".encode()
                )
            held.enter_context(upstream.accept()[0])
        yield


@dataclass
class Traffic:
    acknowledged: list[tuple[str, str]] = field(default_factory=list)
    """Each write's scope and id."""
    seconds: list[float] = field(default_factory=list)
    statuses: Counter[int] = field(default_factory=Counter)
    """0 stands for a connection that broke."""
    crossed: int = 0
    duration: float = 0

    def add(self, other: "Traffic") -> None:
        for name, value in vars(other).items():
            setattr(self, name, getattr(self, name) + value)


def drive(
    servers: Sequence[Server],
    scope_for: Callable[[int, random.Random], str],
    duration: float,
    seed: int,
    *,
    clients: int,
    texts: Sequence[str],
    questions: Sequence[str],
) -> Traffic:
    """A write's text names its scope, so that it would be seen in another's evidence."""
    traffic, lock, started = Traffic(), threading.Lock(), time.monotonic()

    def client(number: int) -> None:
        rng, server = random.Random(f"{seed}/{number}"), number % len(servers)
        with httpx2.Client(timeout=300) as http:
            while True:  # At least once, however busy the machine is.
                before = time.monotonic()
                scope, id, writes = scope_for(number, rng), uuid.uuid4().hex, rng.random() < WRITES
                body = (
                    {"document": f"[{scope}] {rng.choice(texts)}", "id": id}
                    if writes
                    else {"question": rng.choice(questions)}
                )
                try:
                    reply = http.post(
                        f"{servers[server].url}/{scope}/{'learn' if writes else 'recall'}", json=body
                    )
                except httpx2.TransportError:
                    reply, server = httpx2.Response(0), (server + 1) % len(servers)
                with lock:
                    traffic.statuses[reply.status_code] += 1
                    if reply.is_success:
                        traffic.seconds.append(time.monotonic() - before)
                        traffic.acknowledged += [(scope, id)] * writes
                        for one in reply.json().get("evidence", ()):
                            foreign = one["text"].startswith("[scope") and not one["text"].startswith(
                                f"[{scope}]"
                            )
                            traffic.crossed += foreign or one["scope"] != scope
                if time.monotonic() >= started + duration:
                    return

    with ThreadPoolExecutor(clients) as pool:
        list(pool.map(client, range(clients)))
    traffic.duration = time.monotonic() - started
    return traffic
