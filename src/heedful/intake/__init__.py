"""Files to text, and text to the ranges that become spans."""

from heedful.intake.chat import from_messages
from heedful.intake.clausing import clauses
from heedful.intake.content import Content, Piece, Range
from heedful.intake.files import from_bytes, from_file
from heedful.intake.folders import walk
from heedful.intake.limits import MAX_TEXT
from heedful.intake.text import from_text

__all__ = [
    "MAX_TEXT",
    "Content",
    "Piece",
    "Range",
    "clauses",
    "from_bytes",
    "from_file",
    "from_messages",
    "from_text",
    "walk",
]
