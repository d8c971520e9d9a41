"""What intake refuses, and the sizes that it keeps to."""

import re

from heedful.errors import InputError

MAX_TEXT = 20_000_000
"""Bytes of text in a document, as UTF-8, after unpacking."""
MAX_FILE = 200_000_000
"""Bytes in a file. A PDF or DOCX is mostly pictures."""
MAX_MARKUP = 100_000_000
"""Bytes of HTML, or of the XML inside a DOCX."""
MAX_DEPTH = 100
MAX_PIECE = 1_000
MAX_LABEL = 200
"""Characters in a heading, a speaker's name or a column's name."""

_UNSTORABLE = re.compile("[\0\ud800-\udfff]")


def too_large(limit: int = MAX_TEXT) -> InputError:
    if limit != MAX_TEXT:
        return InputError(
            f"The document is too large: over {limit // 10**6} MB, with {MAX_TEXT // 10**6} MB allowed for its text."
        )
    return InputError(f"The document is too large: over {MAX_TEXT // 10**6} MB of text. Split it up.")


def too_deep() -> InputError:
    return InputError(f"The document is nested more than {MAX_DEPTH} levels deep.")


def check_text(text: str) -> None:
    if len(text) > MAX_TEXT:
        raise too_large()
    if found := _UNSTORABLE.search(text):
        what = "a NUL character" if found[0] == "\0" else "a lone surrogate (half of a character)"
        raise InputError(f"The text has {what} at offset {found.start()}.")
    if len(text.encode()) > MAX_TEXT:
        raise too_large()
