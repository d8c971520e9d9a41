"""Files to text, and text to the ranges that become spans."""

from heedful.intake.chat import from_messages
from heedful.intake.clausing import clauses
from heedful.intake.content import Block, Content, Range, SourceSpan
from heedful.intake.files import from_bytes, from_file
from heedful.intake.folders import describe_left_out, walk
from heedful.intake.limits import MAX_TEXT
from heedful.intake.text import from_text

__all__ = [
    "MAX_TEXT",
    "Block",
    "Content",
    "SourceSpan",
    "Range",
    "clauses",
    "describe_left_out",
    "from_bytes",
    "from_file",
    "from_messages",
    "from_text",
    "walk",
]
