"""Lays spans and topics out as the tagger's input, the same in training and in use."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from tokenizers import Tokenizer

from heedful.intake import Range
from heedful.steering.gate import GateSpan

WINDOW = 256
"""Tokens of a document that are scored in one pass."""
CONTEXT = 40
"""Tokens that are read again from before a window, besides its heading."""
_LEADS = {"sentence": "|", "speaker": "|", "heading": "| #", "clause": ","}


class Tokens(NamedTuple):
    """A span, or one part of a span that is longer than a window."""

    row: int
    lead: list[int]
    """What is read before it and not scored: a bar between sentences, and its column's name."""
    ids: list[int]
    offsets: list[Range]

    @property
    def size(self) -> int:
        return len(self.lead) + len(self.ids)


class Window(NamedTuple):
    ids: list[int]
    spans: list[tuple[Tokens, slice]]
    topics: list[slice]


def tokenize(tokenizer: Tokenizer, spans: Sequence[GateSpan]) -> Iterator[Tokens]:
    for row, span in enumerate(spans):
        spoken = row and spans[row - 1].kind == "speaker" and span.kind == "sentence"
        lead = f"{':' if spoken else _LEADS[span.kind]} {span.column[:80]}{':' * bool(span.column)}"
        lead_ids = tokenizer.encode(lead, add_special_tokens=False).ids
        own = tokenizer.encode(span.text, add_special_tokens=False)
        ids, offsets = own.ids, own.offsets
        for start in range(0, len(ids), WINDOW):
            part = slice(start, start + WINDOW)
            yield Tokens(row, [] if start else lead_ids, ids[part], offsets[part])


def cut(tokens: Sequence[Tokens], spans: Sequence[GateSpan]) -> Iterator[tuple[list[Tokens], list[Tokens]]]:
    """Each window's context, and what it scores. A sentence stays with its speaker, and whole if it fits."""
    sentences: list[list[Tokens]] = []
    for one in tokens:
        last = sentences[-1] if sentences else []
        continues = last and (spans[one.row].kind == "clause" or spans[last[-1].row].kind == "speaker")
        if continues and _size(last) + one.size <= WINDOW:
            last.append(one)
        else:
            sentences.append([one])
    start, labels = 0, dict[str, Tokens]()
    while start < len(sentences):
        end, size = start + 1, _size(sentences[start])
        while end < len(sentences) and (size := size + _size(sentences[end])) <= WINDOW:
            end += 1
        scored = [one for sentence in sentences[start:end] for one in sentence]
        yield _context(sentences[start - 1] if start else [], labels), scored
        labels |= {
            spans[one.row].kind: one for one in scored if spans[one.row].kind in ("heading", "speaker")
        }
        start = end


def _context(before: Sequence[Tokens], labels: dict[str, Tokens]) -> list[Tokens]:
    """The latest heading and speaker, and the end of the sentence before."""
    shown, room = [one._replace(ids=one.ids[:CONTEXT]) for one in labels.values()], CONTEXT
    for one in reversed(before):
        if room > 0 and one not in labels.values():
            shown.append(one._replace(ids=one.ids[-room:]))
            room -= one.size
    return sorted(shown, key=lambda one: one.row)


def _size(tokens: Sequence[Tokens]) -> int:
    return sum(one.size for one in tokens)


def window(
    tokenizer: Tokenizer, context: Sequence[Tokens], scored: Sequence[Tokens], topics: Sequence[str]
) -> Window:
    """The document comes first and the topics after it, as premise and hypothesis did in the backbone's training."""
    opening, separator = tokenizer.encode("").ids
    ids = [opening, *(id for one in context for id in one.lead + one.ids)]
    places, asked = [], []
    for one in scored:
        ids += one.lead + one.ids
        places.append((one, slice(len(ids) - len(one.ids), len(ids))))
    for topic in topics:
        own = tokenizer.encode(f"about {topic}", add_special_tokens=False).ids[:64]
        ids += [separator, *own]
        asked.append(slice(len(ids) - len(own), len(ids)))
    return Window([*ids, separator], places, asked)
