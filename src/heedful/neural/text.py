"""How documents, prompts and answers become tokens."""

import re
from dataclasses import dataclass
from typing import Any

import sentencex

from heedful.errors import InputError

CUE = "\nAnswer:"
UNKNOWN = "unknown"
REFUSAL = "Sorry"
LINE_TOKENS = 128
PROMPT_TOKENS = 256

_LIST_ITEM = re.compile(r"[*•-] ")
_MARKUP = frozenset("!\"#%&')*,./:;<=>?@[\\]^_`{|}~")


@dataclass(frozen=True)
class Sentence:
    """What the gate judges. `start` and `end` count characters of the document."""

    tokens: list[int]
    start: int
    end: int


Line = list[Sentence]


def cued(prompt: str) -> str:
    """A question is followed by a cue to answer it; any other prompt is continued."""
    return prompt + CUE if prompt.rstrip().endswith("?") else prompt


class Tokens:
    """A tokenizer that reads special tokens in a user's text as ordinary text."""

    def __init__(self, tokenizer: Any) -> None:
        self.tokenizer = tokenizer
        self.end: int = tokenizer.eos_token_id
        self.start: int = self.end if tokenizer.bos_token_id is None else tokenizer.bos_token_id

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

    def text(self, tokens: list[int]) -> str:
        return self.tokenizer.decode(tokens, skip_special_tokens=True).strip()

    def lines(self, document: str) -> list[Line]:
        """A document's lines, none longer than `LINE_TOKENS`. A list item counts as one sentence."""
        lines: list[Line] = []
        for match in re.finditer(r"[^\s\ufeff][^\r\n]*", document):
            text, start, room = match[0], match.start(), 0
            for piece in [text] if _LIST_ITEM.match(text) else sentencex.segment("en", text):
                start = max(start, document.find(piece, start, match.end()))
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
