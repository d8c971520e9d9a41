"""Turns text into the vectors that a store is searched by."""

import json
import threading
from collections.abc import Sequence
from concurrent.futures import Future
from pathlib import Path
from typing import Any

import numpy as np

from heedful.models import hub

DEFAULT_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
_SHARE = 128
"""Texts handed over at a time, so that a question never waits for the whole of a long document."""


def _settings(path: Path) -> dict[str, Any]:
    return json.loads(path.read_text("utf-8")) if path.exists() else {}


class Encoder:
    """Threads that call at the same time share a batch."""

    def __init__(self, name: str) -> None:
        folder = hub.folder(name)
        from heedful.models.backbone import Backbone

        self._backbone = Backbone(name)
        config = self._backbone.model.config
        self.width: int = config.hidden_size
        longest = _settings(folder / "sentence_bert_config.json").get("max_seq_length") or 512
        self.window: int = min(longest, config.max_position_embeddings - 2)
        self._first_token = _settings(folder / "1_Pooling" / "config.json").get("pooling_mode_cls_token")
        self._waiting: list[tuple[Sequence[str], Future[np.ndarray]]] = []
        self._running = False
        self._turn = threading.Condition()

    def length(self, text: str) -> int:
        return len(self._backbone.tokenizer.encode(text))

    def encode(self, texts: Sequence[str]) -> np.ndarray:
        """(texts, width), of unit length."""
        vectors = np.empty((len(texts), self.width), dtype=np.float32)
        order = sorted(range(len(texts)), key=lambda row: len(texts[row]))
        for start in range(0, len(order), _SHARE):
            rows = order[start : start + _SHARE]
            vectors[rows] = self._share([texts[row] for row in rows])
        return vectors

    def _share(self, texts: Sequence[str]) -> np.ndarray:
        """Whoever finds the model idle runs it for everyone who is waiting."""
        mine: Future[np.ndarray] = Future()
        with self._turn:
            self._waiting.append((texts, mine))
            self._turn.wait_for(lambda: mine.done() or not self._running)
            if mine.done():
                return mine.result()
            jobs, self._waiting, self._running = self._waiting, [], True
        try:
            vectors = self._run([text for texts, _ in jobs for text in texts])
            for texts, future in jobs:
                future.set_result(vectors[: len(texts)])
                vectors = vectors[len(texts) :]
        except BaseException as error:
            for _, future in jobs:
                if not future.done():
                    future.set_exception(error)
        finally:
            with self._turn:
                self._running = False
                self._turn.notify_all()
        return mine.result()

    def _run(self, texts: Sequence[str]) -> np.ndarray:
        """Text longer than the window is read in parts, and their vectors are averaged."""
        import torch

        windows, owners = [], []
        for row, encoding in enumerate(self._backbone.tokens(texts, self.window)):
            windows += [encoding, *encoding.overflowing]
            owners += [row] * (1 + len(encoding.overflowing))
        sums = np.zeros((len(texts), self.width), dtype=np.float32)
        with torch.inference_mode():
            for rows, output, mask in self._backbone.batches(windows):
                states = output.last_hidden_state
                pooled = states[:, 0] if self._first_token else (states * mask[..., None]).sum(1)
                np.add.at(sums, [owners[row] for row in rows], pooled.cpu().numpy())
        return sums / np.maximum(np.linalg.norm(sums, axis=1, keepdims=True), 1e-9)


@hub.once
def open_encoder(name: str) -> Encoder:
    return Encoder(name)
