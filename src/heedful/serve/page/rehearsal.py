"""Runs a write twice: once to show what it would do, and once to do that and nothing else."""

import hashlib
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, cast

from heedful.errors import ChangedError
from heedful.learn.drafts import Drafter
from heedful.learn.progress import Progress, Report
from heedful.learn.writing import Change, Writer
from heedful.records import Verdict
from heedful.steering.gate import Gate, GateSpan, Scores
from heedful.steering.plan import Plan, Subject
from heedful.store.policies import Policies
from heedful.store.sql import Commit, Store
from heedful.store.verdicts import clipped, trimmed

Verb = Callable[[Writer, Progress], object]


class Effect(NamedTuple):
    """Stored text that gets another verdict."""

    text: str
    start: int
    end: int
    was: Verdict
    now: Verdict
    doubtful: bool
    lost: bool
    """The store will no longer hold it."""


def effects(change: Change) -> list[Effect]:
    """Of a change to a document's verdicts alone."""
    assert change.before
    text, shown, found = change.before.text, change.before.shown(), []
    for now in change.episode.shown():
        for was in clipped(shown, now.start, now.end):
            if (was.verdict, was.doubtful, was.gone) != (now.verdict, now.doubtful, now.gone):
                start, end = trimmed(text, was.start, was.end)
                lost = now.gone and not was.gone
                found.append(
                    Effect(text[start:end], start, end, was.verdict, now.verdict, now.doubtful, lost)
                )
    return found


class RememberingGate:
    """Answers as it did before. So a second run is quick, and agrees with the first even on an endpoint's gate."""

    def __init__(self, gate: Gate) -> None:
        self._gate, self._plans, self._scores = gate, dict[str, Plan](), dict[bytes, list[Scores]]()

    def parse(self, instruction: str) -> Plan:
        if instruction not in self._plans:
            self._plans[instruction] = self._gate.parse(instruction)
        return self._plans[instruction]

    def score(
        self, subjects: Sequence[Subject], spans: Sequence[GateSpan], progress: Report = None
    ) -> list[Scores]:
        key = hashlib.sha256(repr((subjects, spans)).encode()).digest()
        if key not in self._scores:
            self._scores[key] = self._gate.score(subjects, spans, progress)
        return self._scores[key]

    def reads(self, sentences: Sequence[str]) -> list[bool]:
        return self._gate.reads(sentences)


class _Diverted:
    """A store whose commits go to a function."""

    def __init__(self, store: Store, commit: Callable[[Sequence[Commit], str], None]) -> None:
        self._store, self.commit = store, commit

    def __getattr__(self, name: str) -> Any:
        return getattr(self._store, name)


_Prepare = Callable[..., Commit]


@dataclass(frozen=True)
class _Watched(Writer):
    """Hands each scope's changes to a function, in place of encoding them."""

    watch: _Prepare = field(kw_only=True)

    def prepare(self, drafter: Drafter, drafts: Sequence[Change], **more: Any) -> Commit:
        return self.watch(self, drafter, drafts, **more)


@dataclass
class Rehearsal:
    verb: Verb
    gate: RememberingGate
    sweeps: bool = False
    """It looks through a whole scope. Others may go on writing there, as long as its effects stay the same."""
    changes: dict[tuple[str, str], Change] = field(default_factory=dict)
    """By scope and id."""
    policies: dict[str, Policies] = field(default_factory=dict)
    """Those that were in force."""

    def rehearse(self, writer: Writer, progress: Progress) -> None:
        def note(scoped: Writer, drafter: Drafter, drafts: Sequence[Change], **_: Any) -> Commit:
            self.policies.setdefault(scoped.scope, drafter.stored)
            for change in drafts:
                self.changes.setdefault((scoped.scope, change.episode.id), change)
            return Commit(scoped.scope, drafter.stored)

        self._run(writer, progress, note, lambda *_: None)

    def perform(self, writer: Writer, progress: Progress, spared: Collection[str] = ()) -> list[Change]:
        """Raises `ChangedError`, and writes nothing, if the outcome would not be that of the rehearsal."""
        done, committed = list[Change](), False

        def check(scoped: Writer, drafter: Drafter, drafts: Sequence[Change], **more: Any) -> Commit:
            drafts = [change for change in drafts if change.episode.id not in spared]
            # After its commit, a policy goes on to cover what was written meanwhile, as it covers any later write.
            if not committed:
                self._check(scoped.scope, drafter.stored, drafts)
                done[:] = drafts
            return Writer.prepare(scoped, drafter, drafts, **more)

        def commit(commits: Sequence[Commit], encoder: str) -> None:
            nonlocal committed
            writer.store.commit(commits, encoder)
            committed = True

        self._run(writer, progress, check, commit)
        return done

    def _run(self, writer: Writer, progress: Progress, watch: _Prepare, commit: Callable[..., None]) -> None:
        store = cast(Store, _Diverted(writer.store, commit))
        self.verb(_Watched(store, writer.scope, self.gate, writer.encoder, watch=watch), progress)

    def _check(self, scope: str, policies: Policies, drafts: Sequence[Change]) -> None:
        if _wording(policies) != _wording(self.policies.get(scope, policies)):
            raise ChangedError(
                "The policy has changed since the preview, so nothing was done. Preview again."
            )
        for change in drafts:
            if self.sweeps:
                shown = self.changes.get((scope, change.episode.id))
                same = effects(change) == (effects(shown) if shown else [])
            else:
                same = list(map(_outcome, self.changes.values())) == [_outcome(change)]
            if not same:
                raise ChangedError(
                    "The memory has changed since the preview, so nothing was done. Preview again."
                )


def _wording(policies: Policies) -> list[str | None]:
    return [policy and policy.instruction for policy in policies]


def _outcome(change: Change) -> object:
    episode = change.episode
    return change.before and change.before.version, episode.text, episode.verdicts, episode.format
