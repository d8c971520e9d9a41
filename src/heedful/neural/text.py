"""How documents, prompts and answers become tokens."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from heedful.errors import InputError
from heedful.neural.slots import Kind

CUE = "\nAnswer:"
UNKNOWN = "unknown"
REFUSAL = "Sorry"
LINE_TOKENS = 128
PROMPT_TOKENS = 256
LONGEST_REPLY = 64

_MARKUP = frozenset("!\"#%&')*,./:;<=>?@[\\]^_`{|}~")


class Sentence(NamedTuple):
    text: str
    kind: Kind = Kind.LEARN


class TokenSentence(NamedTuple):
    tokens: list[int]
    kind: Kind


Line = list[Sentence]
"""Sentences that are written together, so that each sees those before it."""
TokenLine = list[TokenSentence]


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
        """The tokens of a prompt or a continuation."""
        if not isinstance(text, str) or not text.strip():
            raise InputError(f"The {what} must be text, and not empty.")
        if len(text) > 100 * PROMPT_TOKENS or len(tokens := self.spaced(text)) > PROMPT_TOKENS:
            raise InputError(f"The {what} is longer than {PROMPT_TOKENS} tokens.")
        return tokens

    def prompt(self, text: str) -> list[int]:
        """A question is followed by a cue to answer it; any other prompt is continued."""
        tokens = self.short(text, "prompt")
        return self.spaced(text.rstrip() + CUE) if text.rstrip().endswith("?") else tokens

    def cued(self, prompt: list[int]) -> list[int]:
        """A prompt as a question. Only after the cue does the read say `unknown`, and not go on from what it knows."""
        return prompt if self.tokenizer.decode(prompt).endswith(CUE) else prompt + self.exact(CUE)

    def text(self, tokens: list[int]) -> str:
        """A reply. The line break that stands between a wrapper and its answer is dropped."""
        text = self.tokenizer.decode(tokens, skip_special_tokens=True)
        return re.sub(r"\n ?", "", text, count=1).strip()

    def lines(self, lines: Sequence[Line]) -> list[TokenLine]:
        """Cut so that none is empty, or longer than `LINE_TOKENS`."""
        found: list[TokenLine] = []
        for line in lines:
            room = 0
            for text, kind in line:
                tokens = self.spaced(text)
                for cut in range(0, len(tokens), LINE_TOKENS):
                    if len(piece := tokens[cut : cut + LINE_TOKENS]) > room:
                        found.append([])
                        room = LINE_TOKENS
                    found[-1].append(TokenSentence(piece, kind))
                    room -= len(piece)
        return found
