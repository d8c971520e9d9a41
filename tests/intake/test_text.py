import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from heedful import intake


def spans(text):
    return [" ".join(text[span.start : span.end].split()) for span in intake.from_text(text).spans]


@pytest.mark.parametrize(
    "sentence",
    [
        "Dr. Lee gave 2.5 mg at 9 a.m. on the ward.",
        "See https://example.org/a.b?x=1.5 for the form, e.g. for leave.",
        "Acme Inc. pays J. R. Smith $1,200.50 a month.",
        "Send it to Apt. 4, Bldg. 12 on the north side.",
    ],
)
def test_abbreviations_decimals_and_addresses_dont_end_a_sentence(sentence):
    assert spans(f"{sentence} Then it ends.") == [sentence, "Then it ends."]


@pytest.mark.parametrize(
    "first", ["The launch is on 4 May.", "Take vitamin D.", "It weighs 4 g.", "We saw the sun."]
)
def test_a_word_that_could_be_an_abbreviation_ends_a_sentence(first):
    assert spans(f"{first} Call Ann.") == [first, "Call Ann."]


def test_code_is_one_block_as_written_and_a_list_keeps_its_lead_in():
    code, items = "```py\nif a:  # Stop. Now.\n\n    b = 1\n```", "Bring:\n\n- milk\n- eggs"
    content = intake.from_text(text := f"# Kit\n\n{code}\n\n{items}\n\nThat is all.")
    blocks = [(block.kind, text[block.start : block.end]) for block in content.blocks]
    assert blocks == [("heading", "# Kit"), ("code", code), ("list", items), ("paragraph", "That is all.")]


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_hard_wrapped_lines_are_one_sentence_and_list_items_are_not(end):
    text = "The night nurse must call the surgeon whenever a\nfever rises above 39 degrees.\n\n- milk\n- eggs"
    assert spans(text.replace("\n", end)) == [" ".join(text.split()[:14]), "milk", "eggs"]


def test_a_span_keeps_its_headings_and_speaker():
    text = "# Calls\n\n## Monday\n\nNurse: Rest today. Drink water.\nCaller: I will.\nNurse: Good."
    span = intake.from_text(text).spans[3]
    assert [text[a:b] for a, b in (*span.headings, span.speaker, (span.start, span.end))] == [
        *("Calls", "Monday", "Nurse", "Drink water.")
    ]


def test_a_text_that_looks_like_a_files_name_gets_a_warning():
    assert [bool(intake.from_text(text).warnings) for text in ("notes/june.pdf", "I sent you the PDF.")] == [
        True,
        False,
    ]


@settings(max_examples=200)
@given(
    st.lists(
        st.sampled_from(
            ["Ann: ", "# ", "- ", "\n", "\n\n", ". ", ", and ", "; ", "|", '"', "qz", "qz qz", "é。"]
        )
    )
)
def test_spans_are_in_order_and_leave_no_word_out(parts):
    text = "".join(parts) + "qz"
    spans = intake.from_text(text).spans
    offsets = [offset for span in spans for offset in (span.start, span.end)]
    assert offsets == sorted(offsets)
    labels = [at for span in spans for at in (*span.columns, *filter(None, [span.speaker]))]
    covered = {
        n for a, b in labels + [at for p in spans for at in intake.clauses(text, p)] for n in range(a, b)
    }
    assert {n for n, character in enumerate(text) if character == "q"} <= covered
