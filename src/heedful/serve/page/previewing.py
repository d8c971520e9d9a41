"""The routes that preview a write, save exactly that, and report on either while it runs."""

from typing import Any, cast

from fastapi import APIRouter, Request
from fastapi.responses import JSONResponse, Response
from pydantic import Field
from starlette.exceptions import HTTPException

from heedful.errors import InputError
from heedful.intake import Content
from heedful.learn import amending, governing, revising
from heedful.learn.learning import Learner
from heedful.learn.progress import Progress
from heedful.learn.writing import Writer
from heedful.records import Document, plain
from heedful.serve.bodies import Body
from heedful.serve.page import drafting, views
from heedful.serve.page.previews import Preview, Previews
from heedful.serve.page.rehearsal import Rehearsal, RememberingGate, Verb
from heedful.serve.service import ServedMemory, authorize, grant_of, settings_of
from heedful.text import checks

router = APIRouter()


class Long(Body):
    job: str = Field(max_length=64)
    """A name by which to ask for its progress."""


class Instructed(Long):
    instruction: str | None
    previous: str | None = None
    """An earlier preview, whose scores need not be made again."""


class Draft(Instructed):
    """With neither a text nor a file, it has that of the previous preview."""

    text: str | None = None
    file: drafting.File | None = None
    id: str | None = None
    beside: bool = False
    """It is to get an id that no stored document has."""
    source: str | None = None
    at: str | None = None
    overrules: list[drafting.Quote] = Field([], max_length=1000)


class Relearn(Instructed):
    id: str


class Policy(Instructed):
    everywhere: bool = False
    erase: bool = False


class Save(Long):
    preview: str
    spared: list[str] = []
    """Documents that a revision is to leave as they are."""


class Discard(Body):
    preview: str


class Watch(Long):
    cancel: bool = False


@router.post("/preview/draft")
def draft(scope: str, body: Draft, request: Request) -> Response:
    with _open(request, scope) as memory:
        again = body.text is None and body.file is None
        held = _previews(request).get(scope, body.previous).content if again else None
        content = held or drafting.read(body.text, body.file)
        id = drafting.free_id(memory.writer, body.id) if body.beside else body.id
        instruction = body.instruction or settings_of(request).instruction
        given = Document(cast(Any, content), instruction, id, body.source, body.at)
        overrules, starts = drafting.place(body.overrules, content.text)

        def verb(writer: Writer, progress: Progress) -> object:
            return Learner(writer, progress).learn(given, overrules=overrules)

        name, rehearsal = _rehearse(request, memory, body, verb, content=content)
        (change,), rules = rehearsal.changes.values(), rehearsal.policies[scope].rules
        replaces = change.before and memory.writer.store.read(views.summary, scope, change.before)
    return JSONResponse(
        {
            "preview": name,
            "document": views.document(change.episode, rules, change.warnings, content.text),
            "starts": starts,
            "replaces": replaces,
            "same_text": bool(change.before and change.before.could_be(content.text)),
        }
    )


@router.post("/preview/relearn")
def relearn(scope: str, body: Relearn, request: Request) -> Response:
    def verb(writer: Writer, progress: Progress) -> object:
        id, instruction = checks.document_id(body.id), checks.instruction(body.instruction)
        return amending.relearn(writer, id, instruction, False, progress)

    with _open(request, scope) as memory:
        name, rehearsal = _rehearse(request, memory, body, verb)
        (change,) = rehearsal.changes.values()
        return _changes(memory, name, rehearsal, document=views.document(change.episode, text=change.text))


@router.post("/preview/revise")
def revise(scope: str, body: Instructed, request: Request) -> Response:
    def verb(writer: Writer, progress: Progress) -> object:
        instruction = checks.words(body.instruction or "", "instruction")
        return revising.revise(writer, instruction, None, False, None, progress)

    with _open(request, scope) as memory:
        return _changes(memory, *_rehearse(request, memory, body, verb, sweeps=True, divisible=True))


@router.post("/preview/policy")
def policy(scope: str, body: Policy, request: Request) -> Response:
    def verb(writer: Writer, progress: Progress) -> object:
        instruction = None if body.instruction is None else checks.words(body.instruction, "policy")
        return governing.set_policy(writer, instruction, body.everywhere, body.erase, False, progress)

    with _open(request, scope) as memory:
        if body.everywhere and not grant_of(request).everywhere:
            raise HTTPException(403, "The store's policy needs an owner's token for every scope.")
        name, rehearsal = _rehearse(request, memory, body, verb, sweeps=True)
        current = rehearsal.policies[scope].everywhere if body.everywhere else rehearsal.policies[scope].own
        rules = rehearsal.gate.parse(body.instruction).rules if body.instruction else ()
        return _changes(memory, name, rehearsal, rules=plain(rules), replaces=current and current.instruction)


@router.post("/save")
def save(scope: str, body: Save, request: Request) -> Response:
    with _open(request, scope) as memory, request.app.state.jobs.run(scope, body.job) as progress:
        preview = _previews(request).get(scope, body.preview)
        if body.spared and not preview.divisible:
            raise InputError("Only a revision can leave a document out.")
        done = preview.rehearsal.perform(memory.writer, progress, set(body.spared))
        _previews(request).drop(scope, body.preview)
    return JSONResponse({"id": done[0].episode.id if done else None})


@router.post("/discard", status_code=204)
def discard(scope: str, body: Discard, request: Request) -> None:
    with _open(request, scope):
        _previews(request).drop(scope, body.preview)


@router.post("/progress")
async def progress(scope: str, body: Watch, request: Request) -> Response:
    """It opens no store, so it answers while a write holds the lock."""
    if not (grant_of(request).owner and grant_of(request).writes(scope)):
        raise HTTPException(403, "This needs an owner's token that may write that scope.")
    if body.cancel:
        request.app.state.jobs.cancel(scope, body.job)
    job = request.app.state.jobs.find(scope, body.job)
    return JSONResponse({"done": job.done, "total": job.total})


def _open(request: Request, scope: str) -> ServedMemory:
    return authorize(request, scope, write=True, owner=True)


def _previews(request: Request) -> Previews:
    return request.app.state.previews


def _rehearse(
    request: Request,
    memory: ServedMemory,
    body: Instructed,
    verb: Verb,
    sweeps: bool = False,
    divisible: bool = False,
    content: Content | None = None,
) -> tuple[str, Rehearsal]:
    writer = memory.writer
    previous = _previews(request).find(writer.scope, body.previous)
    rehearsal = Rehearsal(verb, previous.rehearsal.gate if previous else RememberingGate(writer.gate), sweeps)
    with request.app.state.jobs.run(writer.scope, body.job) as progress:
        rehearsal.rehearse(writer, progress)
    return _previews(request).hold(Preview(writer.scope, rehearsal, content, divisible)), rehearsal


def _changes(memory: ServedMemory, name: str, rehearsal: Rehearsal, **more: Any) -> Response:
    changed = memory.writer.store.read(views.changed, rehearsal.changes)
    return JSONResponse({"preview": name, "changed": changed, **more})
