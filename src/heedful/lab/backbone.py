"""A base model in torch: what the deltas are trained on, and what the runtime's graphs are held to."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import torch
from tokenizers import Encoding, Tokenizer
from torch import Tensor

from heedful.models import hub


class Backbone:
    """Frozen. Under a module's name in `delta`, `.up` @ `.down` adds to its weight."""

    def __init__(
        self, name: str, delta: Mapping[str, Tensor] | None = None, reach: int | None = None
    ) -> None:
        hub.folder(name)  # A wrong name fails here, before the slow import.
        import transformers

        loaded = hub.load(transformers.AutoTokenizer, name)
        self.tokenizer: Tokenizer = loaded.backend_tokenizer
        self.tokenizer.no_truncation()
        self.tokenizer.no_padding()
        self.tokenizer.encode_special_tokens = True  # "[SEP]" in a document is text.
        self._pad = loaded.pad_token_id or 0
        self.model = hub.load(transformers.AutoModel, name, dtype=torch.float32).eval()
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
