"""A span as the judges read it, the same in training and in use."""

from datetime import date
from enum import IntEnum
from typing import NamedTuple

from tokenizers import Encoding, Tokenizer

from heedful.text.dates import written

WORDS_BEFORE = 30
_LONGEST = {"setting": 72, "statement": 160, "question": 64}
"""In tokens. A longer setting or question keeps its end, and a longer statement its start."""


class Relation(IntEnum):
    """How a later statement bears on an earlier one, as far as one question goes."""

    UNRELATED = 0
    ADDS = 1
    REPEATS = 2
    REPLACES = 3
    ENDS = 4


class Statement(NamedTuple):
    text: str
    speaker: str = ""
    context: str = ""
    """Its headings, and its columns' names."""
    before: str = ""
    """The learned words that lead up to it, with their speakers."""
    earlier: bool = False
    """It was said before the time that the question asks about."""

    @property
    def said(self) -> str:
        return f"{self.speaker}: {self.text}" if self.speaker else self.text

    def dated(self, day: date) -> "Statement":
        """As it is read for a question on when something happened."""
        return self._replace(text=f"{self.text} ({written(day)})")

    @property
    def setting(self) -> str:
        before = " ".join(self.before.split()[-WORDS_BEFORE:])
        parts = ["(long before)" * self.earlier, f"# {self.context[-160:]} #" * bool(self.context), before]
        return " ".join(filter(None, parts))


class Layout(NamedTuple):
    ids: list[int]
    statement: slice
    other: slice
    """The question, or the earlier statement that this one is compared with."""


def layout(
    tokenizer: Tokenizer, question: str, statement: Statement, earlier: Statement | None = None
) -> Layout:
    """The statement comes first, as the premise did in the backbone's training."""

    def ids(text: str) -> list[int]:
        return tokenizer.encode(text, add_special_tokens=False).ids

    def said(one: Statement) -> list[int]:
        return ids(f"» {one.said[:2000]}")[: _LONGEST["statement"]]

    opening, separator = tokenizer.encode("").ids
    found = [opening, *ids(statement.setting)[-_LONGEST["setting"] :]]
    own = slice(len(found), len(found := found + said(statement)))
    found += [separator]
    asked = ids(question[-1000:])[-_LONGEST["question"] :] or [separator]
    if earlier is not None:
        found += ids(earlier.setting)[-_LONGEST["setting"] :]
    other = slice(len(found), len(found := found + (asked if earlier is None else said(earlier))))
    return Layout([*found, separator, *([] if earlier is None else [*asked, separator])], own, other)


def quick_layout(tokenizer: Tokenizer, question: str, statement: Statement) -> Encoding:
    """The question comes first, as the query did in the quick judge's backbone."""
    encoding = tokenizer.encode(question[-250:], f"{statement.setting[-250:]} » {statement.said[:700]}")
    encoding.truncate(256)
    return encoding
