"""Recognizers for the kinds of personal data that have a fixed form.

Each has a pattern, a validator and a score. A low score, as for a bare run of digits, is not enough alone: the
gate's model, which reads the words around, must lean the same way.
"""

import ipaddress
import re
from collections.abc import Callable, Collection, Iterator
from typing import NamedTuple

KINDS = ("phone", "email", "card", "account", "identity", "secret", "ip", "url")
_AS_TYPED = str.maketrans(
    dict.fromkeys("\t\n\r\u00a0\u00ad\u2002\u2003\u2007\u2008\u2009\u200a\u200b\u202f\u2060\u3000", " ")
    | dict.fromkeys("\u2010\u2011\u2012\u2013\u2014\u2212", "-")
    | {chr(code): chr(code - 0xFEE0) for code in range(0xFF01, 0xFF5F)}
)
"""Odd spaces, line breaks, dashes and full-width forms as plain ones, each at the same offset."""
_BEFORE, _AFTER = r"(?<![\w$€£#])(?<!\w[-/])(?<!\d[.,:])", r"(?![\w%])(?![-./,:]\d)"
"""A number that is not part of a longer one, of an amount or of an id."""
_GAP = r"(?: {1,8}|[-.] {0,8}| - )"
_EXTENSION = r"(?: ?(?:x|ext\.?) ?\d{1,6})?"


class Found(NamedTuple):
    start: int
    end: int
    score: float


class Recognizer(NamedTuple):
    name: str
    kind: str
    pattern: str
    """Its last group, if it has any, is the value."""
    score: float
    valid: Callable[[str], bool] = bool


def _digits(value: str) -> str:
    return re.sub(r"\D", "", value)


def _possible_phone(value: str) -> bool:
    import phonenumbers

    return phonenumbers.is_possible_number_string(re.sub(r"^00", "+", value), "ZZ")  # Of no region.


def _national_phone(value: str) -> bool:
    return 9 <= len(_digits(value.partition("x")[0])) <= 12


def _card(value: str) -> bool:
    from stdnum import luhn

    return luhn.is_valid(_digits(value))


def _iban(value: str) -> bool:
    from stdnum import iban

    return iban.is_valid(re.sub(r"\W", "", value), check_country=False)


def _ssn(value: str) -> bool:
    return not re.match(r"000|666|9|...00|.....0000", _digits(value))


def _ip(value: str) -> bool:
    try:
        return len(value) > 6 and not ipaddress.ip_address(value).is_unspecified
    except ValueError:
        return False


def _number(pattern: str) -> str:
    return f"{_BEFORE}(?:{pattern}){_AFTER}"


RECOGNIZERS = (
    Recognizer(
        "international phone number",
        "phone",
        _number(rf"(?:\+ ?|00)[1-9](?:(?:{_GAP})?(?:\(\d{{1,4}}\)|\d)){{6,16}}{_EXTENSION}"),
        0.95,
        _possible_phone,
    ),
    Recognizer(
        "North American phone number",
        "phone",
        _number(rf"(?:1{_GAP})?(?:\(\d{{3}}\) ?|[2-9]\d\d{_GAP})\d{{3}}{_GAP}\d{{4}}{_EXTENSION}"),
        0.85,
    ),
    Recognizer(
        "national phone number",
        "phone",
        _number(rf"(?:\(0[1-9]\d{{0,3}}\)|0[1-9]\d{{0,3}})(?:(?:{_GAP}|/)\d{{2,8}}){{1,4}}{_EXTENSION}")
        + r"(?<!\d[-./]\d{4} \d\d)",
        0.6,
        _national_phone,
    ),
    Recognizer("run of digits", "phone", _number(rf"\(?\d(?:\)?{_GAP}?\d){{6,11}}"), 0.2),
    Recognizer(
        "e-mail address",
        "email",
        r"(?<![\w.+%-])\w[\w.+%'-]{0,63}(?:@| ?[\[(]at[\])] ?)[\w-]{1,63}(?:(?:\.| ?[\[(]dot[\])] ?)[\w-]{1,63}){1,8}",
        1.0,
    ),
    Recognizer(
        "card number in groups",
        "card",
        rf"(?<!\w)[2-6]\d{{3}}{_GAP}(?:\d{{6}}{_GAP}\d{{4,5}}|\d{{4}}{_GAP}\d{{4}}{_GAP}\d{{4}})(?!\w)",
        0.95,
        _card,
    ),
    Recognizer("card number", "card", _number(r"[2-6]\d{12,18}"), 0.7, _card),
    Recognizer("mistyped card number", "card", _number(rf"\d(?:{_GAP}?\d){{11,18}}"), 0.25),
    # The pattern can't tell where the number ends and the next word begins, so each length is tried.
    *(
        Recognizer("IBAN", "account", rf"(?i)\b[a-z]{{2}} ?\d\d(?:{_GAP}?[a-z\d]){{{length}}}\b", 1.0, _iban)
        for length in range(11, 30)
    ),
    Recognizer("run of digits", "account", _number(rf"\d(?:{_GAP}?\d){{5,17}}"), 0.15),
    Recognizer("social security number", "identity", _number(r"\d{3}[- ]\d\d[- ]\d{4}"), 0.8, _ssn),
    Recognizer(
        "national insurance number",
        "identity",
        r"(?i)\b[a-z]{2}(?: ?\d\d){3} ?(?:[b-d]|(?-i:A)|a(?! \w))\b",
        0.6,
    ),
    Recognizer(
        "private key",
        "secret",
        r"-----BEGIN [A-Z ]{0,20}PRIVATE KEY-----[\w+/= ]*+(?:-----END [A-Z ]{0,20}PRIVATE KEY-----)?",
        1.0,
    ),
    Recognizer(
        "access key",
        "secret",
        r"(?<![\w-])(?:(?:sk|pk|rk|gh[pousr]|github_pat|glpat|xox[abprs]|hf|whsec)[-_][\w-]{8,}+"
        r"|A[KS]IA[A-Z\d]{12,}|AIza[\w-]{20,})",
        0.95,
        lambda value: any(map(str.isdigit, value)),
    ),
    Recognizer("JSON web token", "secret", r"(?<![\w-])eyJ[\w-]{8,}+\.[\w-]++\.[\w-]*+", 1.0),
    Recognizer("password in an address", "secret", r"://[^\s:/@]{1,60}:([^\s@/]{1,200})@", 0.95),
    Recognizer("IPv4 address", "ip", r"(?<![\w.])\d{1,3}(?:\.\d{1,3}){3}(?!\w|\.\d)", 0.8, _ip),
    Recognizer(
        "IPv6 address", "ip", r"(?i)(?<!\w)(?<![\d:]:)(?:[\da-f]{0,4}:){2,7}[\da-f]{1,4}(?![\w:])", 0.9, _ip
    ),
    Recognizer("web address", "url", r"(?i)\b(?:https?://|www\.)[^\s<>\"']*[^\s<>\"'.,;:!?)\]]", 0.95),
)


def find(kinds: Collection[str], text: str) -> Iterator[Found]:
    """Values may overlap, and come in no order."""
    plain = text.translate(_AS_TYPED) if kinds else ""
    for recognizer in (one for one in RECOGNIZERS if one.kind in kinds):
        for match in re.finditer(recognizer.pattern, plain):
            if recognizer.valid(match[group := match.lastindex or 0]):
                yield Found(*match.span(group), recognizer.score)
