"""Turns text into the vectors that a store is searched by."""

import threading
from collections.abc import Sequence
from pathlib import Path
from typing import Protocol

import numpy as np

from heedful.errors import require
from heedful.models import hub
from heedful.models.catalog import COMMITS, MINILM
from heedful.models.runtime import Model

DEFAULT_ENCODER = MINILM.name
_TEXTS_AT_A_TIME = 1024
"""Bounds the memory that tokens' states take before they are pooled."""


class Encoder(Protocol):
    width: int
    window: int
    """The most tokens that it reads at once."""

    def length(self, text: str) -> int:
        """In tokens."""

    def encode(self, texts: Sequence[str], questions: bool = False) -> np.ndarray:
        """(texts, width), of unit length. Some models read a question with a prompt of their own."""


def _unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-9)


class BuiltInEncoder:
    window = 256

    def __init__(self) -> None:
        self._model = Model(MINILM)
        self.width = self._model.width

    def length(self, text: str) -> int:
        return len(self._model.tokenizer.encode(text))

    def encode(self, texts: Sequence[str], questions: bool = False) -> np.ndarray:
        """The mean of the tokens' states. Text longer than the window is read in parts."""
        sums = np.zeros((len(texts), self.width), dtype=np.float32)
        order = sorted(range(len(texts)), key=lambda row: len(texts[row]))
        for start in range(0, len(order), _TEXTS_AT_A_TIME):
            rows = order[start : start + _TEXTS_AT_A_TIME]
            encodings = self._model.tokens([texts[row] for row in rows], self.window)
            parts = [
                (row, part)
                for row, one in zip(rows, encodings, strict=True)
                for part in (one, *one.overflowing)
            ]
            for (row, _), states in zip(parts, self._model.states([part for _, part in parts]), strict=True):
                sums[row] += states.sum(0)
        return _unit(sums)


class ChosenEncoder:
    """Any model that sentence-transformers loads, with its own pooling, further modules and prompts."""

    def __init__(self, name: str) -> None:
        hub.folder(name)  # A wrong name fails here, before the slow import.
        self._model = hub.load(require("sentence_transformers", "encoders").SentenceTransformer, name)
        self._lock = threading.Lock()  # Its tokenizer's settings change with each call.
        self.window: int = min(self._model.max_seq_length or 512, 8192)
        self.width: int = len(self._model.encode("width", show_progress_bar=False))

    def length(self, text: str) -> int:
        with self._lock:
            return len(self._model.tokenizer(text, verbose=False)["input_ids"])

    def encode(self, texts: Sequence[str], questions: bool = False) -> np.ndarray:
        run = self._model.encode_query if questions else self._model.encode_document
        vectors = np.empty((len(texts), self.width), dtype=np.float32)
        order = sorted(range(len(texts)), key=lambda row: len(texts[row]))
        for start in range(0, len(order), 32):
            rows = order[start : start + 32]
            with self._lock:  # For a batch at a time, so that a question doesn't wait for a whole document.
                vectors[rows] = run([texts[row] for row in rows], show_progress_bar=False)
        return _unit(vectors)


def revision(name: str) -> str:
    """Which vectors an encoder's name stands for here: a commit on the hub, or "folder"."""
    if Path(name).expanduser().is_dir():
        return "folder"
    return COMMITS.get(name) or hub.folder(name).name


@hub.once
def open_encoder(name: str) -> Encoder:
    return BuiltInEncoder() if name == DEFAULT_ENCODER else ChosenEncoder(name)
