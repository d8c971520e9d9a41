"""Runs a pretrained model on ONNX Runtime: tokens in, numpy arrays out."""

import os
from collections import defaultdict
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
from safetensors.numpy import load_file
from tokenizers import Encoding, Tokenizer

from heedful.errors import ModelError
from heedful.models import cache, hub
from heedful.models.catalog import Base

_PROVIDERS = {"int8": "CPUExecutionProvider", "float": "CUDAExecutionProvider"}
_BATCH_TOKENS = {"int8": 256, "float": 16384}
"""On a CPU, a larger batch's states no longer fit in a core's cache."""


_MOST_WORKERS = 8


def _threads() -> int:
    """0 if the user has set no limit."""
    threads = os.environ.get("OMP_NUM_THREADS", "")
    return int(threads) if threads.isdecimal() else 0


def _session(graph: Path, provider: str, threads: int) -> Any:
    import onnxruntime

    onnxruntime.disable_telemetry_events()  # Windows has tracing that the environment's switch doesn't stop.
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    # Each model has its own threads, which must not hold the cores while another model runs.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    return onnxruntime.InferenceSession(
        graph, options, providers=[provider], disabled_optimizers=["SkipLayerNormFusion"]
    )


class Model:
    """`base`, with the low-rank `delta` merged in. Safe to share between threads.

    It runs in 8 bits on a CPU, and in floats where ONNX Runtime has its CUDA provider.
    """

    def __init__(self, base: Base, delta: Path | None = None, precision: str | None = None) -> None:
        import onnxruntime

        gpu = "CUDAExecutionProvider" in onnxruntime.get_available_providers()
        precision = precision or ("float" if gpu else "int8")
        folder = cache.filled(base, delta, precision)
        side_by_side = base.small and not gpu
        self._workers = (_threads() or min(os.cpu_count() or 1, _MOST_WORKERS)) if side_by_side else 1
        try:
            provider = _PROVIDERS[precision if gpu else "int8"]
            self._session = _session(folder / "graph.onnx", provider, 1 if side_by_side else _threads())
            self.tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
            self.heads = load_file(folder / "heads.safetensors")
        except Exception as error:  # These libraries' errors have no narrower base.
            raise ModelError(
                f"Can't load the model {base.name}: {hub.cause(error)} (delete {folder} to make it again)."
            ) from error
        self.tokenizer.no_truncation()
        self.tokenizer.no_padding()
        self.tokenizer.encode_special_tokens = True  # "[SEP]" in a document is text.
        self.width: int = self._session.get_outputs()[0].shape[-1]
        self._budget = _BATCH_TOKENS[precision]

    def tokens(self, texts: Sequence[str | tuple[str, str]], limit: int | None = None) -> list[Encoding]:
        """What is past the limit is in each encoding's `overflowing`."""
        encodings = [self.tokenizer.encode(*([text] if isinstance(text, str) else text)) for text in texts]
        if limit:
            for encoding in encodings:
                encoding.truncate(limit)
        return encodings

    def states(self, inputs: Sequence[Encoding | Sequence[int]]) -> list[np.ndarray]:
        """The last layer's states for each input: (tokens, width).

        Only inputs of one length share a batch. So nothing is padded, and on a CPU each result is the same
        to the last bit whatever else is run with it.
        """
        by_length = defaultdict(list)
        for row, tokens in enumerate(inputs):
            by_length[len(tokens)].append(row)
        batches = []
        for length, rows in by_length.items():
            size = max(1, self._budget // length)
            batches += [rows[start : start + size] for start in range(0, len(rows), size)]

        def run(batch: list[int]) -> np.ndarray:
            ids, types = np.stack([_ids_and_types(inputs[row]) for row in batch], axis=1)
            return self._session.run(None, {"ids": ids, "types": types})[0]

        with ThreadPoolExecutor(self._workers) as pool:
            states = (pool.map if min(self._workers, len(batches)) > 1 else map)(run, batches)
            found = dict(zip(chain(*batches), chain.from_iterable(states), strict=True))
        return [found[row] for row in range(len(inputs))]

    def linear(self, head: str, states: np.ndarray) -> np.ndarray:
        """Apply one of `heads`: the publisher's, or any that the delta's file holds."""
        return states @ self.heads[f"{head}.weight"].T + self.heads[f"{head}.bias"]


def _ids_and_types(tokens: Encoding | Sequence[int]) -> np.ndarray:
    pair = (tokens.ids, tokens.type_ids) if isinstance(tokens, Encoding) else (tokens, [0] * len(tokens))
    return np.array(pair, np.int64)
