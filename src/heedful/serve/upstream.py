"""Calls the upstream, and gives the client its reply: whole, as a stream, or as an error that is safe to show."""

import json
import re
from collections.abc import AsyncIterator, Mapping
from contextlib import suppress
from typing import Any

import anyio
import httpx2
from starlette.requests import Request
from starlette.responses import Response, StreamingResponse
from starlette.types import Receive, Scope, Send

from heedful.errors import InputError
from heedful.serve.apis.base import Api, Json, UpstreamFailed
from heedful.serve.failures import described, failure

EVENTS = "text/event-stream"
ASKED = ("anthropic-version", "anthropic-beta", "openai-beta")
"""The client's headers that go upstream. Its token never does."""
_TOLD = ("retry-after", "retry-after-ms", "x-should-retry", "request-id", "x-request-id")
_NOT_OURS = (401, 403, 407)
_UNREADABLE = (ValueError, LookupError, TypeError, AttributeError, RecursionError)
_NAME = re.compile(r"[a-z_]{1,60}")
_OVERFLOW = re.compile(
    r"prompt is too long(: \d+ tokens > \d+ maximum)?"
    r"|input length and `max_tokens` exceed context limit: \d+ \+ \d+ > \d+"
    r"|this model's maximum context length is \d+ tokens"
    r"(\. however, (your messages resulted in|you requested|your request has) \d+ (input )?tokens)?"
    r"|(your input|the request) exceeds the (context window of this model|available context size)",
    re.I,
)
"""How the APIs word a context overflow. Clients look for these words to know that they must shorten a chat."""


def _checked_address(address: str) -> httpx2.URL:
    with suppress(httpx2.InvalidURL):
        if (url := httpx2.URL(address)).scheme in ("http", "https") and url.host:
            return url
    raise InputError("--upstream must be an http:// or https:// address, usually ending in /v1.")


def _reason(error: object) -> tuple[str, str | None]:
    """What may be repeated of an upstream's error, and its code. The rest may quote the prompt or the key."""
    error = error if isinstance(error, dict) else {"message": error}
    if overflow := _OVERFLOW.search(str(error.get("message"))):
        return f": {overflow[0]}", "context_length_exceeded"
    code, kind, field = (_NAME.fullmatch(str(error.get(key) or "")) for key in ("code", "type", "param"))
    name = code or kind
    return (f": {name[0]}" if name else "") + (f" ({field[0]})" if field else ""), name and name[0]


def _told(response: httpx2.Response) -> dict[str, str]:
    return {name: value for name, value in response.headers.items() if name in _TOLD and value.isascii()}


def _passed_on(response: httpx2.Response) -> Response:
    status, reason, code = response.status_code, "", None
    with suppress(*_UNREADABLE):
        reason, code = _reason((body := response.json()).get("error", body))
    if status in _NOT_OURS:  # A 401 would blame the client's token, and a 502 would be tried again.
        message = (
            f"The upstream replied {status}{reason}. The server's operator should check HEEDFUL_UPSTREAM_KEY."
        )
        return failure(424, message, _told(response) | {"x-should-retry": "false"}, code)
    kept = 400 <= status < 500 or status in (503, 504, 529)
    return failure(status if kept else 502, f"The upstream replied {status}{reason}.", _told(response), code)


