"""The verbs over REST. Each route is named for its verb in Python, and takes the same keywords."""

import json
from typing import Annotated, Any

from fastapi import APIRouter, Query, Request
from fastapi.responses import JSONResponse, Response, StreamingResponse
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException

from heedful.errors import InputError
from heedful.records import Answer, Listing, Recall, Receipt, plain
from heedful.serve import agent, bodies
from heedful.serve.service import authorize, grant_of, open_memory, settings_of

router = APIRouter(prefix="/v1/scopes")
SCOPE = "/{scope:path}/"
Shown = Receipt | bodies.Summary
Count = Annotated[int, Query(ge=0, le=10**9)]
_LINES: dict[str, Any] = {"content": {"text/plain": {"schema": {"type": "string"}}}}


def _json(value: Any) -> Response:
    return JSONResponse(plain(value))


def _page(items: Any, total: int) -> Response:
    return JSONResponse(plain(items), headers={"X-Total-Count": str(total)})


def _shown(request: Request, receipt: Receipt) -> Any:
    return receipt if grant_of(request).owner else agent.summary(receipt)


def _instruction(request: Request, given: str | None) -> str | None:
    standing = settings_of(request).instruction
    return given if given is not None and grant_of(request).owner else agent.choose(standing, given)


@router.get("")
def scopes(request: Request) -> list[str]:
    """The scopes that hold something, among those that the token may read."""
    with open_memory(settings_of(request), "default") as memory:
        return list(filter(grant_of(request).reads, memory.scopes()))


@router.post(SCOPE + "learn", response_model=Shown)
def learn(scope: str, body: bodies.Learn, request: Request) -> Response:
    """Learn a text or a file under an instruction."""
    with authorize(request, scope, write=True, owner=bool(body.overrules)) as memory:
        overrules = [(one.start, one.end, one.verdict) for one in body.overrules]
        receipt = memory.learn_record(
            body.read(_instruction(request, body.instruction)), body.dry_run, overrules
        )
    return _json(_shown(request, receipt))


@router.post(SCOPE + "learn_many", response_model=list[Shown])
def learn_many(scope: str, body: bodies.LearnMany, request: Request) -> Response:
    """Each document commits or fails alone; a failure is its receipt's `error`."""
    with authorize(request, scope, write=True) as memory:
        documents, failed = [], {}
        for place, given in enumerate(body.documents):
            record = bodies.Record.model_construct(document=given) if isinstance(given, str) else given
            try:
                own = None if record.instruction is None else _instruction(request, record.instruction)
                documents.append(record.read(own))
            except InputError as error:
                failed[place] = Receipt("", (), (), (str(error),), error=str(error))
        learned = iter(memory.learn_many(documents, _instruction(request, body.instruction)))
    return _json(
        [_shown(request, failed.get(place) or next(learned)) for place in range(len(body.documents))]
    )


@router.post(SCOPE + "append", response_model=Shown)
def append(scope: str, body: bodies.Append, request: Request) -> Response:
    """Add chat turns to an episode. Resent turns are skipped."""
    with authorize(request, scope, write=True) as memory:
        fields = body.model_dump(include={"at", "source", "metadata", "archive"})
        receipt = memory.append(body.id, body.messages, _instruction(request, body.instruction), **fields)
    return _json(_shown(request, receipt))


@router.post(SCOPE + "recall", response_model=Recall)
def recall(scope: str, body: bodies.Search, request: Request) -> Response:
    """The best `k` learned spans, and whether they answer the question."""
    with authorize(request, scope, shared=body.shared) as memory:
        return _json(memory.recall(body.question, k=body.k, where=body.where, at=body.at))


@router.post(SCOPE + "ask", response_model=Answer)
def ask(scope: str, body: bodies.Ask, request: Request) -> Response:
    """An answer with its evidence, or "unknown", or a refusal."""
    with authorize(request, scope, shared=body.shared) as memory:
        return _json(memory.ask(body.question, where=body.where, at=body.at))


@router.post(SCOPE + "feedback")
def feedback(scope: str, body: bodies.Feedback, request: Request) -> dict[str, bool]:
    """Give the right answer, so that it learns which sources to believe. Returns whether each was right."""
    with authorize(request, scope, write=True) as memory:
        return memory.feedback(body.question, body.answer)


@router.post(SCOPE + "relearn", response_model=Receipt)
def relearn(scope: str, body: bodies.Relearn, request: Request) -> Response:
    """Judge a stored episode under another instruction."""
    with authorize(request, scope, write=True, owner=True) as memory:
        return _json(memory.relearn(body.document_id, body.instruction, dry_run=body.dry_run))


