"""Fills a scope to a given size for timing, without encoding every span.

Each span is a real sentence with a made-up word added. Its vector is that sentence's, with some noise.
"""

import os
from collections.abc import Sequence
from datetime import UTC, datetime

import numpy as np

from heedful import intake
from heedful.models.encoder import DEFAULT_ENCODER, open_encoder
from heedful.records import Verdict
from heedful.store import open_store, policies
from heedful.store.changes import Write
from heedful.store.entries import entries
from heedful.store.episode import Episode, StoredBlock
from heedful.store.sql import Commit
from heedful.store.verdicts import Mark, Origin

SPANS_A_DOCUMENT = 50
SPANS_A_COMMIT = 100_000
_vectors: dict[str, np.ndarray] = {}


def fill(
    location: str | os.PathLike[str], scope: str | Sequence[str], spans: int, lines: Sequence[str], seed: int
) -> None:
    """`spans` in the scope, or in each of several."""
    rng, store = np.random.default_rng(seed), open_store(location)
    found = [(line, span) for line in lines for span in intake.from_text(line).spans]
    sentences = list(dict.fromkeys(line[span.start : span.end] for line, span in found))
    if missing := [sentence for sentence in sentences if sentence not in _vectors]:
        _vectors.update(zip(missing, open_encoder(DEFAULT_ENCODER).encode(missing), strict=True))
    for name in [scope] if isinstance(scope, str) else scope:
        writes = []
        for first in range(0, spans, SPANS_A_DOCUMENT):
            start, count = rng.integers(len(sentences)), min(SPANS_A_DOCUMENT, spans - first)
            chosen = [sentences[(start + step) % len(sentences)] for step in range(count)]
            text, cut = "", []
            for block, sentence in enumerate(chosen):
                said = f"{sentence} w{rng.integers(20_000)}"
                cut.append(intake.SourceSpan(len(text), len(text) + len(said), block=block))
                text += said + "\n\n"
            marks = tuple(Mark(span.start, span.end, Verdict.LEARN, Origin.INSTRUCTION) for span in cut)
            now = datetime.now(UTC)
            blocks = tuple(StoredBlock(s.start, s.end, "paragraph", None, now, first + s.block) for s in cut)
            episode = Episode(f"filler {first}", text, blocks, tuple(cut), marks, now)
            vectors = np.array([_vectors[sentence] for sentence in chosen])
            vectors = vectors + rng.normal(0, 0.025, vectors.shape)
            writes.append(
                Write(
                    episode, entries(episode), vectors / np.linalg.norm(vectors, axis=1, keepdims=True), None
                )
            )
            if (first + count) % SPANS_A_COMMIT == 0 or first + count == spans:
                store.commit([Commit(name, store.read(policies.read, name), writes)], DEFAULT_ENCODER)
                writes = []
    store.close()
