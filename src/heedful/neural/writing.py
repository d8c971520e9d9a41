"""From sentences to slots."""

from collections.abc import Iterator, Sequence

from heedful.neural.network import Network
from heedful.neural.slots import Kind, Slots
from heedful.neural.text import Line, TokenLine

WINDOW = 512
"""Tokens of a document in one pass. Lines don't see each other, so where the parts fall changes nothing."""
LEAD = "Learn everything."
"""Stands before each line. Straight after the start token, a line's first word could not be read back."""


def write(network: Network, lines: Sequence[Line], instruction: str | None = None) -> Iterator[Slots]:
    """The slots of each part. Those of ignored sentences are blank, and come first: they only take room."""
    tokens = network.tokens
    lead = tokens.spaced(instruction or (LEAD if network.adapters.find else ""))  # As in their training.
    ignored = [one.text for line in lines for one in line if one.kind == Kind.IGNORE]
    if count := sum(len(tokens.spaced(text)) for text in ignored):
        yield network.blank(count)
    kept = [[one for one in line if one.kind != Kind.IGNORE] for line in lines]
    for part in _parts(tokens.lines(kept)):
        yield from network.write([(lead, part)])


def _parts(lines: Sequence[TokenLine]) -> Iterator[list[TokenLine]]:
    part: list[TokenLine] = []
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
