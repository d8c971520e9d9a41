"""Builds small files of each format, and reads them back as lists of spans."""

import io
import zipfile
from datetime import date

import docx
import openpyxl
import pptx
from docx.oxml import parse_xml
from reportlab.pdfgen.canvas import Canvas

from heedful import intake

OOXML = "http://schemas.openxmlformats.org"
RELATIONSHIPS = f"{OOXML}/officeDocument/2006/relationships"
W = (
    f'xmlns:w="{OOXML}/wordprocessingml/2006/main" xmlns:r="{RELATIONSHIPS}" '
    f'xmlns:m="{OOXML}/officeDocument/2006/math"'
)


def read(data, name=None):
    return intake.from_bytes(data if isinstance(data, bytes) else data.encode(), name)


def spans(data, name=None):
    content = read(data, name)
    return [" ".join(content.text[span.start : span.end].split()) for span in content.spans]


def said(data, name=None):
    """The speaker, date and words of each span that has a speaker."""
    content = read(data, name)
    return [
        (
            content.text[slice(*span.speaker)],
            (at := content.blocks[span.block].at) and f"{at:%Y-%m-%d %H:%M}",
            content.text[span.start : span.end],
        )
        for span in content.spans
        if span.speaker
    ]


def saved(document):
    document.save(file := io.BytesIO())
    return file.getvalue()


