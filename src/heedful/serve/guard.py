"""What every request passes first: Host, Origin, token, queue and size."""

import ipaddress
import logging
import traceback
from urllib.parse import urlsplit

from starlette.datastructures import Headers
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from heedful.serve.service import Settings
from heedful.serve.tokens import EVERYTHING, find_token

log = logging.getLogger("heedful")
_HEADERS = [
    (
        b"content-security-policy",
        b"default-src 'self'; img-src data:; frame-ancestors 'none'; form-action 'none'",
    ),
    (b"x-content-type-options", b"nosniff"),
    (b"cache-control", b"no-store"),
]
_KINDS = {
    401: "authentication_error",
    403: "permission_error",
    404: "not_found_error",
    429: "rate_limit_error",
}


def failure(
    status: int, message: str, headers: dict[str, str] | None = None, code: str | None = None
) -> JSONResponse:
    """In the shape that OpenAI's clients read."""
    kind = _KINDS.get(status, "invalid_request_error" if status < 500 else "server_error")
    return JSONResponse({"error": {"message": message, "type": kind, "code": code}}, status, headers)


def is_loopback(host: str) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False


class Guard:
    def __init__(self, app: ASGIApp, settings: Settings) -> None:
        self._app, self._settings, self._waiting = app, settings, 0

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        if refusal := self._refusal(scope):
            return await refusal(scope, receive, send)
        self._waiting += 1
        try:
            await self._serve(scope, receive, send)
        finally:
            self._waiting -= 1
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

    def _refusal(self, scope: Scope) -> JSONResponse | None:
        headers = Headers(scope=scope)
        host = headers.get("host", "").lower()
        if not self._known(host):
            return failure(
                403, "This server does not answer to that Host. Its operator can add it with --allow-host."
            )
        if headers.get("origin", f"http://{host}").lower() not in (f"http://{host}", f"https://{host}"):
            return failure(403, "Requests from another Origin are not allowed.")
        if not scope["path"].startswith("/v1/"):
            return (
                None
                if scope["method"] in ("GET", "HEAD")
                else failure(405, "Method Not Allowed", {"Allow": "GET"})
            )
        grants = self._settings.grants
        token = find_token(grants, headers.get("authorization", ""), headers.get("x-api-key", ""))
        scope["heedful.grant"] = grants.get(token or "") if grants else EVERYTHING
        if scope["heedful.grant"] is None:
            return failure(
                401, "Send a valid token, as Authorization: Bearer TOKEN.", {"WWW-Authenticate": "Bearer"}
            )
        if int(headers.get("content-length", 0)) > self._settings.max_body:
            return self._too_large()
        if self._waiting >= self._settings.max_queue:
            return failure(
                429, f"{self._waiting} requests are already waiting. Try again shortly.", {"Retry-After": "1"}
            )
        return None

    def _too_large(self) -> JSONResponse:
        return failure(413, f"The body is larger than {self._settings.max_body:,} bytes.")

    async def _serve(self, scope: Scope, receive: Receive, send: Send) -> None:
        body, more, started = bytearray(), True, False
        while more:
            if (message := await receive())["type"] != "http.request":
                return None
            body += message.get("body", b"")
            more = message.get("more_body", False)
            if len(body) > self._settings.max_body:
                return await self._too_large()(scope, receive, send)
        unread: list[Message] = [{"type": "http.request", "body": bytes(body)}]

        async def replay() -> Message:
            return unread.pop() if unread else await receive()

        async def reply(message: Message) -> None:
            nonlocal started
            if message["type"] == "http.response.start":
                started, message["headers"] = True, [*message["headers"], *_HEADERS]
            await send(message)

        try:
            return await self._app(scope, replay, reply)
        except Exception as error:  # Where it happened is logged. Its message might quote a user, and is not.
            log.error("%s\n%s", type(error).__name__, "".join(traceback.format_tb(error.__traceback__)))
            return None if started else await failure(500, "The server failed.")(scope, receive, send)
