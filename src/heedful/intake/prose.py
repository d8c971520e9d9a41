"""Plain text and Markdown, read in place. One reader takes both, since a string has no file name."""

import re
from collections.abc import Iterator
from functools import cache
from itertools import groupby
from typing import Any

from heedful.intake.content import Range
from heedful.intake.limits import MAX_LABEL, MAX_SPANS, check_count
from heedful.intake.lines import BULLET, FIELD, Line, ends_sentence, paragraphs, read_lines
from heedful.intake.parts import Part
from heedful.intake.ranges import line_ranges, trim

_RULE = re.compile(r"([-=*_~])(?: ?\1){2,}+")
_TABLE_RULE = re.compile(r"\|?+(?:\s*+:?-++:?\s*+(?:\||$))++")
_PIPE = re.compile(r"(?<!\\)\|")
_WORD = re.compile(r"[^\W_]")
_MARKUP = re.compile(r"^\s*+(?:#|[=-]++$)|```|~~~|^ {2}", re.M)


class _Tokens(list[Any]):
    def append(self, token: Any) -> None:
        check_count(len(self) // 4, MAX_SPANS, "paragraphs, items and lists")
        super().append(token)


@cache
def _parser() -> Any:
    from markdown_it import MarkdownIt

    # Tags and link definitions are words like any others, and must get a verdict.
    return MarkdownIt("commonmark").disable(["html_block", "reference"])


def read_prose(text: str, start: int, end: int, indent: int = 0) -> Iterator[Part]:
    """`indent` is what was put before every line but the first."""
    lines = read_lines(text, start, end)
    for line in lines[1:] if indent else ():
        line.indent = max(0, line.indent - indent)
    marked, nested = _markdown(text, lines)
    index = 0
    while index < len(lines):
        first, stop = lines[index], index + 1
        if index in marked:
            stop, part = marked[index]
            found: Iterator[Part] = iter([part])
        elif not first.body or _RULE.fullmatch(first.body):
            found = iter(())
        elif _starts_table(lines, index):
            while stop < len(lines) and "|" in lines[stop].body and stop not in marked:
                stop += 1
            found = _table(text, lines[index:stop])
        else:
            while stop < len(lines) and _is_prose(lines, stop) and stop not in marked:
                stop += 1
            found = read_paragraphs(lines[index:stop])
        for part in found:
            part.tight = part.start > first.start or (index > 0 and bool(lines[index - 1].body))
            part.joined = index in nested and part.kind in ("paragraph", "code")
            yield part
        index = stop


def read_paragraphs(lines: list[Line]) -> Iterator[Part]:
    """The paragraphs and items of lines that have no other markup."""
    for filled, run in groupby(lines, lambda line: bool(line.body)):
        for number, group in enumerate(paragraphs(list(run)) if filled else ()):
            bullet = BULLET.match(group[0].body)
            yield Part(
                "item" if bullet else "paragraph",
                group[0].start,
                group[-1].end,
                marks=bullet.end() if bullet and bullet["symbol"] else 0,
                indent=group[0].indent,
                tight=number > 0,
            )


def code_lines(text: str, start: int, end: int) -> tuple[Range, ...]:
    """Each line of code. One with no word, such as a closing brace, goes with its neighbour."""
    found: list[Range] = []
    worded = False
    for left, right in (trim(text, *line) for line in line_ranges(text, start, end)):
        if left < right:
            own = bool(_WORD.search(text, left, right))
            found.append((found.pop()[0] if found and not (own and worded) else left, right))
            worded = worded or own
            check_count(len(found))
    return tuple(found)


def _markdown(text: str, lines: list[Line]) -> tuple[dict[int, tuple[int, Part]], set[int]]:
    """Headings and code by their first line, with the line after each; and the lines indented under an item."""
    source = "\n".join(" " * (line.indent * (not line.quoted)) + line.body for line in lines)
    tokens = _Tokens()
    if _MARKUP.search(source):
        _parser().block.parse(source, _parser(), {}, tokens)
    is_markdown = any(token.type == "fence" or token.markup.startswith("#") for token in tokens)
    marked, nested = {}, set()
    for index, token in enumerate(tokens):
        if token.type not in ("heading_open", "fence", "code_block", "paragraph_open"):
            continue
        first, stop = token.map
        if token.level and lines[first].indent:
            nested.add(first)
        part = None
        if token.type == "heading_open":
            part = _heading(text, lines[first:stop], int(token.tag[1]), tokens[index + 1].content)
        elif token.type == "fence":
            part = _fence(text, lines[first:stop], token.markup)
        elif token.type == "code_block":
            introduced = first > 1 and lines[first - 2].body.endswith(":")
            if (is_markdown or introduced) and not any(map(_is_indented_prose, lines[first:stop])):
                start, end = lines[first].start, lines[stop - 1].end
                part = Part("code", start, end, cells=code_lines(text, start, end))
        if part:
            part.indent = lines[first].indent
            marked[first] = stop, part
    return marked, nested


def _heading(text: str, lines: list[Line], level: int, words: str) -> Part | None:
    line = lines[0]
    # A rule under a paragraph, a field or a sentence only ends it.
    if len(lines) > 1 and (
        len(lines) > 2 or len(lines[1].body) < 3 or FIELD.match(words) or words[-1:] == "."
    ):
        return None
    start = text.find(words, line.start, line.end)
    if not words or _WORD.search(text, line.start, start):
        return None
    end = start + len(words)
    return Part("heading", line.start, end, marks=start - line.start, level=level)


def _fence(text: str, lines: list[Line], fence: str) -> Part | None:
    opening, last = lines[0], lines[-1] if lines[-1].body else lines[-2]
    at = text.find(fence, opening.start)
    label = trim(text, at + len(fence), opening.end)
    closed = last is not opening and last.body.startswith(fence) and not last.body.strip(fence[0])
    code = code_lines(text, opening.end, last.start if closed else last.end)
    language = (label,) if code and re.fullmatch(r"[\w+#.-]{1,20}", text[label[0] : label[1]]) else ()
    # Whatever else the first line holds, such as an item's number or a file's name, is a span too.
    others = [(opening.start, at), *(() if language else [label])]
    cells = (*(trim(text, *one) for one in others if _WORD.search(text, *one)), *code)
    return Part("code", opening.start, last.end, cells=cells, columns=language)


def _is_indented_prose(line: Line) -> bool:
    worded = re.search(r"[^\W\d_]{2}\W?[.;]$", line.body) and len(line.body.split()) > 3
    return bool(BULLET.match(line.body) or (worded and ends_sentence(line.body)))


def _is_prose(lines: list[Line], index: int) -> bool:
    return (
        bool(lines[index].body) and not _RULE.fullmatch(lines[index].body) and not _starts_table(lines, index)
    )


def _starts_table(lines: list[Line], index: int) -> bool:
    body = lines[index].body
    return "|" in body and (_is_table_rule(lines[index + 1 : index + 2]) or body[0] == body[-1] == "|")


def _is_table_rule(lines: list[Line]) -> bool:
    return any("|" in line.body and _TABLE_RULE.fullmatch(line.body) for line in lines)


def _table(text: str, lines: list[Line]) -> Iterator[Part]:
    """The parser's own tables have no offsets, and drop the cells that the header has no name for."""
    rows = [(line, _cells(text, line)) for line in lines if not _TABLE_RULE.fullmatch(line.body)]
    header = rows[0][1] if rows and _is_table_rule(lines[1:2]) else []
    used = {index for _, cells in rows[1:] for index, (start, end) in enumerate(cells) if start < end}
    if any(end - start > MAX_LABEL for start, end in header):
        header = []
    # A header is a span of its own only if one of its names would otherwise get no verdict.
    spoken_for = bool(header) and all(
        index in used for index, (start, end) in enumerate(header) if start < end
    )
    for line, cells in rows[spoken_for:]:
        filled = [index for index, (start, end) in enumerate(cells) if start < end]
        names = [header[index] if index < len(header) else (line.start, line.start) for index in filled]
        columns = tuple(names) if header and cells is not header else ()
        yield Part(
            "row", line.start, line.end, cells=tuple(cells[index] for index in filled), columns=columns
        )


def _cells(text: str, line: Line) -> list[Range]:
    check_count(line.body.count("|"), things="cells in a row")
    pipes = [pipe.start() for pipe in _PIPE.finditer(text, line.start, line.end)]
    bounds = zip([line.start - 1, *pipes], [*pipes, line.end], strict=True)
    return [trim(text, left + 1, right) for left, right in bounds][line.body[0] == "|" :]
