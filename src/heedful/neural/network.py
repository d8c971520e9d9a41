"""The frozen backbone with its adapters: the write pass and the read pass.

Several sequences share one pass, kept apart by the attention mask, so no tensor has a batch dimension.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from heedful.errors import ModelError
from heedful.neural.adapters import Adapters, head_width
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
    logits: Tensor  # [sentences, 5], from the gate


class Network(nn.Module):
    def __init__(self, backbone: Any, tokenizer: Any, adapters: Adapters | None = None) -> None:
        super().__init__()
        self.config = backbone.config
        if self.config.model_type not in FAMILIES:
            raise ModelError(
                f"The backbone must be one of {', '.join(FAMILIES)}, not {self.config.model_type}."
            )
        self.backbone = backbone.eval().requires_grad_(False)
        self.adapters = (adapters or Adapters(self.config)).to(backbone.device)
        self.tokens = Tokens(tokenizer)
        self.mean_word = backbone.model.embed_tokens.weight.float().mean(0)

    def tensor(self, values: Any) -> Tensor:
        return torch.tensor(values, dtype=torch.long, device=self.mean_word.device)

    def empty(self) -> Slots:
        config = self.config
        none = self.mean_word.new_zeros(
            config.num_hidden_layers, config.num_key_value_heads, 0, head_width(config)
        )
        none = none.to(self.backbone.lm_head.weight.dtype)
        return Slots(none, none, self.tensor([]), self.tensor([]).bool())

    def run(
        self, adapter: nn.ModuleList, ids: Tensor, positions: Tensor, sees: Tensor, past: Past = ()
    ) -> tuple[list[Tensor], Past]:
        """Each layer's output [tokens, width], and its keys and values, those of `past` first.

        `sees` is [tokens, past + tokens], true where attention is allowed.
        """
        model, head = self.backbone.model, head_width(self.config)
        x = model.embed_tokens(ids).float()
        turn = self._turn(positions)
        mask = torch.where(sees, 0.0, -torch.inf).to(model.embed_tokens.weight.dtype)
        hidden, present = [], []
        extra: Any
        for depth, (layer, extra) in enumerate(zip(model.layers, adapter, strict=True)):
            attention = layer.self_attn
            h = layer.input_layernorm(x).to(attention.q_proj.weight.dtype)
            qkv = torch.cat([attention.q_proj(h), attention.k_proj(h), attention.v_proj(h)], 1) + extra.qkv(h)
            heads = [self.config.num_attention_heads, *[self.config.num_key_value_heads] * 2]
            q, k, v = qkv.view(len(ids), -1, head).transpose(0, 1).split(heads)
            if hasattr(attention, "q_norm"):
                q, k = attention.q_norm(q), attention.k_norm(k)
            q, k = _rotate(q, *turn).to(v.dtype), _rotate(k, *turn).to(v.dtype)
            if past:
                k, v = torch.cat([past[depth][0], k], 1), torch.cat([past[depth][1], v], 1)
            present.append((k, v))
            h = _attend(q, k, v, mask)
            x = x + (attention.o_proj(h) + extra.out(h))
            h = layer.post_attention_layernorm(x).to(h.dtype)
            x = x + torch.add(layer.mlp(h), extra.mlp(h), alpha=MLP_SCALE)
            hidden.append(x)
        return hidden, present

    def logits(self, hidden: Tensor) -> Tensor:
        return self.backbone.lm_head(self.backbone.model.norm(hidden)).float()

    def draft(self, pages: Sequence[Page]) -> list[Draft]:
        """The write pass. A line sees its instruction and itself, so it holds nothing of any other line."""
        rows = []  # token, position, page, line (0 in the instruction), sentence, distance to the prompt
        lengths: list[int] = []
        for page, (instruction, lines) in enumerate(pages):
            lead = [self.tokens.start, *instruction, *(self.tokens.exact("\n") if instruction else [])]
            rows += [(token, position, page, 0, -1, 0) for position, token in enumerate(lead)]
            for number, line in enumerate(lines, 1):
                tokens = [(token, len(lengths) + n) for n, s in enumerate(line) for token in s.tokens]
                shift = -(len(lead) + len(tokens) + GAP)
                rows += [(t, len(lead) + n, page, number, s, shift) for n, (t, s) in enumerate(tokens)]
                lengths += [len(sentence.tokens) for sentence in line]
        ids, positions, page_of, line_of, sentence_of, shifts = self.tensor(rows).T
        sees = ((page_of[:, None] == page_of) & ((line_of[:, None] == line_of) | (line_of == 0))).tril()
        hidden, present = self.run(self.adapters.write, ids, positions, sees)

        sentences = self.tensor(range(len(lengths)))[:, None] == sentence_of
        page_of_sentence = (sentences * page_of).amax(1)
        instructions = (page_of_sentence[:, None] == page_of) & (line_of == 0)
        words = self.backbone.model.embed_tokens(ids).float() - self.mean_word
        with torch.autocast(ids.device.type, enabled=False):
            logits = self.adapters.gate(hidden[2 * len(hidden) // 3], words, instructions, sentences)

        written = (line_of > 0).nonzero()[:, 0]
        keys, values = (torch.stack(part).index_select(2, written) for part in zip(*present, strict=True))
        scale = self.backbone.model.rotary_emb.attention_scaling
        keys = (_rotate(keys, *self._turn(shifts[written])) / scale).to(values.dtype)
        counts = [sum(len(line) for line in lines) for _, lines in pages]
        sizes = self.tensor(lengths).split(counts)
        slots = [int(size.sum()) for size in sizes]
        parts = zip(keys.split(slots, 2), values.split(slots, 2), sizes, logits.split(counts), strict=True)
        return [Draft(*part) for part in parts]

    def mark(self, draft: Draft, kinds: Tensor) -> Slots:
        """Slots from a draft and a kind for each of its sentences."""
        each = kinds.repeat_interleave(draft.lengths)
        starts = torch.zeros_like(each, dtype=torch.bool)
        starts[draft.lengths.cumsum(0) - draft.lengths] = True
        keys, values = F.one_hot(each, len(Kind)).to(self.adapters.marks.dtype) @ self.adapters.marks
        return Slots(draft.keys + keys, draft.values + values, each, starts)

    def read(self, slots: Slots, sequences: Sequence[list[int]], lead: bool = True) -> "Reading":
        """The read pass: each sequence sees the slots and itself.

        With `lead`, a start token that sees no slots comes first, as the attention sink.
        """
        first = [(self.tokens.start, 0, -1)] if lead else []
        rows = first + [(t, n + lead, owner) for owner, s in enumerate(sequences) for n, t in enumerate(s)]
        ids, positions, owners = self.tensor(rows).T
        slots = slots.readable()
        own = ((owners[:, None] == owners) | (owners < 0)).tril()
        sees = torch.cat([(owners >= 0)[:, None].expand(-1, len(slots)), own], 1)
        past = list(zip(slots.keys.unbind(), slots.values.unbind(), strict=True))
        hidden, present = self.run(self.adapters.read, ids, positions, sees, past)
        ends = list(accumulate(map(len, sequences), initial=len(first)))[1:]
        return Reading(hidden[-1], ends, positions, F.pad(owners, (len(slots), 0), value=-1), present)

    def _turn(self, positions: Tensor) -> tuple[Tensor, Tensor]:
        cos, sin = self.backbone.model.rotary_emb(self.mean_word, positions[None])
        return cos[0], sin[0]


@dataclass(frozen=True)
class Reading:
    """A read pass, with what is needed to go on from it."""

    hidden: Tensor  # [tokens, width]
    ends: list[int]  # where each sequence ends in `hidden`
    positions: Tensor  # [tokens]
    owners: Tensor  # [slots + tokens], the sequence of each key, or -1 if all see it
    past: Past


def _attend(q: Tensor, k: Tensor, v: Tensor, mask: Tensor) -> Tensor:
    """Written out, because on a CPU torch's fused kernel is slower in bfloat16 and hidden from its FLOP counter."""
    heads, tokens, width = q.shape
    scores = (q * width**-0.5).reshape(
        len(k), -1, width
    ) @ k.mT  # Query heads that share a key head are stacked.
    weights = (scores.view(heads, tokens, -1) + mask).softmax(-1)
    return (weights.view_as(scores) @ v).view_as(q).transpose(0, 1).flatten(1)


def _rotate(x: Tensor, cos: Tensor, sin: Tensor) -> Tensor:
    first, second = x.chunk(2, -1)
    return x * cos + torch.cat([-second, first], -1) * sin


def with_format_end(kinds: Tensor) -> Tensor:
    """In one document, the first line of a wrapper opens it and the rest close it."""
    wrapper = kinds == Kind.FORMAT
    return kinds.masked_fill(wrapper & (wrapper.cumsum(0) > 1), Kind.FORMAT_END)
