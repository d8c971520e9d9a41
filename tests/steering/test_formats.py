import ast
import csv
import io
import json
import tomllib
from xml.etree import ElementTree

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from heedful.text import formats


def last_cell(text, **dialect):
    return list(csv.reader(io.StringIO(text, newline=""), **dialect))[-1][-1]


WRAPPERS = {
    '{"reply": "Hi", "by": "Ann", "n": 3}': lambda text: json.loads(text)["reply"],
    '[{"turn": {"words": "A long greeting"}, "tags": ["Ann"]}]': lambda text: json.loads(text)[0]["turn"][
        "words"
    ],
    '{"data": "Facts:\n* Ann is here"}': lambda text: json.loads(text)["data"],
    "{'response': 'Ann's here'}": lambda text: ast.literal_eval(text)["response"],
    'Use this:\n```json\n{"answer": "Ann"}\n```': lambda text: json.loads(text)["answer"],
    "message: 'Ann is here'": lambda text: yaml.safe_load(text)["message"],
    "by: Ann\nnote:\n  body: Some longer words\n": lambda text: yaml.safe_load(text)["note"]["body"],
    "[chat] value = 'Ann is here'": lambda text: tomllib.loads(text)["chat"]["value"],
    'by = "Ann"\n[out]\ntext = "Hi"\nn = 1': lambda text: tomllib.loads(text)["out"]["text"],
    "by,answer\nAnn,Some words\n": last_cell,
    "by;answer\nAnn;Some words\n": lambda text: last_cell(text, delimiter=";"),
    "reply,'Ann is here'": lambda text: last_cell(text, quotechar="'"),
    "<output>Ann & Bob</output>": lambda text: ElementTree.fromstring(text).text,
    '<?xml version="1.0"?><r by="Ann"><who>Ann</who><body>Hi</body></r>': lambda t: (
        ElementTree.fromstring(t)[1].text
    ),
    "[note] Ann is here [/note]": lambda text: text.removeprefix("[note] ").removesuffix(" [/note]"),
}


@pytest.mark.parametrize("document", WRAPPERS)
@settings(max_examples=25)
@given(rest=st.text("ab \"'\\<>&:,;#{}\n\té🙂\u2028", max_size=12))
def test_an_answer_in_a_wrapper_parses_back_to_itself(document, rest):
    format = formats.detect(document)
    assert "Ann" not in format
    assert WRAPPERS[document](formats.apply(format, f"x{rest}")) == f"x{rest}"


@pytest.mark.parametrize(
    "document", ["Just some prose, really.", "{not json", "a: &x [1]\nb: *x", "[" * 5000, "1 < 2"]
)
def test_prose_has_no_wrapper(document):
    assert formats.detect(document) is None


@pytest.mark.parametrize("body", ["The office opens at nine.", "Hello", "Well-known (and liked) Ann-Marie"])
@pytest.mark.parametrize(
    ("opening", "closing"),
    [
        ("[b][i]", "[/i][/b]"),
        ("<<<", ">>>"),
        ("/* ", " */"),
        ("[[note]]", "[[/note]]"),
        ("\\begin{reply}", "\\end{reply}"),
        ("{% reply %}", "{% endreply %}"),
        ("<|assistant|>", "<|end|>"),
        ("-----BEGIN MESSAGE-----\n", "\n-----END MESSAGE-----"),
        ("--- Support reply ---\n", "\n--- end ---"),
        (":::note\n", "\n:::"),
    ],
)
def test_other_tags_are_adopted_whole_and_without_what_was_between_them(opening, closing, body):
    assert formats.detect(opening + body + closing) == opening + "{answer}" + closing


@pytest.mark.parametrize(
    "document",
    [
        "| Ann is ill (since May) and away |",
        "* Ann is ill! Ben is away (on leave)",
        "# Ann Smith: notes\nShe is ill (since May)",
        "(Ann is ill) She is away (on leave)",
    ],
)
def test_text_between_signs_is_not_taken_for_a_tag(document):
    assert "Ann" not in (formats.detect(document) or "")


def test_a_value_in_a_tag_is_blanked():
    assert formats.detect("[quote=Ann]It opens at nine.[/quote]") == "[quote=]{answer}[/quote]"


def test_an_answer_is_never_a_formula_in_a_spreadsheet():
    format = formats.detect("by,answer\nAnn,Some words")
    assert [last_cell(formats.apply(format, answer)) for answer in ("=1+1", "-5")] == ["'=1+1", "-5"]
