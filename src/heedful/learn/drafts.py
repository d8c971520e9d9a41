"""Makes the episode that a write would store. Verdicts are laid one over another: the instruction's, a
person's, the policy's where they are stricter, and last what is gone and can't come back."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from heedful.errors import InputError
from heedful.intake import SourceSpan
from heedful.readers import formats
from heedful.records import STRICTNESS, Rule, Verdict
from heedful.steering import forms
from heedful.steering.gate import Gate
from heedful.steering.marks import JudgedSpan, clip, covering, overlay, redact
from heedful.steering.plan import Plan
from heedful.steering.verdicts import rule_on
from heedful.store.episode import Episode

_CONTEXT = 6
"""Earlier spans that new turns, or an overruled range, are judged beside."""


def _places(marks: Sequence[JudgedSpan]) -> str:
    return ", ".join(f"{mark.start}-{mark.end}" for mark in marks[:8]) + " and more" * (len(marks) > 8)


class Drafter:
    """No warning quotes the document, since warnings are stored."""

    def __init__(self, gate: Gate, policy: str | None) -> None:
        self._gate = gate
        self._policy = None if policy is None else gate.parse(policy)

    def plan(self, instruction: str | None) -> Plan:
        return Plan() if instruction is None else self._gate.parse(instruction)

    def judge(self, episode: Episode, raw: str | None = None, gone: Sequence[JudgedSpan] = ()) -> Episode:
        """Give verdicts to all of an episode's text. `raw` is the file as it was written."""
        plan = self.plan(episode.instruction)
        marks, warnings = self._marks(episode, plan, episode.spans, whole=True)
        format = (episode.format or formats.detect(raw or episode.text)) if plan.adopt else None
        if format:
            format = _without_forms(format, self._rules(plan))
        elif plan.adopt:
            warnings.append("No wrapper (JSON, YAML, CSV, TOML or tags) was found, so no format was adopted.")
        judged = replace(episode, format=format, warnings=(*episode.warnings, *warnings))
        return _seal(judged, overlay(episode.text, marks, gone), self._rules(plan))

    def extend(self, episode: Episode, start: int) -> Episode:
        """Judge the text from `start` on, and leave the earlier verdicts as they are."""
        plan, first = self.plan(episode.instruction), sum(span.start < start for span in episode.spans)
        marks, warnings = self._marks(episode, plan, episode.spans[max(first - _CONTEXT, 0) :], start=start)
        rules = (*episode.rules, *self._rules(plan))
        return _seal(replace(episode, warnings=tuple(warnings)), [*episode.marks, *marks], rules)

    def overrule(self, episode: Episode, mark: JudgedSpan) -> tuple[Episode, list[str]]:
        text, gone, warnings = episode.text, episode.gone(), []
        lost = [
            one
            for one in clip(gone, mark.start, mark.end)
            if STRICTNESS[one.verdict] > STRICTNESS[mark.verdict]
        ]
        if lost and not any(map(str.isalnum, text[mark.start : mark.end])):
            raise InputError(
                "That text is no longer held, so it can't be brought back. Learn the document again."
            )
        if lost:
            warnings.append(f"Characters {_places(lost)} are no longer held, and stay as they are.")
        marks = overlay(text, episode.marks, [mark])
        if self._policy and mark.verdict is not Verdict.ERASE:
            near = [
                n for n, span in enumerate(episode.spans) if span.start < mark.end and mark.start < span.end
            ]
            spans = episode.spans[max(near[0] - _CONTEXT, 0) : near[-1] + _CONTEXT] if near else ()
            # What the policy said when all of the document was in view still stands.
            standing = [one for one in episode.marks if one.rule in self._policy.rules]
            ruled = overlay(
                text,
                rule_on(text, spans, self._policy, self._gate, standing=True).marks,
                standing,
                stricter=True,
            )
            held = [
                m
                for m in clip(ruled, mark.start, mark.end)
                if STRICTNESS[m.verdict] > STRICTNESS[mark.verdict]
            ]
            if held:
                warnings.append(f"The policy is stricter on characters {_places(held)}, and wins there.")
            marks = overlay(text, marks, held, stricter=True)
        changed = replace(episode, overrules=tuple(overlay(text, episode.overrules, [mark])))
        return _seal(changed, overlay(text, marks, gone), (*episode.rules, *self._rules(Plan()))), warnings

    def admit(self, episode: Episode) -> Episode:
        """An imported episode keeps its verdicts, unless the policy's are stricter."""
        ruled = (
            rule_on(episode.text, episode.spans, self._policy, self._gate, standing=True).marks
            if self._policy
            else []
        )
        marks = overlay(episode.text, episode.marks, ruled, stricter=True)
        return _seal(episode, marks, (*episode.rules, *self._rules(Plan())))

    def _rules(self, plan: Plan) -> tuple[Rule, ...]:
        return (*plan.rules, *(self._policy.rules if self._policy else ()))

    def _marks(
        self, episode: Episode, plan: Plan, spans: Sequence[SourceSpan], whole: bool = False, start: int = 0
    ) -> tuple[list[JudgedSpan], list[str]]:
        text = episode.text
        ruling = rule_on(text, spans, plan, self._gate, standing=not whole)
        marks, doubts = overlay(text, ruling.marks, episode.overrules), ruling.doubts
        warnings = [
            f'The rule "{rule.verdict}: {rule.topic}" matched nothing.' for rule in ruling.unmatched if whole
        ]
        if self._policy:
            ruled = rule_on(text, spans, self._policy, self._gate, standing=True)
            strict = [mark for mark in ruled.marks if mark.verdict is not Verdict.LEARN]
            marks, doubts = (
                overlay(text, marks, strict, stricter=True),
                sorted(doubts + ruled.doubts, key=lambda m: m.start),
            )
        marks = clip(marks, start, len(text))
        if doubts := [
            m for m in doubts if (now := covering(marks, m.start)) and now.verdict is Verdict.IGNORE
        ]:
            warnings.append(
                f"Characters {_places(doubts)} may be something to erase or refuse. In doubt they were withheld, "
                "but they are still stored: overrule them to settle it."
            )
        if (plan.targets or (self._policy and self._policy.targets)) and not self._gate.reads(text[start:]):
            warnings.append(
                "This text does not seem to be English, the only language that the built-in gate reads."
            )
        return marks, warnings


