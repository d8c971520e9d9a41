"""PDF. It stores no paragraphs, headings or tables, so they are read off the places and sizes of its words."""

import re
import threading
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import closing

import pypdfium2 as pdfium

from heedful.errors import InputError
from heedful.intake.formats.pdf_layout import Line, Table, lay_out, without_margins
from heedful.intake.formats.pdf_words import HYPHEN, read_page
from heedful.intake.limits import MAX_SPANS, MAX_TEXT, check_count, too_large
from heedful.intake.lines import BULLET, FIELD, ends_sentence
from heedful.intake.records import write_records
from heedful.intake.tables import is_header, read_table
from heedful.intake.writer import Writer

_LOCK = threading.Lock()
"""PDFium must not be entered by two threads at once, even for different documents."""
_BROKEN_WORD = re.compile(rf"(\w*){HYPHEN}\s*(\w*)")


def read_pdf(data: bytes, writer: Writer) -> None:
    pages = _pages(data)
    blank = [str(number) for number, page in enumerate(pages, 1) if not page]
    if len(blank) == len(pages):
        raise InputError("The PDF has no text, only images or blank pages. Run OCR on it first.")
    if blank:
        listed = ", ".join(blank[:20]) + (f" and {len(blank) - 20} more" if len(blank) > 20 else "")
        writer.warnings.append(
            f"The PDF has no text on page{'s' * (len(blank) > 1)} {listed}. A scanned page needs OCR."
        )
    items = list(_with_tables_joined([item for page in without_margins(pages) for item in page]))
    lines = [item for item in items if isinstance(item, Line)]
    if any("�" in line.words for line in lines):
        writer.warnings.append("Some characters of the PDF have no known meaning, and are shown as �.")
    _Flow(lines, writer).write(items)


def _pages(data: bytes) -> list[list[Line | Table]]:
    pages, size, count = [], 0, 0
    try:
        with _LOCK, closing(pdfium.PdfDocument(data)) as document:
            if document.get_formtype() == pdfium.raw.FORMTYPE_ACRO_FORM:
                document.init_forms()
            check_count(len(document), 20_000, "pages")
            for number in range(len(document)):
                with closing(document[number]) as page, closing(page.get_textpage()) as text:
                    check_count(text.count_chars(), 500_000, "characters on a page")
                    if (size := size + text.count_chars()) > MAX_TEXT:
                        raise too_large()
                    pages.append(lay_out(read_page(document, page, text), number))
                count += sum(len(item.rows) if isinstance(item, Table) else 1 for item in pages[-1])
                check_count(count, 2 * MAX_SPANS, "lines")
    except pdfium.PdfiumError as error:
        if re.search("password|security", str(error), re.I):
            raise InputError("The PDF is encrypted. Save a copy without the password.") from None
        raise InputError("The PDF is damaged and can't be opened.") from None
    return pages


def _with_tables_joined(items: Sequence[Line | Table]) -> Iterator[Line | Table]:
    """A table that ends one page and begins the next is one, so that its later rows have their columns' names."""
    last = None
    for item in items:
        if isinstance(item, Table) and isinstance(last, Table) and item.page == last.page + 1:
            same_header = item.rows[0] == last.rows[0]
            alike = len(item.rows[0]) == len(last.rows[-1]) and not any(cell.head for cell in item.rows[0])
            if same_header or (alike and (abs(item.left - last.left) < 3 or not is_header(item.rows[0]))):
                last.rows += [[], *item.rows]
                last.page = item.page
                continue
        if last:
            yield last
        last = item
    if last:
        yield last


