"""Puts the HTTP server together, and runs it."""

import socket
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from importlib.metadata import version
from pathlib import Path
from typing import Any

import httpx
import uvicorn
from fastapi import Depends, FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse, Response
from fastapi.security import HTTPBearer
from pydantic import BaseModel
from starlette.exceptions import HTTPException

from heedful.errors import ChangedError, HeedfulError, InputError, ModelError, NotFoundError, RightsError
from heedful.serve import agent, proxy, rest
from heedful.serve.guard import Guard, failure, is_loopback
from heedful.serve.service import Settings, open_memory

_PAGE = Path(__file__).parent / "page"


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
        first = error.errors()[0]
        # The name of an unknown field is the caller's text, so only a plain identifier is repeated.
        place = [str(part) for part in first["loc"] if str(part).isascii() and str(part).isidentifier()]
        return failure(400, f"{'.'.join(place)[:80]}: {first['msg']}.")
    if isinstance(error, RightsError | ChangedError):
        return failure(403 if isinstance(error, RightsError) else 409, str(error))
    if isinstance(error, NotFoundError):
        return failure(404, "There is no such document in this scope.")
    return failure(
        400 if isinstance(error, InputError) else 502 if isinstance(error, ModelError) else 503, str(error)
    )


def make_app(settings: Settings) -> FastAPI:
    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        key = {"Authorization": f"Bearer {settings.upstream_key}"} if settings.upstream_key else {}
        headers, timeout = {"Content-Type": "application/json", **key}, httpx.Timeout(600, connect=5)
        async with httpx.AsyncClient(
            base_url=settings.upstream or "", headers=headers, timeout=timeout
        ) as client:
            app.state.upstream = client
            yield

    # FastAPI's own documentation pages load scripts from an outside host.
    app = FastAPI(
        title="Heedful", version=version("heedful"), lifespan=lifespan, docs_url=None, redoc_url=None
    )
    app.state.settings, app.router.redirect_slashes = settings, False
    app.add_middleware(Guard, settings=settings)
    for kind in (HTTPException, RequestValidationError, HeedfulError):
        app.add_exception_handler(kind, _explain)
    failures: dict[int | str, dict[str, Any]] = {"4XX": {"model": Failure}, "5XX": {"model": Failure}}
    for router in (proxy.router, rest.router):
        app.include_router(router, dependencies=[Depends(HTTPBearer(auto_error=False))], responses=failures)

    @app.get("/healthz")
    async def healthz() -> dict[str, str]:
        return {"status": "ok"}

    def page(name: str) -> Callable[[], Response]:
        return lambda: FileResponse(_PAGE / name)

    for route, name in {"/": "index.html", "/page.js": "page.js", "/page.css": "page.css"}.items():
        app.get(route, include_in_schema=False)(page(name))
    return app


def listen(settings: Settings, host: str, port: int) -> socket.socket:
    """Check the settings and take the port, so that a mistake shows before anything is served."""
    if not is_loopback(host) and not settings.grants:
        raise InputError(f"Serving on {host} needs tokens, so leave out --no-auth.")
    if settings.hosts and not settings.grants:
        raise InputError("--allow-host opens the server to others, so leave out --no-auth.")
    if settings.upstream and not settings.upstream.startswith(("http://", "https://")):
        raise InputError("--upstream must be an http:// or https:// address, usually ending in /v1.")
    with open_memory(settings, settings.scope or "default", settings.shared) as memory:
        agent.check_standing(memory, settings.instruction)
    try:
        bound = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise InputError(f"Can't listen on {host}, port {port}: {error.strerror}.") from None
    bound.setsockopt(
        socket.IPPROTO_TCP, socket.TCP_NODELAY, 1
    )  # Or each reply waits 40 ms for an acknowledgement.
    return bound


def make_server(settings: Settings) -> uvicorn.Server:
    """With no access log, since a path holds a scope's name and a query a document's."""
    return uvicorn.Server(
        uvicorn.Config(make_app(settings), access_log=False, log_level="warning", ws="none")
    )
