"""A pretrained text encoder from the hub, with Heedful's low-rank delta merged in, run in batches."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import torch
from safetensors.torch import load_file
from tokenizers import Encoding, Tokenizer
from torch import Tensor

from heedful.models import hub
from heedful.models.catalog import WEIGHTS


def shipped(name: str) -> dict[str, Tensor]:
    """Trained weights from the package. Under a module's name, `.up` @ `.down` adds to its weight."""
    return {key: value.float() for key, value in load_file(WEIGHTS / f"{name}.safetensors").items()}


def part(weights: Mapping[str, Tensor], prefix: str) -> dict[str, Tensor]:
    return {key.removeprefix(prefix): value for key, value in weights.items() if key.startswith(prefix)}


class Backbone:
    """Safe to share between threads: neither the model nor the tokenizer changes once loaded."""

    def __init__(
        self,
        name: str,
        delta: Mapping[str, Tensor] | None = None,
        kind: str = "AutoModel",
        reach: int | None = None,
    ) -> None:
        hub.folder(name)  # A wrong name fails here, before the slow import.
        import transformers

        loaded = hub.load(transformers.AutoTokenizer, name)
        self.tokenizer: Tokenizer = loaded.backend_tokenizer
        self.tokenizer.no_truncation()
        self.tokenizer.no_padding()
        self.tokenizer.encode_special_tokens = True  # "[SEP]" in a document is text.
        self._pad = loaded.pad_token_id or 0
        self.model = hub.load(getattr(transformers, kind), name, dtype=torch.float32).eval()
        self.model.requires_grad_(False)
        for key, down in (delta or {}).items():
            if key.endswith(".down"):
                module = key.removesuffix(".down")
                self.model.get_submodule(module).weight += (delta or {})[f"{module}.up"] @ down
        if reach:
            _shorten_reach(self.model.base_model.encoder, reach)
        self.device = hub.device()
        self.model.to(self.device)

    def tokens(self, texts: Sequence[str | tuple[str, str]], limit: int | None = None) -> list[Encoding]:
        encodings = [self.tokenizer.encode(*([text] if isinstance(text, str) else text)) for text in texts]
        if limit:
            for encoding in encodings:
                encoding.truncate(limit)
        return encodings

    def forward(self, encodings: Sequence[Encoding]) -> tuple[Any, Tensor]:
        """The model's output for one batch, and the mask of real tokens: (batch, tokens)."""
        grid = np.zeros((3, len(encodings), max(map(len, encodings))), dtype=np.int64)
        grid[0] = self._pad
        for row, encoding in enumerate(encodings):
            grid[:, row, : len(encoding)] = encoding.ids, encoding.attention_mask, encoding.type_ids
        ids, mask, types = torch.from_numpy(grid).to(self.device)
        segments = {"token_type_ids": types} if getattr(self.model.config, "type_vocab_size", 0) > 1 else {}
        return self.model(input_ids=ids, attention_mask=mask, **segments), mask

    def batches(
        self, encodings: Sequence[Encoding], slack: int = 48
    ) -> Iterator[tuple[list[int], Any, Tensor]]:
        """Run inputs of like length together, with at most `slack` tokens of padding. Yields positions too."""
        budget, slack = (1024, slack) if self.device == "cpu" else (16384, 4096)
        rows: list[int] = []
        used = 0
        for row in sorted(range(len(encodings)), key=lambda row: len(encodings[row])):
            length = len(encodings[row])
            if rows and (length * (len(rows) + 1) > budget or length * len(rows) - used > slack):
                yield rows, *self.forward([encodings[row] for row in rows])
                rows, used = [], 0
            rows.append(row)
            used += length
        if rows:
            yield rows, *self.forward([encodings[row] for row in rows])


def _shorten_reach(encoder: Any, reach: int) -> None:
    """DeBERTa projects all 512 relative positions in every layer, which is half the cost of a short text.

    Keep the nearest `reach` each way; tokens that are further apart look that far apart.
    """
    table = encoder.rel_embeddings.weight
    encoder.rel_embeddings = torch.nn.Embedding.from_pretrained(
        table[len(table) // 2 - reach :][: 2 * reach].clone()
    )
    for layer in encoder.layer:
        layer.attention.self.pos_ebd_size = reach


def mean_pool(states: Tensor, mask: Tensor) -> Tensor:
    """(batch, tokens, width) -> (batch, width), of unit length."""
    return torch.nn.functional.normalize((states * mask[..., None]).sum(1), dim=-1)
