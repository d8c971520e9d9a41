"""Scores each token of a document against several topics in one pass, with the text around it in view."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from heedful.models import hub
from heedful.models.catalog import DEBERTA_BASE, WEIGHTS
from heedful.models.runtime import Model
from heedful.steering import windows
from heedful.steering.gate import GateSpan, Progress, Scores, Value

TOPICS_A_PASS = 6
FAINT = 0.05
"""A word that is less likely than this to be a value is not reported."""
_WORD = re.compile(r"[^\s\"“”`()\[\]<>=,;|]+")
_EDGES = re.compile(r"[*'‘]*(.*?)(?:['’]s)?[.:?*'’]*", re.S)


def _chance(odds: np.ndarray) -> np.ndarray:
    return 1 / (1 + np.exp(-np.clip(odds, -30, 30)))


def _values(tokens: windows.Tokens, text: str, chances: np.ndarray) -> Iterator[Value]:
    """Whole words, each as likely as its likeliest token."""
    if chances.max() < FAINT:
        return
    starts, ends = np.array(tokens.offsets).T
    for word in _WORD.finditer(text):
        bare = _EDGES.fullmatch(text, *word.span())
        start, end = bare.span(1) if bare else word.span()
        chance = chances[(starts < end) & (start < ends)].max(initial=0)
        if chance >= FAINT and any(map(str.isalnum, text[start:end])):
            yield Value(tokens.row, start, end, float(chance))


class Tagger:
    def __init__(self, weights: Path) -> None:
        self._model = Model(DEBERTA_BASE, weights)

    def score(
        self, topics: Sequence[str], spans: Sequence[GateSpan], progress: Progress | None = None
    ) -> list[Scores]:
        tokenizer = self._model.tokenizer
        covers, whole = np.zeros((2, len(topics), len(spans)))
        values: list[list[Value]] = [[] for _ in topics]
        for context, scored in windows.cut(list(windows.tokenize(tokenizer, spans)), spans):
            for first in range(0, len(topics), TOPICS_A_PASS):
                window = windows.window(tokenizer, context, scored, topics[first : first + TOPICS_A_PASS])
                for topic, odds in enumerate(self._odds(window), first):
                    for tokens, place in window.spans:
                        row, own = tokens.row, _chance(odds[place].mean(0))
                        if own[0] > covers[topic, row]:  # A very long span comes in several parts.
                            covers[topic, row], whole[topic, row] = own[:2]
                        values[topic] += _values(tokens, spans[row].text, _chance(odds[place, 2]))
            if progress:
                progress(scored[-1].row + 1, len(spans))
        return [Scores(*one) for one in zip(covers, whole, values, strict=True)]

    def _odds(self, window: windows.Window) -> np.ndarray:
        """(topics, tokens, 3): that the token's span is covered, that all of that span is meant, that it is a value."""
        states = self._model.states([window.ids])[0]
        topics = np.stack([states[place].mean(0) for place in window.topics])
        a, b = np.split(self._model.linear("head.token", states)[None], 2, -1)
        c, d = np.split(self._model.linear("head.topic", topics)[:, None], 2, -1)
        return self._model.linear("head.out", np.concatenate([np.maximum(a + c, 0), b * d], -1))


@hub.once
def open_tagger() -> Tagger:
    return Tagger(WEIGHTS / "tagger.safetensors")
