from support.files import grid, pdf, read, spans


def in_font(font, size, lines):
    return [lambda canvas: canvas.setFont(font, size), *lines, lambda canvas: canvas.setFont("Helvetica", 12)]


def test_lines_are_joined_and_a_page_with_no_text_is_a_warning():
    data = pdf(["The night nurse must call the surgeon whenever a", "fever rises above 39."], [])
    assert spans(data) == ["The night nurse must call the surgeon whenever a fever rises above 39."]
    assert "page 2" in read(data).warnings[0]


def test_a_hyphen_at_a_lines_end_stays_unless_the_document_has_the_word_without_it():
    assert "re-signed" in spans(pdf(["After a long talk the manager re-", "signed the lease."]))[0]
    lines = ["The notice of termination is here. The termi-", "nation is final."]
    assert spans(pdf(lines))[1] == "The termination is final."


def test_running_headers_and_page_numbers_dont_break_a_sentence():
    lines = [
        "Bins go out on Monday. The deposit is paid back no later than",
        "ten days after you leave.",
        "Bye.",
    ]
    pages = [[(72, 800, "Handbook"), line, (300, 30, str(number))] for number, line in enumerate(lines, 1)]
    assert spans(pdf(*pages))[1:] == [
        "The deposit is paid back no later than ten days after you leave.",
        "Bye.",
    ]


def test_struck_words_and_words_off_the_page_are_left_out():
    page = [(72, 700, "Give"), (100, 700, "30"), (117, 700, "60 days."), (-900, 700, "Draft")]
    assert spans(pdf([*page, lambda canvas: canvas.line(100, 704, 113, 704)])) == ["Give 60 days."]


def test_a_raised_digit_stays_raised():
    page = [(72, 700, "10"), *in_font("Helvetica", 8, [(85.4, 705, "9")]), (94, 700, "cells")]
    assert spans(pdf(page)) == ["10⁹ cells"]


def test_a_filled_field_is_read_beside_its_label():
    def field(canvas):
        canvas.acroForm.textfield(name="a", value="Ann Lee", x=120, y=694, height=20)

    assert spans(pdf(["Tenant:", field])) == ["Tenant: Ann Lee"]


def test_a_title_parts_two_tables():
    first, second = grid(["Room", "Seats"], ["Hall", "40"]), grid(["Month", "Fee"], ["May", "9"], top=640)
    page = [*first, *in_font("Helvetica-Bold", 15, [(72, 660, "Fees")]), *second]
    assert spans(pdf(page)) == ["Room: Hall; Seats: 40", "Fees", "Month: May; Fee: 9"]


def test_a_frame_with_few_lines_does_not_run_a_tables_rows_together():
    rows = [[part, "2", "150", "300"] for part in ("Body", "Paint", "Glass", "Trim")]
    page = [
        lambda canvas: canvas.grid([66, 186, 560], [714, 694, 610]),
        *grid(["Work", "Hours", "Rate", "Cost"], *rows),
    ]
    assert spans(pdf(page)) == [f"Work: {row[0]}; Hours: 2; Rate: 150; Cost: 300" for row in rows]
