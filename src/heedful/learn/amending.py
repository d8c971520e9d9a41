"""`relearn` and `overrule`: the owner changes the verdicts of one document, and may loosen them."""

from dataclasses import replace

from heedful.errors import ChangedError, InputError
from heedful.learn.drafts import Drafter, loosened
from heedful.learn.progress import Progress
from heedful.learn.writing import Change, Writer
from heedful.records import STRICTNESS, Receipt
from heedful.store.episode import Episode
from heedful.store.verdicts import ERASE, IGNORE, POLICIES, Mark, Origin, clipped, flatten, outside, places
from heedful.text import checks


def relearn(writer: Writer, id: str, instruction: str | None, dry_run: bool, progress: Progress) -> Receipt:
    progress.expect(len(writer.stored(id).spans))

    def draft(drafter: Drafter) -> Change:
        before, drafter.spares_unread = writer.stored(id), True
        episode = drafter.instructed(replace(before, plan=None, instructed=0), instruction)
        # Under the same rules it was judged with more of its text in view than is left.
        same = instruction == before.instruction and before.plan in (None, episode.plan) and not before.kept
        episode = before if same and before.gone else drafter.judge(replace(episode, warnings=()))
        episode = _covered(drafter, episode).sealed()
        warnings = loosened(before.shown(), episode)
        if before.gone:
            warnings.append("Text that was erased or not archived can't come back without learning it again.")
        return Change(episode, before, warnings, before.text)

    return writer.change(draft, dry_run, progress)


def overrule(
    writer: Writer, id: str, start: object, end: object, verdict: object, version: str | None
) -> Receipt:
    def draft(drafter: Drafter) -> Change:
        before = writer.stored(id)
        if version is not None and version != before.receipt().version:
            raise ChangedError(
                "The document has changed since that receipt, so nothing was overruled. Read it again."
            )
        own, warnings = mark(before.text, start, end, verdict), []
        if lost := _stricter(before.gone, own):
            if not any(map(str.isalnum, before.text[own.start : own.end])):
                raise InputError(
                    "That text is no longer held, so it can't be brought back. Forget the document and learn it again."
                )
            warnings.append(f"Characters {places(lost)} are no longer held, and stay as they are.")
        episode = overruled(_covered(drafter, before), own).sealed()
        if held := [
            one for one in _stricter(episode.verdicts, own) if one.origin in POLICIES and not one.gone
        ]:
            warnings.append(f"The policy is stricter on characters {places(held)}, and wins there.")
        return Change(episode, before, warnings)

    return writer.change(draft)


def mark(text: str, start: object, end: object, verdict: object) -> Mark:
    first = checks.whole_number(start, "start", 0, len(text) - 1)
    return Mark(
        first, checks.whole_number(end, "end", first + 1, len(text)), checks.verdict(verdict), Origin.PERSON
    )


def overruled(episode: Episode, own: Mark) -> Episode:
    """It takes the place of a person's earlier verdict and of a revision's, and settles what a policy left in doubt."""
    text = episode.text
    parts = outside(text, [own], _stricter(episode.gone, own))

    def settle(stack: list[Mark]) -> Mark | None:
        ruled = stack[0]
        if ruled.origin is Origin.PERSON or len(stack) == 1:
            return None if ruled.origin is Origin.PERSON else ruled
        if ruled.doubtful and ruled.verdict is IGNORE:
            return None
        return ruled._replace(
            verdict=IGNORE if ruled.pending and ruled.verdict is ERASE else ruled.verdict, doubtful=False
        )

    for origin in POLICIES if own.verdict is not ERASE else ():
        episode = episode.with_layer(origin, flatten(text, [*episode.layer(origin), *parts], settle))
    episode = episode.with_layer(Origin.REVISION, outside(text, episode.layer(Origin.REVISION), parts))
    return episode.with_layer(Origin.PERSON, [*outside(text, episode.layer(Origin.PERSON), parts), *parts])


def _stricter(marks: list[Mark], own: Mark) -> list[Mark]:
    return [
        one for one in clipped(marks, own.start, own.end) if STRICTNESS[one.verdict] > STRICTNESS[own.verdict]
    ]


def _covered(drafter: Drafter, episode: Episode) -> Episode:
    return episode if episode.covered else drafter.cover(episode, pending=True)
