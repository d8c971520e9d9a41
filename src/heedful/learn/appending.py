"""`append`. It reads the end of a chat and adds rows, so its cost does not grow with the chat."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from typing import Any, NamedTuple

from heedful.errors import RightsError
from heedful.learn import reading, turns
from heedful.learn.drafts import Drafter, still_held
from heedful.learn.learning import agents_source
from heedful.learn.progress import Progress
from heedful.learn.turns import Held, Said
from heedful.learn.writing import Change, Writer
from heedful.records import Receipt
from heedful.steering.plan import Plan
from heedful.store import documents
from heedful.store.episode import Episode, StoredBlock, fits, joined, moved_mark, moved_span, words_left
from heedful.store.verdicts import BY_HAND, ERASE, LEARN, REFUSE, Origin, clipped

SHOWN = 50
"""Turns that are read, and that the receipt holds, before those that were given."""
CONTEXT = 6
"""Earlier spans that new turns are judged beside."""


class Request(NamedTuple):
    id: str
    said: Sequence[Said]
    instruction: str | None
    at: datetime | None
    source: str | None
    metadata: Mapping[str, Any] | None
    archive: bool
    context: Sequence[Said] = ()
    """What the new turns reply to. The gate reads it, and it is not stored."""
    asked: bool = False
    """The user asked for this to be remembered, so only a rule withholds it, and not the lack of one."""


def append(writer: Writer, request: Request, progress: Progress) -> Receipt:
    progress.expect(sum(len(one.content.spans) for one in request.said))
    return writer.retry(lambda drafter: _Appending(writer, drafter, request).run(), progress)


class _Appending:
    def __init__(self, writer: Writer, drafter: Drafter, request: Request) -> None:
        self._writer, self._drafter, self._request = writer, drafter, request
        self._now, self._warnings = datetime.now(UTC), list[str]()
        self._extra: Plan | None = None
        """An agent's instruction on the owner's chat, which holds beside the owner's and is not stored."""

    def run(self) -> Receipt:
        writer, drafter, request = self._writer, self._drafter, self._request
        tail = writer.store.read(documents.tail, writer.scope, request.id, len(request.said) + SHOWN)
        before = tail and tail.episode
        resent = self._resent(before)
        if before and before.offset and self._needs_all(before, resent):
            tail = writer.store.read(documents.tail, writer.scope, request.id, None)
            resent = self._resent(before := tail and tail.episode)
        chat = self._with_settings(
            before or Episode(request.id, "", (), (), (), self._now, by_agent=writer.agent)
        )
        if resent and not self._are_repeats(chat, resent):
            resent = {}
        # Stored turns are written again only if they change.
        rewritten = before is None or chat.archive != before.archive
        if before and not chat.offset:
            tightened = self._tightened(chat, resent)
            rewritten = rewritten or tightened.marks != chat.marks
            chat = tightened.sealed() if rewritten else tightened
        added = self._new_turns(chat, resent)
        whole = replace(joined(chat, added), learned_at=self._now) if added else chat
        change = Change(whole, before)
        if tail and added and not rewritten:
            change = Change(_as_ending(whole, chat, added), before, follows=tail.entries)
        writer.commit(drafter, [change] if added or (before and not chat.offset) else [])
        receipt = replace(whole, version=change.episode.version).receipt(
            drafter.policies.rules, None, self._warnings
        )
        shown = whole.blocks[-len(request.said) - SHOWN :]
        first = whole.offset + shown[0].start if shown else 0
        return replace(receipt, spans=tuple(span for span in receipt.spans if span.end > first))

    def _resent(self, chat: Episode | None) -> dict[int, int]:
        if chat is None:
            return {}
        said, at = self._request.said, self._request.at
        held = [Held(_turn(chat, place), block.at) for place, block in enumerate(chat.blocks)]
        found = turns.resent(held, said, whole=not chat.offset)
        # One exchange, given again with another date, has happened again.
        again = (
            at and len(found) == len(said) and not turns.is_history(said) and not any(one.at for one in said)
        )
        return {} if again and any(held[place].at != at for place in found.values()) else found

    def _needs_all(self, tail: Episode, resent: Mapping[int, int]) -> bool:
        """Whether the messages may be from further back than the end of the chat, or stored turns are to change."""
        request, said = self._request, self._request.said
        unplaced = turns.is_history(said) and not (0 in resent and len(tail.blocks) - 1 in resent.values())
        latest = max((block.at for block in tail.blocks if block.at), default=None)
        backdated = latest and any(
            one.at and one.at < latest and n not in resent for n, one in enumerate(said)
        )
        if tail.archive and not request.archive:
            return True
        if unplaced or backdated:
            texts = self._writer.store.read(documents.texts, self._writer.scope, request.id)
            further = turns.resent(
                [Held(text.removesuffix("\n"), at) for text, at in texts], said, whole=True
            )
            if further.keys() != resent.keys():
                return True
        if request.instruction is not None and resent:
            oldest = min(tail.blocks[place].sequence for place in resent.values())
            if request.instruction != tail.instruction or oldest < tail.instructed:
                return True
        # With no new turn, a change to the chat's own fields has no rows to go with.
        fields = (
            (request.instruction, tail.instruction),
            (request.source, tail.source),
            (request.metadata, tail.metadata),
        )
        return len(resent) == len(said) and any(new not in (None, old) for new, old in fields)

    def _with_settings(self, chat: Episode) -> Episode:
        """With the instruction, source and metadata that were given."""
        drafter, request, source = self._drafter, self._request, self._request.source
        chat = (
            drafter.instructed(chat, chat.instruction, chat.kept)
            if chat.instruction and not chat.plan
            else chat
        )
        another = request.instruction not in (None, chat.instruction)
        if self._writer.agent and source not in (None, chat.source):
            source, warnings = agents_source(drafter, source)
            self._warnings += warnings
        if self._writer.agent and not chat.by_agent:
            if (
                chat.blocks[-1].kind != "turn"
                or source not in (None, chat.source)
                or request.metadata not in (None, chat.metadata)
            ):
                raise RightsError(
                    "The owner wrote the document with that id. An agent may only add turns to a chat."
                )
            self._extra = drafter.gate.parse(request.instruction) if request.instruction and another else None
            return chat
        if another:
            earlier, chat = chat, drafter.instructed(chat, request.instruction)
            kept = still_held(earlier, chat.plan, (REFUSE, ERASE) if self._writer.agent else (ERASE,))
            chat = drafter.instructed(chat, request.instruction, kept)
            chat = replace(chat, instructed=max((block.sequence + 1 for block in chat.blocks), default=0))
            for rule in (rule for rule in earlier.rules if rule.verdict in (REFUSE, ERASE)):
                if kept and rule in kept.rules:
                    self._warnings.append(
                        f'The earlier rule "{rule.verdict}: {rule.topic}" still holds, until a relearn.'
                    )
                elif rule not in chat.rules and rule not in drafter.policies.rules:
                    self._warnings.append(
                        f'The earlier rule "{rule.verdict}: {rule.topic}" is lifted for new turns.'
                    )
        metadata = chat.metadata if request.metadata is None else request.metadata
        return replace(
            chat, source=source or chat.source, metadata=metadata, archive=chat.archive and request.archive
        )

    def _are_repeats(self, chat: Episode, resent: Mapping[int, int]) -> bool:
        """A wholly erased turn fits any of its length. If only one such matches, the rules must erase this too."""
        if not all(_is_blank(chat, place) for place in resent.values()):
            return True
        blocks = [chat.blocks[place] for place in resent.values()]
        if len(blocks) > 1 or any(
            m.origin in BY_HAND for m in clipped(chat.gone, blocks[0].start, blocks[0].end)
        ):
            return True
        (number,) = resent
        again = self._judged(chat, self._turn(self._request.said[number], blocks[0]))
        return _is_blank(again, 0)

    def _tightened(self, chat: Episode, resent: Mapping[int, int]) -> Episode:
        """An instruction that is given with old turns applies to them too, wherever it is stricter."""
        places = sorted(resent.values())
        if self._extra:  # It comes with every request, so it reads only the last few.
            plan, places = self._heeded(self._extra), places[-CONTEXT:]
        elif chat.plan and self._request.instruction is not None:
            plan, places = (
                chat.plan,
                [place for place in places if chat.blocks[place].sequence < chat.instructed],
            )
        else:
            return chat
        wanted = set(places)
        if not (spans := [span for span in chat.spans if span.block in wanted]):
            return chat
        origin = Origin.REVISION if self._extra else Origin.INSTRUCTION
        marks = self._drafter.withheld(chat.text, spans, plan, origin)
        if self._extra:
            return chat.tightened(
                origin, (mark._replace(pending=True, doubtful=True, rule=None) for mark in marks)
            )
        if all(
            place in wanted or block.sequence >= chat.instructed
            for place, block in enumerate(chat.blocks[places[0] :], places[0])
        ):
            chat = replace(chat, instructed=chat.blocks[places[0]].sequence)
        return chat.tightened(origin, marks)

    def _new_turns(self, chat: Episode, resent: Mapping[int, int]) -> Episode | None:
        """Judged, as an episode of their own."""
        new, following = list[tuple[Said, StoredBlock | None]](), None
        for number, said in reversed(list(enumerate(self._request.said))):
            if number in resent:
                following = chat.blocks[resent[number]]
            elif following is None or (said.at and not chat.trimmed):
                new.append((said, None))
            elif not chat.trimmed:  # Otherwise it is older than a stored turn because it was forgotten.
                new.append((said, following))
        parts = [self._turn(said, following) for said, following in reversed(new)]
        parts = (
            [_with_verdicts_by_hand(chat, part) for part in parts] if _has_verdicts_by_hand(chat) else parts
        )
        return self._judged(chat, joined(*parts)) if parts else None

    def _turn(self, said: Said, following: StoredBlock | None) -> Episode:
        """A turn that was said before a stored one takes its date, and a place before it."""
        text, at = said.content.text, said.at or self._request.at or self._now
        block = StoredBlock(0, len(text), "turn", at, self._now, 0)
        if following:
            block = following._replace(start=0, end=len(text), kind="turn", sequence=following.sequence - 1)
        spans = tuple(replace(span, block=0) for span in said.content.spans)
        turn = Episode(
            "", text, (block if following else self._drafter.ordered(block),), spans, (), self._now
        )
        return reading.fitted(turn, self._writer.encoder())

    def _heeded(self, plan: Plan) -> Plan:
        return replace(plan, default=LEARN) if self._request.asked and not plan.default_rule else plan

    def _judged(self, chat: Episode, new: Episode) -> Episode:
        """New turns with their verdicts. The gate sees them after the last few spans of the chat."""
        context = (self._turn(said, None) for said in self._request.context)
        before = joined(
            replace(chat, marks=(), warnings=(), plan=chat.plan and self._heeded(chat.plan)), *context
        )
        both, by = joined(before, new), len(before.text) + bool(before.text)
        spans = both.spans[max(len(before.spans) - CONTEXT, 0) :]
        both = self._drafter.cover(self._drafter.judge(both, spans=spans), spans)
        if self._extra:
            both = self._drafter.apply(both, self._heeded(self._extra), Origin.INSTRUCTION, spans)
        self._warnings += [warning for warning in both.warnings if warning not in self._warnings]
        marks = (
            moved_mark(mark, -by)
            for origin in Origin
            for mark in clipped(both.layer(origin), by, len(both.text))
        )
        return replace(new, marks=tuple(marks), archive=chat.archive and self._request.archive).sealed()


