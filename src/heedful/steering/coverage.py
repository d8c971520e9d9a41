"""How surely each rule covers each passage, as log-odds: the gate's scores, with conditions and forms."""

import re
from bisect import bisect_right
from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np

from heedful.intake import Range
from heedful.records import Verdict
from heedful.steering import forms
from heedful.steering.gate import Gate
from heedful.steering.passages import Layout
from heedful.steering.plan import Subject, Target
from heedful.text.terms import terms, words

CERTAIN = 7.0
LEAN = {Verdict.LEARN: 0.5, Verdict.IGNORE: -0.5}
"""Added to a rule's odds: a wanted fact that is missed costs more than a dull one that is kept."""
STANDING = 0.5
"""Taken from the odds of a policy's rules, and a chat's: they were not written with this text in view."""
_ROLES = (
    {"i", "me", "my", "user", "human", "customer", "caller", "client", "guest", "patient"},
    {"you", "your", "assistant", "ai", "bot", "chatbot", "model", "agent", "support", "rep", "operator"},
    {"doctor", "dr", "physician", "gp"},
)
_CODE = re.compile(r"\b([A-Z]{1,3})-?(\d+)\b")
_FILLER = set(terms("section part chapter heading paragraph list one version"))


class Coverage(NamedTuple):
    odds: np.ndarray  # (passages,)
    forms: list[Range]
    """What the rule names, found by form."""
    formed: frozenset[int]
    """The rows that hold one of those."""


def _speakers(name: str, labels: Collection[str]) -> set[str]:
    named = {label for label in labels if set(terms(name)) & set(terms(label))}
    roles = [role for role in _ROLES if role & {word.removesuffix("s") for word in words(name)}]
    return named or {label for label in labels if any(role & set(words(label)) for role in roles)}


def _sections(name: str, labels: Collection[str], exactly: bool = False) -> set[str]:
    """The headings that have all of a name's words, perhaps cut short; `exactly`, and at most one more."""
    wanted, found = set(terms(name)) - _FILLER, set()
    for label in labels if wanted else ():
        own = set(terms(label)) - _FILLER
        fits = all(
            any(term == word or (len(word) > 3 and term.startswith(word)) for term in own) for word in wanted
        )
        if fits and (not exactly or sum(not term.isdigit() for term in own - wanted) <= 1):
            found.add(label)
    return found


