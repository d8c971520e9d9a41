"""Files of any length in each format, for timing the readers."""

import io
import json
import zipfile
from collections.abc import Callable, Sequence

Notes = Sequence[tuple[str, str]]
"""Who said what."""


def notes(count: int) -> Notes:
    return [(("Ann", "Bob")[n % 2], f"We put box {n} in the hall. It stays there.") for n in range(count)]


def _each(form: str, said: Notes) -> str:
    return "".join(form.format(who=who, what=what) for who, what in said)


def _pages(said: Notes, size: int) -> list[Notes]:
    return [said[start : start + size] for start in range(0, len(said), size)]


def _package(main: str, xml: str, kind: str = "", parts: Sequence[str] = ()) -> bytes:
    folder, name = main.split("/")
    links = "".join(f'<Relationship Id="{n}" Type="{kind}" Target="{n}.xml"/>' for n in range(len(parts)))
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(main, f'<root xmlns:r="urn:relationships">{xml}</root>')
        archive.writestr(f"{folder}/_rels/{name}.rels", f"<Relationships>{links}</Relationships>")
        for number, part in enumerate(parts):
            archive.writestr(f"{folder}/{number}.xml", f"<root>{part}</root>")
    return file.getvalue()


def _xlsx(said: Notes) -> bytes:
    row = '<row><c t="str"><v>{who}</v></c><c t="str"><v>{what}</v></c></row>'
    sheet = _each(row, [("Name", "Note"), *said])
    return _package("xl/workbook.xml", '<sheet name="Notes" r:id="0"/>', "worksheet", [sheet])


def _pptx(said: Notes) -> bytes:
    slides = [
        _each("<sp><txBody><p><r><t>{what}</t></r></p></txBody></sp>", page) for page in _pages(said, 10)
    ]
    ids = "".join(f'<sldId r:id="{number}"/>' for number in range(len(slides)))
    return _package("ppt/presentation.xml", f"<sldIdLst>{ids}</sldIdLst>", "slide", slides)


def _pdf(said: Notes) -> bytes:
    """With no table of offsets, which PDFium makes for itself."""
    streams = [f"BT /F 10 Tf 14 TL 72 700 Td {_each('({what}) Tj T* ', page)}ET" for page in _pages(said, 40)]
    pages = " ".join(f"{3 + 2 * number} 0 R" for number in range(len(streams)))
    font = "/Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>"
    objects = ["<</Type/Catalog/Pages 2 0 R>>", f"<</Type/Pages/Count {len(streams)}/Kids[{pages}]>>"]
    for stream in streams:
        objects.append(
            f"<</Type/Page/Parent 2 0 R/MediaBox[0 0 612 792]{font}/Contents {len(objects) + 2} 0 R>>"
        )
        objects.append(f"<</Length {len(stream)}>>stream\n{stream}\nendstream")
    body = "".join(f"{number} 0 obj\n{one}\nendobj\n" for number, one in enumerate(objects, 1))
    return f"%PDF-1.4\n{body}trailer<</Root 1 0 R>>\n%%EOF".encode()


def _text(form: str, top: str = "") -> Callable[[Notes], bytes]:
    return lambda said: (top + _each(form, said)).encode()


FORMATS: dict[str, Callable[[Notes], bytes]] = {
    "paragraph.txt": _text("{what} "),
    "notes.md": _text("## {who}\n\n- {what}\n\n"),
    "chat.txt": _text("14/03/2025, 09:01 - {who}: {what}\n"),
    "page.html": _text("<p class={who}>{what}</p>", "<style>.Ann {font-weight: bold}</style>"),
    "table.csv": _text("{who},{what}\n", "Name,Note\n"),
    "records.json": lambda said: json.dumps([{"name": who, "note": what} for who, what in said]).encode(),
    "talk.vtt": _text("00:01.000 --> 00:02.000\n<v {who}>{what}\n\n", "WEBVTT\n\n"),
    "mail.mbox": _text("From {who} Fri Mar 14 09:00:00 2025\nFrom: {who}\nSubject: Boxes\n\n{what}\n\n"),
    "letter.docx": lambda said: _package("word/document.xml", _each("<p><r><t>{what}</t></r></p>", said)),
    "book.xlsx": _xlsx,
    "deck.pptx": _pptx,
    "report.pdf": _pdf,
}
