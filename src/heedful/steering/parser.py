"""Reads an instruction by tagging its words: where each topic is, and what is asked of it."""

import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from tokenizers import Tokenizer

from heedful.intake import Range
from heedful.models import hub
from heedful.models.catalog import DEBERTA_BASE, WEIGHTS
from heedful.models.runtime import Model
from heedful.steering.aspects import aspects
from heedful.steering.personal_data import KINDS
from heedful.steering.phrases import EXAMPLES, EXCEPTION, FORMAT, VERDICTS, Phrase, assemble
from heedful.steering.plan import Plan

HEADS: dict[str, tuple[str | None, ...]] = {
    "edge": ("outside", "begins", "continues"),
    "role": (*VERDICTS, EXCEPTION, EXAMPLES, FORMAT),
    "reach": ("topic", "all", "others"),
    "part": (None, "who", "in", "on"),
}
WINDOW = 90
"""Words read at a time. A longer instruction is read a few sentences at a time."""
TOUCHING = 4.0
"""The log-odds against a phrase that begins right after another on its line, which is rare."""
_WORD = re.compile(r"\w+(?:-\w+)*(?:['’]\w{2,}|['’][tdm])?|['’]s\b|\S")


def split(instruction: str) -> list[Range]:
    return [word.span() for word in _WORD.finditer(instruction)]


def spell(text: str, words: Sequence[Range]) -> list[str]:
    """The words as the model sees them. A line break, which its tokenizer drops, becomes a bar."""
    shouting = sum(map(str.isupper, text)) > sum(map(str.islower, text))
    shown = [text[a:b].replace("’", "'") for a, b in words]
    for number in range(1, len(words)):
        if "\n" in text[words[number - 1][1] : words[number][0]] and shown[number - 1] not in ".!?:;,":
            shown[number - 1] += " |"
    return [word.lower() for word in shown] if shouting else shown


def encode(tokenizer: Tokenizer, words: Sequence[str]) -> tuple[list[int], list[int]]:
    """The tokens, and each word's first."""
    encoding = tokenizer.encode([word[:24] for word in words], is_pretokenized=True)
    found = {word: at for at, word in reversed(list(enumerate(encoding.word_ids))) if word is not None}
    return encoding.ids, [found.get(word, 0) for word in range(len(words))]


def _stretches(edges: np.ndarray, spelt: Sequence[str]) -> list[slice]:
    """The likeliest tagging in which nothing continues without having begun."""
    best, paths = [0.0, -1e9, -1e9], [[], [], []]  # type: list[float], list[list[int]]
    for scores, previous in zip(edges.tolist(), ["", *spelt], strict=False):
        touching = 0 if previous.endswith("|") else TOUCHING
        ways = np.array(best) - [[0, 0, 0], [0, touching, touching], [np.inf, 0, 0]]  # (tag, tag before)
        best = (ways.max(1) + scores).tolist()
        paths = [[*paths[old], tag] for tag, old in enumerate(ways.argmax(1))]
    found: list[slice] = []
    for at, tag in enumerate(paths[max(range(3), key=best.__getitem__)]):
        if tag:
            found.append(slice(at if tag == 1 else found.pop().start, at + 1))
    return found


def _phrase(text: str, words: Sequence[Range], scores: dict[str, np.ndarray]) -> Phrase:
    """`scores` are for these words alone."""
    parts, labels = {}, [HEADS["part"][tag] for tag in scores["part"].argmax(-1)]
    for name in filter(None, labels):
        own = [word for word, label in zip(words, labels, strict=True) if label == name]
        parts[name] = text[own[0][0] : own[-1][1]]
    role, reach = (str(HEADS[name][scores[name].sum(0).argmax()]) for name in ("role", "reach"))
    kinds = tuple(kind for kind, odds in zip(KINDS, scores["kinds"].mean(0), strict=True) if odds > 0)
    return Phrase(role, " ".join(text[words[0][0] : words[-1][1]].split()).strip(",;: "), reach, parts, kinds)


class Parser:
    def __init__(self, weights: Path) -> None:
        self._model = Model(DEBERTA_BASE, weights)

    def parse(self, instruction: str) -> Plan:
        phrases = self.phrases(instruction)
        named = zip(phrases, aspects([phrase.text for phrase in phrases]), strict=True)
        return assemble([phrase._replace(aspect=aspect) for phrase, aspect in named])

    def phrases(self, instruction: str) -> list[Phrase]:
        words, found = split(instruction), []
        spelt = spell(instruction, words)
        while words:
            stops = [at + 1 for at, word in enumerate(spelt[:WINDOW]) if word[-1] in ".!?|"]
            cut = stops[-1] if len(words) > WINDOW and stops else WINDOW
            found += self._tag(instruction, words[:cut], spelt[:cut])
            words, spelt = words[cut:], spelt[cut:]
        return [phrase for phrase in found if any(map(str.isalnum, phrase.text))]

    def _tag(self, text: str, words: Sequence[Range], spelt: Sequence[str]) -> list[Phrase]:
        ids, firsts = encode(self._model.tokenizer, spelt)
        states = self._model.states([ids])[0][firsts]
        scores = {name: self._model.linear(f"heads.{name}", states) for name in (*HEADS, "kinds")}
        return [
            _phrase(text, words[stretch], {name: own[stretch] for name, own in scores.items()})
            for stretch in _stretches(scores["edge"], spelt)
        ]


@hub.once
def open_parser() -> Parser:
    return Parser(WEIGHTS / "parser.safetensors")
