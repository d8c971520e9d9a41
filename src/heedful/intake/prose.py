"""The layout of plain text and Markdown: headings, lists, tables, code and transcripts."""

import re
from collections.abc import Callable

from heedful.intake.content import Range
from heedful.intake.headings import is_label, is_sentence, is_title
from heedful.intake.lines import BULLET, FIELD, SECTION, Line, ends_sentence
from heedful.intake.outline import Outline
from heedful.intake.ranges import trim
from heedful.intake.sentences import sentences
from heedful.intake.speakers import Turn

# Levels 1 to 6 are Markdown's. Headings that are only inferred rank below them all.
_TITLE, _SUBTITLE, _SECTION, _LABEL, _STAMP = 7, 8, 10, 20, 10**9

_HASHES = re.compile(r"#{1,6}(?=\s)")
_FENCE = re.compile(r"(`{3,}+|~{3,}+)\s*+(?:[A-Za-z+#-]{1,12}$)?(?!.*`)")
_RULE = re.compile(r"([-=*_~])(?: ?\1){2,}+")
_TABLE_RULE = re.compile(r"\|?+(?:\s*+:?-++:?\s*+(?:\||$))++")
_PIPE = re.compile(r"(?<!\\)\|")
_BRACKETED = re.compile(r"\[\[?([A-Za-z_][\w.-]{0,80})\]\]?")
_BOLD = re.compile(r"\*\*([^*]{1,200})\*\*(:?)")
_NO_LINE = Line(0, 0, 0, "")


