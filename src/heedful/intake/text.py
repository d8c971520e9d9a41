"""A string as a document. The text is never changed, so offsets are the caller's own."""

import re

from heedful.errors import InputError
from heedful.intake.content import Content
from heedful.intake.limits import check_text
from heedful.intake.lines import read_lines
from heedful.intake.outline import Outline
from heedful.intake.prose import Prose
from heedful.intake.ranges import trim
from heedful.intake.speakers import find_turns
from heedful.intake.wrapped import read_wrapped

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
        return Content(text, content.spans, (warning,))
    return content


def split_text(text: str) -> Content:
    check_text(text)
    start, end = trim(text, 0, len(text))
    if start == end:
        raise InputError("The document is empty.")
    outline = Outline(text)
    if not read_wrapped(outline, start, end):
        lines = read_lines(text, 0, end)
        Prose(outline, lines, find_turns(lines)).read()
    return Content(text, outline.spans())
