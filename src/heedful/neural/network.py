"""The frozen backbone with its adapters: the write pass and the read pass.

Several sequences share one pass, kept apart by the attention mask, so no tensor has a batch dimension.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import accumulate, zip_longest
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from heedful.errors import ModelError
from heedful.neural import order
from heedful.neural.adapters import Adapters, head_width
from heedful.neural.focus import Focus, Settled, members
from heedful.neural.slots import Kind, Slots
from heedful.neural.text import UNKNOWN, TokenLine, Tokens

FAMILIES = ("llama", "mistral", "qwen2", "qwen3")
GAP = 16  # Every line ends this many positions before the prompt, so a slot's age doesn't weaken it.
MLP_SCALE = 4  # The residual stream is much larger than the normalised input of an adapter.

Past = Sequence[tuple[Tensor, Tensor]]  # For each layer, keys and values of [key heads, tokens, head width].
Page = tuple[list[int], list[TokenLine]]  # An instruction's tokens (perhaps none) and the lines that see it.


@dataclass(frozen=True)
class Reading:
    """A read pass, with what is needed to go on from it."""

    hidden: Tensor  # [tokens, width]
    ends: list[int]  # where each sequence ends in `hidden`
    past: Past
    owners: Tensor  # [keys], the sequence of each key in `past`, or -1 for those that all see
    focus: Focus | Settled | None


class Network(nn.Module):
    def __init__(self, backbone: Any, tokenizer: Any, rank: int = 16, every_layer: bool = False) -> None:
        super().__init__()
        self.config = backbone.config
        if (family := self.config.model_type) not in FAMILIES:
            raise ModelError(f"The backbone must be one of {', '.join(FAMILIES)}, not {family}.")
        self.backbone = backbone.eval().requires_grad_(False)
        self.adapters = Adapters(self.config, rank, every_layer).to(backbone.device)
        self.tokens = Tokens(tokenizer)
        self.device: torch.device = backbone.device

    def tensor(self, values: Any) -> Tensor:
        return torch.tensor(values, dtype=torch.long, device=self.device)

    def empty(self) -> Slots:
        return self.blank(0)

    def blank(self, count: int) -> Slots:
        """Ignored slots, which hold nothing."""
        config = self.config
        shape = (config.num_hidden_layers, config.num_key_value_heads, 1, head_width(config))
        none = self.backbone.lm_head.weight.new_zeros(shape).expand(-1, -1, count, -1)
        return Slots(none, none, self.tensor([Kind.IGNORE] * count), self.tensor([0] * count).bool())

    def run(
        self,
        adapter: Iterable[Any],
        ids: Tensor,
        positions: Tensor,
        sees: Tensor,
        past: Past = (),
        focus: Focus | Settled | None = None,
    ) -> tuple[Tensor, Past]:
        """The last layer's output [tokens, width], and each layer's keys and values, those of `past` first.

        `adapter` has an entry, perhaps None, for each layer to run. `sees` is [tokens, past + tokens], true where
        attention is allowed. `focus` is over the slots that `past` begins with.
        """
        model, head = self.backbone.model, head_width(self.config)
        heads = [self.config.num_attention_heads, *[self.config.num_key_value_heads] * 2]
        x = model.embed_tokens(ids).float()
        turn = self._turn(positions)
        mask = torch.where(sees, 0.0, -torch.inf)
        present = []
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
            h, weights = _attend(q, k, v, mask, focus.bias(depth) if focus else None)
            if focus:
                focus.gather(depth, weights)
            x = x + (attention.o_proj(h) + extra.out(h) if extra else attention.o_proj(h))
            h = layer.post_attention_layernorm(x).to(h.dtype)
            x = x + (torch.add(layer.mlp(h), extra.mlp(h), alpha=MLP_SCALE) if extra else layer.mlp(h))
        return x, present

    def logits(self, hidden: Tensor) -> Tensor:
        head = self.backbone.lm_head
        return head(self.backbone.model.norm(hidden).to(head.weight.dtype)).float()

    def write(self, pages: Sequence[Page]) -> list[Slots]:
        """The write pass. A line sees its page's instruction and itself, so it holds nothing of any other line."""
        rows = []  # token, position, page, line (0 in the instruction), distance to the prompt
        for page, (instruction, lines) in enumerate(pages):
            lead = [self.tokens.start, *instruction, *(self.tokens.newline if instruction else [])]
            rows += [(token, position, page, 0, 0) for position, token in enumerate(lead)]
            for number, line in enumerate(lines, 1):
                tokens = [token for sentence in line for token in sentence.tokens]
                shift = -(len(lead) + len(tokens) + GAP)
                rows += [(token, len(lead) + n, page, number, shift) for n, token in enumerate(tokens)]
        ids, positions, page_of, line_of, shifts = self.tensor(rows).T
        sees = ((page_of[:, None] == page_of) & ((line_of[:, None] == line_of) | (line_of == 0))).tril()
        _, present = self.run([*[None] * self.adapters.bare, *self.adapters.write], ids, positions, sees)

        written = (line_of > 0).nonzero()[:, 0]
        keys, values = (torch.stack(part).index_select(2, written) for part in zip(*present, strict=True))
        scale = self.backbone.model.rotary_emb.attention_scaling
        keys = (_rotate(keys, *self._turn(shifts[written])) / scale).to(values.dtype)
        slots = self._marked(keys, values, [line for _, lines in pages for line in lines])
        return [slots.where(page_of[written] == page) for page in range(len(pages))]

    def _marked(self, keys: Tensor, values: Tensor, lines: Sequence[TokenLine]) -> Slots:
        sentences = [sentence for line in lines for sentence in line]
        kinds = self.tensor([one.kind for one in sentences for _ in one.tokens])
        starts = self.tensor([not n for one in sentences for n in range(len(one.tokens))]).bool()
        places = torch.where(starts, 1, 2 * starts.roll(-1))
        marks = (
            F.one_hot(kinds, 3 * len(Kind))
            + F.one_hot(kinds + len(Kind) * places, 3 * len(Kind)) * (places > 0)[:, None]
        )
        key_marks, value_marks = (marks.to(self.adapters.marks.dtype) @ self.adapters.marks).to(keys.dtype)
        return Slots(keys + key_marks, values + value_marks, kinds, starts)

    def find(self, slots: Slots, prompts: Sequence[list[int]]) -> Tensor:
        """[prompts, sentences]: the log-probability that a prompt is about each of the bank's sentences."""
        reading = self._pass(self.adapters.find, slots, prompts)
        assert isinstance(reading.focus, Focus)
        return reading.focus.chances[-1][[end - 1 for end in reading.ends]].float()

    def candidates(self, slots: Slots, prompts: Sequence[list[int]]) -> order.Candidates:
        """The likeliest sentences. Where a prompt has several, the read is tried on each, with no format."""
        slots = slots.readable()
        chances = self.find(slots, prompts)
        sentences = chances.topk(min(order.CANDIDATES, chances.shape[1])).indices.sort().values
        fits = chances.gather(1, sentences) - chances.amax(1, keepdim=True)
        tells, tried = torch.zeros_like(fits), fits >= order.FAINT
        tried &= tried.sum(1, keepdim=True) > 1
        slots = slots.where(slots.kinds < Kind.FORMAT)
        if tried.any():
            asked = [self.tokens.cued(prompts[row]) for row in tried.nonzero()[:, 0].tolist()]
            reading = self._pass(self.adapters.read, slots, asked, sentences=sentences[tried])
            first = self.logits(reading.hidden[[end - 1 for end in reading.ends]]).softmax(1)
            tells[tried] = -first[:, self.tokens.spaced(UNKNOWN)[0]].logit().clamp(-order.SURE, order.SURE)
        return order.Candidates(sentences, fits, tells, order.likeness(slots, members(slots), sentences))

    def choose(self, slots: Slots, prompts: Sequence[list[int]]) -> Tensor:
        """[prompts], the sentence to read for each."""
        if not ((slots.kinds == Kind.LEARN) | (slots.kinds == Kind.REFUSE)).any():
            return self.tensor([0] * len(prompts))
        found = self.candidates(slots, prompts)
        best = order.latest(self.adapters.focus.order, found).argmax(1, keepdim=True)
        return found.sentences.gather(1, best)[:, 0]

    def read(
        self,
        slots: Slots,
        prompts: Sequence[list[int]],
        replies: Sequence[list[int]] = (),
        as_prefix: bool = False,
        sentences: Tensor | None = None,
    ) -> Reading:
        """The read pass. Each prompt, with any reply, sees the sentence that is found for it, or given in `sentences`.

        With `as_prefix` the slots are an ordinary cache of the text before, which has its own start token.
        """
        if sentences is None and self.adapters.find and not as_prefix:
            distinct = [one for at, one in enumerate(prompts) if one not in prompts[:at]]
            sentences = self.choose(slots, distinct)[[distinct.index(one) for one in prompts]]
        return self._pass(self.adapters.read, slots, prompts, replies, as_prefix, sentences)

    def _pass(
        self,
        adapter: Iterable[Any],
        slots: Slots,
        prompts: Sequence[list[int]],
        replies: Sequence[list[int]] = (),
        as_prefix: bool = False,
        sentences: Tensor | None = None,
    ) -> Reading:
        """A sequence sees the slots and itself, after a start token that is the attention sink."""
        slots = slots.readable()
        first, after = ([], len(slots)) if as_prefix else ([(self.tokens.start, 0, -1, False)], 1)
        rows, lengths = [*first], []
        for owner, (prompt, reply) in enumerate(zip_longest(prompts, replies, fillvalue=list[int]())):
            rows += [(token, n + after, owner, n < len(prompt)) for n, token in enumerate(prompt + reply)]
            lengths.append(len(prompt + reply))
        ids, positions, owners, asks = self.tensor(rows).T
        own = ((owners[:, None] == owners) | (owners < 0)).tril()
        sees = torch.cat([(owners >= 0)[:, None].expand(-1, len(slots)), own], 1)
        past = list(zip(slots.keys.unbind(), slots.values.unbind(), strict=True))
        focus: Focus | Settled | None = None
        if sentences is not None:
            focus = Settled(self.adapters.openness, slots, sentences[owners])
        elif not as_prefix:
            focus = Focus(self.adapters.focus, self.adapters.openness, slots, own * asks)
        hidden, present = self.run(adapter, ids, positions, sees, past, focus)
        ends = list(accumulate(lengths, initial=len(first)))[1:]
        return Reading(hidden, ends, present, F.pad(owners, (len(slots), 0), value=-1), focus)

    def generate(
        self, slots: Slots, prompts: Sequence[list[int]], longest: int, as_prefix: bool = False
    ) -> list[str]:
        """A reply to each prompt, with no sampling."""
        reading = self.read(slots, prompts, as_prefix=as_prefix)
        hidden, past, owners, focus = reading.hidden, reading.past, reading.owners, reading.focus
        rows, going = self.tensor(reading.ends) - 1, self.tensor(range(len(prompts)))
        positions = self.tensor([len(prompt) for prompt in prompts]) + (len(slots) if as_prefix else 1)
        replies: list[list[int]] = [[] for _ in prompts]
        for step in range(longest):
            ids = self._next(hidden[rows])
            rows, going, ids = (one[ids != self.tokens.end] for one in (rows, going, ids))
            for owner, token in zip(going.tolist(), ids.tolist(), strict=True):
                replies[owner].append(token)
            if not len(going) or step == longest - 1:
                break
            if focus:
                focus.keep(rows)
            owners = torch.cat([owners, going])
            sees = (going[:, None] == owners) | (owners < 0)
            hidden, past = self.run(self.adapters.read, ids, positions[going] + step, sees, past, focus)
            rows = self.tensor(range(len(going)))
        return [self.tokens.text(reply) for reply in replies]

    def _next(self, hidden: Tensor) -> Tensor:
        """The likeliest tokens. An answer can be begun in many ways, so `unknown` must outweigh them all together."""
        chances = self.logits(hidden).softmax(1)
        if self.adapters.find:
            unknown = self.tokens.spaced(UNKNOWN)[0]
            chances[:, unknown] *= chances[:, unknown] > 0.5
        return chances.argmax(1)

    def _turn(self, positions: Tensor) -> tuple[Tensor, Tensor]:
        cos, sin = self.backbone.model.rotary_emb(positions.float(), positions[None])
        return cos[0], sin[0]


def _attend(q: Tensor, k: Tensor, v: Tensor, mask: Tensor, bias: Tensor | None) -> tuple[Tensor, Tensor]:
    """The output and the weights. Written out, because torch's fused kernel doesn't give those."""
    heads, tokens, width = q.shape
    stacked = (q * width**-0.5).reshape(len(k), -1, width)  # The query heads that share a key head.
    scores = (stacked @ k.mT).view(heads, tokens, -1) + mask
    if bias is not None:
        scores = scores.add_(F.pad(bias, (0, k.shape[1] - bias.shape[2])))
    weights = scores.softmax(-1).to(v.dtype)
    return (weights.view(len(k), -1, k.shape[1]) @ v).view(q.shape).transpose(0, 1).flatten(1), weights


def _rotate(x: Tensor, cos: Tensor, sin: Tensor) -> Tensor:
    first, second = x.chunk(2, -1)
    return x * cos + torch.cat([-second, first], -1) * sin
