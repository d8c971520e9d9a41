"""An instruction, once parsed."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from heedful.errors import InputError
from heedful.records import STRICTNESS, Rule, Verdict


@dataclass(frozen=True)
class Subject:
    """What a gate is asked to find in a span."""

    phrase: str
    examples: str = ""
    kinds: tuple[str, ...] = ()
    """The kinds of personal data with a fixed form that it takes in."""

    @property
    def wording(self) -> str:
        return f"{self.phrase}, such as {self.examples}" if self.examples else self.phrase


@dataclass(frozen=True)
class Target:
    """A rule, with all that says which spans it covers. Each part that is given must hold."""

    rule: Rule
    subject: Subject | None
    speaker: str | None = None
    section: str | None = None
    exceptions: tuple["Target", ...] = ()
    rest: bool = False
    """It covers only what no other rule does: "everything else", or "other ports"."""

    @property
    def universal(self) -> bool:
        return self.subject is None and self.speaker is None and self.section is None


@dataclass(frozen=True)
class Plan:
    targets: tuple[Target, ...] = ()
    default: Verdict = Verdict.LEARN
    """For spans that no target covers."""
    default_rule: Rule | None = None
    adopt: bool = False
    """Whether it asks for the document's format."""
    tone: bool = False
    """Whether it asks for the document's tone."""

    def every_target(self) -> Iterator[Target]:
        for target in self.targets:
            yield target
            yield from target.exceptions

    @property
    def rules(self) -> tuple[Rule, ...]:
        found = [target.rule for target in self.every_target()]
        found += [self.default_rule] if self.default_rule else []
        asked = {"the format": self.adopt, "the tone": self.tone}
        return tuple(dict.fromkeys(found + [Rule(Verdict.LEARN, name) for name in asked if asked[name]]))


def opposite(verdict: Verdict) -> Verdict:
    """What an exception to a rule gets."""
    return Verdict.IGNORE if verdict is Verdict.LEARN else Verdict.LEARN


def make_plan(targets: Sequence[Target], adopt: bool, selective: bool, tone: bool = False) -> Plan:
    """An instruction is `selective` if it picks out what to learn. The rest is then ignored, and otherwise learned."""
    if not targets and not adopt and not tone:
        raise InputError(
            "No rule was found in the instruction. Say what to learn, ignore, refuse or never store, as in "
            '"Learn the deadlines. Never store phone numbers."'
        )
    named = [target for target in targets if not target.universal]
    universal = [target for target in targets if target.universal]
    named += [exception for target in universal for exception in target.exceptions]
    if universal:
        rule = max((target.rule for target in universal), key=lambda rule: STRICTNESS[rule.verdict])
        return Plan(tuple(named), rule.verdict, rule, adopt, tone)
    return Plan(tuple(named), Verdict.IGNORE if selective or not named else Verdict.LEARN, None, adopt, tone)


def from_json(record: Mapping[str, Any]) -> Plan:
    """The reverse of `records.plain`. Stores hold this form, so a new field needs a default."""
    default_rule = record["default_rule"] and _rule(record["default_rule"])
    targets = tuple(map(_target, record["targets"]))
    return Plan(targets, Verdict(record["default"]), default_rule, record["adopt"], record.get("tone", False))


def _rule(record: Mapping[str, Any]) -> Rule:
    return Rule(Verdict(record["verdict"]), record["topic"])


def _target(record: Mapping[str, Any]) -> Target:
    subject = record["subject"]
    return Target(
        _rule(record["rule"]),
        subject and Subject(subject["phrase"], subject["examples"], tuple(subject["kinds"])),
        record["speaker"],
        record["section"],
        tuple(map(_target, record["exceptions"])),
        record["rest"],
    )
