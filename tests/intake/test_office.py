from datetime import date, datetime, time

import pytest
from openpyxl.comments import Comment
from support import files
from support.files import paragraph, read, run, spans, word


@pytest.mark.parametrize(
    ("runs", "seen"),
    [
        (run("50 ") + '<w:r><w:sym w:font="Symbol" w:char="F06D"/></w:r>' + run("g"), "50 µg"),
        (run("50 ") + run("m", '<w:rFonts w:ascii="Symbol"/>') + run("g"), "50 µg"),
        (run("10") + run("9", '<w:vertAlign w:val="superscript"/>'), "10⁹"),
        (run("30", "<w:strike/>") + run("60 days", '<w:strike w:val="0"/>'), "60 days"),
        (f"<w:del><w:r><w:delText>40</w:delText></w:r></w:del><w:ins>{run('55')}</w:ins>", "55"),
        (run("Draft", '<w:rStyle w:val="Aside"/>') + run("Final"), "Final"),
    ],
)
def test_word_gives_the_characters_that_a_person_sees(runs, seen):
    styles = (
        '<w:style w:styleId="Hidden"><w:rPr><w:vanish/></w:rPr></w:style>'
        '<w:style w:styleId="Aside"><w:basedOn w:val="Hidden"/></w:style>'
    )
    assert spans(word(paragraph(runs), styles=styles)) == [seen]


def test_an_equation_keeps_its_grouping():
    def tag(name, *inner):
        return f"<m:{name}>{''.join(inner)}</m:{name}>"

    fraction = tag("f", tag("num", tag("t", "b")), tag("den", tag("t", "2a")))
    square = tag("sSup", tag("e", fraction), tag("sup", tag("t", "2")))
    assert spans(word(paragraph(tag("oMath", square) + tag("oMath", tag("t", "c=1"))))) == ["(b/(2a))² c=1"]


def test_clauses_have_the_numbers_that_word_draws():
    numbering = (
        '<w:abstractNum w:abstractNumId="0"><w:lvl w:ilvl="0"><w:start w:val="4"/><w:lvlText w:val="%1."/></w:lvl>'
        '<w:lvl w:ilvl="1"><w:numFmt w:val="lowerLetter"/><w:lvlText w:val="(%2)"/></w:lvl></w:abstractNum>'
        '<w:num w:numId="1"><w:abstractNumId w:val="0"/></w:num>'
    )
    body = "".join(
        paragraph("You must pay.", f'<w:numPr><w:ilvl w:val="{depth}"/><w:numId w:val="1"/></w:numPr>')
        for depth in (0, 1, 1, 0, 1)
    )
    numbers = [span.split()[0] for span in spans(word(body, numbering=numbering))]
    assert numbers == ["4.", "(a)", "(b)", "5.", "(a)"]


def test_an_embedded_chunk_is_read_in_its_place():
    body = paragraph("One.") + '<w:altChunk r:id="aFChunk"/>' + paragraph("Three.")
    members = files.unzipped(word(body, aFChunk="")) | {"word/aFChunk.xml": "<html><p>Two.</p></html>"}
    assert spans(files.zipped(members)) == ["One.", "Two.", "Three."]


def test_a_row_that_starts_late_keeps_its_columns():
    def row(*cells, look=""):
        return f"<w:tr>{look}{''.join(f'<w:tc>{paragraph(cell)}</w:tc>' for cell in cells)}</w:tr>"

    late = row("Weeding", "Ravi", look='<w:trPr><w:gridBefore w:val="1"/></w:trPr>')
    table = f"<w:tbl>{row('Day', 'Task', 'Owner')}{row('Monday', 'Mowing', 'Ada')}{late}</w:tbl>"
    assert spans(word(table))[-1] == "Task: Weeding; Owner: Ravi"


def test_running_headers_and_comments_are_left_out_with_a_warning():
    body = paragraph(run("Pay.") + '<w:r><w:commentReference w:id="0"/></w:r>')
    content = read(word(body, header=paragraph("Handbook"), comments=paragraph("Why?")))
    assert content.text == "Pay."
    assert "running headers" in content.warnings[0] and "Comments" in content.warnings[1]


@pytest.mark.parametrize(
    ("value", "code", "seen"),
    [
        (0.1 + 0.2, "General", "0.3"),
        (0.125, "0%", "13%"),
        (1234.5, '"$"#,##0.00', "$1,234.50"),
        (-1234, "#,##0;(#,##0)", "(1,234)"),
        (-5, "0;[Red]0", "-5"),
        (2_500_000, '0.0,,"M"', "2.5M"),
        (501, "00000", "00501"),
        (1.5, "# ?/?", "1 1/2"),
        (date(2025, 3, 4), "d mmm yyyy", "4 Mar 2025"),
        (date(2025, 3, 4), "mm-dd-yy", "2025-03-04"),  # The format that follows the reader's country.
        (datetime(2025, 3, 4, 15, 5), "dd/mm/yyyy hh:mm", "04/03/2025 15:05"),
        (time(15, 5), "h:mm AM/PM", "3:05 PM"),
        (1.5, "[h]:mm", "36:00"),
        (True, "General", "TRUE"),
    ],
)
def test_a_cell_is_read_as_it_is_shown(value, code, seen):
    book = files.workbook(["Value:", value], change=lambda sheet: setattr(sheet["B1"], "number_format", code))
    assert spans(book)[-1] == f"Value: {seen}"


def test_each_sheet_is_read_and_what_is_left_out_is_named():
    def change(sheet):
        sheet.row_dimensions[3].hidden = True
        sheet["A1"].comment = Comment("Why?", "Ann")
        sheet.parent.create_sheet("Rooms").append(["Hall:", 40])
        (old := sheet.parent.create_sheet("Old")).append(["Fee:", 1])
        old.sheet_state = "hidden"

    book = files.workbook(["Name", "Fee"], ["Ann", 4], ["Bob", 5], ["Total", "=B2+B3"], change=change)
    assert spans(book) == ["Sheet", "Name: Ann; Fee: 4", "Name: Total", "Rooms", "Hall: 40"]
    warnings = " ".join(read(book).warnings)
    assert all(part in warnings for part in ("Comments", "hidden rows (1)", "hidden sheets (1)", "formulas"))


def test_slides_are_read_with_their_notes_and_a_hidden_one_is_named():
    pages = ("Launch", "In April\nIn Oslo", "Thank Ann."), ("Old plan", "In March", "")
    deck = files.slides(*pages, change=lambda slide: slide._element.set("show", "0"))
    assert spans(deck) == ["Launch", "In April", "In Oslo", "Notes", "Thank Ann."]
    assert read(deck).warnings == ("Hidden slides were left out: 2.",)
