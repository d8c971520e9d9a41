"""How documents, prompts and answers become tokens."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import sentencex

from heedful.errors import InputError

CUE = "\nAnswer:"
UNKNOWN = "unknown"
REFUSAL = "Sorry"
LINE_TOKENS = 128
PROMPT_TOKENS = 256
LONGEST_REPLY = 64

_LIST_ITEM = re.compile(r"[*•-] ")
_OPENING = re.compile(r'[\s\ufeff]*(<[\w-]+>|\{\s*"[^"\n]{1,40}"\s*:\s*")')
_CLOSING = re.compile(r'(</[\w-]+>|"\s*\})\s*\Z')
_JOINT = re.compile(r"(?<=;)| (?:but|though|yet)\b")
_LINE = re.compile(r"[^\s\ufeff][^\r\n]*")
_MARKUP = frozenset("!\"#%&')*,./:;<=>?@[\\]^_`{|}~")


@dataclass(frozen=True)
class Sentence:
    """What the gate judges. `start` and `end` count characters of the document."""

    tokens: list[int]
    start: int
    end: int


Line = list[Sentence]


class Tokens:
    """A tokenizer that reads special tokens in a user's text as ordinary text."""

    def __init__(self, tokenizer: Any) -> None:
        self.tokenizer = tokenizer
        self.end: int = tokenizer.eos_token_id
        self.start: int = self.end if tokenizer.bos_token_id is None else tokenizer.bos_token_id
        self.newline = self.exact("\n")

    def exact(self, text: str) -> list[int]:
        text = text.encode("utf-8", "replace").decode()  # A lone surrogate would stop the tokenizer.
        return self.tokenizer.encode(text, add_special_tokens=False, split_special_tokens=True, verbose=False)

    def spaced(self, text: str) -> list[int]:
        """A first word gets the tokens that it would have in mid-sentence, so that it can be matched."""
        text = text.strip()
        return self.exact(text if not text or text[0] in _MARKUP else " " + text)

    def short(self, text: str, what: str) -> list[int]:
        """The tokens of a prompt or an instruction."""
        if not isinstance(text, str) or not text.strip():
            raise InputError(f"The {what} must be text, and not empty.")
        if len(text) > 100 * PROMPT_TOKENS or len(tokens := self.spaced(text)) > PROMPT_TOKENS:
            raise InputError(f"The {what} is longer than {PROMPT_TOKENS} tokens.")
        return tokens

    def prompt(self, text: str) -> list[int]:
        """A question is followed by a cue to answer it; any other prompt is continued."""
        tokens = self.short(text, "prompt")
        return self.spaced(text.rstrip() + CUE) if text.rstrip().endswith("?") else tokens

    def text(self, tokens: list[int]) -> str:
        """A reply. The line break that stands between a wrapper and its answer is dropped."""
        text = self.tokenizer.decode(tokens, skip_special_tokens=True)
        return re.sub(r"\n ?", "", text, count=1).strip()

    def openings(self, tokens: list[int]) -> list[bool]:
        """For each token, whether a sentence or a clause begins with it."""
        text, starts = self.tokenizer.decode(tokens), [0]
        for piece in sentencex.segment("en", text):
            starts.append(text.find(piece.strip(), starts[-1]) + len(piece.strip()))
        starts = sorted(starts + [joint.start() for joint in _JOINT.finditer(text)])
        numbers = [bisect_left(starts, end) for end in self.ends(tokens)]
        return [before != own for before, own in pairwise([-1, *numbers])]

    def ends(self, tokens: list[int]) -> list[int]:
        """Where each token ends in their text."""
        return [len(self.tokenizer.decode(tokens[: n + 1])) for n in range(len(tokens))]

    def lines(self, document: str) -> list[Line]:
        """A document's lines, none longer than `LINE_TOKENS`. A list item counts as one sentence."""
        lines: list[Line] = []
        for text, start, end in _lines(document):
            room = 0
            for piece in [text] if _LIST_ITEM.match(text) else sentencex.segment("en", text):
                start = max(start, document.find(piece, start, end))
                tokens = self.spaced(piece)
                for cut in range(0, len(tokens), LINE_TOKENS):
                    sentence = Sentence(tokens[cut : cut + LINE_TOKENS], start, start + len(piece))
                    if len(sentence.tokens) > room:
                        lines.append([])
                        room = LINE_TOKENS
                    lines[-1].append(sentence)
                    room -= len(sentence.tokens)
                start += len(piece)
        return lines


def _lines(document: str) -> Iterator[tuple[str, int, int]]:
    """Each line's text, start and end. The two ends of a JSON or XML wrapper count as lines, wherever they stand."""
    opening = _OPENING.match(document)
    closing = opening and _CLOSING.search(document, opening.end())
    if not (opening and closing):
        yield from ((line[0], *line.span()) for line in _LINE.finditer(document))
        return
    yield re.sub(r"(?<=\{)\s+", "", opening[1]), *opening.span(1)
    yield from ((line[0], *line.span()) for line in _LINE.finditer(document, opening.end(), closing.start()))
    yield "".join(closing[1].split()), *closing.span(1)
