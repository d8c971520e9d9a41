"""What recall is compared with: plain BM25, and mem0 with the same encoder and no language model."""

import logging
import os
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from heedful.errors import require
from heedful.models.encoder import DEFAULT_ENCODER
from heedful.recall.query import rarity
from heedful.text.terms import terms


class BM25:
    """With stemming, k1 = 1.2 and b = 0.75."""

    def __init__(self, texts: Sequence[str]) -> None:
        self._counts = [Counter(terms(text)) for text in texts]
        lengths = np.array([counts.total() for counts in self._counts])
        self._norms = 1.2 * (0.25 + 0.75 * lengths / lengths.mean())

    def search(self, question: str, k: int) -> list[int]:
        scores = np.zeros(len(self._counts))
        for term in set(terms(question)):
            counts = np.array([own[term] for own in self._counts])
            scores += rarity(len(counts), int((counts > 0).sum())) * 2.2 * counts / (counts + self._norms)
        return np.argsort(-scores, kind="stable")[:k].tolist()


class Mem0:
    def __init__(self, folder: Path) -> None:
        os.environ.update(MEM0_TELEMETRY="False", MEM0_DIR=str(folder))  # It reads these on import.
        logging.getLogger("mem0").setLevel(logging.ERROR)
        vectors = {"path": str(folder / "vectors"), "embedding_model_dims": 384, "on_disk": True}
        self._memory = require("mem0", "bench").Memory.from_config(
            {
                "embedder": {"provider": "huggingface", "config": {"model": DEFAULT_ENCODER}},
                "vector_store": {"provider": "qdrant", "config": vectors},
                "llm": {"provider": "openai", "config": {"api_key": "never used, since infer is off"}},
                "history_db_path": str(folder / "history.db"),
            }
        )

    def add(self, user: str, text: str, number: int) -> None:
        self._memory.add(text, user_id=user, metadata={"number": number}, infer=False)

    def search(self, user: str, question: str, k: int) -> list[int]:
        found = self._memory.search(question, filters={"user_id": user}, top_k=k, threshold=0)
        return [result["metadata"]["number"] for result in found["results"]]

    def close(self) -> None:
        self._memory.vector_store.client.close()
