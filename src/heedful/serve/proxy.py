"""An OpenAI-compatible endpoint that remembers: it recalls, refuses, learns, and forwards or answers."""

import json
import re
from collections.abc import AsyncIterator
from typing import Annotated, Any, NamedTuple
from urllib.parse import unquote_to_bytes

import httpx
from fastapi import APIRouter, Header, Request
from fastapi.responses import Response, StreamingResponse
from pydantic import BaseModel, ConfigDict, Field
from starlette.concurrency import run_in_threadpool

from heedful.errors import InputError, ModelError
from heedful.intake.chat import read_message
from heedful.memory import WITHOUT_ANSWER
from heedful.readers import formats
from heedful.records import Status
from heedful.serve import agent, completions
from heedful.serve.guard import failure
from heedful.serve.service import authorize, grant_of, settings_of

router = APIRouter(prefix="/v1")
Named = Annotated[str | None, Header()]
_MALFORMED = "The upstream's reply is not a chat completion."
_UNREADABLE = (ValueError, LookupError, TypeError, AttributeError)


class Chat(BaseModel):
    """Every other field goes to the upstream as it is."""

    model_config = ConfigDict(extra="allow", strict=True)
    messages: list[dict[str, Any]] = Field(min_length=1)
    stream: bool | None = None


class Turn(NamedTuple):
    reply: str | None
    """The whole reply, if it is made here."""
    briefing: str = ""
    format: str | None = None


def _header(value: str | None) -> str | None:
    """A header carries other scripts as UTF-8, percent-encoded or raw."""
    try:
        return None if value is None else unquote_to_bytes(value.encode("latin-1")).decode()
    except ValueError:
        raise InputError("The X-Heedful headers must be UTF-8.") from None


def _think(request: Request, scope: str, conversation: str, messages: list[dict[str, Any]]) -> Turn:
    """Only the user's own turns are learned: the assistant's may repeat what was recalled."""
    settings = settings_of(request)
    own = [
        (one, read_message(one, number)[1])
        for number, one in enumerate(messages, 1)
        if one.get("role") == "user"
    ]
    with authorize(request, scope) as memory:
        if not (question := agent.question_in(own[-1][1]) if own else ""):
            if not settings.upstream:
                raise InputError("There is no user message with text to answer.")
            turn = Turn(None, format=memory.format())
        elif not settings.upstream:
            turn = Turn(memory.ask(question).text)
        elif (recall := memory.recall(question)).status is Status.REFUSED:
            turn = Turn(formats.apply(recall.format, WITHOUT_ANSWER[Status.REFUSED]))
        else:
            turn = Turn(None, agent.briefing(recall, with_format=False), recall.format)
        if settings.instruction is not None and grant_of(request).writes(scope):
            memory.append(conversation, [message for message, _ in own], settings.instruction)
    return turn


def _briefed(messages: list[dict[str, Any]], briefing: str) -> list[dict[str, Any]]:
    """Many chat templates allow one system message only, at the start."""
    first, *rest = messages
    if not briefing:
        return messages
    if first.get("role") in ("system", "developer") and isinstance(first.get("content"), str):
        return [first | {"content": f"{first['content']}\n\n{briefing}"}, *rest]
    return [{"role": "system", "content": briefing}, *messages]


async def _send(
    request: Request, method: str, path: str, body: Any = None, stream: bool = False
) -> httpx.Response:
    """The caller's own headers, with their token, never go upstream."""
    client: httpx.AsyncClient = request.app.state.upstream
    content = None if body is None else json.dumps(body)
    try:
        response = await client.send(client.build_request(method, path, content=content), stream=stream)
        if not response.is_success:
            await response.aread()
    except httpx.HTTPError as error:
        raise ModelError(f"The upstream can't be reached ({type(error).__name__}).") from None
    return response


def _passed_on(response: httpx.Response) -> Response:
    """Its status and code, but not its message, which may quote the prompt or the operator's key."""
    try:
        code = re.fullmatch(r"[a-z_]{1,60}", response.json()["error"]["code"])
    except _UNREADABLE:
        code = None
    own = 400 <= response.status_code < 500 and response.status_code not in (401, 403, 407)
    wait = {
        name: value for name, value in response.headers.items() if name == "retry-after" and value.isascii()
    }
    message = f"The upstream replied {response.status_code}{f': {code[0]}' if code else ''}."
    return failure(response.status_code if own else 502, message, wait, code[0] if code else None)


async def _relay(response: httpx.Response, format: str | None) -> AsyncIterator[str | bytes]:
    try:
        async for part in (
            completions.wrapped_stream(_lines(response), format) if format else response.aiter_bytes()
        ):
            yield part
    except (httpx.HTTPError, *_UNREADABLE):
        yield "\n\n" + completions.event(
            {"error": {"message": "The upstream's stream broke off.", "type": "server_error"}}
        )
    finally:
        await response.aclose()


async def _lines(response: httpx.Response) -> AsyncIterator[str]:
    """httpx's own also breaks at U+2028 and the like, which JSON may hold."""
    rest = ""
    async for text in response.aiter_text():
        *whole, rest = (rest + text).split("\n")
        for line in whole:
            yield line.rstrip("\r")
    yield rest


@router.post("/scopes/{scope:path}/chat/completions", response_model=dict[str, Any])
async def chat_in_scope(
    scope: str, body: Chat, request: Request, x_heedful_conversation: Named = None
) -> Response:
    """For a client whose base URL is /v1/scopes/SCOPE."""
    given = await request.json()
    turn = await run_in_threadpool(
        _think, request, scope, _header(x_heedful_conversation) or "chat", body.messages
    )
    if turn.reply is not None:
        return completions.local(turn.reply, given)
    forwarded = given | {"messages": _briefed(body.messages, turn.briefing)}
    response = await _send(request, "POST", "chat/completions", forwarded, bool(body.stream))
    if not response.is_success:
        return _passed_on(response)
    format = turn.format if given.get("response_format") in (None, {"type": "text"}) else None
    if body.stream:
        return StreamingResponse(_relay(response, format), media_type=completions.EVENTS)
    try:
        return Response(completions.wrapped(response.content, format), media_type="application/json")
    except _UNREADABLE:
        raise ModelError(_MALFORMED) from None


@router.post("/chat/completions", response_model=dict[str, Any])
async def chat(
    body: Chat, request: Request, x_heedful_scope: Named = None, x_heedful_conversation: Named = None
) -> Response:
    """The scope is the X-Heedful-Scope header, or the one that the server was started for."""
    scope = settings_of(request).scope if x_heedful_scope is None else _header(x_heedful_scope)
    if scope is None:
        raise InputError(
            "Name a scope: use the base URL /v1/scopes/SCOPE, or send the header X-Heedful-Scope."
        )
    return await chat_in_scope(scope, body, request, x_heedful_conversation)


@router.get("/models", response_model=dict[str, Any])
@router.get("/scopes/{_:path}/models", include_in_schema=False)
async def models(request: Request) -> Response:
    """The upstream's models; or with no upstream, the one that answers locally."""
    if settings_of(request).upstream:
        response = await _send(request, "GET", "models")
        return (
            Response(response.content, media_type="application/json")
            if response.is_success
            else _passed_on(response)
        )
    listed = [{"id": completions.MODEL, "object": "model", "created": 0, "owned_by": "heedful"}]
    return Response(json.dumps({"object": "list", "data": listed}), media_type="application/json")
