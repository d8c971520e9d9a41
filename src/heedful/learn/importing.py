"""`load`. What comes in obeys the policies, and loosens nothing that the scope or the export withheld."""

from dataclasses import replace

from heedful.learn import governing, relatives
from heedful.learn.carrying import Alignment, carry
from heedful.learn.drafts import Drafter, confirmed, still_held
from heedful.learn.progress import Progress
from heedful.learn.writing import Change, Writer
from heedful.records import Receipt
from heedful.steering.plan import Plan
from heedful.store import documents
from heedful.store.episode import Episode, in_order
from heedful.store.exports import Snapshot
from heedful.store.policies import Policies
from heedful.store.verdicts import BY_HAND, ERASE, LEARN, POLICIES, REFUSE, Origin, outside


def load(writer: Writer, export: Snapshot, progress: Progress) -> list[Receipt]:
    progress.expect(sum(len(episode.spans) for episode in export.episodes))

    def attempt(drafter: Drafter) -> list[Receipt]:
        own, theirs = drafter.stored.own, export.policies.own
        clash = own and theirs and own.instruction != theirs.instruction
        warnings = ["The export has another policy, which was not adopted: this scope's own stands."] * bool(
            clash
        )
        if adopts := bool(theirs and not own):
            drafter.policies = drafter.policies._replace(own=drafter.parsed(theirs))
        # A document that the export knows by another id may have been renamed since.
        imported = {episode.id for episode in export.episodes}
        ids = (id for id in writer.store.read(documents.guarded, writer.scope) if id not in imported)
        guarded = relatives.Lookalikes(filter(None, map(writer.find, ids)))
        changes = []
        for episode in export.episodes:
            before, more = writer.find(episode.id), list[str]()
            episode = _under_policies(drafter, episode, export.policies)
            if before:
                episode, more = _no_looser(drafter, episode, before)
            elif copy := _renamed(guarded, episode):
                episode, more = carry(_withholding(copy), episode, BY_HAND)
            changes.append(Change(episode.sealed(), before, [*more, *warnings]))
        others, versions = [], None
        if adopts:  # It covers what the scope already holds, too.
            versions = writer.store.read(documents.versions, writer.scope)
            held = filter(None, (writer.find(id) for id in versions if id not in imported))
            others = [Change(governing.covered(drafter, one, Origin.POLICY).sealed(), one) for one in held]
        writer.commit(
            drafter,
            changes + others,
            policies=drafter.policies,
            trust=export.trust,
            holds=lambda db: versions is None or documents.versions(db, writer.scope) == versions,
        )
        return [change.receipt(drafter) for change in changes]

    return writer.retry(attempt, progress)


def _under_policies(drafter: Drafter, episode: Episode, exported: Policies) -> Episode:
    """The verdicts of a policy that does not hold here stay, as a revision's."""
    here = dict(drafter.policies.plans())
    # Version 1 kept the rules that a document was judged under, its policy's among them.
    judged = episode.covered or set(drafter.policies.rules) <= set(episode.rules)
    for origin, stored, policy, theirs in zip(
        POLICIES, drafter.stored, drafter.policies, exported, strict=True
    ):
        same = policy is not None and theirs in (policy, policy._replace(plan=None))
        if not same:
            marks = (mark._replace(origin=Origin.REVISION, rule=None) for mark in episode.layer(origin))
            episode = episode.tightened(Origin.REVISION, marks).with_layer(origin, ())
        if policy and not (same and judged):
            episode = drafter.apply(episode, here[origin], origin, pending=stored is None)
        if stored:  # To this scope the text is new, and its policy binds every write.
            episode = confirmed(episode, [origin])
    return episode


def _renamed(stored: relatives.Lookalikes, episode: Episode) -> Episode | None:
    """The same text under another id; or a file that is like it."""
    likeness, copy = stored.closest(episode.text) or (0, None)
    return (
        copy
        if copy and relatives.is_telling(copy) and (likeness == 1 or (copy.title and episode.title))
        else None
    )


def _withholding(episode: Episode) -> Episode:
    return replace(episode, marks=tuple(mark for mark in episode.marks if mark.verdict is not LEARN))


def _no_looser(drafter: Drafter, episode: Episode, before: Episode) -> tuple[Episode, list[str]]:
    """With the stored document's instruction, and all that it withheld. Also warnings."""
    notes: list[str] = []
    if before.instruction is not None and (before.instruction, before.kept) != (
        episode.instruction,
        episode.kept,
    ):
        episode, notes = _under_both_instructions(drafter, episode, before)
    withheld = Alignment(before, episode).moved(mark for mark in before.verdicts if mark.verdict is not LEARN)
    person = episode.layer(Origin.PERSON)
    learned = outside(episode.text, [mark for mark in person if mark.verdict is LEARN], withheld)
    episode = episode.with_layer(
        Origin.PERSON, [*learned, *(mark for mark in person if mark.verdict is not LEARN)]
    )
    episode, warnings = carry(_withholding(before), episode, list(Origin))
    # What is gone stays so, whatever took it away.
    gone = [mark for mark in withheld if mark.gone]
    marks = in_order([*episode.marks, *outside(episode.text, gone, episode.gone)])
    archive, by_agent = episode.archive and before.archive, episode.by_agent and before.by_agent
    return replace(episode, marks=marks, archive=archive, by_agent=by_agent), notes + warnings


def _under_both_instructions(
    drafter: Drafter, episode: Episode, before: Episode
) -> tuple[Episode, list[str]]:
    """The stored instruction stands. The export's rules to refuse or erase hold beside it, for later edits too."""
    ours, theirs = (drafter.instructed(one, one.instruction, one.kept) for one in (before, episode))
    added = still_held(theirs, ours.plan, (REFUSE, ERASE))
    targets = tuple(dict.fromkeys(target for plan in (ours.kept, added) if plan for target in plan.targets))
    episode = replace(episode, instruction=ours.instruction, plan=ours.plan)
    episode = drafter.instructed(episode, ours.instruction, Plan(targets) if targets else None)
    for plan in filter(None, (ours.plan, ours.kept)) if not before.could_be(episode.text) else ():
        episode = drafter.apply(episode, plan, Origin.INSTRUCTION)
    return episode, [
        f'The export\'s rule "{rule.verdict}: {rule.topic}" holds beside the stored instruction, until a relearn.'
        for rule in episode.rules
        if rule not in ours.rules
    ]
