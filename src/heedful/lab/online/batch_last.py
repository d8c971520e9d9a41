"""`ExpertsGPT` over whole streams, with the batch as the last axis.

It computes what the model's own `forward` does. A round has only seven tokens, too few for a CPU's
vector units, which this layout fills with streams instead.
"""

from collections.abc import Callable

import torch
from torch import Tensor, nn
from torch.nn import functional

from heedful.online.gpt import EXPERTS, Block, ExpertsGPT

TOKENS = EXPERTS + 3
MASK = torch.full((TOKENS, TOKENS), -torch.inf).triu(1)[..., None]


def logits(model: ExpertsGPT, forecasts: Tensor, outcomes: Tensor) -> Tensor:
    """The logit of outcome 1 in each round, as (streams, rounds)."""
    first, second = _block(model.first, 0), _block(model.second, TOKENS - 2)
    latent, found = model.start(len(outcomes)), []
    for ids in model.ids(forecasts, outcomes).permute(1, 2, 0):
        tokens = model.vocabulary.weight.T @ functional.one_hot(ids.flatten(), 2 * EXPERTS + 3).T.float()
        x = torch.cat([(latent + model.slots)[:, 0].T, tokens], 1)
        predict, outcome = model.norm(second(first(x)).T).chunk(2)
        found.append(predict)
        latent = model.write(latent, outcome[:, None])
    return model.head(torch.stack(found, 1))[..., 0]


def _block(block: Block, start: int) -> Callable[[Tensor], Tensor]:
    """Maps (width, tokens * batch) to the same for the tokens from `start` on."""
    queries = _linear(block.query, block.attention_norm)
    keys_values = _linear(block.key_value, block.attention_norm)
    out, up, down = _linear(block.out), _linear(block.mlp[0], block.mlp_norm), _linear(block.mlp[2])

    def apply(x: Tensor) -> Tensor:
        size, batch, normed = len(x) // block.heads, x.shape[1] // TOKENS, _standardize(x)
        query = queries(normed[:, start * batch :]).view(block.heads, size, -1, 1, batch) * size**-0.5
        key, value = keys_values(normed).view(2, block.heads, size, 1, TOKENS, batch)
        attention = ((query * key).sum(1) + MASK[start:]).softmax(2)  # (heads, queries, keys, batch)
        x = x[:, start * batch :] + out((attention[:, None] * value).sum(3).view(len(x), -1))
        return x + down(up(_standardize(x)).relu_())

    return apply


def _standardize(x: Tensor) -> Tensor:
    """A layer norm of each column, without its scale and shift."""
    return functional.batch_norm(x, None, None, training=True)


def _linear(layer: nn.Module, norm: nn.LayerNorm | None = None) -> Callable[[Tensor], Tensor]:
    """The layer, for columns. It takes in the scale and shift of the norm that comes before it."""
    assert isinstance(layer, nn.Linear)
    weight = layer.weight * norm.weight if norm else layer.weight
    bias = (layer(norm.bias) if norm else layer.bias)[:, None]
    return lambda x: torch.addmm(bias, weight, x)