class Prose:
    """Reads lines into an outline. Each step takes a line's index and returns the next, or 0 to pass."""

    def __init__(self, outline: Outline, lines: list[Line], turns: dict[int, Turn]) -> None:
        self.outline, self.lines, self.turns = outline, lines, turns
        self.text = outline.text
        self.labels: list[tuple[int, bool]] = []
        """Each open "Label:" line's indent, and whether its block is indented further."""
        self.turn_indent = 0

    def read(self) -> None:
        self._read([self._code, self._table, self._marked_heading, self._turn, self._inferred_heading])
        self.outline.close(_LABEL)
        self.outline.speaker = None

    def read_turn(self) -> None:
        """Read what one speaker said, in which nothing opens a section or another turn."""
        self._read([self._code, self._table])

    def _read(self, steps: list[Callable[[int], int]]) -> None:
        index = 0
        while index < len(self.lines):
            if not self.lines[index].body:
                index += 1
                continue
            self._close_labels(index)
            for step in steps:
                if following := step(index):
                    break
            else:
                following = self._paragraph(index)
            index = following

    def _line(self, index: int) -> Line:
        return self.lines[index] if 0 <= index < len(self.lines) else _NO_LINE

    def _next_filled(self, index: int) -> Line:
        return self._line(index + 1) if self._line(index + 1).body else self._line(index + 2)

    def _new_block(self) -> None:
        if self.outline.speaker is None:
            self.outline.new_block()

    def _close_labels(self, index: int) -> None:
        line, above = self.lines[index], self._line(index - 1)
        while self.labels and not self.outline.after_heading:
            indent, deeper = self.labels[-1]
            listed = BULLET.match(line.body)
            if line.indent > indent if deeper else line.indent >= indent and (above.body or listed):
                return
            self.outline.close(_LABEL + self.labels.pop()[0])

    def _code(self, index: int) -> int:
        line = self.lines[index]
        if not (fence := _FENCE.match(line.body)):
            return 0
        self._new_block()
        self.outline.verbatim(line.start + fence.end(), line.end)
        for at in range(index + 1, len(self.lines)):
            line = self.lines[at]
            if line.body.startswith(fence[1]) and not line.body.strip(fence[1][0]):
                return at + 1
            if any(character.isalnum() for character in line.body):
                self.outline.verbatim(line.start, line.end)
        return len(self.lines)

    def _table(self, index: int) -> int:
        if "|" not in self.lines[index].body:
            return 0
        rule = self._line(index + 1).body
        if "|" in rule and _TABLE_RULE.fullmatch(rule):
            header, first = self._cells(self.lines[index]), index + 2
        elif self.lines[index].body[0] == self.lines[index].body[-1] == "|":
            header, first = [], index
        else:
            return 0
        stop = first
        while "|" in self._line(stop).body and self.lines[stop].start not in self.turns:
            stop += 1
        rows = [self._cells(x) for x in self.lines[first:stop] if not _TABLE_RULE.fullmatch(x.body)]
        self.outline.table(header, rows, own_blocks=self.outline.speaker is None)
        return stop

    def _cells(self, line: Line) -> list[Range]:
        pipes = [pipe.start() for pipe in _PIPE.finditer(self.text, line.start, line.end)]
        bounds = zip([line.start - 1, *pipes], [*pipes, line.end], strict=True)
        cells = [trim(self.text, left + 1, right) for left, right in bounds]
        return cells[line.body[0] == "|" :]

    def _marked_heading(self, index: int) -> int:
        line, below = self.lines[index], self._line(index + 1).body
        if self.outline.speaker and line.indent > self.turn_indent:
            return 0
        if _RULE.fullmatch(line.body):
            self.outline.speaker = None
            return index + 1
        if hashes := _HASHES.match(line.body):
            unclosed = line.body.rstrip("#")
            end = line.start + len(unclosed) if unclosed.endswith(" ") else line.end
            marked_heading(self.outline, line.start + hashes.end(), end, hashes.end())
            return index + 1
        underlined = len(below) >= 3 and below[0] in "=-" and not below.strip(below[0])
        plain = not (self._line(index - 1).body or BULLET.match(line.body) or FIELD.match(line.body))
        if underlined and plain and not line.body.endswith("."):
            marked_heading(self.outline, line.start, line.end, 1 if below[0] == "=" else 2)
            return index + 2
        return 0

    def _turn(self, index: int) -> int:
        line = self.lines[index]
        if self.outline.speaker and line.indent > self.turn_indent + 1:
            return 0
        if not (turn := self.turns.get(line.start)):
            if (
                self.outline.speaker
                and FIELD.match(line.body)
                and not self._line(index - 1).body.endswith(":")
            ):
                self.outline.speaker = None
            return 0
        self.outline.close(_STAMP)
        if turn.date:
            self.outline.heading(*turn.date, _STAMP)
        self.outline.new_block()
        self.outline.speaker, self.turn_indent = turn.name, line.indent
        first = index if turn.words < line.end else index + 1
        stop = self._paragraph_end(first)
        self.outline.prose(turn.words, self.lines[stop - 1].end)
        return stop

    def _inferred_heading(self, index: int) -> int:
        line, below = self.lines[index], self._next_filled(index)
        in_turn = self.outline.speaker and (line.indent > self.turn_indent or self._line(index - 1).body)
        if not below.body or in_turn or len(line.body) > 250:
            return 0
        start, words = line.start, line.body
        if bold := _BOLD.fullmatch(words):
            start, words = start + 2, bold[1] + bold[2]
        if table := _BRACKETED.fullmatch(words):
            if " = " not in below.body and not FIELD.match(below.body):
                return 0
            self.outline.heading(start + table.start(1), start + table.end(1), _TITLE)
        elif words[-1] in ":：" and not BULLET.match(words) and is_label(words[:-1]):
            self.outline.heading(start, start + len(words) - 1, _LABEL + line.indent)
            while self.labels and self.labels[-1][0] >= line.indent:
                self.labels.pop()
            self.labels.append((line.indent, below.indent > line.indent))
        elif self._stands_over_block(index) and is_title(
            words, capitals=not (bold or self._set_apart(index))
        ):
            level = _section_level(words) or (_SUBTITLE if self.outline.after_heading else _TITLE)
            self.outline.heading(start, start + len(words), level)
        else:
            return 0
        return index + 1

    def _stands_over_block(self, index: int) -> bool:
        above, below = self._line(index - 1).body, self._line(index + 1)
        begins = not above or ends_sentence(above) or self.outline.after_heading
        # In a list or a passage that is all in capitals, capitals mark nothing.
        alike = below.body.isupper() and not self._line(index).body.startswith(("ARTICLE", "SECTION"))
        return begins and not below.wrapped and not alike

    def _set_apart(self, index: int) -> bool:
        """Whether a numbered line stands alone over prose, so that it needs no capitals to be a title."""
        below = self._next_filled(index).body
        alone = not self._line(index - 1).body and len(below) > 60
        return alone and bool(SECTION.match(self.lines[index].body))

    def _paragraph_end(self, index: int) -> int:
        stop = index + 1
        while (
            (line := self._line(stop)).wrapped and line.start not in self.turns and line.body[0] not in "`~"
        ):
            stop += 1
        return stop

    def _paragraph(self, index: int) -> int:
        line, stop = self.lines[index], self._paragraph_end(index)
        start, end = line.start, self.lines[stop - 1].end
        if _RULE.fullmatch(line.body):
            return index + 1
        self._new_block()
        if bullet := BULLET.match(line.body):
            start += bullet.end()
        if self.outline.speaker is None and (level := _section_level(line.body)):
            start = self._numbered(start, end, level)
        self.outline.prose(start, end)
        return stop

    def _numbered(self, start: int, end: int, level: int) -> int:
        """Open a section at a title that runs into its text, as in "4.2 Notices. Each party..."."""
        first, *others = sentences(self.text, start, min(end, start + 300))
        title = self.text[first[0] : first[1]]
        if others and not self.labels and title.endswith(".") and is_title(title[:-1], capitals=False):
            self.outline.heading(first[0], first[1] - 1, level)
            return first[1]
        if level > _TITLE and not self.labels:
            self.outline.close(level)
        return start


def marked_heading(outline: Outline, start: int, end: int, level: int) -> None:
    """Add what the author marked as a heading, unless it is a statement."""
    start, end = trim(outline.text, start, max(start, end))
    if is_sentence(outline.text[start:end]):
        outline.close(level)
        outline.new_block()
        outline.speaker = None
        outline.prose(start, end)
    else:
        outline.heading(start, end, level)


def _section_level(words: str) -> int:
    """The level of a line that starts with a section's number, or 0."""
    if not (found := SECTION.match(words)):
        return 0
    if depth := found[1].count("."):
        return _SECTION + depth
    return _TITLE if words[0].isalpha() or words[found.end(1)] == "." else 0