def _without_forms(format: str, rules: Iterable[Rule]) -> str:
    """A wrapper keeps its keys, and a key can be an e-mail address."""
    for rule in (rule for rule in rules if rule.verdict is Verdict.ERASE):
        for start, end in reversed(forms.find(rule.topic, format)):
            format = f"{format[:start]}key{start}{format[end:]}"
    return format


def _seal(episode: Episode, marks: Sequence[JudgedSpan], rules: Iterable[Rule]) -> Episode:
    """Put placeholders for what is not to be held."""
    known = dict.fromkeys(rules)
    named = tuple(mark if mark.rule in known else mark._replace(rule=None) for mark in marks)
    sealed = replace(episode, marks=named, rules=tuple(known))
    return replace(sealed, text=redact(sealed.text, sealed.gone()))


def loosened(before: Episode, after: Episode) -> list[str]:
    """A warning for each kind of verdict that gave way to a looser one."""
    found: dict[tuple[Verdict, Verdict], list[JudgedSpan]] = {}
    for mark in overlay(after.text, after.marks, before.marks, stricter=True):
        now = covering(after.marks, mark.start)
        if now and STRICTNESS[now.verdict] < STRICTNESS[mark.verdict]:
            found.setdefault((mark.verdict, now.verdict), []).append(mark)
    return [f"Characters {_places(marks)} loosen from {was} to {now}." for (was, now), marks in found.items()]