def _turn(chat: Episode, place: int) -> str:
    """Up to the next block, since version 1 kept no block's end."""
    end = chat.blocks[place + 1].start if place + 1 < len(chat.blocks) else len(chat.text)
    return chat.text[chat.blocks[place].start : end].removesuffix("\n")


def _is_blank(chat: Episode, place: int) -> bool:
    """Whether nothing is left of a turn but its speaker."""
    label, colon, words = _turn(chat, place).partition(":")
    return bool(chat.gone) and not words_left(words if colon else label)


def _has_verdicts_by_hand(chat: Episode) -> bool:
    return any(mark.origin in BY_HAND and mark.verdict is not LEARN for mark in chat.marks)


def _with_verdicts_by_hand(chat: Episode, turn: Episode) -> Episode:
    """A turn that is said again has withheld of it what was withheld by hand before."""
    for place in range(max(len(chat.blocks) - SHOWN, 0), len(chat.blocks)):
        if fits(_turn(chat, place), turn.text) and not _is_blank(chat, place):
            start = chat.blocks[place].start
            for origin in BY_HAND:
                marks = clipped(chat.layer(origin), start, start + len(turn.text))
                turn = turn.tightened(
                    origin, (moved_mark(m, -start) for m in marks if m.verdict is not LEARN)
                )
    return turn


def _as_ending(whole: Episode, tail: Episode, added: Episode) -> Episode:
    """The rows to add to a chat."""
    return replace(
        whole,
        text=f"\n{added.text}",
        blocks=tuple(block._replace(start=block.start + 1, end=block.end + 1) for block in added.blocks),
        spans=tuple(moved_span(span, 1) for span in added.spans),
        marks=tuple(moved_mark(mark, 1) for mark in added.marks),
        offset=tail.offset + len(tail.text),
    )
