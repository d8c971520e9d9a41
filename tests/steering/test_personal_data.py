import pytest
from hypothesis import given
from hypothesis import strategies as st

from heedful import Verdict
from heedful.steering.personal_data import KINDS, find
from heedful.steering.verdicts import COVERS

VALUES = {
    "phone": [
        "415-555-0134",
        "(415) 555-0134",
        "1-415-555-0134 x221",
        "415\u2011555\u20110134",
        "+44 20 7946 0958",
        "+44 (0)20 7946 0958",
        "0049 30 901820",
        "07700 900412",
        "07700\n900412",
        "06 12 34 56 78",
        "030/901820 12",
    ],
    "email": ["a.b+c@mail.example", "ANN@EXAMPLE.ORG", "ann [at] example [dot] org"],
    "card": [
        "4111 1111 1111 1111",
        "4111-1111-1111-1111",
        "4111111111111111",
        "3782 822463 10005",
        "4111 1111\r\n1111 1111",
        "5555\u00a05555\u00a05555\u00a04444",
    ],
    "account": ["GB82 WEST 1234 5698 7654 32", "gb82 west 1234 5698 7654 32", "GB82-WEST-1234-5698-7654-32"],
    "identity": ["078-05-1120", "078 05 1120", "QQ 12 34 56 C"],
    "secret": ["sk-test-abcdef123456", "AKIAIOSFODNN7EXAMPLE"],
    "ip": ["192.168.10.200", "2001:db8::8a2e:370:7334"],
    "url": ["https://example.org/a?b=1", "www.example.org"],
}


def sure(kinds, text):
    """What the recognizers erase with no help from the model."""
    return {text[start:end] for start, end, score in find(kinds, text) if score >= COVERS[Verdict.ERASE]}


@pytest.mark.parametrize(("kind", "value"), [(kind, one) for kind, some in VALUES.items() for one in some])
@pytest.mark.parametrize("frame", ["It was {}, she said.", "Use {} for it", "({})", "Details:{}."])
def test_a_value_is_found_as_people_type_it(kind, value, frame):
    assert max(sure([kind], frame.format(value)), key=len, default=None) == value


@pytest.mark.parametrize(
    "text",
    [
        "On 2024-03-15 10:30",
        "On 05.03.2024 10:30",
        "From 01-03-2024 to 09-03-2024",
        "In 1990-2005",
        "It cost $1,250,000.50",
        "Take 500-1000 mg",
        "Host 192.168.10.200",
        "The id is 3f2b8c1d-9e47-4a05-b6c2-d81f07a4e593",
        "It ended at 1712345678907",
        "Order 112-4471902-5530221",
        "Order #415-555-0134",
        "Open 0900-1700",
        "Version 10.0.19045.3803",
    ],
)
def test_other_numbers_are_left_alone(text):
    assert not sure(["phone", "card", "account", "identity", "secret"], text)


def test_a_kind_that_is_not_named_is_left_alone():
    assert not sure(["email"], "Ring 415-555-0134.") and not sure([], "Write to a@b.example.")


@given(st.text("0123456789 -.+()@:/aGB\n\u00a0\uff11", max_size=60))
def test_what_is_found_lies_in_the_text(text):
    assert all(0 <= start < end <= len(text) for start, end, _ in find(KINDS, text))
