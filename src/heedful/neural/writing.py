"""From a document to slots."""

from collections.abc import Iterator, Sequence

import torch

from heedful.neural.network import Network
from heedful.neural.slots import Kind, Slots, with_format_end
from heedful.neural.text import Line

WINDOW = 512
"""Tokens of a document in one pass. Lines don't see each other, so where the parts fall changes nothing."""


def write(network: Network, document: str, instruction: list[int], gated: bool = True) -> Iterator[Slots]:
    """The slots of each part. Without an instruction, or without the gate, all of them are learned."""
    opened = False
    for lines in _parts(network.tokens.lines(document)):
        (draft,), seen = network.draft([(instruction, lines)])
        kinds = torch.full_like(draft.lengths, Kind.LEARN)
        if instruction and gated:
            kinds = with_format_end(network.adapters.gate(seen).kinds.argmax(1), opened)
            opened = opened or Kind.FORMAT in kinds.tolist()
        yield network.mark(draft, kinds)


def _parts(lines: Sequence[Line]) -> Iterator[list[Line]]:
    part: list[Line] = []
    size = 0
    for line in lines:
        length = sum(len(sentence.tokens) for sentence in line)
        if size + length > WINDOW:
            yield part
            part, size = [], 0
        part.append(line)
        size += length
    if part:
        yield part
