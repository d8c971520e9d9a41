"""The routes under a scope's base URL, for a client that thinks it is talking to OpenAI or Anthropic."""

import json
from collections.abc import Callable
from typing import Annotated, Any
from urllib.parse import quote, unquote_to_bytes

from fastapi import APIRouter, Depends, Header, Request
from fastapi.responses import JSONResponse, Response
from pydantic import BaseModel, ConfigDict, Field
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException

from heedful.errors import InputError
from heedful.models.encoder import DEFAULT_ENCODER, open_encoder
from heedful.serve.apis.base import MODEL, Api
from heedful.serve.apis.completions import Completions
from heedful.serve.apis.messages import Messages
from heedful.serve.apis.responses import Responses
from heedful.serve.chatting import Exchange, Outcome
from heedful.serve.service import authorize, grant_of, settings_of
from heedful.serve.upstream import ASKED, EVENTS, Upstream, closing
from heedful.text import checks

router = APIRouter(prefix="/v1")
Named = Annotated[str | None, Header()]
_LOCAL_MODEL = {
    **{"id": MODEL, "object": "model", "created": 0, "owned_by": "heedful"},
    **{"type": "model", "display_name": "Heedful", "created_at": "1970-01-01T00:00:00Z"},
}
"""With OpenAI's fields, and Anthropic's."""


class Forwarded(BaseModel):
    """Every other field goes to the upstream as it is."""

    model_config = ConfigDict(extra="allow", strict=True)


class Chat(Forwarded):
    messages: list[dict[str, Any]] = Field(min_length=1)
    stream: bool | None = None


class Input(Forwarded):
    input: str | list[dict[str, Any]] | None = None
    instructions: str | None = None
    previous_response_id: str | None = None
    stream: bool | None = None


def _header(request: Request, name: str) -> str | None:
    """A header carries other scripts as UTF-8, percent-encoded or raw."""
    try:
        value = request.headers.get(name)
        return None if value is None else unquote_to_bytes(value.encode("latin-1")).decode()
    except ValueError:
        raise InputError("The X-Heedful headers must be UTF-8.") from None


def scope_of(request: Request) -> str:
    """The one in the path, or in the header X-Heedful-Scope, or that the server was started for."""
    named = (
        request.path_params.get("scope"),
        _header(request, "x-heedful-scope"),
        settings_of(request).scope,
    )
    if (scope := next((name for name in named if name is not None), None)) is None:
        raise InputError(
            "Name a scope: use the base URL /v1/scopes/SCOPE, or send the header X-Heedful-Scope."
        )
    if not grant_of(request).reads(checks.name(scope, "scope")):
        raise HTTPException(403, "This token is not for that scope.")
    return scope


async def _in_path(scope: str) -> None:
    """Puts the parameter in the routes' schema."""


async def _in_header(x_heedful_scope: Named = None) -> None:
    """Puts the header in the routes' schema."""


def _route(method: str, path: str, prefix: str = "") -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """Under a scope's base URL, and under the plain one. Anthropic's client adds the `prefix` /v1 itself."""

    def add(handler: Callable[..., Any]) -> Callable[..., Any]:
        for full, named in ((f"/scopes/{{scope:path}}{prefix}/{path}", _in_path), (f"/{path}", _in_header)):
            router.add_api_route(
                full, handler, methods=[method], dependencies=[Depends(named)], response_model=dict[str, Any]
            )
        return handler

    return add


def _upstream(request: Request) -> Upstream | None:
    """From here on the request only waits, so it leaves the queue."""
    request.scope["heedful.visit"].dequeue()
    return request.app.state.upstream


def _asked(request: Request) -> dict[str, str]:
    found = {name: ",".join(request.headers.getlist(name)) for name in ASKED}
    return {name: value for name, value in found.items() if value and value.isascii()}


async def _exchange(request: Request, api: Api, step: Callable[[Exchange], Outcome]) -> Outcome:
    scope, api.headers = scope_of(request), _asked(request)
    chat = checks.document_id(_header(request, "x-heedful-conversation") or "chat")

    def work() -> Outcome:
        with authorize(request, scope) as memory:
            writes = grant_of(request).writes(scope)
            return step(Exchange(api, memory.as_agent(), request.app.state.chats, chat, writes))

    return await run_in_threadpool(work)


async def _chat(request: Request, api: Api) -> Response:
    outcome = await _exchange(
        request, api, Exchange.forward if settings_of(request).upstream else Exchange.answer
    )
    if outcome.reply is None and (upstream := _upstream(request)):
        response = await upstream.relay(request, api, outcome.format)
    elif api.body.get("stream"):
        events = api.events(api.local(outcome.reply or "", outcome.refused))
        response = Response("".join(map(api.frame, events)) + closing(api), media_type=EVENTS)
    else:
        response = Response(
            json.dumps(api.local(outcome.reply or "", outcome.refused)), media_type="application/json"
        )
    response.headers.update(outcome.headers())
    return response


@_route("POST", "chat/completions")
async def chat_completions(body: Chat, request: Request, x_heedful_conversation: Named = None) -> Response:
    """OpenAI's Chat Completions, with memory."""
    return await _chat(request, Completions(await request.json()))


@_route("POST", "responses")
async def responses(body: Input, request: Request, x_heedful_conversation: Named = None) -> Response:
    """OpenAI's Responses, with memory."""
    return await _chat(request, Responses(await request.json(), scope_of(request), request.app.state.chains))


@_route("POST", "messages", prefix="/v1")
async def messages(body: Chat, request: Request, x_heedful_conversation: Named = None) -> Response:
    """Anthropic's Messages, with memory."""
    return await _chat(request, Messages(await request.json()))


@_route("POST", "messages/count_tokens", prefix="/v1")
async def count_tokens(body: Chat, request: Request) -> Response:
    """The upstream's count of what it would be sent, notes included. With no upstream, an estimate."""
    await _exchange(request, api := Messages(await request.json()), Exchange.rehearse)
    if settings_of(request).upstream and (upstream := _upstream(request)):
        sent = api.forwarded()
        return await upstream.through(request, "messages/count_tokens", api.headers, sent)
    text = json.dumps([api.body.get("system"), api.body.get("tools"), [turn.text for turn in api.turns()]])
    return JSONResponse(
        {"input_tokens": await run_in_threadpool(lambda: open_encoder(DEFAULT_ENCODER).length(text))}
    )


@_route("POST", "embeddings")
async def embeddings(body: Forwarded, request: Request) -> Response:
    """The upstream's. The memory has no part in it."""
    if "scope" in request.path_params:
        scope_of(request)
    if not (upstream := _upstream(request)):
        raise HTTPException(404, "Embeddings come from the upstream, and this server has none.")
    return await upstream.through(request, "embeddings", _asked(request), await request.json())


@_route("GET", "models")
async def models(request: Request) -> Response:
    """The upstream's models; or with no upstream, the one that answers locally."""
    if upstream := _upstream(request):
        return await upstream.through(request, "models", _asked(request))
    return JSONResponse({"object": "list", "data": [_LOCAL_MODEL], "has_more": False})


@_route("GET", "models/{id:path}")
async def model(id: str, request: Request) -> Response:
    """One of the upstream's models. With no upstream, every name stands for the one that answers locally."""
    if {"", ".", ".."} & set(id.replace("\\", "/").split("/")):
        raise HTTPException(404, "There is no such model.")
    if upstream := _upstream(request):
        return await upstream.through(request, f"models/{quote(id, safe=':@')}", _asked(request))
    return JSONResponse(_LOCAL_MODEL | {"id": id})
