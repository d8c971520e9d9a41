"""PDF. Paragraphs and headings are not stored in one, so they are read off the lines' places and sizes."""

import re
import threading
import unicodedata
from collections import Counter
from contextlib import closing
from dataclasses import dataclass

import pypdfium2 as pdfium
import pypdfium2.raw as raw

from heedful.errors import InputError
from heedful.intake.content import Content
from heedful.intake.limits import MAX_TEXT, too_large
from heedful.intake.lines import ends_sentence
from heedful.intake.writer import Writer

_LOCK = threading.Lock()
"""PDFium must not be entered by two threads at once, even for different documents."""
_LIGATURES = {code: unicodedata.normalize("NFKC", chr(code)) for code in range(0xFB00, 0xFB07)}
_CONTROL = re.compile("[\0-\x08\x0b-\x1f\ufffe\uffff]")  # PDFium marks a word's line-end hyphen with one.


@dataclass(frozen=True)
class _Line:
    words: str
    page: int
    bottom: float
    height: float


def read_pdf(data: bytes) -> Content:
    try:
        with _LOCK, closing(pdfium.PdfDocument(data)) as document:
            pages, size = [], 0
            for number in range(1, len(document) + 1):
                with closing(document[number - 1]) as page, closing(page.get_textpage()) as text:
                    if (size := size + text.count_chars()) > MAX_TEXT:
                        raise too_large()
                    pages.append(_lines(text, number))
    except pdfium.PdfiumError as error:
        if re.search("password|security", str(error), re.I):
            raise InputError("The PDF is encrypted. Save a copy without the password.") from None
        raise InputError("The PDF is damaged and can't be opened.") from None
    blank = [str(number) for number, lines in enumerate(pages, 1) if not lines]
    if len(blank) == len(pages):
        raise InputError("The PDF has no text, only images or blank pages. Run OCR on it first.")
    writer = Writer()
    _write(writer, [line for lines in pages for line in lines])
    listed = ", ".join(blank[:20]) + (f" and {len(blank) - 20} more" if len(blank) > 20 else "")
    warning = f"The PDF has no text on page{'s' * (len(blank) > 1)} {listed}. A scanned page needs OCR."
    return writer.content([warning] if blank else [])


def _lines(text: pdfium.PdfTextPage, page: int) -> list[_Line]:
    lines, at = [], 0
    for line in text.get_text_range(errors="replace").split("\n"):
        if words := _CONTROL.sub("", line).translate(_LIGATURES).strip():
            index = raw.FPDFText_GetCharIndexFromTextIndex(text, at + len(line) - len(line.lstrip()))
            box = raw.FS_RECTF()
            raw.FPDFText_GetLooseCharBox(text, index, box)
            lines.append(_Line(words, page, box.bottom, box.top - box.bottom))
        at += len(line.encode("utf-16-le")) // 2 + 1
    numbering = re.compile(rf"(?:page |- )?{page}(?: of \d+| ?/ ?\d+| -)?", re.I)
    return [x for i, x in enumerate(lines) if 0 < i < len(lines) - 1 or not numbering.fullmatch(x.words)]


def _write(writer: Writer, lines: list[_Line]) -> None:
    heights: Counter[int] = Counter()
    for line in lines:
        heights[round(line.height)] += len(line.words)
    body = heights.most_common(1)[0][0]
    larger = sorted((height for height in heights if height > 1.15 * body > 0), reverse=True)
    steps = sorted(a.bottom - b.bottom for a, b in zip(lines, lines[1:], strict=False) if a.bottom > b.bottom)
    spacing = steps[len(steps) // 4] if steps else 0

    paragraphs: list[list[_Line]] = []
    for above, line in zip([None, *lines], lines, strict=False):
        if above is None or (round(above.height) in larger) != (round(line.height) in larger):
            apart = True
        elif above.page != line.page or above.bottom < line.bottom:
            apart = ends_sentence(above.words)
        else:
            apart = (
                above.bottom - line.bottom > 1.3 * max(spacing, line.height) and not line.words[0].islower()
            )
        if apart:
            paragraphs.append([])
        paragraphs[-1].append(line)
    for paragraph in paragraphs:
        words, height = "\n".join(line.words for line in paragraph), round(paragraph[0].height)
        if height in larger and len(paragraph) <= 2 and len(words.split()) <= 15:
            writer.heading(words, min(6, larger.index(height) + 1))
        else:
            writer.prose(words)
