"""A server's settings, and the memory that a request may use."""

import secrets
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace

from starlette.exceptions import HTTPException
from starlette.requests import Request

from heedful.errors import ChangedError, StoreError
from heedful.learn import importing
from heedful.learn.drafts import Drafter
from heedful.learn.learning import Learner
from heedful.learn.progress import Progress
from heedful.learn.writing import Writer
from heedful.memory import Memory
from heedful.records import Document, Listing, Receipt
from heedful.serve.tokens import Grant
from heedful.steering.plan import Plan
from heedful.steering.refusals import refuses
from heedful.store import documents, exports, filters
from heedful.store.tables import set_setting, setting
from heedful.text import checks


@dataclass(frozen=True)
class Settings:
    store: str
    scope: str | None = None
    """For chat requests that name none."""
    shared: tuple[str, ...] = ()
    instruction: str | None = None
    reader: str | None = None
    gate: str | None = None
    encoder: str | None = None
    upstream: str | None = None
    upstream_key: str | None = field(default=None, repr=False)
    grants: Mapping[str, Grant] = field(default_factory=dict, repr=False)
    hosts: tuple[str, ...] = ()
    """Names that requests may be addressed to, besides localhost."""
    max_body: int = 32_000_000
    max_queue: int = 64
    """For each token, as is `max_open`."""
    max_open: int = 400
    body_timeout: float = 30
    grace: int = 10
    """Seconds that open requests get to end in, once the server is told to stop."""


class ServedMemory(Memory):
    """What the routes need besides the verbs, mostly because a caller's files are not on this machine."""

    @property
    def writer(self) -> Writer:
        return self._writer

    def forget_version(self, id: str, version: str) -> None:
        """Forget a document, unless it has changed since the receipt with this version."""

        def attempt(drafter: Drafter) -> None:
            if (episode := self._owner().stored(id)).receipt().version != version:
                raise ChangedError("The document has changed since it was shown, so it was not forgotten.")
            self._writer.commit(drafter, [], removals={id: episode.version})

        self._writer.retry(attempt)
        self._reader.forget(self._scope, [id])

    def format(self) -> str | None:
        return self._store.format(self._scope)

    def learn_record(
        self, document: Document, dry_run: bool, overrules: Sequence[tuple[int, int, str]]
    ) -> Receipt:
        return Learner(self._writer, Progress()).learn(document, dry_run, overrules)

    def listings(
        self, where: object, search: str | None, doubtful: bool, offset: int, limit: int | None
    ) -> tuple[list[Listing], int]:
        """A page of `documents`, and how many there are on all pages."""
        words = checks.words(search, "search") if search and search.strip() else None
        return self._store.read(
            documents.listings, self._scope, filters.checked(where), words, doubtful, offset, limit
        )

    def doubts(self, offset: int, limit: int) -> tuple[list[Receipt], int]:
        with self._store.reading() as db:
            listed, total = documents.listings(db, self._scope, None, None, True, offset, limit)
            episodes = [documents.read(db, self._scope, one.document_id) for one in listed]
        receipts = (episode.receipt() for episode in episodes if episode)
        return [
            replace(one, spans=tuple(span for span in one.spans if span.doubtful)) for one in receipts
        ], total

    def dump_lines(self) -> Iterator[str]:
        return exports.lines(self._store.read(exports.snapshot, self._scope))

    def load_bytes(self, data: bytes) -> list[Receipt]:
        return importing.load(self._writer, exports.parse(data, "The body"), Progress())

    @property
    def names(self) -> list[str]:
        """Of the scopes that it reads, its own first."""
        return self._scopes

    def state(self) -> list[tuple[str, object]]:
        """Changes with each write to one of those scopes."""
        with self._store.reading() as db:
            query = "SELECT stamp FROM scopes WHERE name = ?"
            return [(name, db.execute(query, (name,)).fetchone()) for name in self._scopes]

    def parse(self, instruction: str) -> Plan:
        return self._gate.parse(checks.words(instruction, "instruction"))

    def refuses(self, question: str, plan: Plan) -> bool:
        return refuses(self._gate, question, [plan])

    def signing_key(self) -> bytes:
        """Kept in the store, so that all of its servers share it. If the store is read-only, each has its own."""
        new = secrets.token_hex(32)
        if self._store.read(setting, "signing key") is None:
            with suppress(StoreError), self._store.writing(None) as db:
                set_setting(db, "signing key", setting(db, "signing key") or new)
        return bytes.fromhex(self._store.read(setting, "signing key") or new)


def settings_of(request: Request) -> Settings:
    return request.app.state.settings


def grant_of(request: Request) -> Grant:
    return request.scope["heedful.grant"]


def open_memory(settings: Settings, scope: str, shared: Sequence[str] = ()) -> ServedMemory:
    models = {"reader": settings.reader, "gate": settings.gate, "encoder": settings.encoder}
    return ServedMemory(settings.store, scope=scope, shared=shared, **models)


def authorize(
    request: Request, scope: str, *, write: bool = False, owner: bool = False, shared: Sequence[str] = ()
) -> ServedMemory:
    """The only way from a request to a memory."""
    settings, grant = settings_of(request), grant_of(request)
    if not all(map(grant.reads, [scope, *shared])):
        raise HTTPException(403, "This token is not for that scope.")
    if owner and not grant.owner:
        raise HTTPException(403, "This needs the owner's rights, and this token has an agent's.")
    if write and not grant.writes(scope):
        raise HTTPException(403, "This token may only read that scope.")
    memory = open_memory(settings, scope, [*shared, *filter(grant.reads, settings.shared)])
    return memory if grant.owner else memory.as_agent()
