"""Bytes to text, in the encodings that people's files really have."""

import codecs
import re

from heedful.errors import InputError

_MARKS = [
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
]
_CONTROL = re.compile("[\x01-\x08\x0e-\x1a\x1c-\x1f]")
_STRAY = re.compile("[\udc80-\udcff]")
_WINDOWS = {0xDC00 + byte: bytes([byte]).decode("cp1252", "replace") for byte in range(128, 256)}
_OTHERS = ["cp932", "gb18030", "big5", "euc_jp", "cp949", "cp1251", "koi8_r", "cp1253", "cp1255", "cp1256"]
_SAMPLE = 65_536


def decode(data: bytes, declared: str | None = None) -> tuple[str, tuple[str, ...]]:
    """The text, with its line ends made \\n, and a warning if the encoding is a guess."""
    warnings: tuple[str, ...] = ()
    if wide := _wide_encoding(data):
        try:
            text = data.decode(wide)
        except UnicodeDecodeError:
            raise InputError(f"It is binary, or damaged {wide.upper()} text.") from None
    else:
        data = data.removeprefix(codecs.BOM_UTF8).rstrip(b"\0")
        _refuse_binary(data[:_SAMPLE].decode("latin-1"))
        try:
            text = data.decode()
        except UnicodeDecodeError:
            text, warnings = _legacy(data, declared)
    text = text.lstrip("\ufeff").rstrip("\x1a\0")  # DOS programs end a file with Ctrl-Z.
    _refuse_binary(text)
    return text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n"), warnings


def _refuse_binary(text: str) -> None:
    sample = text[:_SAMPLE]
    if "\0" in text or len(_CONTROL.findall(sample)) > max(1, len(sample) // 50):
        raise InputError("It is a binary file, not text.")


def _wide_encoding(data: bytes) -> str | None:
    for mark, encoding in _MARKS:
        if data.startswith(mark):
            return encoding
    sample = data[:_SAMPLE]
    even, odd = sample[::2].count(0), sample[1::2].count(0)
    if max(even, odd) > max(1, len(sample) // 20) and min(even, odd) <= max(even, odd) // 10:
        return "utf-16-le" if odd > even else "utf-16-be"
    return None


def _legacy(data: bytes, declared: str | None) -> tuple[str, tuple[str, ...]]:
    if declared and not re.match(r"utf|iso-8859-1$|latin-?1$|(us-)?ascii", declared, re.I):
        try:
            return data.decode(declared), ()
        except (LookupError, ValueError):
            pass
    text = data.decode(errors="surrogateescape")
    stray = len(_STRAY.findall(text, 0, _SAMPLE))
    if len(re.findall("[^\0-\x7f]", text[:_SAMPLE])) > 2 * stray:
        return text.translate(_WINDOWS), ("Some bytes are not UTF-8, and were read as Windows-1252.",)
    # Western text has an accent here and there. Other scripts have whole words of high bytes.
    sample = data[:_SAMPLE]
    if sum(map(len, re.findall(rb"[\x80-\xff]{4,}", sample))) > max(8, stray // 3):
        from charset_normalizer import from_bytes

        if best := from_bytes(data, cp_isolation=[*_OTHERS, "cp1252"]).best():
            return str(best), (
                f"The encoding was guessed to be {best.encoding}. Save it as UTF-8 to be sure.",
            )
    return data.decode("cp1252", "replace"), ()
