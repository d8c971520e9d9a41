"""`set_policy`. A policy covers what is stored too, and erases none of that until the owner calls for it."""

from dataclasses import replace

from heedful.errors import InputError
from heedful.learn.drafts import Drafter, confirmed, loosened
from heedful.learn.progress import Progress
from heedful.learn.sweeping import Sweep
from heedful.learn.writing import Change, Writer
from heedful.records import Receipt
from heedful.store import documents, policies
from heedful.store.episode import Episode
from heedful.store.policies import Policies, Policy
from heedful.store.verdicts import Origin


def set_policy(
    writer: Writer, instruction: str | None, everywhere: bool, erase: bool, dry_run: bool, progress: Progress
) -> list[Receipt]:
    policy = None if instruction is None else Policy(instruction, writer.gate.parse(instruction))
    if policy and policy.plan and policy.plan.adopt:
        raise InputError("A policy can't adopt a format; give that instruction with the document.")
    setting = _Setting(writer, policy, everywhere, erase, progress)
    receipts = writer.retry(lambda _: setting.attempt(dry_run), progress)
    # What was written while the policy was being applied is covered now. Every later write has obeyed it.
    if not dry_run and any(writer.store.read(documents.uncovered, scope) for scope in setting.scopes()):
        late = _Setting(writer, policy, everywhere, erase, progress, only_late=True)
        receipts += writer.retry(lambda _: late.attempt(False), progress)
    return receipts


class _Setting:
    def __init__(
        self,
        writer: Writer,
        policy: Policy | None,
        everywhere: bool,
        erase: bool,
        progress: Progress,
        only_late: bool = False,
    ) -> None:
        self._writer, self._policy, self._everywhere, self._erase = writer, policy, everywhere, erase
        self._progress, self._only_late = progress, only_late
        self._origin = Origin.STORE_POLICY if everywhere else Origin.POLICY
        self._sweeps: dict[tuple[str, Policies], Sweep] = {}

    def scopes(self) -> list[str]:
        return list(
            dict.fromkeys([self._writer.scope, *(self._writer.store.scopes() if self._everywhere else ())])
        )

    def attempt(self, dry_run: bool) -> list[Receipt]:
        store, work = self._writer.store, []
        for scope in self.scopes():
            writer, stored = replace(self._writer, scope=scope), store.read(policies.read, scope)
            wanted = (
                stored
                if self._only_late
                else stored._replace(**{"everywhere" if self._everywhere else "own": self._policy})
            )
            drafter = Drafter(writer.gate, wanted, 0, self._progress)
            drafter.stored = stored
            versions = store.read(documents.versions, scope)
            if self._only_late:
                versions = {
                    id: versions[id] for id in store.read(documents.uncovered, scope) if id in versions
                }
            sweep = self._sweeps.setdefault((scope, stored), Sweep(writer, self._draft, self._progress))
            sweep.expect(versions)
            work.append((sweep, drafter, versions))
        for sweep, drafter, versions in work:
            sweep.follow(drafter, versions)
        commits = [
            sweep.writer.prepare(drafter, sweep.changes(), policies=drafter.policies, covered=sweep.versions)
            for sweep, drafter, _ in work
            if not dry_run
        ]
        self._progress.finish()
        if commits:
            store.commit(commits, self._writer.encoder())
        return [receipt for sweep, drafter, _ in work for receipt in sweep.receipts(drafter, dry_run)]

    def _draft(self, drafter: Drafter, before: Episode) -> Change:
        episode = covered(drafter, before, self._origin)
        episode = confirmed(episode, [self._origin]) if self._erase else episode
        if (episode.marks, episode.format) == (before.marks, before.format):
            return Change(before, before)
        episode = episode.sealed()
        return Change(episode, before, loosened(before.shown(), episode), before.text)


def covered(drafter: Drafter, episode: Episode, origin: Origin) -> Episode:
    """A stored episode under the drafter's policies, of which that of this origin may be new."""
    plan = dict(drafter.policies.plans()).get(origin)
    if not episode.covered:
        return drafter.cover(episode.with_layer(origin, ()), pending=True)
    if plan == dict(drafter.stored.plans()).get(origin):
        return episode
    episode = episode.with_layer(origin, ())
    return drafter.apply(episode, plan, origin, pending=True) if plan else episode
