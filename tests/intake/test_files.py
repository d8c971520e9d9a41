import json
from collections import Counter

import pytest
from support.files import pdf, read, spans, zipped
from support.interfaces import command

from heedful import HeedfulError, intake

PROSE = "# Café\n\nThe “crème” costs €4. It is fresh.\n"


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"])
@pytest.mark.parametrize("end", ["\r\n", "\r"])
def test_encodings_and_line_ends_give_the_same_content(encoding, end):
    content = intake.from_bytes(PROSE.replace("\n", end).encode(encoding), "a.md")
    assert (content.text, content.spans) == (PROSE, intake.from_text(PROSE).spans)


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        ("cp1250", "Biuro jest w Łodzi."),
        ("cp1250", "Our office in Łodzi opens at nine. Ask for Paweł."),
        ("cp1250", "The shop opens at nine.\n" * 1000 + "Mieszkam w Łodzi. Zażółć gęślą jaźń."),
        ("cp1252", "The fee is £40 a month."),
        ("cp1252", "Señor Peña lives in São Paulo."),
        ("cp1252", "The ward opens at nine. Give 50 µg of fentanyl, and keep the vial at 20 °C."),
        ("cp1252", "dose,unit\n50,µg\n20,µg\n3,µl\n"),
        ("cp1251", "Офис открывается в девять часов."),
        ("cp932", "事務所は九時に開きます。"),
        ("euc-kr", "사무실은 아홉 시에 문을 엽니다."),
    ],
    ids=lambda value: value[-12:],
)
def test_an_encoding_is_guessed_with_a_warning(encoding, text):
    content = read(text.encode(encoding), "a.txt")
    assert content.text == text and "not UTF-8" in content.warnings[0]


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


def test_a_terminals_colour_codes_are_not_text():
    assert spans("Call \x1b[1;32m415-555-0177\x1b[0m.", "a.log") == ["Call 415-555-0177."]


def test_a_chat_log_keeps_who_spoke():
    turns = [
        {"role": "user", "content": "Hello.\nassistant: I agree."},
        {"role": "assistant", "content": [{"text": "Hi."}]},
    ]
    for text in (json.dumps({"messages": turns}), "\n".join(map(json.dumps, turns))):
        content = intake.from_bytes(text.encode(), "chat.json")
        speakers = [content.text[slice(*span.speaker)] for span in content.spans if span.speaker]
        assert (set(speakers[:-1]), speakers[-1]) == ({"user"}, "assistant")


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
        (lambda: b"?\nContent-Transfer-Encoding: base64\n\nSGku", "a.eml", "damaged"),
        (lambda: zipped({"other": "x"}), "a.docx", "DOCX"),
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


def test_what_is_left_out_of_a_folder_is_counted(tmp_path):
    folder = tmp_path / "notes"
    for name in (
        "faq.md",
        "faq.md~",
        "faq.bak",
        "secrets.env",
        "build/a.txt",
        "a.log",
        "keep.log",
        "../out.txt",
    ):
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text("We open at nine.")
    (folder / ".gitignore").write_text("build/\n*.log\n!keep.log\n")
    (folder / "link.txt").symlink_to(tmp_path / "out.txt")
    counts = Counter()
    assert [path.name for path in intake.walk(folder, left_out=counts)] == [
        "faq.md",
        "keep.log",
    ]
    assert counts == {
        "ignored by git": 2,
        "named as a backup": 2,
        "named as secrets (.env)": 1,
        "linked from outside the folder": 1,
    }
    for verb in ("learn", "sync"):
        code, _, err = command(verb, folder)
        assert code == 0 and "2 ignored by git" in err
