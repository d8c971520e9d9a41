"""A string as a document. The text is never changed, so offsets are the caller's own."""

import re
from dataclasses import replace

from heedful.errors import InputError
from heedful.intake.content import Content
from heedful.intake.formats.delimited import read_rows, sniff_delimiter
from heedful.intake.formats.jsondata import is_json, read_json
from heedful.intake.formats.tagged import is_tagged, read_tagged
from heedful.intake.limits import check_text
from heedful.intake.outline import outlined
from heedful.intake.parts import Parts
from heedful.intake.prose import read_prose
from heedful.intake.ranges import trim
from heedful.intake.records import in_place
from heedful.intake.tables import read_table

_FILE_NAME = re.compile(
    r"(?!\w+://)(?:\S+|[^\s.]+(?: [^\s.]+){1,2}|(?:[~.]{0,2}/|[A-Za-z]:\\).*)"
    r"\.(?:txt|md|markdown|rst|log|html?|pdf|docx?|csv|tsv|jsonl?|ndjson|ya?ml|toml|xml|xlsx?|pptx?)",
    re.I,
)


def from_text(text: str) -> Content:
    if not isinstance(text, str):
        raise InputError(f"A document must be text or a Path, not {type(text).__name__}.")
    content = split_text(text)
    if len(text) <= 300 and _FILE_NAME.fullmatch(text.strip()):
        warning = "This text looks like a file's name, and was taken as text. To learn a file, pass a Path."
        return replace(content, warnings=(warning,))
    return content


def split_text(text: str) -> Content:
    check_text(text)
    start, end = trim(text, 0, len(text))
    if start == end:
        raise InputError("The document is empty.")
    if text[start] in "[{" and text[end - 1] in "]}" and is_json(text):
        return in_place(text, read_json(text, in_place=True))
    if is_tagged(text, start, end):
        return read_tagged(text)
    if delimiter := sniff_delimiter(text):
        warnings: list[str] = []
        return in_place(text, read_table(read_rows(text, delimiter), warnings, in_order=True), warnings)
    parts = Parts()
    parts.add_all(read_prose(text, 0, end))
    return outlined(text, parts)