class _Flow:
    """Joins lines into paragraphs."""

    def __init__(self, lines: Sequence[Line], writer: Writer) -> None:
        self.writer = writer
        sizes: Counter[int] = Counter()
        for line in lines:
            sizes[round(line.size)] += len(line.words)
        self.body = sizes.most_common(1)[0][0] if sizes else 0
        self.larger = sorted((size for size in sizes if size > 1.15 * self.body > 0), reverse=True)
        steps = sorted(
            (b.y - a.y) / a.size for a, b in zip(lines, lines[1:], strict=False) if b.y > a.y + a.size / 2
        )
        self.spacing = steps[len(steps) // 4] if steps else 1
        self.typed = 2 * sum(line.fixed for line in lines) > len(lines)
        """Whether the body is in a font of fixed width, which then doesn't mark code."""
        whole = " ".join(line.words for line in lines).lower()
        self.vocabulary = set(re.findall(r"\w+(?:-\w+)*", _BROKEN_WORD.sub(" ", whole)))
        broken = [
            (left + right in self.vocabulary) for left, right in _BROKEN_WORD.findall(whole) if left and right
        ]
        self.hyphenates = 5 * sum(broken) >= len(broken) > 0

    def write(self, items: Sequence[Line | Table]) -> None:
        paragraph: list[Line] = []
        notes: list[Line] = []  # Small print at the foot of a page, while a sentence above it is unfinished.
        for item in items:
            unfinished = (
                paragraph
                and round(paragraph[-1].size) == self.body
                and not ends_sentence(paragraph[-1].words)
            )
            if isinstance(item, Line) and unfinished and item.size < 0.9 * self.body and item.place > 0.75:
                notes.append(item)
                continue
            if isinstance(item, Table) or (paragraph and self._apart(paragraph, item)):
                self._write_paragraphs(paragraph, notes)
                paragraph, notes = [], []
            if isinstance(item, Table):
                rows = ([cell._replace(words=self._mended(cell.words)) for cell in row] for row in item.rows)
                write_records(self.writer, read_table(rows, self.writer.warnings))
            else:
                paragraph.append(item)
        self._write_paragraphs(paragraph, notes)

    def _apart(self, paragraph: list[Line], line: Line) -> bool:
        above = paragraph[-1]
        moved = above.page != line.page or line.y < above.y
        gap = (line.y - above.y) / max(above.size, line.size)
        if abs(above.size - line.size) > 0.12 * line.size or above.fixed != line.fixed:
            return not (line.words[0].islower() and not moved and gap < 1.3 * self.spacing and not line.fixed)
        if line.fixed and not self.typed:
            return not moved and gap > 2.5 * self.spacing
        if line.words[0].islower() and not ends_sentence(above.words) and not BULLET.match(line.words):
            return not moved and gap > 2.5 * self.spacing
        if above.bold != line.bold:
            return True
        return ends_sentence(above.words) or not above.full if moved else gap > max(1.3, 1.25 * self.spacing)

    def _write_paragraphs(self, paragraph: list[Line], notes: list[Line]) -> None:
        self._write_paragraph(paragraph)
        self._write_paragraph(notes)

    def _write_paragraph(self, lines: list[Line]) -> None:
        if not lines:
            return
        size, words = round(lines[0].size), lines[0].words
        if lines[0].fixed and not self.typed:
            margin = min(line.left for line in lines)
            self.writer.code(
                "\n".join(" " * min(round((x.left - margin) / (0.6 * x.size)), 80) + x.words for x in lines)
            )
            return
        pieces = [words]
        for above, line in zip(lines, lines[1:], strict=False):
            # A line that fills its column was wrapped. Whether a shorter one was is left to the rules for plain text.
            starts = BULLET.match(line.words) or FIELD.match(line.words) or line.words[0].isdigit()
            wrapped = above.full and not ends_sentence(above.words) and not starts
            pieces += (
                " " if wrapped or (above.full and line.words[0].islower() and not starts) else "\n",
                line.words,
            )
        words = self._mended("".join(pieces))
        if size in self.larger and len(lines) <= 3 and len(words.split()) <= 20:
            self.writer.heading(words, min(6, self.larger.index(size) + 1))
        else:
            self.writer.paragraph(words, bold=all(line.bold for line in lines))

    def _mended(self, words: str) -> str:
        return _BROKEN_WORD.sub(self._whole_word, words).replace("\xad\n", "").replace("\xad ", "")

    def _whole_word(self, found: re.Match[str]) -> str:
        """The hyphen of "re-signed" is the author's, and that of "termi-nation" the typesetter's.

        The document's own words decide. Failing that, a hyphen stays unless the document is seen to break words.
        """
        left, right = found[1].lower(), found[2].lower()
        if f"{left}-{right}" in self.vocabulary or not (left.isalpha() and found[2][:1].islower()):
            typesetters = False
        else:
            compound = all(len(half) > 3 and half in self.vocabulary for half in (left, right))
            typesetters = left + right in self.vocabulary or (self.hyphenates and not compound)
        return found[1] + "-" * (not typesetters) + found[2]
