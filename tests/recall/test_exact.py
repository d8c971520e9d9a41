"""Dates and quantities, which code compares."""

from datetime import date

import pytest

from heedful.text import dates, quantities


@pytest.mark.parametrize(
    ("text", "period"),
    [
        ("I went yesterday.", "14 March 2023"),
        ("What did I do last week?", "6 March 2023 to 12 March 2023"),
        ("We met three days ago.", "12 March 2023"),
        ("Who ran it in 2022?", "2022"),
        ("It rained last month.", "February 2023"),
        ("It opened on the 3rd of May, 2019.", "3 May 2019"),
    ],
)
def test_a_time_is_counted_from_the_day_it_was_said(text, period):
    assert [str(one.period) for one in dates.mentions(text, date(2023, 3, 15))] == [period]


@pytest.mark.parametrize("text", ["You may march on.", "Port 2022 is open.", "It is due on 2023-13-45."])
def test_other_words_and_numbers_are_no_time(text):
    assert list(dates.mentions(text, date(2023, 3, 15))) == []


@pytest.mark.parametrize(
    ("one", "other", "same"),
    [
        ("8:00", "8 am", True),
        ("20:30", "8.30 pm", True),
        ("8 am", "8 pm", False),
        ("4 C", "-4 C", False),
        ("2.5 mg", "5.2 mg", False),
        ("500 mg", "0.5 g", True),
        ("$40", "forty dollars", True),
        ("$40", "€40", False),
        ("3 May 2019", "May 3rd", True),
    ],
)
def test_values_are_compared_with_their_signs_and_units(one, other, same):
    one, other = quantities.read(one), quantities.read(other)
    assert (one.same(other), one.differs(other)) == (same, not same)
