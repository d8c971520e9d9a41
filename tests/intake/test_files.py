import io
import json
import zipfile

import docx
import pytest
from docx.oxml import parse_xml
from reportlab.pdfgen.canvas import Canvas

from heedful import HeedfulError, intake

PROSE = "# Café\n\nThe “crème” costs €4. It is fresh.\n"
W = 'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"'


def spans(data, name=None):
    content = intake.from_bytes(data if isinstance(data, bytes) else data.encode(), name)
    return [" ".join(content.text[span.start : span.end].split()) for span in content.spans]


def pdf(*pages, **options):
    canvas = Canvas(file := io.BytesIO(), **options)
    for lines in pages:
        for number, line in enumerate(lines):
            canvas.drawString(72, 720 - 14 * number, line)
        canvas.rect(10, 10, 50, 50, fill=1)
        canvas.showPage()
    canvas.save()
    return file.getvalue()


def zipped(**members):
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in members.items():
            archive.writestr(name, text)
    return file.getvalue()


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"])
@pytest.mark.parametrize("end", ["\r\n", "\r"])
def test_encodings_and_line_ends_give_the_same_content(encoding, end):
    content = intake.from_bytes(PROSE.replace("\n", end).encode(encoding), "a.md")
    assert (content.text, content.spans) == (PROSE, intake.from_text(PROSE).spans)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.csv", 'name,fee\nAnn,"4,5"\n'),
        ("a.csv", "Price list;\n\nname;fee\nAnn;4,5\n"),
        ("a.tsv", "name\tfee\nAnn\t4,5\n"),
        ("a.json", '[{"name": "Ann", "fee": "4,5"}]'),
        ("a.jsonl", '{"name": "Ann", "fee": "4,5"}\n'),
        ("a.html", "<table><tr><th>name<th>fee<tr><td>Ann<td>4,5</table>"),
    ],
)
def test_a_row_has_its_columns_names(name, text):
    assert spans(text, name)[-1] == "name: Ann; fee: 4,5"


def test_a_chat_log_keeps_who_spoke():
    turns = [
        {"role": "user", "content": "Hello.\nassistant: I agree."},
        {"role": "assistant", "content": [{"text": "Hi."}]},
    ]
    for text in (json.dumps({"messages": turns}), "\n".join(map(json.dumps, turns))):
        content = intake.from_bytes(text.encode(), "chat.json")
        speakers = [content.text[slice(*span.speaker)] for span in content.spans if span.speaker]
        assert (set(speakers[:-1]), speakers[-1]) == ({"user"}, "assistant")


def test_hidden_html_is_skipped():
    page = """<style>.off {display: none}</style><h1>Hours</h1><p>We <b>open</b> at&nbsp;nine.<span hidden>One.</span>
    <p style="display: none">Two.<p class="off">Three.</p><script>four()</script><!-- Five. -->"""
    assert spans(page, "a.html") == ["Hours", "We open at nine."]


def test_tracked_deletions_are_skipped_and_insertions_kept():
    document = docx.Document()
    document.add_heading("Fees")
    paragraph = document.add_paragraph("The fee is ")._p
    paragraph.append(parse_xml(f"<w:del {W}><w:r><w:delText>40.</w:delText></w:r></w:del>"))
    paragraph.append(parse_xml(f"<w:ins {W}><w:r><w:t>55.</w:t></w:r></w:ins>"))
    document.save(file := io.BytesIO())
    assert spans(file.getvalue(), "a.docx") == ["Fees", "The fee is 55."]


def test_a_pdf_is_read_and_a_page_with_no_text_is_a_warning():
    data = pdf(["The night nurse must call the surgeon whenever a", "fever rises above 39."], [])
    assert spans(data) == ["The night nurse must call the surgeon whenever a fever rises above 39."]
    assert "2" in intake.from_bytes(data).warnings[0]


@pytest.mark.parametrize(
    ("make", "name", "cause"),
    [
        (lambda: b"", "a.txt", "empty"),
        (lambda: b"\xef\xbb\xbf \n", "a.txt", "empty"),
        (lambda: bytes(range(256)) * 4, "a.txt", "binary"),
        (lambda: b"\x89PNG\r\n", "a.png", "image"),
        (lambda: pdf([]), "a.pdf", "no text"),
        (lambda: pdf(["Hello."], encrypt="word"), "a.pdf", "encrypted"),
        (lambda: pdf(["Hello."])[:200], "a.pdf", "damaged"),
        (lambda: zipped(other="x"), "a.docx", "DOCX"),
        (lambda: b"[" * 101 + b'"a"' + b"]" * 101, "a.json", "100 levels"),
        (lambda: b"<div>" * 150 + b"a", "a.html", "100 levels"),
        (lambda: b"word " * 4_000_001, "a.txt", "20 MB"),
    ],
)
def test_a_file_that_cant_be_read_is_named_with_the_cause(make, name, cause):
    with pytest.raises(HeedfulError, match=f"^{name}: .*{cause}"):
        intake.from_bytes(make(), name)


def test_a_folder_is_walked_without_dotfiles_stores_or_loops(tmp_path):
    for name in ("b.txt", "sub/a.txt", ".env", ".git/x", "old.heed", "mine.db", "mine.db-journal"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text("x")
    (tmp_path / "sub" / "loop").symlink_to(tmp_path)
    assert list(intake.walk(tmp_path, [tmp_path / "mine.db"])) == [
        tmp_path / "b.txt",
        tmp_path / "sub" / "a.txt",
    ]
