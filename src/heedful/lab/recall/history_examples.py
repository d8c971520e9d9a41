"""Makes the judges' examples from histories: each question's answers, and wrong statements that are hard to tell."""

import random
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from heedful.lab.recall.examples import Example
from heedful.lab.recall.histories import History, Question, answering, statements
from heedful.models.encoder import DEFAULT_ENCODER, open_encoder
from heedful.recall.judge import open_judge, open_quick_judge
from heedful.recall.query import asks_when_it_happened
from heedful.recall.statements import Relation, Statement

SKIMMED, JUDGED = 22, 4
"""In the search for mistakes, the quick judge reads so many wrong statements, and the judge so many of those."""
EASY = -2.5
"""The log-odds below which the judge has little left to learn from a wrong statement."""
_SIGNS = {">": Relation.REPLACES, "!": Relation.ENDS, "=": Relation.REPEATS, "+": Relation.ADDS}


class _Asked(NamedTuple):
    """A question, with its history's statements."""

    question: Question
    plain: list[Statement]
    said: list[Statement]
    """As they are read for this question, which may be with their dates."""
    vectors: np.ndarray
    right: list[int]
    wrong: list[int]
    """Rows, with those most like the question first. A statement that echoes an answer is neither."""

    def answers(self) -> Iterator[Example]:
        """Each answer, and how it bears on the one before."""
        text, values, signs, _ = self.question
        for row, value, sign in zip(self.right, values, [">", *signs], strict=False):
            if sign != "!":
                yield Example(text, self.said[row], True, value)
        for (first, second), sign in zip(pairwise(self.right), signs, strict=True):
            if sign in _SIGNS:
                yield Example(text, self.plain[second], _SIGNS[sign], earlier=self.plain[first])

    def misses(self, rows: Sequence[int], of: int) -> list[Example]:
        return [Example(self.question.text, self.said[row], False, weight=of**-0.5) for row in rows]

    def unrelated(self, earlier: int, later: int) -> Example:
        return Example(self.question.text, self.plain[later], Relation.UNRELATED, earlier=self.plain[earlier])

    def skim(self, rows: Sequence[int]) -> list[int]:
        """Those that the shipped quick judge likes best first, as it would hand them to the judge."""
        odds = open_quick_judge().odds([(self.question.text, self.said[row]) for row in rows])
        return [row for _, row in sorted(zip(odds, rows, strict=True), reverse=True)]

    def after_answers(self) -> list[int]:
        """For each answer, the wrong statement that its speaker says next, and the later one most like it."""
        found = []
        for row in self.right:
            later = sorted(one for one in self.wrong if one > row)
            found += [one for one in later if self.plain[one].speaker == self.plain[row].speaker][:1]
            found += sorted(later, key=lambda one: -self.vectors[one] @ self.vectors[row])[:1]
        return found


def _asked(history: History, rng: random.Random) -> Iterator[_Asked]:
    """Its questions, and one for each replaced value. Every value answers that too: their order settles which."""
    encoder, days = open_encoder(DEFAULT_ENCODER), list(statements(history))
    plain, dated = [one for one, _ in days], [one.dated(day) if day else one for one, day in days]
    former = [one._replace(text=rng.choice(one.former)[0]) for one in history.questions if one.former]
    questions = history.questions + former
    vectors = encoder.encode([f"{one.context}: {one.text}".removeprefix(": ") for one in plain])
    for question, vector in zip(questions, encoder.encode([one.text for one in questions]), strict=True):
        likeness, said = vectors @ vector, dated if asks_when_it_happened(question.text) else plain
        wrong = [
            row
            for row in sorted(range(len(said)), key=lambda row: -likeness[row] - 0.25 * rng.random())
            if not any(value.lower() in said[row].text.lower() for value in question.values)
        ]
        yield _Asked(question, plain, said, vectors, answering(question, plain), wrong)


def examples(
    histories: Iterable[History], rng: random.Random, misses: int, skimmed: int
) -> Iterator[Example]:
    """Each question with its answers, and with `misses` of the wrong statements that search would bring.

    With `skimmed`, the quick judge picks those from so many.
    """
    for history in histories:
        for asked in _asked(history, rng):
            right, wrong = asked.right, asked.skim(asked.wrong[:skimmed]) + asked.wrong[skimmed:]
            yield from asked.answers()
            yield from asked.misses(wrong[: misses + (not right)], misses)
            if history.sittings[0][0] and (later := [row for row in wrong if right and row > right[0]]):
                yield asked.unrelated(right[0], rng.choice(later[:misses]))


def mistakes(history: History, seed: int) -> list[Example]:
    """Each question with its answers, and with what the shipped judges most take for an answer or for a change."""
    rng, judge, found = random.Random(seed), open_judge(), list[Example]()
    for asked in _asked(history, rng):
        text, following = asked.question.text, asked.after_answers()
        skimmed = asked.skim(list(dict.fromkeys([*following, *asked.wrong]))[:SKIMMED])
        odds = {row: judge.odds(text, asked.said[row]) for row in skimmed[:JUDGED]}
        wrong = sorted(odds, key=lambda row: -odds[row])
        found += [
            *asked.answers(),
            *asked.misses(wrong[:1] + [row for row in wrong[1:3] if odds[row] > EASY], 2),
        ]
        changes = [
            asked.unrelated(max(earlier), row)
            for row in dict.fromkeys([*wrong[:2], *following[-2:]])
            if history.sittings[0][0] and (earlier := [one for one in asked.right if one < row])
        ]
        if changes:
            found.append(min(changes, key=_chance_of_unrelated))
    return found


def _chance_of_unrelated(one: Example) -> float:
    assert one.earlier
    return float(open_judge().relation(one.question, one.earlier, one.statement)[Relation.UNRELATED])


def distractions(histories: Sequence[History], rng: random.Random) -> Iterator[Example]:
    """A statement that answers or changes one thing, put to a question about another."""
    while True:
        history = rng.choice(histories)
        answered, said = (
            [one for one in history.questions if one.values],
            [one for one, _ in statements(history)],
        )
        if len(answered) < 2:
            continue
        question, other = rng.sample(answered, 2)
        first, last = (
            next(one for one in said if value in one.text) for value in (question.values[0], other.values[-1])
        )
        if any(value.lower() in last.text.lower() for value in question.values):
            continue
        if history.sittings[0][0] and said.index(first) < said.index(last) and rng.random() < 0.4:
            yield Example(question.text, last, Relation.UNRELATED, earlier=first)
        else:
            yield Example(question.text, last, False)
