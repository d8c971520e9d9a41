"""Finds the stored documents that a text may be: itself again, a copy, or a file under its old name."""

import re
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from heedful.learn.drafts import Drafter
from heedful.store.episode import Episode, words_left
from heedful.store.verdicts import ERASE, Origin, within

TELLING = 4
"""With fewer words left than this, what was erased could as well have been another text of that length."""
ALIKE = 0.5
"""The share of words that a file has in common with its old self, if it was renamed and edited too."""


def is_telling(stored: Episode) -> bool:
    return not stored.gone or words_left(stored.text) >= TELLING


def is_known(stored: Episode, text: str) -> bool:
    """Whether enough of a document is left to say, with no model, that it is this text."""
    return stored.could_be(text) and is_telling(stored)


def first_twin(drafter: Drafter, given: Episode, candidates: Iterable[Episode]) -> Episode | None:
    """The one that is this text. Where little is left of one, its rules must erase the same of this text."""
    unsure = []
    for stored in candidates:
        if is_known(stored, given.text):
            return stored
        unsure += [stored] * stored.could_be(given.text)
    erased: dict[object, str] = {}
    for stored in unsure:
        if (rules := (stored.instruction, stored.plan, stored.kept, stored.archive)) not in erased:
            same = replace(given, instruction=stored.instruction, plan=stored.plan, archive=stored.archive)
            same = drafter.instructed(same, stored.instruction, stored.kept)
            erased[rules] = drafter.cover(drafter.judge(same)).sealed().text
        if erased[rules] == stored.text:
            return stored
    return next(filter(_erased_by_hand, unsure), None)


def _erased_by_hand(stored: Episode) -> bool:
    """No rule can recognise such a text, so its length must do.

    A revision can leave many notes with no word at all, and those would turn away every later note of their lengths.
    """
    ruled = [
        m
        for origin in Origin
        if origin is not Origin.PERSON
        for m in stored.layer(origin)
        if m.verdict is ERASE
    ]
    return any(
        (mark.origin is Origin.PERSON and not any(within([other], mark.start, mark.end) for other in ruled))
        or (mark.origin is Origin.REVISION and words_left(stored.text))
        for mark in stored.gone
    )


def is_gone(path: str) -> bool:
    """Whether there is no such file. One that can't be looked at may be there still."""
    try:
        Path(path).lstat()
    except (FileNotFoundError, NotADirectoryError):
        return True
    except OSError:
        pass
    return False


def _words(text: str) -> frozenset[str]:
    return frozenset(re.findall(r"\w+", text))


class Lookalikes:
    """Some documents, among which to find the one that a text came from."""

    def __init__(self, episodes: Iterable[Episode]) -> None:
        self._words = [(episode, _words(episode.text)) for episode in episodes]

    def closest(self, text: str) -> tuple[float, Episode] | None:
        """With its likeness: 1 for the same text."""
        if same := next((one for one, _ in self._words if one.could_be(text)), None):
            return 1.0, same
        own = _words(text) if self._words else frozenset()
        scored = ((_likeness(one, words, own), one) for one, words in self._words)
        best = max(scored, key=lambda pair: pair[0], default=None)
        return best if best and best[0] >= ALIKE else None


def _likeness(stored: Episode, words: frozenset[str], own: frozenset[str]) -> float:
    """The erased part of the stored text can't be compared, so as large a part of the other is not counted."""
    left = 1 - sum(mark.end - mark.start for mark in stored.gone) / len(stored.text)
    return min(len(words & own) / max((len(words) + left * len(own)) / 2, 1), 0.99)
