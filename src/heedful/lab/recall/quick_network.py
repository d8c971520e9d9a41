"""The quick judge in torch, with its loss."""

import random
from collections.abc import Sequence

import torch
from safetensors.torch import load_file
from tokenizers import Encoding
from torch import Tensor, nn

from heedful.lab.gate import eight_bit, tuning
from heedful.lab.recall.examples import Example
from heedful.models import hub
from heedful.models.catalog import MS_MARCO
from heedful.recall.statements import quick_layout

Batch = list[tuple[Encoding, Example]]


class QuickNetwork(eight_bit.Tuned):
    def __init__(self) -> None:
        super().__init__()
        self.tokenizer, self.body = eight_bit.trainable(MS_MARCO, first_layer=0)
        self.head = nn.ModuleDict({"answers": nn.Linear(self.body.config.hidden_size, 1)})
        published = load_file(hub.folder(MS_MARCO.name) / "model.safetensors")
        # It starts from the publisher's scores, which are about three times too sure.
        self.head["answers"].load_state_dict(
            {name: published[f"classifier.{name}"] / 3 for name in ("weight", "bias")}
        )

    def batches(self, examples: Sequence[Example], rng: random.Random) -> list[Batch]:
        laid = [
            (quick_layout(self.tokenizer, one.question, one.statement), one)
            for one in examples
            if one.earlier is None
        ]
        return tuning.bucketed(laid, 24, lambda pair: len(pair[0]), rng)

    def loss(self, batch: Batch) -> Tensor:
        ids, types = (
            eight_bit.padded([getattr(one, part) for one, _ in batch]) for part in ("ids", "type_ids")
        )
        odds = self.head["answers"](self.body.pooler(eight_bit.states(self.body, ids, token_type_ids=types)))
        targets = torch.tensor([0.99 if one.label else 0.01 for _, one in batch])
        weights = torch.tensor([float(one.weight) for _, one in batch])
        return nn.functional.binary_cross_entropy_with_logits(odds[:, 0], targets, weights)
