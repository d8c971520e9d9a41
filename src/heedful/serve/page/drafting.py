"""A text or a file that is not stored yet, with the verdicts that a person has given it."""

import itertools
import secrets
from collections.abc import Sequence
from pathlib import PurePath

from pydantic import Base64Bytes, Field

from heedful import intake
from heedful.errors import InputError
from heedful.learn.learning import Overrules
from heedful.learn.writing import Writer
from heedful.records import Verdict
from heedful.serve.bodies import Body


class File(Body):
    name: str
    data: Base64Bytes = Field(strict=False)


class Quote(Body):
    """An overrule that names its text, so that it can be found again after an edit."""

    text: str = Field(min_length=1)
    start: int = Field(ge=0)
    verdict: Verdict = Field(strict=False)


def read(text: str | None, file: File | None) -> intake.Content:
    if file and text is not None:
        raise InputError("Give either a text or a file.")
    return intake.from_bytes(file.data, file.name) if file else intake.from_text(text or "")


def place(quotes: Sequence[Quote], text: str) -> tuple[Overrules, list[int | None]]:
    """The ranges to overrule, and each quote's new start: None if its text is gone, or now stands in two places."""
    starts: list[int | None] = []
    for quote in quotes:
        if text.startswith(quote.text, quote.start):
            starts.append(quote.start)
        else:
            first = text.find(quote.text)
            starts.append(first if 0 <= first == text.rfind(quote.text) else None)
    placed = zip(quotes, starts, strict=True)
    return [(at, at + len(one.text), one.verdict) for one, at in placed if at is not None], starts


def free_id(writer: Writer, name: str | None) -> str:
    """For a draft that is to stand beside a stored document, not replace it."""
    if name is None:
        return secrets.token_hex(10)
    path = PurePath(name)
    names = (f"{path.stem} ({number}){path.suffix}" for number in itertools.count(2))
    return next(one for one in names if writer.find(one) is None)