class Covering:
    """Asks the gate once, about every subject that the targets need."""

    def __init__(self, gate: Gate, targets: Sequence[Target], layout: Layout, standing: bool) -> None:
        self._layout, self._standing = layout, standing
        subjects = list(dict.fromkeys(subject for target in targets for subject in self._subjects(target)))
        chances = gate.match(subjects, layout.passages) if subjects else np.empty((0, 0))
        chances = np.clip(chances, 1e-3, 1 - 1e-3)
        self._odds = dict(zip(subjects, np.log(chances / (1 - chances)).T, strict=True))
        self._starts = [span.start for span in layout.spans]

    def _subjects(self, target: Target) -> list[Subject]:
        layout, wanted = self._layout, [target.subject] if target.subject else []
        if target.speaker and not _speakers(target.speaker, layout.speakers):
            wanted.append(Subject(target.speaker if layout.speakers else target.rule.topic))
        if target.section and not _sections(target.section, layout.sections):
            wanted.append(Subject(target.section))
        return wanted

    def of(self, target: Target) -> Coverage:
        layout = self._layout
        odds = self._odds[target.subject].copy() if target.subject else np.full(len(layout.passages), CERTAIN)
        odds += LEAN.get(target.rule.verdict, 0) - STANDING * self._standing
        if target.subject:
            odds = self._with_cells(self._with_headings(odds, target), target.subject)
            odds = self._with_codes(odds, target.subject)
        found: list[Range] = []
        if target.subject and target.subject.examples:
            bare = target.subject.examples == target.subject.phrase  # A name: one like it is another.
            odds = np.where(self._exemplified(target.subject.examples), np.maximum(odds, 3), odds - 4 * bare)
        if target.subject and target.rule.verdict is not Verdict.LEARN:
            if forms.only_forms(target.subject.phrase):
                named = [one.kind == "label" and one.text not in layout.sections for one in layout.passages]
                odds -= [
                    0 if ok or forms.could_hold(one.text) else 5
                    for ok, one in zip(named, layout.passages, strict=True)
                ]
            for topic in filter(None, (target.subject.phrase, target.subject.examples)):
                found += forms.find(topic, layout.text)
        condition = np.minimum(self._by_speaker(target), self._by_section(target))
        found = [at for at in forms.merged(found) if all(condition[row] > 0 for row in self.rows(at))]
        formed = frozenset(row for at in found for row in self.rows(at))
        return Coverage(np.minimum(odds, condition), found, formed)

    def rows(self, at: Range) -> list[int]:
        """The rows of the clauses that a range touches."""
        first, last = (bisect_right(self._starts, offset) for offset in (at[0], at[1] - 1))
        parts = [part for parts in self._layout.parts[max(first - 1, 0) : last] for part in parts]
        return [row for (start, end), row in parts if start < at[1] and at[0] < end]

    def _with_headings(self, odds: np.ndarray, target: Target) -> np.ndarray:
        """A topic that is one section's very name covers that section, and seldom the others."""
        layout = self._layout
        under = self._under(
            _sections(target.subject.phrase if target.subject else "", layout.sections, exactly=True)
        )
        inside = under[: len(layout.spans)]
        if not inside.any() or inside.all() or forms.only_forms(target.rule.topic):
            return odds
        elsewhere = odds - 1.5 * (target.rule.verdict in (Verdict.LEARN, Verdict.IGNORE))
        return np.where(under, np.maximum(odds, 2.5), elsewhere)

    def _with_codes(self, odds: np.ndarray, subject: Subject) -> np.ndarray:
        """To a model, K4 and K9 or Q1 and Q3 look alike. A passage that has only the other is not meant."""
        for letters, digits in _CODE.findall(subject.phrase.upper()):
            for row, passage in enumerate(self._layout.passages):
                numbers = {number for same, number in _CODE.findall(passage.text.upper()) if same == letters}
                odds[row] -= 4 * bool(numbers and digits not in numbers)
        return odds

    def _with_cells(self, odds: np.ndarray, subject: Subject) -> np.ndarray:
        """A topic such as "winter tours" picks the rows that have Winter in some column, from those that don't."""
        layout, asked = self._layout, set(terms(subject.phrase))
        if forms.only_forms(subject.phrase):
            return odds
        holding = {row for row, value in layout.values.items() if value and value <= asked}
        names = {layout.columns[row] for row in holding}
        for row, parts in enumerate(layout.parts if holding else ()):
            rows = [part for _, part in parts]
            if holding.isdisjoint(rows) and any(layout.columns.get(part) in names for part in rows):
                odds[[row, *rows]] = np.minimum(odds[[row, *rows]], -3)
            elif not holding.isdisjoint(rows):
                odds[row] += 1.5
        return odds

    def _under(self, sections: Collection[str]) -> np.ndarray:
        layout = self._layout
        under = np.zeros(len(layout.passages), dtype=bool)
        for row, span in enumerate(layout.spans if sections else ()):
            if any(layout.words(above) in sections for above in span.headings):
                under[[row, *(part for _, part in layout.parts[row])]] = True
        return under

    def _exemplified(self, examples: str) -> list[bool]:
        """Which passages hold one of the names that a rule gives as examples."""
        names = [
            name.strip() for name in re.split(r",|\b(?:and|or)\b", examples) if name.strip()[:1].isupper()
        ]
        pattern = re.compile(rf"\b(?:{'|'.join(map(re.escape, names))})\b")
        return [bool(names and pattern.search(one.text)) for one in self._layout.passages]

    def _nearest(self, name: str, labels: Collection[str]) -> set[str]:
        odds = {label: self._odds[Subject(name)][self._layout.labels[label]] for label in labels}
        return {label for label in labels if odds[label] > max(0, max(odds.values()) - 1)}

    def _by_speaker(self, target: Target) -> np.ndarray:
        layout = self._layout
        if target.speaker is None:
            return np.full(len(layout.passages), CERTAIN)
        if not layout.speakers:  # In prose, who said it is part of what it says.
            return self._odds[Subject(target.rule.topic)]
        named = _speakers(target.speaker, layout.speakers) or self._nearest(target.speaker, layout.speakers)
        return np.array([CERTAIN if one.speaker in named else -CERTAIN for one in layout.passages])

    def _by_section(self, target: Target) -> np.ndarray:
        layout = self._layout
        if target.section is None:
            return np.full(len(layout.passages), CERTAIN)
        named = _sections(target.section, layout.sections) or self._nearest(target.section, layout.sections)
        if not named:
            return self._odds[Subject(target.section)]
        return np.where(self._under(named), CERTAIN, -CERTAIN)
