"""What every request passes first: its Host, Origin and token, and then its token's limits."""

import asyncio
import ipaddress
from collections import defaultdict
from urllib.parse import urlsplit

import anyio
from starlette.datastructures import Headers
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from heedful.serve.failures import failure, log_crash
from heedful.serve.limits import Load, Rejected, Visit
from heedful.serve.service import Settings
from heedful.serve.tokens import EVERYTHING, find_token

_HEADERS = [
    (
        b"content-security-policy",
        b"default-src 'self'; img-src data:; frame-ancestors 'none'; form-action 'none'",
    ),
    (b"x-content-type-options", b"nosniff"),
    (b"cache-control", b"no-store"),
]


def is_loopback(host: str) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False


class Guard:
    def __init__(self, app: ASGIApp, settings: Settings) -> None:
        self._app, self._settings = app, settings
        self._loads: dict[str | None, Load] = defaultdict(Load)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        started = False

        async def reply(message: Message) -> None:
            nonlocal started
            if message["type"] == "http.response.start":
                started, message["headers"] = True, [*message["headers"], *_HEADERS]
            await send(message)

        try:
            return await self._admit(scope, receive, reply)
        except Rejected as rejected:
            problem = rejected.reply
        except asyncio.CancelledError:  # The grace period is over.
            problem = failure(503, "The server is stopping.", {"Retry-After": "1"})
        except Exception as error:
            log_crash(error)
            problem = failure(500, "The server failed.")
        return None if started else await problem(scope, receive, reply)

    async def _admit(self, scope: Scope, receive: Receive, send: Send) -> None:
        headers, grants = Headers(scope=scope), self._settings.grants
        if refusal := self._refusal(scope, headers):
            raise Rejected(refusal)
        if not scope["path"].startswith("/v1/"):
            return await self._app(scope, receive, send)
        token = find_token(grants, headers.get("authorization", ""), headers.get("x-api-key", ""))
        if grants and token is None:
            message = "Send a valid token, as Authorization: Bearer TOKEN or as x-api-key."
            raise Rejected(failure(401, message, {"WWW-Authenticate": "Bearer"}))
        with Visit(self._settings, self._loads[token]) as visit:
            scope["heedful.grant"], scope["heedful.visit"] = grants[token] if token else EVERYTHING, visit
            if (body := await visit.read_body(receive, int(headers.get("content-length", 0)))) is not None:
                visit.enqueue()
                await self._while_connected(visit, scope, body, receive, send)
        return None

    def _known(self, host: str) -> bool:
        """A web page can point its own name at this machine, but can't pass for an IP address."""
        try:
            name = urlsplit(f"//{host}").hostname or ""
            if is_loopback(name) or name in self._settings.hosts:
                return True
            return bool(ipaddress.ip_address(name) and self._settings.grants)
        except ValueError:
            return False

    def _refusal(self, scope: Scope, headers: Headers) -> JSONResponse | None:
        host = headers.get("host", "").lower()
        if not self._known(host):
            return failure(
                403, "This server does not answer to that Host. Its operator can add it with --allow-host."
            )
        if headers.get("origin", f"http://{host}").lower() not in (f"http://{host}", f"https://{host}"):
            return failure(403, "Requests from another Origin are not allowed.")
        if not scope["path"].startswith("/v1/") and scope["method"] not in ("GET", "HEAD"):
            return failure(405, "Method Not Allowed", {"Allow": "GET"})
        return None

    async def _while_connected(
        self, visit: Visit, scope: Scope, body: bytes, receive: Receive, send: Send
    ) -> None:
        """Serve the request, and give up if its client leaves. A write that has begun runs to its end."""
        unread: list[Message] = [{"type": "http.request", "body": body}]
        closed, answered = anyio.Event(), False

        async def watch() -> None:
            await receive()  # After the body, only the end of the exchange can come.
            closed.set()
            if not answered:
                tasks.cancel_scope.cancel()

        async def replay() -> Message:
            if unread:
                return unread.pop()
            await closed.wait()
            return {"type": "http.disconnect"}

        async def reply(message: Message) -> None:
            nonlocal answered
            visit.dequeue()
            answered = message["type"] == "http.response.body" and not message.get("more_body")
            await send(message)

        async with anyio.create_task_group() as tasks:
            tasks.start_soon(watch)
            await visit.turn()
            await self._app(scope, replay, reply)
            tasks.cancel_scope.cancel()
