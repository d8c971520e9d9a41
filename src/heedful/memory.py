"""The verbs."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from datetime import date, datetime
from pathlib import Path
from typing import Any, Self

from heedful.errors import InputError, NotFoundError, StoreError
from heedful.learn.writing import Writer
from heedful.models.encoder import DEFAULT_ENCODER
from heedful.online import sources
from heedful.readers import formats, open_reader
from heedful.recall import conflicts
from heedful.recall.finding import Finding, find
from heedful.records import Answer, Document, Listing, Recall, Receipt, Status, Verdict
from heedful.steering.gate import open_gate
from heedful.store import exports, open_store
from heedful.text import checks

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
            self._settle_encoder()
        except StoreError:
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
    ) -> Receipt:
        """Learn a text (`str`) or a file (`Path`) under an instruction, or all of it without one.

        An existing `id` is replaced. `at` is when the document was true. `archive=False` drops ignored
        text too. `dry_run` stores nothing, and shows what would be erased.
        """
        return self._writer.learn(Document(document, instruction, id, source, at, metadata, archive), dry_run)

    def learn_many(
        self, documents: Iterable[str | Path | Document], instruction: str | None = None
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
        return list(self._writer.learn_many(instructed))

    def append(
        self, id: str, messages: Sequence[Mapping[str, Any]], instruction: str | None = None
    ) -> Receipt:
        """Add chat turns to an episode, under its own instruction if none is given. Resent turns are skipped."""
        return self._writer.append(checks.document_id(id), messages, checks.instruction(instruction))

    def recall(self, question: str, *, k: int = 10, where: Mapping[str, Any] | None = None) -> Recall:
        """The best `k` learned spans, and whether they answer the question. `where` filters on metadata."""
        finding = self._find(question, where, k := checks.whole_number(k, "k", 1, checks.MAX_K))
        return Recall(finding.evidence(k), finding.status, self._store.format(self._scope))

    def ask(self, question: str, *, where: Mapping[str, Any] | None = None) -> Answer:
        """An answer with its evidence, or "unknown", or a refusal; in the adopted format, if there is one."""
        finding = self._find(question, where)
        status, evidence = finding.status, finding.evidence()
        text = self._reader.read(question, evidence[: len(finding.answering)]) if evidence else None
        if text is None:
            status = Status.REFUSED if status is Status.REFUSED else Status.UNKNOWN
            text, evidence = WITHOUT_ANSWER[status], ()
        return Answer(formats.apply(self._store.format(self._scope), text), status, evidence)

    def relearn(self, document_id: str, instruction: str | None, *, dry_run: bool = False) -> Receipt:
        """Judge a stored episode under another instruction. The receipt warns where a verdict loosens."""
        return self._writer.relearn(checks.document_id(document_id), checks.instruction(instruction), dry_run)

    def overrule(self, document_id: str, start: int, end: int, verdict: Verdict | str) -> Receipt:
        """Give a range of characters your own verdict. It outlasts `relearn`, but yields to a stricter policy."""
        return self._writer.overrule(checks.document_id(document_id), start, end, verdict)

    def forget(
        self, document_id: str | None = None, *, where: Mapping[str, Any] | None = None, purge: bool = True
    ) -> list[str]:
        """Remove one document, or those whose metadata match, and return their ids."""
        id = None if document_id is None else checks.document_id(document_id)
        if not (where := checks.metadata(where, "where")) and id is None:
            raise InputError("Name a document or a filter to forget. To remove everything, use clear.")
        if not (forgotten := self._store.forget(self._scope, id, where, purge)) and id is not None:
            raise NotFoundError(
                f"There is no document {id!r} in the scope {self._scope!r}{' that matches' * bool(where)}."
            )
        self._reader.forget(self._scope, forgotten)
        return forgotten

    def clear(self) -> None:
        """Remove the scope: its documents, policy and trust."""
        self._store.forget(self._scope, None, None, purge=True)
        self._reader.forget(self._scope)

    def purge(self) -> None:
        """Rewrite the store, so that nothing forgotten with `purge=False` is left in it."""
        self._store.purge()

    def set_policy(self, instruction: str | None) -> None:
        """Apply an instruction to every later write in this scope, from any process. None lifts it."""
        if instruction is not None and self._gate.parse(checks.words(instruction, "policy")).adopt:
            raise InputError("A policy can't adopt a format; give that instruction with the document.")
        self._store.set_policy(self._scope, instruction)

    @property
    def policy(self) -> str | None:
        return self._store.policy(self._scope)

    def documents(self, *, where: Mapping[str, Any] | None = None) -> list[Listing]:
        return self._store.listings(self._scope, checks.metadata(where, "where"))

    def receipt(self, document_id: str) -> Receipt:
        return self._writer.stored(checks.document_id(document_id))[0].receipt()

    def scopes(self) -> list[str]:
        return self._store.scopes()

    def dump(self, path: str | os.PathLike[str]) -> None:
        """Export the scope as JSON Lines. The file holds ignored and refused text too."""
        exports.write(checks.path(path), self._store.snapshot(self._scope))

    def load(self, path: str | os.PathLike[str]) -> list[Receipt]:
        """Import an export into this scope, whole or not at all."""
        return self._writer.load(*exports.read(checks.path(path)))

    def feedback(self, question: str, answer: str) -> None:
        """Tell it the right answer. Among the sources that had one, those that were wrong lose weight."""
        answer, finding = checks.words(answer, "answer"), self._find(question, None)
        losses = conflicts.losses(finding.rivals, answer, finding.query) if finding.query else {}
        with self._store.changing_trust(self._scope) as (names, latent):
            latent[:] = sources.update(
                latent, {at: losses[name] for at, name in enumerate(names) if name in losses}
            )

    def trust(self) -> dict[str, float]:
        """Each source's weight. They sum to 1."""
        return sources.named_weights(*self._store.trust(self._scope))

    def reset_trust(self) -> None:
        with self._store.changing_trust(self._scope) as (_, latent):
            latent[:] = 0

    def close(self) -> None:
        self._store.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _find(self, question: str, where: Mapping[str, Any] | None, k: int = 10) -> Finding:
        return find(
            self._store, self._scopes, checks.words(question, "question"), k, checks.metadata(where, "where")
        )

    def _settle_encoder(self) -> str:
        stored = self._store.encoder()
        if stored and self._encoder and stored != self._encoder:
            raise StoreError(
                f"This store's vectors were made by {stored}. To change to {self._encoder}, export each scope "
                "and import it into a new store."
            )
        return stored or self._encoder or DEFAULT_ENCODER
