"""Runs the gate for a write, and keeps what it says under the origin that asked."""

import time
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import accumulate

from heedful.intake import SourceSpan
from heedful.learn.progress import Progress
from heedful.records import STRICTNESS, Verdict
from heedful.steering.gate import Gate
from heedful.steering.plan import Plan
from heedful.steering.verdicts import Ruling, rule_on
from heedful.store.episode import Episode, StoredBlock
from heedful.store.policies import Policies, Policy
from heedful.store.verdicts import ERASE, LEARN, Mark, Origin, clipped, places, severity, strictest, within
from heedful.text import formats, wrappers


class Drafter:
    """Serves one attempt at a write. No warning quotes the document, since warnings are stored."""

    def __init__(self, gate: Gate, stored: Policies, latest: int, progress: Progress) -> None:
        self.gate, self.stored, self.progress, self._latest = gate, stored, progress, latest
        self.policies = Policies(*map(self.parsed, stored))
        self.spares_unread = False
        """Set for text that the store holds, so that none is erased only because the gate can't read it."""

    def parsed(self, policy: Policy | None) -> Policy | None:
        return policy and Policy(policy.instruction, policy.plan or self.gate.parse(policy.instruction))

    def ordered(self, block: StoredBlock) -> StoredBlock:
        """With the next place in the order of learning, even if the clock has gone back."""
        self._latest = max(self._latest + 1, time.time_ns() // 1000)
        return block._replace(sequence=self._latest)

    def instructed(self, episode: Episode, instruction: str | None, kept: Plan | None = None) -> Episode:
        """Under an instruction, which is parsed unless it is the one whose rules the episode has."""
        plan = episode.plan if instruction == episode.instruction else None
        plan = plan or (None if instruction is None else self.gate.parse(instruction))
        rules = tuple(dict.fromkeys(rule for one in (plan, kept) if one for rule in one.rules))
        return replace(episode, instruction=instruction, plan=plan, kept=kept, rules=rules)

    def rule(
        self, text: str, spans: Sequence[SourceSpan], plan: Plan, origin: Origin, share: float = 1
    ) -> tuple[list[Mark], Ruling]:
        """`share` is this pass's part of judging these spans."""
        advance = self.progress.judging(share * len(spans) * bool(plan.targets))
        ruling = rule_on(text, spans, plan, self.gate, progress=advance)
        advance(1, 1)
        marks = [
            Mark(m.start, m.end, m.verdict, origin, m.confidence, m.rule, m.doubtful) for m in ruling.marks
        ]
        if self.spares_unread and ruling.unread:
            spared = {mark for at in ruling.unread for mark in within(marks, *at) if mark.verdict is ERASE}
            marks = [mark._replace(pending=mark in spared) for mark in marks]
        return marks, ruling

    def withheld(
        self, text: str, spans: Sequence[SourceSpan], plan: Plan, origin: Origin, share: float = 1
    ) -> list[Mark]:
        return [mark for mark in self.rule(text, spans, plan, origin, share)[0] if mark.verdict is not LEARN]

    def judge(
        self, episode: Episode, raw: str | None = None, spans: Sequence[SourceSpan] | None = None
    ) -> Episode:
        """With its instruction's verdicts, on all of it or on some spans. `raw` is the file as it was written."""
        plan, text, whole = episode.plan or Plan(), episode.text, spans is None
        spans, share = episode.spans if spans is None else spans, self._share(episode)
        marks, ruling = self.rule(text, spans, plan, Origin.INSTRUCTION, share)
        if episode.kept:
            marks += self.withheld(text, spans, episode.kept, Origin.INSTRUCTION, share)
        for one in filter(None, (plan, episode.kept)) if whole else ():
            marks += self.in_markup(episode, one, Origin.INSTRUCTION)
        marks = strictest(text, marks)
        warnings = [
            f'The rule "{rule.verdict}: {rule.topic}" matched nothing.' for rule in ruling.unmatched if whole
        ]
        warnings += [one for one in ruling.warnings if one not in episode.warnings]
        if whole:
            episode = replace(episode, format=self._format(episode, raw) if plan.adopt else None)
            if plan.adopt and not episode.format:
                warnings.append(
                    "No wrapper (JSON, YAML, CSV, TOML or tags) was found, so no format was adopted."
                )
        return replace(episode.with_layer(Origin.INSTRUCTION, marks), warnings=(*episode.warnings, *warnings))

    def cover(
        self, episode: Episode, spans: Sequence[SourceSpan] | None = None, pending: bool = False
    ) -> Episode:
        """With the policies' verdicts. `pending` is for text that the store already holds."""
        for origin, plan in self.policies.plans():
            episode = self.apply(episode, plan, origin, spans, pending, self._share(episode))
        return replace(episode, covered=True) if spans is None else episode

    def apply(
        self,
        episode: Episode,
        plan: Plan,
        origin: Origin,
        spans: Sequence[SourceSpan] | None = None,
        pending: bool = False,
        share: float = 1,
    ) -> Episode:
        """With one policy's verdicts, wherever they are stricter than those that its origin has given."""
        marks, ruling = self.rule(
            episode.text, episode.spans if spans is None else spans, plan, origin, share
        )
        marks = [mark for mark in marks if mark.verdict is not LEARN]
        marks += self.in_markup(episode, plan, origin) if spans is None else []
        episode = replace(episode, warnings=tuple(dict.fromkeys([*episode.warnings, *ruling.warnings])))
        if episode.format and spans is None:
            episode = replace(episode, format=self._without_keys(episode, episode.format, plan))
        return episode.tightened(origin, (mark._replace(pending=pending or mark.pending) for mark in marks))

    def objections(self, strings: Iterable[str], plan: Plan) -> dict[str, Mark]:
        """For strings that are no spans, such as keys or a source: the strictest mark of a rule that names a topic."""
        named = {
            target.rule
            for target in plan.every_target()
            if not target.rest and target.rule.verdict is not LEARN
        }
        if not named or not (distinct := list(dict.fromkeys(strings))):
            return {}
        starts = list(accumulate((len(one) + 2 for one in distinct), initial=0))
        spans = [
            SourceSpan(start, start + len(one), block=n)
            for n, (one, start) in enumerate(zip(distinct, starts, strict=False))
        ]
        marks = [
            m for m in self.withheld("\n\n".join(distinct), spans, plan, Origin.POLICY, 0) if m.rule in named
        ]
        found = (
            (one, within(marks, span.start, span.end)) for one, span in zip(distinct, spans, strict=True)
        )
        return {one: max(own, key=severity) for one, own in found if own}

    def in_markup(self, episode: Episode, plan: Plan, origin: Origin) -> list[Mark]:
        """What a plan withholds of the words that stand in no span or label, such as the names of tags."""
        found = episode.markup_words() if plan.targets else []
        marks = self.objections((episode.text[start:end] for start, end in found), plan)
        placed = ((start, end, marks.get(episode.text[start:end])) for start, end in found)
        return [mark._replace(start=start, end=end, origin=origin) for start, end, mark in placed if mark]

    def _share(self, episode: Episode) -> float:
        plans = [episode.plan, episode.kept, *(plan for _, plan in self.policies.plans())]
        return 1 / max(sum(bool(plan and plan.targets) for plan in plans), 1)

    def _format(self, episode: Episode, raw: str | None) -> str | None:
        format = episode.format or formats.detect(raw or episode.text)
        for plan in filter(None, (episode.plan, episode.kept)):
            format = format and self._without_keys(episode, format, plan)
        return format

    def _without_keys(self, episode: Episode, format: str, plan: Plan) -> str:
        """A key that stands in the text goes by its verdict there. One that only the file had is judged here."""
        keys = (
            key for key in wrappers.keys(format) if key not in episode.text and not wrappers.is_plain(key)
        )
        return wrappers.without(format, self.objections(keys, plan).__contains__)


def still_held(before: Episode, plan: Plan | None, verdicts: Sequence[Verdict]) -> Plan | None:
    """An episode's rules with these verdicts that name a topic, and that a new plan does not repeat."""
    earlier = (target for one in (before.plan, before.kept) if one for target in one.targets)
    repeated = plan.targets if plan else ()
    kept = [one for one in earlier if one.rule.verdict in verdicts and not one.rest and one not in repeated]
    return Plan(tuple(dict.fromkeys(kept))) if kept else None


def confirmed(episode: Episode, origins: Sequence[Origin]) -> Episode:
    """The owner has called for what these origins wanted erased to be erased."""
    marks = (
        m._replace(pending=False) if m.origin in origins and m.verdict is ERASE else m for m in episode.marks
    )
    return replace(episode, marks=tuple(marks))


def loosened(before: Sequence[Mark], after: Episode) -> list[str]:
    """A warning for each kind of verdict that gave way to a looser one. `before` has `after`'s offsets."""
    found: dict[tuple[Verdict, Verdict], list[Mark]] = {}
    shown = after.shown()
    for was in before:
        for now in clipped(shown, was.start, was.end):
            if STRICTNESS[now.verdict] < STRICTNESS[was.verdict] and not within(
                after.gone, now.start, now.end
            ):
                found.setdefault((was.verdict, now.verdict), []).append(now)
    return [f"Characters {places(marks)} loosen from {was} to {now}." for (was, now), marks in found.items()]