@router.post(SCOPE + "overrule", response_model=Receipt)
def overrule(scope: str, body: bodies.Overrule, request: Request) -> Response:
    """Give a range of characters your own verdict."""
    with authorize(request, scope, write=True, owner=True) as memory:
        return _json(
            memory.overrule(body.document_id, body.start, body.end, body.verdict, version=body.version)
        )


@router.post(SCOPE + "revise", response_model=list[Shown])
def revise(scope: str, body: bodies.Revise, request: Request) -> Response:
    """Apply an instruction to what the scope holds. An agent's reads only what search finds, and erases nothing."""
    with authorize(request, scope, write=True) as memory:
        receipts = memory.revise(body.instruction, where=body.where, dry_run=body.dry_run)
    return _json([_shown(request, receipt) for receipt in receipts])


@router.post(SCOPE + "forget")
def forget(scope: str, body: bodies.Forget, request: Request) -> list[str]:
    """Remove one document, or those that match. Returns their ids."""
    with authorize(request, scope, write=True, owner=True) as memory:
        return memory.forget(body.document_id, where=body.where, purge=body.purge)


@router.post(SCOPE + "clear", status_code=204)
def clear(scope: str, request: Request) -> None:
    """Remove the scope: its documents, policy and trust."""
    with authorize(request, scope, write=True, owner=True) as memory:
        memory.clear()


@router.post(SCOPE + "purge", status_code=204)
def purge(scope: str, request: Request) -> None:
    """Rewrite the store, so that nothing forgotten is left in it."""
    with authorize(request, scope, write=True, owner=True) as memory:
        memory.purge()


@router.get(SCOPE + "policy")
def policy(scope: str, request: Request, everywhere: bool = False) -> bodies.Policy:
    """The scope's policy, or with `everywhere` the store's."""
    with authorize(request, scope, owner=True) as memory:
        return bodies.Policy(instruction=memory.store_policy if everywhere else memory.policy)


@router.put(SCOPE + "policy", response_model=list[Receipt])
def set_policy(scope: str, body: bodies.SetPolicy, request: Request) -> Response:
    """Set it, or lift it with null. Returns the receipts that changed."""
    if body.everywhere and not grant_of(request).everywhere:
        raise HTTPException(403, "The store's policy needs a token that may write to every scope.")
    with authorize(request, scope, write=True, owner=True) as memory:
        return _json(memory.set_policy(**body.model_dump()))


@router.get(SCOPE + "documents", response_model=list[Listing])
def documents(
    scope: str,
    request: Request,
    where: str = "{}",
    search: str | None = None,
    doubtful: bool = False,
    offset: Count = 0,
    limit: Count | None = None,
) -> Response:
    """What the scope holds. `where` is a JSON object; `search` is words to find in an id, a source or a text.

    The header X-Total-Count counts all the pages.
    """
    with authorize(request, scope, owner=True) as memory:
        try:
            wanted = json.loads(where)
        except (ValueError, RecursionError):
            raise InputError("`where` must be a JSON object.") from None
        return _page(*memory.listings(wanted, search, doubtful, offset, limit))


@router.get(SCOPE + "doubtful", response_model=list[Receipt])
def doubtful(scope: str, request: Request, offset: Count = 0, limit: Count = 50) -> Response:
    """For each document that has any, a receipt with only its doubtful spans. `overrule` settles them."""
    with authorize(request, scope, owner=True) as memory:
        return _page(*memory.doubts(offset, limit))


@router.get(SCOPE + "receipt", response_model=Receipt)
def receipt(scope: str, document_id: str, request: Request) -> Response:
    """A document's spans, with their verdicts."""
    with authorize(request, scope, owner=True) as memory:
        return _json(memory.receipt(document_id))


@router.get(SCOPE + "dump", response_class=Response, responses={200: _LINES})
def dump(scope: str, request: Request) -> Response:
    """Export the scope as JSON Lines."""
    with authorize(request, scope, owner=True) as memory:
        return StreamingResponse(memory.dump_lines(), media_type="text/plain")


@router.post(SCOPE + "load", response_model=list[Receipt], openapi_extra={"requestBody": _LINES})
async def load(scope: str, request: Request) -> Response:
    """Import an export, whole or not at all."""

    def work(data: bytes) -> Response:
        with authorize(request, scope, write=True, owner=True) as memory:
            return _json(memory.load_bytes(data))

    return await run_in_threadpool(work, await request.body())


@router.get(SCOPE + "trust")
def trust(scope: str, request: Request) -> dict[str, float]:
    """Each source's weight."""
    with authorize(request, scope, owner=True) as memory:
        return memory.trust()


@router.post(SCOPE + "reset_trust", status_code=204)
def reset_trust(scope: str, request: Request) -> None:
    """Make every source equal again."""
    with authorize(request, scope, write=True, owner=True) as memory:
        memory.reset_trust()