class Upstream:
    def __init__(self, address: str, key: str | None) -> None:
        self._address, self._key = _checked_address(address), key
        # The guard limits each token's calls. A limit here would let hung calls hold up everyone's.
        limits = httpx2.Limits(max_connections=None, max_keepalive_connections=32)
        self.client = httpx2.AsyncClient(timeout=httpx2.Timeout(600, connect=5), limits=limits)

    async def relay(self, request: Request, api: Api, format: str | None) -> Response:
        """A chat's request, in its own API."""
        body, stream = api.forwarded(), bool(api.body.get("stream"))
        response = await self._send(request, api.path, api.headers, body, stream)
        if isinstance(response, Response):
            return response
        if stream:
            return _Stream(response, api, format)
        try:
            reply = json.dumps(api.returned(_checked(response.json()), format))
        except UpstreamFailed as failed:
            reason, code = _reason(failed.error)
            return failure(502, f"The upstream failed{reason}.", _told(response), code)
        except _UNREADABLE:
            return failure(502, "The upstream's reply is not in the form of this API.", _told(response))
        return Response(reply, headers=_told(response), media_type="application/json")

    async def through(
        self, request: Request, path: str, headers: Mapping[str, str], body: Json | None = None
    ) -> Response:
        """A request whose reply Heedful has no part in."""
        response = await self._send(request, path, headers, body, stream=False)
        if isinstance(response, Response):
            return response
        return Response(response.content, headers=_told(response), media_type="application/json")

    async def _send(
        self, request: Request, path: str, asked: Mapping[str, str], body: Json | None, stream: bool
    ) -> httpx2.Response | Response:
        """The upstream's reply if it succeeded; otherwise the client's."""
        headers = {"content-type": "application/json", **asked}
        if self._key:
            headers["authorization"] = f"Bearer {self._key}"
            if "anthropic-version" in asked:
                headers["x-api-key"] = self._key
        url = self._address.copy_with(path=f"{self._address.path.rstrip('/')}/{path}")
        if request.query_params:
            url = url.copy_with(params=httpx2.QueryParams(request.url.query).merge(url.params))
        # Half an emoji becomes a question mark. As an escape, it would fail every request that resends it.
        content = body and json.dumps(body, ensure_ascii=False).encode(errors="replace")
        sent = self.client.build_request(request.method, url, headers=headers, content=content or None)
        try:
            response = await self.client.send(sent, stream=stream)
            if response.is_success:
                return response
            await response.aread()
        except httpx2.HTTPError as error:
            status = 504 if isinstance(error, httpx2.ReadTimeout) else 502
            return failure(status, f"The upstream gave no reply ({type(error).__name__}).")
        return _passed_on(response)


def _checked(data: Any) -> Json:
    if data.get("error") or "error" in (data.get("type"), data.get("object")):
        raise UpstreamFailed(data.get("error") or data)
    return data


class _Stream(StreamingResponse):
    """With a format, all from the first text on is held back until the reply is known to be whole."""

    def __init__(self, response: httpx2.Response, api: Api, format: str | None) -> None:
        self._response, self._api, self._format = response, api, format
        super().__init__(self._frames(), headers=_told(response), media_type=EVENTS)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            await super().__call__(scope, receive, send)
        finally:
            with anyio.CancelScope(shield=True):  # The upstream stops working when the client has left.
                await self._response.aclose()

    async def _frames(self) -> AsyncIterator[str]:
        api, held = self._api, list[Json]()
        try:
            async for event in self._events():
                if self._format and (held or api.has_text(event)):
                    held.append(event)
                else:
                    yield api.frame(event)
            if self._format and held:
                api.wrap(held, self._format)
            yield "".join(map(api.frame, held)) + closing(api)
        except UpstreamFailed as failed:
            reason, code = _reason(failed.error)
            status = 529 if code == "overloaded_error" else 502
            yield api.frame(api.error_event(described(status, f"The upstream failed{reason}.", code)))
        except (httpx2.HTTPError, EOFError, *_UNREADABLE):
            yield api.frame(api.error_event(described(502, "The upstream's stream broke off.")))

    async def _events(self) -> AsyncIterator[Json]:
        async for sent in httpx2.EventSource(self._response, max_event_size=None):
            if sent.data.strip() == self._api.done:
                return
            if sent.event == "error" and not sent.data.startswith("{"):
                raise UpstreamFailed(sent.data)
            if sent.data.strip() and not (self._api.ended and sent.data.strip() == "[DONE]"):
                data = json.loads(sent.data)
                yield self._api.passed(
                    _checked({"error": data} if sent.event == "error" and "error" not in data else data)
                )
        if not self._api.ended:
            raise EOFError


def closing(api: Api) -> str:
    return f"data: {api.done}\n\n" if api.done else ""
