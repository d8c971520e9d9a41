"""The verbs."""

import copy
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from datetime import UTC, date, datetime
from pathlib import Path
from typing import Any, Self

from heedful.errors import InputError, NotFoundError, RightsError, StoreError
from heedful.learn import (
    amending,
    appending,
    forgetting,
    governing,
    importing,
    indexing,
    revising,
    syncing,
    turns,
)
from heedful.learn.learning import Learner
from heedful.learn.progress import Report
from heedful.learn.writing import Writer, reporting
from heedful.models.encoder import DEFAULT_ENCODER
from heedful.online import sources
from heedful.readers import open_reader
from heedful.recall import tone
from heedful.recall.finding import Finding, Request, find
from heedful.recall.notes import notes
from heedful.recall.screening import guards
from heedful.records import Answer, Document, Listing, Recall, Receipt, Status, Synced, Verdict
from heedful.steering import open_gate
from heedful.steering.refusals import refuses
from heedful.store import documents, exports, filters, open_store, policies
from heedful.store.entries import index_version
from heedful.store.tables import setting
from heedful.text import checks, formats

WITHOUT_ANSWER = {
    Status.UNKNOWN: "I don't know.",
    Status.REFUSED: "Sorry, I can't answer questions about that.",
}


class Memory:
    """One scope of a store. Handles are cheap and thread-safe, and models load once in a process.

    `path` is a file, made if it is missing, or a postgresql:// address. `shared` names other scopes to
    read as well. `reader` is "quote" (the default), "neural", "local", "local:MODEL" or "openai:MODEL".
    `gate` is the built-in one, or "openai:MODEL". `encoder` is a hub name or a folder; a store keeps its
    first one.
    """

    def __init__(
        self,
        path: str | os.PathLike[str],
        *,
        scope: str = "default",
        shared: Iterable[str] = (),
        reader: str | None = None,
        gate: str | None = None,
        encoder: str | os.PathLike[str] | None = None,
    ) -> None:
        self._scope = checks.name(scope, "scope")
        self._scopes = list(dict.fromkeys([self._scope, *checks.scopes(shared)]))
        self._reader, self._gate, self._encoder = open_reader(reader), open_gate(gate), checks.model(encoder)
        self._store = open_store(path)
        self._writer = Writer(self._store, self._scope, self._gate, self._settle_encoder)
        try:
            name = self._settle_encoder()
            if self._store.encoder() and self._store.read(setting, "index") != index_version(name):
                indexing.rebuild(self._writer)
        except BaseException:
            self.close()
            raise

    def learn(
        self,
        document: str | Path,
        instruction: str | None = None,
        *,
        id: str | None = None,
        source: str | None = None,
        at: datetime | date | str | None = None,
        metadata: Mapping[str, Any] | None = None,
        archive: bool = True,
        dry_run: bool = False,
        progress: Report = None,
    ) -> Receipt:
        """Learn a text (`str`) or a file (`Path`) under an instruction, or all of it without one.

        An existing `id` is replaced, and keeps its instruction if none is given. `at` is when the document was
        true. `archive=False` drops ignored text too. `dry_run` stores nothing, and shows what would be erased.
        `progress` is called with the spans done and their total; if it raises, the write is dropped.
        """
        with reporting(progress) as steps:
            return Learner(self._writer, steps).learn(
                Document(document, instruction, id, source, at, metadata, archive), dry_run
            )

    def learn_many(
        self,
        documents: Iterable[str | Path | Document],
        instruction: str | None = None,
        *,
        progress: Report = None,
    ) -> list[Receipt]:
        """Learn in batches. Each document commits or fails alone; a failure is its receipt's `error`."""
        if isinstance(documents, str | bytes | Path | Document) or not isinstance(documents, Iterable):
            raise InputError("learn_many takes an iterable of documents; for one, use learn.")
        if instruction is not None:
            self._gate.parse(checks.words(instruction, "instruction"))
        records = (one if isinstance(one, Document) else Document(one) for one in documents)
        instructed = (
            one if one.instruction is not None else replace(one, instruction=instruction) for one in records
        )
        with reporting(progress) as steps:
            return list(Learner(self._writer, steps).learn_many(instructed))

    def append(
        self,
        id: str,
        messages: Sequence[Mapping[str, Any]],
        instruction: str | None = None,
        *,
        at: datetime | date | str | None = None,
        source: str | None = None,
        metadata: Mapping[str, Any] | None = None,
        archive: bool = True,
        progress: Report = None,
    ) -> Receipt:
        """Add the turns of users and assistants to a chat, under its own instruction if none is given.

        Resent turns are skipped. `at` dates the new ones, unless a message has its own. The receipt holds the end
        of the chat.
        """
        fields = (
            checks.moment(at),
            checks.source(source),
            None if metadata is None else checks.metadata(metadata),
        )
        request = appending.Request(
            checks.document_id(id),
            turns.read(messages),
            checks.instruction(instruction),
            *fields,
            bool(archive),
        )
        with reporting(progress) as steps:
            return appending.append(self._writer, request, steps)

    def sync(
        self,
        folder: str | os.PathLike[str],
        instruction: str | None = None,
        *,
        dry_run: bool = False,
        confirm: Callable[[list[str]], bool] | None = None,
        progress: Report = None,
    ) -> Synced:
        """Follow a folder: learn what is new or edited, follow renames, and forget the files that are gone.

        `confirm` is given the ids that would be forgotten; if it returns False, they are kept.
        """
        with reporting(progress) as steps:
            synced = syncing.sync(
                self._owner(), checks.path(folder), checks.instruction(instruction), dry_run, confirm, steps
            )
        self._reader.forget(self._scope, [*synced.forgotten, *synced.renamed])
        return synced

    def recall(
        self,
        question: str,
        *,
        k: int = 10,
        where: Mapping[str, Any] | None = None,
        at: datetime | date | str | None = None,
    ) -> Recall:
        """The best `k` learned spans, whether they answer the question, and a prompt for any model.

        `where` filters on metadata. `at` is when the question is asked; by default, now.
        """
        finding = self._find(question, where, at, k := checks.whole_number(k, "k", 1, checks.MAX_K))
        return Recall(
            finding.evidence(k), finding.status, self._store.format(self._scope), notes(finding), self._tone()
        )

    def ask(
        self,
        question: str,
        *,
        where: Mapping[str, Any] | None = None,
        at: datetime | date | str | None = None,
    ) -> Answer:
        """An answer with its evidence, or "unknown", or a refusal; in the adopted format, if there is one."""
        finding = self._find(question, where, at)
        status, evidence = finding.status, finding.evidence()
        text = (
            self._reader.read(question, evidence[: len(finding.answers.current)], self._tone())
            if evidence
            else None
        )
        if text is None:
            status = Status.REFUSED if status is Status.REFUSED else Status.UNKNOWN
            text, evidence = WITHOUT_ANSWER[status], ()
        return Answer(formats.apply(self._store.format(self._scope), text), status, evidence)

    def relearn(
        self, document_id: str, instruction: str | None, *, dry_run: bool = False, progress: Report = None
    ) -> Receipt:
        """Judge a stored episode under another instruction, or none. The receipt warns where a verdict loosens."""
        with reporting(progress) as steps:
            return amending.relearn(
                self._owner(),
                checks.document_id(document_id),
                checks.instruction(instruction),
                dry_run,
                steps,
            )

    def overrule(
        self, document_id: str, start: int, end: int, verdict: Verdict | str, *, version: str | None = None
    ) -> Receipt:
        """Give a range of characters your own verdict. It outlasts `relearn`, but yields to a stricter policy.

        With a receipt's `version`, it fails if the document has changed since.
        """
        return amending.overrule(self._owner(), checks.document_id(document_id), start, end, verdict, version)

    def revise(
        self,
        instruction: str,
        *,
        where: Mapping[str, Any] | None = None,
        dry_run: bool = False,
        confirm: Callable[[list[Receipt]], bool] | None = None,
        progress: Report = None,
    ) -> list[Receipt]:
        """Apply an instruction to what the scope holds, and return the receipts of the documents that changed.

        It only tightens, and "forget X" erases. `confirm` is given what a dry run would return; if it returns
        False, nothing changes.
        """
        with reporting(progress) as steps:
            return revising.revise(
                self._writer,
                checks.words(instruction, "instruction"),
                filters.checked(where),
                dry_run,
                confirm,
                steps,
            )

    def forget(
        self, document_id: str | None = None, *, where: Mapping[str, Any] | None = None, purge: bool = True
    ) -> list[str]:
        """Remove one document, or those that match, and return their ids. By `$at`, a chat goes turn by turn."""
        writer, id = self._owner(), None if document_id is None else checks.document_id(document_id)
        if not (where := filters.checked(where)) and id is None:
            raise InputError("Name a document or a filter to forget. To remove everything, use clear.")
        if not (forgotten := forgetting.forget(writer, id, where, purge)) and id is not None:
            raise NotFoundError(
                f"There is no document {id!r} in the scope {self._scope!r}{' that matches' * bool(where)}."
            )
        self._reader.forget(self._scope, forgotten)
        return forgotten

    def clear(self) -> None:
        """Remove the scope: its documents, policy and trust."""
        self._owner().store.forget(self._scope, None, None, purge=True)
        self._reader.forget(self._scope)

    def purge(self) -> None:
        """Rewrite the store, so that nothing forgotten with `purge=False` is left in it."""
        self._store.purge()

    def set_policy(
        self,
        instruction: str | None,
        *,
        everywhere: bool = False,
        erase: bool = False,
        dry_run: bool = False,
        progress: Report = None,
    ) -> list[Receipt]:
        """Apply an instruction to all that this scope holds, reads and writes from now on. None lifts it.

        Returns the receipts that changed. Stored text that it would erase is only ignored and marked doubtful,
        unless `erase`. With `everywhere` it is the store's, and holds beside each scope's own.
        """
        instruction = None if instruction is None else checks.words(instruction, "policy")
        with reporting(progress) as steps:
            return governing.set_policy(self._owner(), instruction, everywhere, erase, dry_run, steps)

    @property
    def policy(self) -> str | None:
        own = self._store.read(policies.read, self._scope).own
        return own and own.instruction

    @property
    def store_policy(self) -> str | None:
        """The one set with `everywhere`."""
        return self._store.read(setting, "policy")

    def documents(self, *, where: Mapping[str, Any] | None = None) -> list[Listing]:
        return self._store.read(documents.listings, self._scope, filters.checked(where))[0]

    def receipt(self, document_id: str) -> Receipt:
        episode = self._writer.stored(checks.document_id(document_id))
        return episode.receipt(self._store.read(policies.read, self._scope).rules)

    def scopes(self) -> list[str]:
        return self._store.scopes()

    def dump(self, path: str | os.PathLike[str]) -> None:
        """Export the scope as JSON Lines. The file holds ignored and refused text too."""
        exports.write(checks.path(path), self._store.read(exports.snapshot, self._scope))

    def load(self, path: str | os.PathLike[str], *, progress: Report = None) -> list[Receipt]:
        """Import an export into this scope, whole or not at all."""
        with reporting(progress) as steps:
            return importing.load(self._owner(), exports.read(checks.path(path)), steps)

    def feedback(self, question: str, answer: str) -> dict[str, bool]:
        """Tell it the right answer. Among the sources that had one, those that were wrong lose weight.

        Returns whether each of those sources was right. Empty means that nothing changed.
        """
        answer = checks.words(answer, "answer")
        right = self._find(question, None, None).outcomes(answer)
        with self._store.changing_trust(self._scope) as (names, latent):
            losses = {slot: float(not right[name]) for slot, name in enumerate(names) if name in right}
            latent[:] = sources.update(latent, losses)
        return {names[slot]: not loss for slot, loss in losses.items()}

    def trust(self) -> dict[str, float]:
        """Each source's weight. They sum to 1."""
        return sources.named_weights(*self._store.trust(self._scope))

    def reset_trust(self) -> None:
        with self._store.changing_trust(self._scope) as (_, latent):
            latent[:] = 0

    def as_agent(self) -> Self:
        """This handle with an agent's rights: it can't loosen, erase or replace what the owner wrote."""
        agent = copy.copy(self)
        agent._writer = replace(self._writer, agent=True)
        return agent

    def close(self) -> None:
        self._store.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _owner(self) -> Writer:
        if self._writer.agent:
            raise RightsError("This needs the owner's rights, and this handle has an agent's.")
        return self._writer

    def _find(
        self, question: str, where: Mapping[str, Any] | None, at: datetime | date | str | None, k: int = 1
    ) -> Finding:
        now = checks.moment(at) or datetime.now(UTC)
        question, where = checks.words(question, "question"), filters.checked(where)
        plans, screen = guards(self._store, self._gate, self._scopes)
        if refuses(self._gate, question, plans):
            return Finding(Status.REFUSED)
        while True:
            finding = find(self._store, Request(question, now, self._scopes, k, where, self._gate, screen))
            if screen is None or screen.passes([*finding.evidence(k), *finding.evidence()]):
                return finding

    def _tone(self) -> tuple[str, ...]:
        return tone.examples(self._store, self._scope)

    def _settle_encoder(self) -> str:
        stored = self._store.encoder()
        if stored and self._encoder and stored != self._encoder:
            raise StoreError(
                f"This store's vectors were made by {stored}. To change to {self._encoder}, export each scope "
                "and import it into a new store."
            )
        return stored or self._encoder or DEFAULT_ENCODER
