"""The routes that read documents for the page, and change one of them in the version that was on show."""

from typing import Annotated

from fastapi import APIRouter, Query, Request
from fastapi.responses import JSONResponse, Response
from starlette.exceptions import HTTPException

from heedful.learn.writing import Writer
from heedful.serve import bodies
from heedful.serve.page import views
from heedful.serve.service import authorize, grant_of, settings_of
from heedful.store import documents, overview, policies
from heedful.text import checks

router = APIRouter()
PAGE = 25
"""Documents in a list."""


class Version(bodies.Body):
    id: str
    version: str


class Overrule(Version, bodies.Range):
    pass


@router.get("/state")
def state(scope: str, request: Request) -> Response:
    """What the token may do here, and stamps that tell the page when to read again."""
    grant, settings = grant_of(request), settings_of(request)
    with authorize(request, scope) as memory:
        scopes = [scope, *filter(grant.reads, settings.shared)]
        own, *shared = [memory.writer.store.read(overview.read, one) for one in scopes]
        found = {
            "owner": grant.owner,
            "writes": grant.writes(scope),
            "everywhere": grant.everywhere,
            "largest": settings.max_body,
            "removals": str([one.removals for one in (own, *shared)]),
        }
        if grant.owner:
            found |= {"documents": own.documents, "doubtful": own.doubtful, "stamp": str(own.stamp)}
            found |= {"policy": memory.policy, "store_policy": memory.store_policy}
    return JSONResponse(found)


@router.get("/documents")
def listings(
    scope: str,
    request: Request,
    search: Annotated[str, Query(max_length=1000, pattern=r"^[^\x00]*$")] = "",
    governed: bool = False,
    page: Annotated[int, Query(ge=0, le=10**6)] = 0,
) -> Response:
    """Newest first. With `governed`, those in which a policy withholds something."""
    with authorize(request, scope, owner=True) as memory, memory.writer.store.reading() as db:
        if governed:
            ids = overview.governed(db, scope)
            found = documents.listings(db, scope, None, ids=ids[page * PAGE :][:PAGE], newest_first=True)[0]
            total = len(ids)
        else:
            found, total = documents.listings(
                db, scope, None, search, offset=page * PAGE, limit=PAGE, newest_first=True
            )
    return JSONResponse({"documents": list(map(views.listing, found)), "total": total, "size": PAGE})


@router.get("/titles")
def titles(scope: str, id: Annotated[list[str], Query(max_length=100)], request: Request) -> Response:
    with authorize(request, scope, owner=True) as memory:
        found = memory.writer.store.read(views.listings, scope, list(map(checks.document_id, id)))
    return JSONResponse([[one, listing["title"]] for one, listing in found.items()])


@router.get("/document")
def document(scope: str, id: str, request: Request) -> Response:
    with authorize(request, scope, owner=True) as memory:
        return _stored(memory.writer, checks.document_id(id))


@router.post("/overrule")
def overrule(scope: str, body: Overrule, request: Request) -> Response:
    with authorize(request, scope, write=True, owner=True) as memory:
        memory.overrule(body.id, body.start, body.end, body.verdict, version=body.version)
        return _stored(memory.writer, body.id)


@router.post("/forget", status_code=204)
def forget(scope: str, body: Version, request: Request) -> None:
    with authorize(request, scope, write=True, owner=True) as memory:
        memory.forget_version(checks.document_id(body.id), body.version)


def _stored(writer: Writer, id: str) -> Response:
    with writer.store.reading() as db:
        episode, rules = documents.read(db, writer.scope, id), policies.read(db, writer.scope).rules
        listed = views.listings(db, writer.scope, [id])
    if episode is None:
        raise HTTPException(404, "That document is no longer stored.")
    return JSONResponse(views.document(episode, rules) | {"listing": listed[id]})
