"""What each sentence of a user's turn wants of the memory, as a trained model scores it."""

from collections.abc import Sequence
from enum import StrEnum
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

import numpy as np
from tokenizers import Encoding

from heedful.intake.sentences import sentences
from heedful.models import hub
from heedful.models.catalog import MINILM, WEIGHTS
from heedful.models.runtime import Model

TOKENS = 64
"""Of a longer sentence, the model reads the two ends."""
SENTENCES = 12
"""That are read at each end of a turn."""
_END = 4000


class Intent(StrEnum):
    TELL = "tell"
    ASK = "ask"
    """A question, or any request that is not about the memory."""
    REMEMBER = "remember"
    """It says what to remember."""
    KEEP = "keep"
    """Remember what was just said."""
    PRIVATE = "private"
    """This turn is off the record."""
    PAUSE = "pause"
    """So is all that follows."""
    RESUME = "resume"
    FORGET = "forget"
    """It names what to forget."""
    RETRACT = "retract"
    """Forget what was just said."""


class Sentence(NamedTuple):
    text: str
    intent: Intent
    topic: str
    """What to forget, if that is the intent."""


def split(turn: str) -> list[str]:
    """A turn's sentences. In a chat, a line's end closes one too."""
    return [
        line[start:end]
        for line in turn.splitlines()
        if line.strip()
        for start, end in sentences(line, 0, len(line))
    ]


def _topic(text: str, tokens: Encoding, odds: np.ndarray) -> str:
    """The run of whole words whose log-odds sum highest."""
    rows = [row for row, word in enumerate(tokens.word_ids) if word is not None]
    words = [list(some) for _, some in groupby(rows, tokens.word_ids.__getitem__)]
    sums = np.cumsum([0, *(odds[word].mean() for word in words)])
    runs = [(first, last) for last in range(len(words)) for first in range(last + 1)]
    if not runs:
        return ""
    first, last = max(runs, key=lambda run: sums[run[1] + 1] - sums[run[0]])
    return text[tokens.offsets[words[first][0]][0] : tokens.offsets[words[last][-1]][1]]


class IntentReader:
    def __init__(self, weights: Path) -> None:
        self._model = Model(MINILM, weights)

    def read(self, given: Sequence[str]) -> list[Sentence]:
        """Each sentence's likeliest intent."""
        model, found = self._model, []
        texts = [self._ends(one) for one in given]
        encodings = model.tokens(texts)
        for whole, text, tokens, states in zip(given, texts, encodings, model.states(encodings), strict=True):
            intent = list(Intent)[model.linear("heads.intent", states.mean(0)).argmax()]
            odds = model.linear("heads.topic", states)[:, 0]
            found.append(
                Sentence(whole, intent, _topic(text, tokens, odds) if intent is Intent.FORGET else "")
            )
        return found

    def _ends(self, text: str) -> str:
        if len(offsets := self._model.tokenizer.encode(text).offsets) <= TOKENS:
            return text
        return f"{text[: offsets[TOKENS // 2][0]]} {text[offsets[-TOKENS // 2][0] :]}"


@hub.once
def open_intents() -> IntentReader:
    return IntentReader(WEIGHTS / "intents.safetensors")


def read(turn: str) -> list[Sentence]:
    """A turn's sentences with their intents; of a long turn, those at its two ends."""
    found = split(turn if len(turn) <= 2 * _END else f"{turn[:_END]}\n{turn[-_END:]}")
    return open_intents().read(
        found if len(found) <= 2 * SENTENCES else found[:SENTENCES] + found[-SENTENCES:]
    )
