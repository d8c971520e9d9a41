"""The page, where a person reviews a memory: its static files, and the routes that only it uses."""

from pathlib import Path

from fastapi import FastAPI
from fastapi.responses import FileResponse
from fastapi.staticfiles import StaticFiles

from heedful.serve.page import previewing, reviewing
from heedful.serve.page.jobs import Jobs
from heedful.serve.page.previews import Previews

_STATIC = Path(__file__).parent / "static"


def add_to(app: FastAPI) -> None:
    app.state.previews, app.state.jobs = Previews(), Jobs()
    # These routes change with the page, so the schema leaves them out.
    for router in (reviewing.router, previewing.router):
        app.include_router(router, prefix="/v1/page", include_in_schema=False)
    app.mount("/page", StaticFiles(directory=_STATIC))
    app.get("/", include_in_schema=False)(lambda: FileResponse(_STATIC / "index.html"))
