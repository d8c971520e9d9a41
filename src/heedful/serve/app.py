"""Puts the HTTP server together, and runs it."""

import socket
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, nullcontext, suppress
from importlib.metadata import version
from typing import Any

import anyio
import uvicorn
from fastapi import Depends, FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import Response
from fastapi.security import HTTPBearer
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from pydantic import BaseModel
from starlette.exceptions import HTTPException
from starlette.routing import Route
from starlette.types import Receive, Scope, Send

from heedful.errors import ChangedError, HeedfulError, InputError, ModelError, NotFoundError, RightsError
from heedful.memory import Memory
from heedful.serve import agent, mcp, page, proxy, rest
from heedful.serve.apis.chains import Chains
from heedful.serve.chatting import Shared
from heedful.serve.failures import failure
from heedful.serve.guard import Guard, is_loopback
from heedful.serve.limits import RUNNING
from heedful.serve.service import Settings, authorize, open_memory
from heedful.serve.upstream import Upstream

HEALTH_TIMEOUT = 5


class Error(BaseModel):
    message: str
    type: str
    code: str | None


class Failure(BaseModel):
    error: Error


async def _explain(_request: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        return failure(error.status_code, error.detail, dict(error.headers or {}))
    if isinstance(error, RequestValidationError):
        return failure(400, agent.first_problem(error.errors()))
    if isinstance(error, RightsError | ChangedError):
        return failure(403 if isinstance(error, RightsError) else 409, str(error))
    if isinstance(error, NotFoundError):
        return failure(404, "There is no such document in this scope.")
    return failure(
        400 if isinstance(error, InputError) else 502 if isinstance(error, ModelError) else 503, str(error)
    )


class _Tools:
    """MCP over streamable HTTP. It keeps no sessions, so each request stands on its own token and scope."""

    def __init__(self, settings: Settings) -> None:
        server = mcp.make_server(self._open, settings.instruction)
        self.manager = StreamableHTTPSessionManager(
            server, json_response=True, stateless=True, max_request_body_size=settings.max_body
        )

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        proxy.scope_of(Request(scope))
        await self.manager.handle_request(scope, receive, send)

    def _open(self, request: Request, write: bool) -> Memory:
        try:
            return authorize(request, proxy.scope_of(request), write=write)
        except HTTPException as error:
            raise RightsError(error.detail) from None


def make_app(settings: Settings) -> FastAPI:
    tools, checking = _Tools(settings), anyio.CapacityLimiter(1)
    upstream = Upstream(settings.upstream, settings.upstream_key) if settings.upstream else None

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        # Every token has threads of its own.
        anyio.to_thread.current_default_thread_limiter().total_tokens += RUNNING * len(settings.grants)
        async with tools.manager.run(), upstream.client if upstream else nullcontext():
            yield

    # FastAPI's own documentation pages load scripts from an outside host, and its tracing records paths and errors.
    app = FastAPI(
        title="Heedful",
        version=version("heedful"),
        lifespan=lifespan,
        docs_url=None,
        redoc_url=None,
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
    )
    with open_memory(settings, settings.scope or "default", settings.shared) as memory:
        plan = None if settings.instruction is None else memory.parse(settings.instruction)
        app.state.chats, app.state.chains = Shared(settings.instruction, plan), Chains(memory.signing_key())
    app.state.upstream = upstream
    app.state.settings, app.router.redirect_slashes = settings, False
    app.add_middleware(Guard, settings=settings)
    for kind in (HTTPException, RequestValidationError, HeedfulError):
        app.add_exception_handler(kind, _explain)
    failures: dict[int | str, dict[str, Any]] = {"4XX": {"model": Failure}, "5XX": {"model": Failure}}
    for router in (rest.router, proxy.router):  # A scope's name may hold "/models/".
        app.include_router(router, dependencies=[Depends(HTTPBearer(auto_error=False))], responses=failures)

    for path in ("/v1/scopes/{scope:path}/mcp", "/v1/mcp"):
        app.router.routes.append(Route(path, tools))

    @app.get("/healthz", responses={503: {"model": Failure}})
    async def healthz() -> dict[str, str]:
        """Whether the store can be read. It needs no token, so it gives no cause."""
        with anyio.move_on_after(HEALTH_TIMEOUT), suppress(HeedfulError):
            await anyio.to_thread.run_sync(
                lambda: open_memory(settings, "default").close(), abandon_on_cancel=True, limiter=checking
            )
            return {"status": "ok"}
        raise HTTPException(503, "The store can't be read.")

    page.add_to(app)
    return app


def listen(settings: Settings, host: str, port: int) -> socket.socket:
    """Check the address and take the port, so that a mistake shows before anything is served."""
    if not is_loopback(host) and not settings.grants:
        raise InputError(f"Serving on {host} needs tokens, so leave out --no-auth.")
    if settings.hosts and not settings.grants:
        raise InputError("--allow-host opens the server to others, so leave out --no-auth.")
    try:
        bound = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise InputError(f"Can't listen on {host}, port {port}: {error.strerror}.") from None
    # Or each reply waits 40 ms for an acknowledgement.
    bound.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return bound


def make_server(settings: Settings) -> uvicorn.Server:
    """With no access log, since a path holds a scope's name and a query a document's."""
    config = uvicorn.Config(
        make_app(settings),
        access_log=False,
        log_level="warning",
        ws="none",
        timeout_graceful_shutdown=settings.grace,
    )
    return uvicorn.Server(config)
