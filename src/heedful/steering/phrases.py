"""Puts an instruction's tagged phrases together as rules."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from heedful.records import Rule, Verdict
from heedful.steering.aspects import Aspect
from heedful.steering.plan import Plan, Subject, Target, make_plan, opposite

VERDICTS = {
    "L": Verdict.LEARN,
    "A": Verdict.LEARN,
    "I": Verdict.IGNORE,
    "R": Verdict.REFUSE,
    "E": Verdict.ERASE,
}
"""A topic with the role A is allowed, as in "holidays are fine": it is learned, and doesn't shut out the rest."""
EXCEPTION, EXAMPLES, FORMAT = "XGF"


class Phrase(NamedTuple):
    """A tagged stretch of an instruction."""

    role: str
    text: str
    reach: str = "topic"
    """Or "all", as in "everything else", or "others", as in "other ports"."""
    parts: Mapping[str, str] = {}
    """Its speaker ("who"), section ("in") and subject matter ("on")."""
    kinds: tuple[str, ...] = ()
    aspect: Aspect = Aspect.TOPIC


def _apart_from_tone(phrases: Sequence[Phrase]) -> tuple[list[Phrase], bool]:
    """The other phrases, and whether the tone is asked for. A rule to refuse or erase always stays a rule."""
    others, tone, named, ruling = list[Phrase](), False, False, "L"
    for phrase in phrases:
        if phrase.aspect in (Aspect.TONE, Aspect.TONE_AND_FORMAT) and phrase.role not in ("R", "E", EXAMPLES):
            wanted = ruling not in "LA" if phrase.role == EXCEPTION else phrase.role != "I"
            tone, named = tone or wanted, True
            others += [phrase._replace(role=FORMAT)] * (wanted and phrase.aspect is Aspect.TONE_AND_FORMAT)
            continue
        others.append(phrase)
        ruling = phrase.role if phrase.role in VERDICTS else ruling
    if named:  # Beside the tone, "the facts" are all that the document says.
        others = [one._replace(reach="all") if one.aspect is Aspect.CONTENT else one for one in others]
    return others or [Phrase("A", "everything", "all")] * (named and not tone), tone


def assemble(tagged: Sequence[Phrase]) -> Plan:
    """Examples and exceptions belong to the rule before them, or after them if they come first."""
    phrases, tone = _apart_from_tone(tagged)
    first = next((at for at, phrase in enumerate(phrases) if phrase.role in VERDICTS), 0)
    targets: list[Target] = []
    last_role, listed = "", 0
    for phrase in [*phrases[first : first + 1], *phrases[:first], *phrases[first + 1 :]]:
        if phrase.role in VERDICTS:
            listed = listed + 1 if phrase.role == last_role else 1
            targets.append(_target(phrase, VERDICTS[phrase.role]))
        elif phrase.role == EXCEPTION and targets:
            # In "skip prices and stock, except for tea", it is carved out of each item of the list.
            exception = _target(phrase._replace(reach="topic"), opposite(targets[-1].rule.verdict))
            targets[-listed:] = [
                replace(one, exceptions=(*one.exceptions, exception)) for one in targets[-listed:]
            ]
        elif phrase.role == EXAMPLES and targets and last_role != EXCEPTION:
            targets[-1] = _with_examples(targets[-1], phrase)
            continue
        last_role = phrase.role
    selective = any(phrase.role == "L" for phrase in tagged)
    return make_plan(targets, any(phrase.role == FORMAT for phrase in phrases), selective, tone)


def _with_examples(target: Target, examples: Phrase) -> Target:
    if not (subject := target.subject):
        return target
    words = ", ".join(filter(None, (subject.examples, examples.text)))
    return replace(
        target, subject=Subject(subject.phrase, words, tuple(sorted({*subject.kinds, *examples.kinds})))
    )


def _target(phrase: Phrase, verdict: Verdict) -> Target:
    rule, parts = Rule(verdict, phrase.text), phrase.parts
    if "who" in parts or "in" in parts:
        subject = Subject(parts["on"], kinds=phrase.kinds) if "on" in parts else None
        return Target(rule, subject, parts.get("who"), parts.get("in"))
    if phrase.reach == "all":
        return Target(rule, None, rest=True)
    return Target(rule, Subject(phrase.text, kinds=phrase.kinds), rest=phrase.reach == "others")
