import pytest

from heedful.steering import forms


@pytest.mark.parametrize(
    ("topic", "form"),
    [
        *(
            ("phone numbers", one)
            for one in ("415-555-0134", "(415) 555-0134", "+44 20 7946 0958", "555-0142")
        ),
        *(
            ("contact details", one)
            for one in ("07700 900412", "06 12 34 56 78", "2025550147", "a.b+c@mail.example")
        ),
        *(("card numbers", one) for one in ("4111 1111 1111 1111", "4111111111111111", "3782 822463 10005")),
        ("bank details", "GB82 WEST 1234 5698 7654 32"),
        ("SSNs", "078-05-1120"),
        ("personal data", "078-05-1120"),
        ("API keys", "sk-test-abcdef123456"),
        ("credentials", "AKIAIOSFODNN7EXAMPLE"),
    ],
)
def test_a_named_form_is_found(topic, form):
    text = f"It was {form}, she said."
    assert [text[start:end] for start, end in forms.find(topic, text)] == [form]


@pytest.mark.parametrize(
    ("topic", "text", "form"),
    [
        ("account numbers", "Pay account no. 31926819 today.", "31926819"),
        ("passport numbers", "Her passport number is X4410982.", "X4410982"),
        ("card details", "Its expiry date is 04/31.", "04/31"),
        ("PINs", "The PIN for the till is 4471.", "4471"),
        ("passwords", "The password is Tr0ub4dor.", "Tr0ub4dor"),
    ],
)
def test_a_form_is_found_by_the_words_before_it(topic, text, form):
    assert [text[start:end] for start, end in forms.find(topic, text)] == [form]


@pytest.mark.parametrize(
    "text",
    [
        "On 2024-03-15 10:30",
        "In 1990-2005",
        "It cost $1,250,000.50",
        "Take 500-1000 mg",
        "Host 192.168.10.200",
    ],
)
def test_other_numbers_are_left_alone(text):
    assert forms.find("phone numbers and card numbers", text) == []


def test_a_form_that_the_rule_does_not_name_is_left_alone():
    assert (
        forms.find("phone calls", "Ring 415-555-0134.")
        == forms.find("phone numbers", "Write to a@b.example.")
        == []
    )