def zipped(members, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(file := io.BytesIO(), "w", method) as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return file.getvalue()


def unzipped(data):
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def run(words, look=""):
    return f'<w:r><w:rPr>{look}</w:rPr><w:t xml:space="preserve">{words}</w:t></w:r>'


def paragraph(words, look=""):
    return f"<w:p><w:pPr>{look}</w:pPr>{words if words.startswith('<') else run(words)}</w:p>"


def word(body, **parts):
    """A DOCX of bare XML. Each of `parts` is linked by its name, which is also its kind."""
    links = "".join(
        f'<Relationship Id="{kind}" Type="{RELATIONSHIPS}/{kind}" Target="{kind}.xml"/>' for kind in parts
    )
    return zipped(
        {
            "word/document.xml": f"<w:document {W}><w:body>{body}</w:body></w:document>",
            "word/_rels/document.xml.rels": f"<Relationships>{links}</Relationships>",
            **{f"word/{kind}.xml": f"<w:{kind} {W}>{xml}</w:{kind}>" for kind, xml in parts.items()},
        }
    )


def workbook(*rows, change=lambda sheet: None):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    change(book.active)
    return saved(book)


def slides(*pages, change=lambda slide: None):
    """Each page is a title, a body and notes."""
    deck = pptx.Presentation()
    for title, body, notes in pages:
        slide = deck.slides.add_slide(deck.slide_layouts[1])
        slide.shapes.title.text, slide.placeholders[1].text = title, body
        if notes:
            slide.notes_slide.notes_text_frame.text = notes
    change(slide)
    return saved(deck)


def pdf(*pages, **options):
    """A page is a list of lines, each of them text, (x, y, text), or a function that draws."""
    canvas = Canvas(file := io.BytesIO(), invariant=True, **options)
    for lines in pages:
        for number, line in enumerate(lines):
            if callable(line):
                line(canvas)
            else:
                canvas.drawString(*((72, 700 - 14 * number, line) if isinstance(line, str) else line))
        canvas.showPage()
    canvas.save()
    return file.getvalue()


def grid(*rows, top=700):
    return [
        (72 + 120 * column, top - 20 * number, words)
        for number, row in enumerate(rows)
        for column, words in enumerate(row)
        if words
    ]


def mail(body, subject="Rent", sender="Ann Lee <ann@example.org>", day=14, headers=""):
    return f"From: {sender}\nSubject: {subject}\nDate: {day} Mar 2025 10:00:00 +0100\n{headers}\n{body}\n"


def mailbox(*messages):
    return "".join(f"From someone Fri Mar 14 09:00:00 2025\n{message}\n" for message in messages)


def samples():
    """One file of each format, with as many of its features as fit in a few lines."""
    rows = [["Name", "Fee", "Start"], ["Zoë", 4.5, date(2025, 3, 14)], ["Bob", 1200, date(2025, 4, 1)]]
    words = [[str(cell) for cell in row] for row in rows]
    document = docx.Document()
    document.add_heading("Fees")
    document.add_paragraph("Pay on time.", "List Number")._p.append(
        parse_xml(f'<w:r {W}><w:sym w:font="Symbol" w:char="F06D"/></w:r>')
    )
    table = document.add_table(3, 3)
    for cell, value in zip(table._cells, sum(words, []), strict=True):
        cell.text = value
    table.cell(1, 2).merge(table.cell(2, 2))
    parts = (
        "--b\nContent-Type: text/html; charset=latin1\nContent-Transfer-Encoding: quoted-printable\n\n"
        '<p>The caf=E9 is open.</p><blockquote type=3D"cite">Is it?</blockquote>\n'
        "--b\nContent-Type: message/rfc822\n\nFrom: bob@example.org\n\nIt is shut.\n"
        '--b\nContent-Type: image/png; name="a.png"\nContent-Transfer-Encoding: base64\n\niVBORw0K\n--b--'
    )
    letter = mail(parts, "=?utf-8?q?Re:_Caf=C3=A9?=", headers="Content-Type: multipart/mixed; boundary=b\n")
    ruled = [lambda canvas: canvas.grid([66, 186, 306, 426], [714, 694, 674, 654]), *grid(*words)]
    texts = {
        "a.md": "# Café\n\nBring:\n- milk\n1. eggs\n\n```sh\nls\n```\n\n| a | b |\n|---|---|\n| 1 | 2 |\n\n> So.\n",
        "a.txt": "14/03/2025, 09:01 - Zoë: I drive.\nOn Friday.\n15/03/2025, 09:02 - Bob: Good.\n",
        "a.csv": 'Fees;;\n\nName;Fee;Start\nZoë;"4,5";2025-03-14\nBob;1200;2025-04-01\n',
        "a.json": '{"staff": [{"name": "Zoë", "fees": [4.5, null]}], "chat": [{"role": "user", "content": "Hi."}]}',
        "a.xml": '<?xml version="1.0"?><staff><one id="1"><name>Zoë</name><note>She drives.</note></one></staff>',
        "a.html": '<meta charset="utf-8"><style>@media screen{.a:not(.b){display:none}}</style><nav>Home</nav>'
        '<h1>Café</h1><p class="a">No.<ol start="3"><li>10<sup>9</sup></ol><dl><dt>A<dd>B</dl><pre>ls</pre>'
        '<table><tr><th rowspan="2">Town<th colspan="2">Rain<tr><th>June<th>July<tr><td>Turin<td>9<td>5</table>',
        "a.vtt": "WEBVTT\n\nNOTE no\n\n00:01.000 --> 00:04.000\n<v Zoë>It has\n\n00:04.000 --> 00:05.000\nmoved.\n",
        "a.srt": "1\n00:00:01,000 --> 00:00:02,000\nZOË: It has\n\n2\n00:00:02,000 --> 00:00:04,000\n<i>moved</i>.\n",
        "a.eml": letter,
        "a.mbox": mailbox(letter, mail("It is 900.\n\nOn 3 May 2025, Bob wrote:\n> How much?", "Re: Rent")),
    }
    return {name: text.encode() for name, text in texts.items()} | {
        "a.docx": saved(document),
        "a.xlsx": workbook(*rows, change=lambda sheet: sheet.merge_cells("C2:C3")),
        "a.pptx": slides(("Fees", "Pay on time.\nAsk Zoë.", "Say it twice.")),
        "a.pdf": pdf(["The lease was re-", "signed in May."], ruled, grid(*words), pageCompression=0),
    }
