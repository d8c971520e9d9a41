"""Choosing a reader for a file, by its first bytes and then by its name."""

import codecs
import re
import stat
from dataclasses import replace
from pathlib import Path, PurePath

from heedful.errors import InputError
from heedful.intake.content import Content
from heedful.intake.decoding import decode
from heedful.intake.formats.delimited import read_rows, sniff_delimiter
from heedful.intake.formats.jsondata import is_json, read_json
from heedful.intake.limits import MAX_FILE, MAX_MARKUP, check_text, too_large
from heedful.intake.records import write_records
from heedful.intake.tables import read_table
from heedful.intake.text import split_text
from heedful.intake.writer import Writer

_HTML = re.compile(
    r"\s*+(?:<\?xml[^>]*+>\s*+)?(?:<!--.*?-->\s*+)?<(?:!doctype html|html|head|body|div|p|h1)[\s>]",
    re.I | re.S,
)
_MAIL = re.compile(rb"(?:From \S[^\n]*\d\d:\d\d[^\n]*\n)?(?:[\w-]+:[^\n]*\n(?:[ \t][^\n]*\n)*)+")
_TRANSPORT = re.compile(
    rb"^(?:MIME-Version|Message-ID|Content-Transfer-Encoding|Received):|\AFrom ", re.I | re.M
)
_SUBTITLES = re.compile(r"WEBVTT\s|\s*\d+ *\n\d\d?:\d\d:\d\d[,.]\d+ *-->")
_IMAGE = re.compile(rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|II\*\0|MM\0\*|RIFF....WEBP", re.S)
_OLD_OFFICE = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"
_FORMATS = {
    **dict.fromkeys([".html", ".htm", ".xhtml"], "html"),
    **dict.fromkeys([".json", ".jsonl", ".ndjson"], "json"),
    **dict.fromkeys([".csv", ".tsv", ".tab"], "table"),
    **dict.fromkeys([".vtt", ".srt"], "subtitles"),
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
    writer = Writer()
    if data.startswith(b"%PDF-") or (suffix == ".pdf" and b"%PDF-" in data[:1024]):
        from heedful.intake.formats.pdf import read_pdf

        read_pdf(data, writer)
    elif data.startswith(b"PK\x03\x04"):
        _read_office(data, writer)
    elif mail := _as_mail(data, suffix):
        from heedful.intake.formats.mail import read_mail

        read_mail(mail, writer)
    else:
        _refuse_other_formats(data, suffix)
        return _read_text(data, _FORMATS.get(suffix), writer)
    return writer.content()


def _read_office(data: bytes, writer: Writer) -> None:
    from heedful.intake.formats.office import Package
    from heedful.intake.formats.slides import read_slides
    from heedful.intake.formats.word import read_word
    from heedful.intake.formats.workbook import read_workbook

    package = Package(data)
    {"word": read_word, "xl": read_workbook, "ppt": read_slides}[package.kind](package, writer)


def _as_mail(data: bytes, suffix: str) -> bytes | None:
    """Mail as a program saved it, under any name. Mail that a person pasted has no headers for its transport."""
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) and len(data) <= MAX_MARKUP:
        data = data.decode("utf-16", "replace").encode()
    data = data.removeprefix(codecs.BOM_UTF8).lstrip()
    if b"\n" not in data:
        data = data.replace(b"\r", b"\n")
    headers = _MAIL.match(data, 0, 65_536)
    if suffix in (".eml", ".mbox", ".mht", ".mhtml"):
        return data if headers or data.startswith(b"From ") else None
    return (
        data if headers and _TRANSPORT.search(headers[0]) and re.search(rb"(?mi)^From:", headers[0]) else None
    )


def _read_text(data: bytes, kind: str | None, writer: Writer) -> Content:
    charset = re.search(
        rb"<(?:meta[^<>]{0,200}charset|\?xml[^<>]{0,50}encoding) ?= ?[\"']?([\w-]{1,30})", data[:4096], re.I
    )
    text, warnings = decode(data, charset[1].decode() if charset else None)
    if not text.strip():
        raise InputError("It is empty.")
    writer.warnings += warnings
    if kind == "html" or (not kind and _HTML.match(text[:4096])):
        from heedful.intake.formats.web import read_html

        read_html(text, writer)
        return writer.content()
    check_text(text)
    if kind == "subtitles" or _SUBTITLES.match(text):
        from heedful.intake.formats.subtitles import read_subtitles

        read_subtitles(text, writer)
        return writer.content()
    if kind == "json" or (not kind and text.lstrip()[0] in "[{" and is_json(text)):
        write_records(writer, read_json(text, in_place=False))
    elif kind == "table" or (not kind and sniff_delimiter(text)):
        write_records(writer, read_table(read_rows(text), writer.warnings))
    else:
        content = split_text(text)
        return replace(content, warnings=warnings + content.warnings)
    return replace(writer.content(), raw=text)


def _refuse_other_formats(data: bytes, suffix: str) -> None:
    if data.startswith(_OLD_OFFICE):
        if "EncryptedPackage".encode("utf-16-le") in data:
            raise InputError("It is encrypted. Save a copy without the password.")
        raise InputError("It is a binary file in an old Office format. Save it as DOCX, XLSX, PPTX or EML.")
    if _IMAGE.match(data):
        raise InputError("It is an image (a binary file), not text. Run OCR on it first.")
    if data.startswith(b"{\\rtf"):
        raise InputError("RTF is not supported. Save it as DOCX or plain text.")
    # Read as text, it would stay encoded, where no rule to erase can see it.
    encoded = suffix in (".eml", ".mbox") and re.search(rb"(?mi)^Content-Transfer-Encoding:", data)
    if encoded or suffix in (".pdf", ".docx", ".xlsx", ".pptx"):
        raise InputError(f"It is damaged, or is not in the {suffix[1:].upper()} format.")
    if len(data) > MAX_MARKUP:
        raise too_large()
