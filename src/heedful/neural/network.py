"""The frozen backbone with its adapters: the write pass and the read pass.

Several sequences share one pass, kept apart by the attention mask, so no tensor has a batch dimension.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from heedful.errors import ModelError
from heedful.neural.adapters import Adapters, head_width
from heedful.neural.gate import Pass
from heedful.neural.slots import Kind, Slots
from heedful.neural.text import Line, Tokens

FAMILIES = ("llama", "mistral", "qwen2", "qwen3")
GAP = 16  # Every line ends this many positions before the prompt, so a slot's age doesn't weaken it.
MLP_SCALE = 4  # The residual stream is much larger than the normalised input of an adapter.

Past = Sequence[tuple[Tensor, Tensor]]  # For each layer, keys and values of [key heads, tokens, head width].
Page = tuple[list[int], list[Line]]  # An instruction's tokens (perhaps none) and the lines that it governs.


@dataclass(frozen=True)
class Draft:
    """A write before its sentences have been given their kinds."""

    keys: Tensor  # [layers, key heads, slots, head width]
    values: Tensor
    lengths: Tensor  # [sentences], in slots


@dataclass(frozen=True)
class Reading:
    """A read pass, with what is needed to go on from it."""

    hidden: Tensor  # [tokens, width]
    ends: list[int]  # where each sequence ends in `hidden`
    past: Past
    bias: Tensor | None  # [layers, heads], added to the attention scores of the slots


class Network(nn.Module):
    def __init__(self, backbone: Any, tokenizer: Any, rank: int = 16) -> None:
        super().__init__()
        self.config = backbone.config
        if (family := self.config.model_type) not in FAMILIES:
            raise ModelError(f"The backbone must be one of {', '.join(FAMILIES)}, not {family}.")
        self.backbone = backbone.eval().requires_grad_(False)
        self.adapters = Adapters(self.config, rank).to(backbone.device)
        self.tokens = Tokens(tokenizer)
        self.mean_word = backbone.model.embed_tokens.weight.float().mean(0)

    def tensor(self, values: Any) -> Tensor:
        return torch.tensor(values, dtype=torch.long, device=self.mean_word.device)

    def empty(self) -> Slots:
        config = self.config
        shape = (config.num_hidden_layers, config.num_key_value_heads, 0, head_width(config))
        none = self.backbone.lm_head.weight.new_zeros(shape)
        return Slots(none, none, self.tensor([]), self.tensor([]).bool())

    def run(
        self,
        adapter: Iterable[Any],
        ids: Tensor,
        positions: Tensor,
        sees: Tensor,
        past: Past = (),
        bias: Tensor | None = None,
        biased: int = 0,
    ) -> tuple[list[Tensor], Past]:
        """Each layer's output [tokens, width], and its keys and values, those of `past` first.

        `adapter` has an entry, perhaps None, for each layer to run. `sees` is [tokens, past + tokens], true where
        attention is allowed. `bias` goes to the first `biased` keys.
        """
        model, head = self.backbone.model, head_width(self.config)
        heads = [self.config.num_attention_heads, *[self.config.num_key_value_heads] * 2]
        x = model.embed_tokens(ids).float()
        turn = self._turn(positions)
        mask = torch.where(sees, 0.0, -torch.inf)
        slots = torch.arange(sees.shape[1], device=ids.device) < biased
        hidden, present = [], []
        for depth, (layer, extra) in enumerate(zip(model.layers, adapter, strict=False)):
            attention = layer.self_attn
            h = layer.input_layernorm(x).to(attention.q_proj.weight.dtype)
            qkv = torch.cat([attention.q_proj(h), attention.k_proj(h), attention.v_proj(h)], 1)
            qkv = qkv + extra.qkv(h) if extra else qkv
            q, k, v = qkv.view(len(ids), -1, head).transpose(0, 1).split(heads)
            if hasattr(attention, "q_norm"):
                q, k = attention.q_norm(q), attention.k_norm(k)
            q, k = _rotate(q, *turn).to(v.dtype), _rotate(k, *turn).to(v.dtype)
            if past:
                k, v = torch.cat([past[depth][0], k], 1), torch.cat([past[depth][1], v], 1)
            present.append((k, v))
            h = _attend(q, k, v, mask, None if bias is None else bias[depth, :, None, None] * slots)
            x = x + (attention.o_proj(h) + extra.out(h) if extra else attention.o_proj(h))
            h = layer.post_attention_layernorm(x).to(h.dtype)
            x = x + (torch.add(layer.mlp(h), extra.mlp(h), alpha=MLP_SCALE) if extra else layer.mlp(h))
            hidden.append(x)
        return hidden, present

    def logits(self, hidden: Tensor) -> Tensor:
        head = self.backbone.lm_head
        return head(self.backbone.model.norm(hidden).to(head.weight.dtype)).float()

    def draft(self, pages: Sequence[Page], gate_only: bool = False) -> tuple[list[Draft], Pass]:
        """The write pass. A line sees its instruction and itself, so it holds nothing of any other line.

        With `gate_only` it stops at the layer that the gate reads.
        """
        rows = []  # token, position, page, line (0 in the instruction), sentence, distance to the prompt
        lengths: list[int] = []
        opens: list[bool] = []
        for page, (instruction, lines) in enumerate(pages):
            lead = [self.tokens.start, *instruction, *(self.tokens.newline if instruction else [])]
            rows += [(token, position, page, 0, -1, 0) for position, token in enumerate(lead)]
            opens += [True, *self.tokens.openings(instruction)] + [False] * (len(lead) - len(instruction) - 1)
            for number, line in enumerate(lines, 1):
                tokens = [(token, len(lengths) + n) for n, s in enumerate(line) for token in s.tokens]
                shift = -(len(lead) + len(tokens) + GAP)
                rows += [(t, len(lead) + n, page, number, s, shift) for n, (t, s) in enumerate(tokens)]
                lengths += [len(sentence.tokens) for sentence in line]
                opens += [not n for sentence in line for n in range(len(sentence.tokens))]
        ids, positions, page_of, line_of, sentence_of, shifts = self.tensor(rows).T
        sees = ((page_of[:, None] == page_of) & ((line_of[:, None] == line_of) | (line_of == 0))).tril()
        adapter = [*[None] * self.adapters.bare, *([] if gate_only else self.adapters.write)]
        hidden, present = self.run(adapter, ids, positions, sees)

        sentences = self.tensor(range(len(lengths)))[:, None] == sentence_of
        instructions = ((sentences * page_of).amax(1, True) == page_of) & (line_of == 0) & (positions > 0)
        words = self.backbone.model.embed_tokens(ids).float() - self.mean_word
        seen = Pass(
            hidden[self.adapters.bare - 1], words, instructions, sentences, self.tensor(opens).cumsum(0)
        )

        written = (line_of > 0).nonzero()[:, 0]
        keys, values = (torch.stack(part).index_select(2, written) for part in zip(*present, strict=True))
        scale = self.backbone.model.rotary_emb.attention_scaling
        keys = (_rotate(keys, *self._turn(shifts[written])) / scale).to(values.dtype)
        sizes = self.tensor(lengths).split([sum(map(len, lines)) for _, lines in pages])
        slots = [int(size.sum()) for size in sizes]
        parts = zip(keys.split(slots, 2), values.split(slots, 2), sizes, strict=True)
        return [Draft(*part) for part in parts], seen

    def mark(self, draft: Draft, kinds: Tensor) -> Slots:
        """Slots from a draft and a kind for each of its sentences."""
        each = kinds.repeat_interleave(draft.lengths)
        starts = torch.zeros_like(each, dtype=torch.bool)
        starts[draft.lengths.cumsum(0) - draft.lengths] = True
        places = torch.where(starts, 1, 2 * starts.roll(-1))
        marks = (
            F.one_hot(each, 3 * len(Kind))
            + F.one_hot(each + len(Kind) * places, 3 * len(Kind)) * (places > 0)[:, None]
        )
        keys, values = (marks.to(self.adapters.marks.dtype) @ self.adapters.marks).to(draft.keys.dtype)
        return Slots(draft.keys + keys, draft.values + values, each, starts)

    def read(self, slots: Slots, sequences: Sequence[list[int]], as_prefix: bool = False) -> Reading:
        """The read pass: each sequence sees the slots and itself, after a start token that is the attention sink.

        With `as_prefix` the slots are an ordinary cache of the text before, which has its own start token.
        """
        slots = slots.readable()
        first, after = ([], len(slots)) if as_prefix else ([(self.tokens.start, 0, -1)], 1)
        rows = first + [(t, n + after, owner) for owner, s in enumerate(sequences) for n, t in enumerate(s)]
        ids, positions, owners = self.tensor(rows).T
        own = ((owners[:, None] == owners) | (owners < 0)).tril()
        sees = torch.cat([(owners >= 0)[:, None].expand(-1, len(slots)), own], 1)
        past = list(zip(slots.keys.unbind(), slots.values.unbind(), strict=True))
        constant, slope = self.adapters.openness.unbind(-1)
        bias = None if as_prefix else constant + slope * slots.starts.sum().clamp(min=1).log()
        hidden, present = self.run(self.adapters.read, ids, positions, sees, past, bias, len(slots))
        ends = list(accumulate(map(len, sequences), initial=len(first)))[1:]
        return Reading(hidden[-1], ends, present, bias)

    def generate(self, slots: Slots, prompt: list[int], longest: int) -> str:
        """The likeliest token each time."""
        reading = self.read(slots, [prompt])
        hidden, past, biased = reading.hidden, reading.past, len(slots.readable())
        reply: list[int] = []
        while len(reply) < longest and (token := int(self.logits(hidden[-1]).argmax())) != self.tokens.end:
            reply.append(token)
            sees = self.tensor([[1] * (past[0][0].shape[1] + 1)]).bool()
            ids, positions = self.tensor([[token], [len(prompt) + len(reply)]])
            (*_, hidden), past = self.run(
                self.adapters.read, ids, positions, sees, past, reading.bias, biased
            )
        return self.tokens.text(reply)

    def _turn(self, positions: Tensor) -> tuple[Tensor, Tensor]:
        cos, sin = self.backbone.model.rotary_emb(self.mean_word, positions[None])
        return cos[0], sin[0]


def _attend(q: Tensor, k: Tensor, v: Tensor, mask: Tensor, bias: Tensor | None) -> Tensor:
    """Written out, because torch's fused kernel takes no gradient to a bias and hides from its FLOP counter."""
    heads, tokens, width = q.shape
    stacked = (q * width**-0.5).reshape(len(k), -1, width)  # The query heads that share a key head.
    scores = (stacked @ k.mT).view(heads, tokens, -1) + mask
    weights = (scores if bias is None else scores.add_(bias)).softmax(-1).to(v.dtype)
    return (weights.view(len(k), -1, k.shape[1]) @ v).view(q.shape).transpose(0, 1).flatten(1)


def _rotate(x: Tensor, cos: Tensor, sin: Tensor) -> Tensor:
    first, second = x.chunk(2, -1)
    return x * cos + torch.cat([-second, first], -1) * sin
