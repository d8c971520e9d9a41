"""What one token's requests may take of the server, so that no client can hold up another."""

from dataclasses import dataclass, field
from typing import Self

import anyio
from starlette.responses import Response
from starlette.types import Receive

from heedful.serve.failures import failure
from heedful.serve.service import Settings

RUNNING = 16
"""Requests of one token that have a thread at once. The rest of its queue waits its turn."""


class Rejected(Exception):
    def __init__(self, reply: Response) -> None:
        self.reply = reply


def _too_many(cause: str) -> Rejected:
    return Rejected(failure(429, f"This token {cause}. Try again shortly.", {"Retry-After": "1"}))


@dataclass
class Load:
    """Of one token."""

    open: int = 0
    queued: int = 0
    bytes: int = 0
    threads: anyio.Semaphore = field(default_factory=lambda: anyio.Semaphore(RUNNING))


class Visit:
    """One request's share. It is queued only while Heedful itself has work to do on it.

    An upload, a wait for the upstream and a stream cost a connection and their bytes, and no more.
    """

    def __init__(self, settings: Settings, load: Load) -> None:
        self._settings, self._load = settings, load
        self._bytes, self._queued, self._running = 0, False, False

    def __enter__(self) -> Self:
        if self._load.open >= self._settings.max_open:
            raise _too_many(f"has {self._load.open} requests open")
        self._load.open += 1
        return self

    def __exit__(self, *_: object) -> None:
        self.dequeue()
        self._load.open -= 1
        self._load.bytes -= self._bytes

    async def read_body(self, receive: Receive, declared: int) -> bytes | None:
        """None if the client left."""
        settings, chunks, more = self._settings, list[bytes](), True
        with anyio.move_on_after(settings.body_timeout):
            while max(declared, self._bytes) <= settings.max_body:
                if not more:
                    return b"".join(chunks)
                if (message := await receive())["type"] != "http.request":
                    return None
                chunk, more = message.get("body", b""), message.get("more_body", False)
                chunks.append(chunk)
                self._bytes, self._load.bytes = self._bytes + len(chunk), self._load.bytes + len(chunk)
                if self._load.bytes - self._bytes > settings.max_queue * settings.max_body:
                    raise _too_many("has too many large requests open")
            raise Rejected(failure(413, f"The body is larger than {settings.max_body:,} bytes."))
        late = f"The body did not arrive within {settings.body_timeout:g} seconds."
        raise Rejected(failure(408, late, {"Connection": "close"}))

    def enqueue(self) -> None:
        if self._load.queued >= self._settings.max_queue:
            raise _too_many(f"has {self._load.queued} requests waiting")
        self._load.queued, self._queued = self._load.queued + 1, True

    async def turn(self) -> None:
        await self._load.threads.acquire()
        self._running = True

    def dequeue(self) -> None:
        if self._running:
            self._load.threads.release()
        self._load.queued -= self._queued
        self._queued = self._running = False
