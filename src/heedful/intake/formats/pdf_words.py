"""The words and ruled lines of a PDF's page, with their places. `y` runs down the page, as it is read."""

import ctypes
import math
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import groupby, islice
from typing import Any, NamedTuple

import pypdfium2 as pdfium
import pypdfium2.raw as raw

from heedful.intake.formats.characters import checkbox, in_font, lowered, raised

HYPHEN = "\x02"
"""How PDFium gives a hyphen that ends a line in the middle of a word."""
_LIGATURES = {code: unicodedata.normalize("NFKC", chr(code)) for code in range(0xFB00, 0xFB07)}
_ACCENTS = {"¨": "\u0308", "´": "\u0301", "ˆ": "\u0302", "˜": "\u0303", "ˇ": "\u030c"}
_BOLD = re.compile(r"bold|black|demi|medi(?!um)|cmbx|sfbx", re.I)
_FIXED = re.compile(r"courier|mono(?!type)|consol|menlo|cmtt|sftt|nimbusmon", re.I)
_SYMBOLS = re.compile(r"symbol|wingdings ?[23]?|webdings", re.I)
_PICTURES = re.compile(r"(?:wingdings|webdings)(?! ?\d)", re.I)
_MOST_OBJECTS = 20_000
"""A page with more shapes is a drawing, and its lines are not a table's."""

Turn = Callable[[float, float], tuple[float, float]]


@dataclass(slots=True)
class Word:
    words: str
    left: float
    right: float
    y: float
    """Its baseline."""
    size: float
    bold: bool = False
    fixed: bool = False


class Rule(NamedTuple):
    """A line across the page at some y, or down it at some x."""

    at: float
    start: float
    end: float


class Page(NamedTuple):
    words: list[Word]
    """In the order in which they were drawn."""
    across: list[Rule]
    down: list[Rule]
    top: float
    bottom: float
    sideways: list[str]
    """Text that runs in another direction, such as a chart's labels or a table's slanted header."""


