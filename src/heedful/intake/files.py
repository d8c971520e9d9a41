"""Choosing a reader for a file, by its first bytes and then by its name."""

import re
import stat
from dataclasses import replace
from pathlib import Path, PurePath

from heedful.errors import InputError
from heedful.intake.content import Content
from heedful.intake.decoding import decode
from heedful.intake.jsondata import parse_json, read_json
from heedful.intake.limits import MAX_FILE, MAX_MARKUP, check_text, too_deep, too_large
from heedful.intake.tables import read_table, sniff_delimiter
from heedful.intake.text import split_text

_HTML = re.compile(
    r"\s*+(?:<\?xml[^>]*+>\s*+)?(?:<!--.*?-->\s*+)?<(?:!doctype html|html|head|body|div|p|h1)[\s>]",
    re.I | re.S,
)
_CHARSET = re.compile(rb"<meta[^<>]{0,200}charset=[\"']?([\w-]{1,20})", re.I)
_IMAGE = re.compile(rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|II\*\0|MM\0\*|RIFF....WEBP", re.S)
_OLD_OFFICE = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"
_FORMATS = {
    **dict.fromkeys([".html", ".htm", ".xhtml"], "html"),
    **dict.fromkeys([".json", ".jsonl", ".ndjson"], "json"),
    **dict.fromkeys([".csv", ".tsv", ".tab"], "table"),
    **dict.fromkeys([".txt", ".md", ".markdown", ".rst", ".log", ".yaml", ".yml", ".toml", ".xml"], "text"),
}


def from_file(path: Path) -> Content:
    name = _printable(str(path))
    try:
        status = path.stat()
        if stat.S_ISDIR(status.st_mode):
            next(path.iterdir(), None)  # An unreadable folder is reported as that.
            raise InputError(f"{name}: It is a folder, not a file.")
        if not stat.S_ISREG(status.st_mode):
            raise InputError(f"{name}: It is a pipe or a device, not a file.")
        if status.st_size > MAX_FILE:
            raise InputError(f"{name}: {too_large(MAX_FILE)}")
        data = path.read_bytes()
    except FileNotFoundError:
        raise InputError(f"{name}: No such file.") from None
    except OSError as error:
        raise InputError(f"{name}: It can't be read ({error.strerror}).") from None
    except InputError:
        raise
    except ValueError:
        raise InputError(f"{name}: No file can have this name.") from None
    return from_bytes(data, str(path))


def from_bytes(data: bytes, name: str | None = None) -> Content:
    try:
        return _read(data, PurePath(name or "").suffix.lower())
    except InputError as error:
        raise InputError(f"{_printable(name or 'The input')}: {error}") from None


def _printable(name: str) -> str:
    return "".join(character if character.isprintable() else ascii(character)[1:-1] for character in name)


def _read(data: bytes, suffix: str) -> Content:
    if not data:
        raise InputError("It is empty.")
    if len(data) > MAX_FILE:
        raise too_large(MAX_FILE)
    if data.startswith(b"%PDF-") or (suffix == ".pdf" and b"%PDF-" in data[:1024]):
        from heedful.intake.pdf import read_pdf

        return read_pdf(data)
    if data.startswith(b"PK\x03\x04"):
        from heedful.intake.word import read_docx

        return read_docx(data)
    _refuse_other_formats(data, suffix)
    charset = _CHARSET.search(data, 0, 4096)
    text, warnings = decode(data, charset[1].decode() if charset else None)
    if not text.strip():
        raise InputError("It is empty.")
    kind = _FORMATS.get(suffix) or ("html" if _HTML.match(text[:4096]) else None)
    if kind == "html":
        from heedful.intake.web import read_html

        content = read_html(text)
    else:
        check_text(text)
        content = {"json": read_json, "table": read_table, "text": split_text}[kind or _sniff(text)](text)
    return replace(content, warnings=warnings + content.warnings)


def _refuse_other_formats(data: bytes, suffix: str) -> None:
    if data.startswith(_OLD_OFFICE):
        if "EncryptedPackage".encode("utf-16-le") in data:
            raise InputError("It is encrypted. Save a copy without the password.")
        raise InputError("It is a binary file in an old Office format. Save it as DOCX, PDF or CSV.")
    if _IMAGE.match(data):
        raise InputError("It is an image (a binary file), not text. Run OCR on it first.")
    if data.startswith(b"{\\rtf"):
        raise InputError("RTF is not supported. Save it as DOCX or plain text.")
    if suffix in (".pdf", ".docx"):
        raise InputError(f"It is damaged, or is not a {suffix[1:].upper()} file.")
    if len(data) > MAX_MARKUP:
        raise too_large()


def _sniff(text: str) -> str:
    if text.lstrip()[0] in "[{":
        try:
            parse_json(text)
        except InputError as error:
            if error.args == too_deep().args:
                raise
        else:
            return "json"
    return "table" if sniff_delimiter(text.lstrip()) else "text"
