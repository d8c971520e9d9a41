"""What intake refuses, and the sizes that it keeps to."""

import re

from heedful.errors import InputError

MAX_TEXT = 20_000_000
"""Bytes of text in a document, as UTF-8, after unpacking."""
MAX_FILE = 200_000_000
"""Bytes in a file. A PDF, a DOCX or a mailbox is mostly pictures."""
MAX_MARKUP = 100_000_000
"""Bytes of HTML, or of the XML inside an Office file."""
MAX_NODES = 2_500_000
"""Nodes of markup that are held at once. Each takes about 130 bytes."""
MAX_SPANS = 250_000
MAX_CELLS = 2_000_000
MAX_DEPTH = 100
MAX_SPAN_LENGTH = 1_000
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


def check_count(count: int, limit: int = MAX_SPANS, things: str = "sentences, items and rows") -> None:
    if count > limit:
        raise InputError(f"The document is too large: over {limit:,} {things}. Split it up.")


def check_cells(count: int) -> None:
    check_count(count, 5 * MAX_CELLS, "cells, with the empty ones")


def count_nodes(markup: bytes) -> int:
    """About how many nodes a parser would make: one for an element or a text, and two for an attribute."""
    elements = markup.count(b"<") - markup.count(b"</")
    return elements + markup.count(b">") - markup.count(b"><") + 2 * markup.count(b"=")


def check_nodes(count: int) -> None:
    check_count(count, MAX_NODES, "pieces of markup")


def check_text(text: str) -> None:
    if len(text) > MAX_TEXT:
        raise too_large()
    if found := _UNSTORABLE.search(text):
        what = "a NUL character" if found[0] == "\0" else "a lone surrogate (half of a character)"
        raise InputError(f"The text has {what} at offset {found.start()}.")
    if len(text.encode()) > MAX_TEXT:
        raise too_large()
