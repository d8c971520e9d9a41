"""The judge in torch, with its loss."""

import random
from collections.abc import Sequence

import torch
from torch import Tensor, nn

from heedful.lab.gate import eight_bit, tuning
from heedful.lab.recall.examples import Example
from heedful.models.catalog import DEBERTA_BASE
from heedful.recall.statements import Layout, Relation, layout

Batch = list[tuple[Layout, Example]]


class Network(eight_bit.Tuned):
    def __init__(self) -> None:
        super().__init__()
        self.tokenizer, self.body = eight_bit.trainable(DEBERTA_BASE, first_layer=3)
        width = self.body.config.hidden_size
        sizes = {"answers": (3 * width, 1), "relation": (3 * width, len(Relation)), "value": (width, 1)}
        self.head = nn.ModuleDict({name: nn.Linear(*size) for name, size in sizes.items()})
        for parameter in self.head.parameters():
            nn.init.zeros_(parameter)

    def batches(self, examples: Sequence[Example], rng: random.Random) -> list[Batch]:
        laid = [(layout(self.tokenizer, one.question, one.statement, one.earlier), one) for one in examples]
        return tuning.bucketed(laid, 16, lambda pair: len(pair[0].ids), rng)

    def loss(self, batch: Batch) -> Tensor:
        ids = eight_bit.padded([laid.ids for laid, _ in batch])
        total = torch.zeros(())
        for (laid, one), states in zip(batch, eight_bit.states(self.body, ids), strict=True):
            pooled = torch.cat([states[0], states[laid.statement].mean(0), states[laid.other].mean(0)]) / 3
            if one.earlier is not None:
                odds = self.head["relation"](pooled)
                total = total + nn.functional.cross_entropy(
                    odds, torch.tensor(one.label), label_smoothing=0.02
                )
                continue
            odds, target = self.head["answers"](pooled), torch.tensor([0.99 if one.label else 0.01])
            total = total + one.weight * nn.functional.binary_cross_entropy_with_logits(odds, target)
            total = total + 0.3 * one.weight * self._value_loss(laid, one, states)
        return total / len(batch)

    def _value_loss(self, laid: Layout, one: Example, states: Tensor) -> Tensor:
        """Pointing at the answer's words, or at the first token for none, teaches more than a yes or no alone."""
        value = set(self.tokenizer.encode(one.value, add_special_tokens=False).ids)
        places = [at for at in range(laid.statement.start, laid.statement.stop) if laid.ids[at] in value]
        if one.label and not places:
            return torch.zeros(())
        chances = self.head["value"](states[: laid.statement.stop])[:, 0].log_softmax(0)
        return -chances[places or [0]].logsumexp(0)