def read_page(document: pdfium.PdfDocument, page: pdfium.PdfPage, text: pdfium.PdfTextPage) -> Page:
    count = text.count_chars()
    sample = [
        index for index in range(0, count, count // 50 + 1) if not raw.FPDFText_IsGenerated(text, index)
    ]
    quarter = max(
        Counter(_quarter(text, index) for index in sample).items(), key=lambda one: one[1], default=(0, 0)
    )[0]
    turn = partial(_turned, quarter)
    left, top, right, bottom = _box(turn, *page.get_bbox())
    words, sideways = [], []
    for upright, word in _words(text, quarter):
        if word.right > left and word.left < right and top < word.y < bottom + word.size:
            if upright:
                words.append(word)
            else:
                sideways.append(word.words)
    across, down = _rules(page, turn)
    filled, struck = _annotations(document, page, turn)
    words = _not_struck(words, across + struck)
    for value in filled:
        _insert(words, value)
    return Page(words, across, down, top, bottom, sideways)


def _quarter(text: pdfium.PdfTextPage, index: int) -> int:
    """How many quarter turns a character is drawn at."""
    matrix = raw.FS_MATRIX()
    raw.FPDFText_GetMatrix(text, index, matrix)
    angle = math.atan2(matrix.b, matrix.a)
    return round(angle / (math.pi / 2)) % 4 if math.isfinite(angle) else 0


def _turned(quarter: int, x: float, y: float) -> tuple[float, float]:
    return ((x, -y), (y, x), (-x, y), (-y, -x))[quarter]


def _box(turn: Turn, x0: float, y0: float, x1: float, y1: float) -> tuple[float, float, float, float]:
    (left, top), (right, bottom) = turn(x0, y0), turn(x1, y1)
    return min(left, right), min(top, bottom), max(left, right), max(top, bottom)


class _Character(NamedTuple):
    character: str
    number: int
    left: float
    right: float
    y: float


def _words(text: pdfium.PdfTextPage, quarter: int) -> Iterator[tuple[bool, Word]]:
    """Each word, and whether it is upright. PDFium puts spaces between words, but not always between cells."""
    handle, turn = text.raw, partial(_turned, quarter)
    box, x, y = raw.FS_RECTF(), ctypes.c_double(), ctypes.c_double()
    group: list[_Character] = []
    last: Word | None = None
    upright, size = True, 0.0
    for index in range((count := text.count_chars()) + 1):
        code = raw.FPDFText_GetUnicode(handle, index) if index < count else 32
        character = HYPHEN if code in (2, 0xFFFE) else chr(code) if 8 < code < 0x110000 else "�"
        if not character.isspace():
            raw.FPDFText_GetLooseCharBox(handle, index, box)
            raw.FPDFText_GetCharOrigin(handle, index, x, y)
            left, _, right, _ = _box(turn, box.left, box.bottom, box.right, box.top)
            found = _Character(character, index, left, right, turn(x.value, y.value)[1])
        if group and (character.isspace() or (upright and _breaks(group[-1], found, size))):
            word = _word(text, group, last)
            if math.isfinite(word.left + word.right + word.y + word.size):
                yield upright, (last := word)
            group = []
        if not character.isspace():
            if not group:
                upright, size = _quarter(text, index) == quarter, _size(text, index)
            group.append(found)


def _breaks(last: _Character, following: _Character, size: float) -> bool:
    apart = max(following.left - last.right, last.left - following.right)
    return last.character == HYPHEN or apart > size or abs(following.y - last.y) > size


def _size(text: pdfium.PdfTextPage, index: int) -> float:
    matrix = raw.FS_MATRIX()
    raw.FPDFText_GetMatrix(text, index, matrix)
    return max(1.0, abs(raw.FPDFText_GetFontSize(text, index)) * math.hypot(matrix.c, matrix.d))


def _font(text: pdfium.PdfTextPage, index: int) -> str:
    name = ctypes.create_string_buffer(128)
    raw.FPDFText_GetFontInfo(text, index, name, 128, None)
    return name.value.decode(errors="replace")


def _word(text: pdfium.PdfTextPage, group: list[_Character], last: Word | None) -> Word:
    runs = [list(run) for _, run in groupby(group, lambda one: round(one.y * 2))]
    sizes = [_size(text, run[0].number) for run in runs]
    size, y = max(sizes), runs[sizes.index(max(sizes))][0].y
    left, right = min(one.left for one in group), max(one.right for one in group)
    # PDFium may put a space before a raised or lowered digit, which is then a word of its own.
    if (
        last
        and size < 0.85 * last.size
        and abs(y - last.y) < 0.6 * last.size
        and abs(left - last.right) < size / 2
    ):
        size, y = last.size, last.y
    pieces = []
    for run, own in zip(runs, sizes, strict=True):
        words = "".join(_character(text, one) for one in run)
        shift = (y - run[0].y) / size if own < 0.95 * size else 0
        pieces.append(raised(words) if shift > 0.15 else lowered(words) if shift < -0.08 else words)
    words = (
        "".join(pieces).translate(_LIGATURES).encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    )
    words = re.sub(
        r"([¨´ˆ˜ˇ])([aeiouncsz])",
        lambda found: unicodedata.normalize("NFC", found[2] + _ACCENTS[found[1]]),
        words,
    )
    font = _font(text, group[0].number)
    if len(words) == 1 and words > "~" and (pictures := _PICTURES.search(font)):
        words = in_font(words, pictures[0])
    return Word(words, left, right, y, size, bool(_BOLD.search(font)), bool(_FIXED.search(font)))


def _character(text: pdfium.PdfTextPage, found: _Character) -> str:
    if "\uf020" <= found.character <= "\uf0ff" and (font := _SYMBOLS.search(_font(text, found.number))):
        return in_font(found.character, re.sub(r"(?<=s)(?=\d)", " ", font[0]))
    return found.character if found.character >= " " or found.character == HYPHEN else "�"


def _rules(page: pdfium.PdfPage, turn: Turn) -> tuple[list[Rule], list[Rule]]:
    across: list[Rule] = []
    down: list[Rule] = []
    if raw.FPDFPage_CountObjects(page) <= _MOST_OBJECTS:
        paths = page.get_objects([raw.FPDF_PAGEOBJ_PATH], max_depth=1)
        for left, top, right, bottom in islice(
            (edge for path in paths for edge in _edges(path, turn)), _MOST_OBJECTS
        ):
            if bottom - top < 3 and right - left > 3:
                across.append(Rule((top + bottom) / 2, left, right))
            elif right - left < 3 and bottom - top > 3:
                down.append(Rule((left + right) / 2, top, bottom))
    return across, down


def _edges(path: Any, turn: Turn) -> Iterator[tuple[float, float, float, float]]:
    """The straight lines of a stroked shape, or the whole of a filled one, which is a line if it is thin."""
    fill, stroke = ctypes.c_int(), ctypes.c_int()
    raw.FPDFPath_GetDrawMode(path, fill, stroke)
    matrix, x, y = path.get_matrix(), ctypes.c_float(), ctypes.c_float()
    shapes: list[list[tuple[tuple[float, float], bool]]] = []
    for index in range(min(raw.FPDFPath_CountSegments(path), 2000)):
        segment = raw.FPDFPath_GetPathSegment(path, index)
        raw.FPDFPathSegment_GetPoint(segment, x, y)
        kind = raw.FPDFPathSegment_GetType(segment)
        if kind == raw.FPDF_SEGMENT_MOVETO or not shapes:
            shapes.append([])
        shapes[-1].append((matrix.on_point(x.value, y.value), kind == raw.FPDF_SEGMENT_LINETO))
    for shape in shapes:
        if stroke.value:
            pairs = zip(shape, shape[1:], strict=False)
            yield from (_box(turn, *start, *end) for (start, _), (end, straight) in pairs if straight)
        elif fill.value:
            xs, ys = zip(*(point for point, _ in shape), strict=True)
            yield _box(turn, min(xs), min(ys), max(xs), max(ys))


def _not_struck(words: list[Word], rules: list[Rule]) -> list[Word]:
    """A line strikes words out if it runs through their middle, and starts and ends with them."""
    rows: dict[int, list[Word]] = {}
    for word in words:
        for y in range(
            round(word.y - 0.42 * min(word.size, 100)), round(word.y - 0.18 * min(word.size, 100)) + 1
        ):
            rows.setdefault(y, []).append(word)
    for rule in rules:
        hit = [
            one
            for one in rows.get(round(rule.at), ())
            if one.left < rule.end - 1 and one.right > rule.start + 1
        ]
        if (
            not hit
            or min(one.left for one in hit) - rule.start > 5
            or rule.end - max(one.right for one in hit) > 5
        ):
            continue
        for word in hit:
            width = max(word.right - word.left, 0.1) / max(len(word.words), 1)
            first, last = (max(0, round((x - word.left) / width)) for x in (rule.start, rule.end))
            if first == 0 or last >= len(
                word.words
            ):  # A short line inside a word is a fraction's or a sign's.
                word.words = word.words[:first] + word.words[last:]
    return [word for word in words if word.words]


def _annotations(
    document: pdfium.PdfDocument, page: pdfium.PdfPage, turn: Turn
) -> tuple[list[Word], list[Rule]]:
    """What was typed into a form or onto the page, and the lines that a reader drew to strike words out."""
    values, struck = [], []
    for index in range(min(raw.FPDFPage_GetAnnotCount(page), 2000)):
        annotation, box = raw.FPDFPage_GetAnnot(page, index), raw.FS_RECTF()
        kind = raw.FPDFAnnot_GetSubtype(annotation)
        raw.FPDFAnnot_GetRect(annotation, box)
        left, top, right, bottom = _box(turn, box.left, box.bottom, box.right, box.top)
        words = ""
        if kind == raw.FPDF_ANNOT_WIDGET and document.formenv:
            words = _field(document.formenv, annotation)
        elif kind == raw.FPDF_ANNOT_FREETEXT:
            words = _string(partial(raw.FPDFAnnot_GetStringValue, annotation, b"Contents"))
        elif kind == raw.FPDF_ANNOT_STRIKEOUT:
            for number in range(min(raw.FPDFAnnot_CountAttachmentPoints(annotation), 200)):
                raw.FPDFAnnot_GetAttachmentPoints(annotation, number, corners := raw.FS_QUADPOINTSF())
                xs, ys = (corners.x1, corners.x2, corners.x3), (corners.y1, corners.y2, corners.y3)
                start, high, end, low = _box(turn, min(xs), min(ys), max(xs), max(ys))
                struck.append(Rule((high + low) / 2, start, end))
        if words.strip() and not raw.FPDFAnnot_GetFlags(annotation) & raw.FPDF_ANNOT_FLAG_HIDDEN:
            words = " ".join(words.split())
            values.append(
                Word(words, left, min(right, left + 5 * len(words)), top + min(bottom - top, 20) / 2 + 3, 10)
            )
        raw.FPDFPage_CloseAnnot(annotation)
    return values, struck


def _field(form: Any, annotation: Any) -> str:
    kind = raw.FPDFAnnot_GetFormFieldType(form, annotation)
    if kind in (raw.FPDF_FORMFIELD_CHECKBOX, raw.FPDF_FORMFIELD_RADIOBUTTON):
        return checkbox(bool(raw.FPDFAnnot_IsChecked(form, annotation)))
    secret = raw.FPDFAnnot_GetFormFieldFlags(form, annotation) & raw.FPDF_FORMFLAG_TEXT_PASSWORD
    if secret or kind in (raw.FPDF_FORMFIELD_PUSHBUTTON, raw.FPDF_FORMFIELD_SIGNATURE):
        return ""
    return _string(partial(raw.FPDFAnnot_GetFormFieldValue, form, annotation))


def _string(get: Callable[[Any, int], int]) -> str:
    buffer = ctypes.create_string_buffer(size := get(None, 0))
    get(ctypes.cast(buffer, ctypes.POINTER(raw.FPDF_WCHAR)), size)
    return buffer.raw.decode("utf-16-le", "replace").replace("\0", "")


def _insert(words: list[Word], value: Word) -> None:
    """Put a field's value where it is read: in its line, or else after the nearest line above."""
    beside = [index for index, word in enumerate(words) if abs(word.y - value.y) < 7]
    before = [index for index in beside if words[index].left < value.left]
    above = [index for index, word in enumerate(words) if word.y < value.y]
    if before:
        neighbour = max(before, key=lambda index: words[index].left)
        at = neighbour + 1
    elif beside:
        at = neighbour = min(beside, key=lambda index: words[index].left)
    else:
        words.insert(max(above, key=lambda index: (words[index].y, index), default=-1) + 1, value)
        return
    value.y, value.size = words[neighbour].y, words[neighbour].size
    words.insert(at, value)
