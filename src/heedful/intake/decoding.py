"""Bytes to text."""

import codecs
import re
from itertools import islice

from heedful.errors import InputError

_MARKS = [
    (codecs.BOM_UTF8, "utf-8"),
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
]
# What Windows, Excel and older Macs save. Among all the encodings there are, a short text gets a wild guess.
# Big5 and CP949 are not among them, since "µg" and "°C" in Windows-1252 are common characters in those.
_LIKELY = [
    *("utf-16-le", "utf-16-be", "cp1250", "cp1251", "cp1252", "cp1253", "cp1254", "cp1255", "cp1256"),
    *("mac-roman", "koi8-r", "cp932", "euc-jp", "gb18030", "euc-kr"),
]
_LINE_BEYOND_ASCII = re.compile(rb"^[^\n\x80-\xff]*+[^\n]++", re.M)
_CONTROL = re.compile("[\x01-\x08\x0e-\x1a\x1c-\x1f]")
_COLOUR = re.compile(r"\x1b\[[\d;]*[mK]")
"""A terminal's code, as in a saved log."""
_BINARY = "It is a binary file, not text."


def decode(data: bytes, declared: str | None = None) -> tuple[str, tuple[str, ...]]:
    """The text, with its line ends made \\n, and a warning if the encoding is a guess.

    A byte-order mark decides first, then valid UTF-8, then the label that a page or a mail declares.
    """
    marked = next((encoding for mark, encoding in _MARKS if data.startswith(mark)), None)
    warnings: tuple[str, ...] = ()
    try:
        text = data.decode(marked or "utf-8")
        # UTF-16 without its mark, and Japanese mail's seven-bit encoding, can pass for UTF-8.
        if not marked and ("\0" in text.rstrip("\0") or (declared and "\x1b$" in text)):
            text, warnings = _other(data, declared)
    except UnicodeDecodeError as error:
        if marked:
            raise InputError(
                f"It is binary, or {marked.upper()} text damaged at byte {error.start}."
            ) from None
        text, warnings = _other(data, declared)
    text = _COLOUR.sub("", text).lstrip("\ufeff").rstrip("\x1a\0")  # DOS programs end a file with Ctrl-Z.
    if "\0" in text or len(_CONTROL.findall(text, 0, 65_536)) > max(1, min(len(text), 65_536) // 50):
        raise InputError(_BINARY)
    return text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n"), warnings


def _other(data: bytes, declared: str | None) -> tuple[str, tuple[str, ...]]:
    """Text that is not UTF-8. charset-normalizer would misread short texts, such as "£40"."""
    import chardet
    import webencodings

    # Labels mean what WHATWG says: "latin1" and "ascii" are Windows-1252.
    known = webencodings.lookup(declared or "")
    if known and not known.name.startswith(("utf", "replacement", "x-")):
        return known.codec_info.decode(data, "replace")[0], ()
    # Lines of plain ASCII tell no encoding from another, and a page of English would outvote a Polish address.
    lines = (line[0] for line in islice(_LINE_BEYOND_ASCII.finditer(data), 2000))
    sample = data if b"\0" in data else b"\n".join(lines) or data
    found = chardet.detect(sample, prefer_superset=True, include_encodings=_LIKELY)
    if not (guess := found["encoding"]):
        raise InputError(_BINARY)
    warning = f"It is not UTF-8, and was read as {guess}. If its letters look wrong, save it as UTF-8."
    return data.decode(guess, "replace"), () if guess.lower().startswith("utf") else (warning,)
