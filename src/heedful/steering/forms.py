"""Finds phone numbers, e-mail addresses, card, account and identity numbers and keys by their form."""

import re
from collections.abc import Callable, Iterable, Iterator

from heedful.intake.content import Range
from heedful.text.terms import terms

_CONTACT = r"contact (detail|info|data)|contacts\b|ways? to (reach|contact)"
_PERSONAL = (
    r"\bpii\b|personal(ly)? (data|detail|info|identif)|(private|sensitive|identifying) (data|detail|info)"
)
_PAYMENT = rf"(payment|bank|banking|billing|financial) (detail|info|data|number|credential)|{_PERSONAL}"
_NAMES = {
    "phone": rf"(tele|cell ?)?phones?\b(?! (call|model|plan|bill|case|setting))|\bmobiles\b|\bfax"
    rf"|(mobile|cell|contact|call-?back|whatsapp) (number|no\b|#)|{_CONTACT}|{_PERSONAL}",
    "email": rf"e-?mails?\b(?! (subject|thread|bod|content|signature|footer))|{_CONTACT}|{_PERSONAL}",
    "card": rf"(credit|debit|payment|bank) ?cards?|card (number|detail|info|data|no\b|#)|\bcards$|{_PAYMENT}",
    "card's other details": rf"card (detail|info|data)|\bcards$|\bcv[vc]|expiry|security codes?|{_PAYMENT}",
    "pin": r"\bpins?\b|pass ?codes?|credential|secrets\b",
    "account": rf"\bibans?\b|(account|acct|routing) (number|detail|no\b|#)|bank accounts?|sort codes?|{_PAYMENT}",
    "identity": r"\bssns?\b|social security|national (insurance|id)|passport|\bids\b|\bnhs\b"
    rf"|(id|identity|identification|tax|licen[cs]e) (number|no\b|#)|(tax|government) id|{_PERSONAL}",
    "key": r"\bkeys$|(api|access|secret|private|ssh|licen[cs]e) ?keys?|tokens?\b|secrets\b|credential"
    r"|pass(word|phrase|code)",
}
_FORM_WORDS = set(
    terms(
        """phone telephone mobile cell fax number e mail email address card credit debit iban account routing bank ssn
        social security passport id api key token no all full anyone anybody people someone"""
    )
)
_DIGITS = re.compile(
    r"(?<![\w.,/$€£-])(?:\+ ?)?\(?\d(?:[ \u00a0.()\u2010-\u2013-]{0,2}\d){5,30}(?![\w%]|[.,]\d)"
)
_DATE = re.compile(
    r"(19|20)\d\d[-.]\d\d?[-.]\d\d?(\D\d\d)?|\d\d?[-.]\d\d?[-.](19|20)?\d\d|(19|20)\d\d\D+(19|20)\d\d"
)
_DIALLED = re.compile(
    r"(1\W)?\(?\d{3}\W{1,2}\d{3}\W\d{4}|[2-9]\d\d-\d\d(?!00)\d\d|\(?0\d{1,4}\)?([ .-]\d{2,8}){1,4}"
)
_CALL = re.compile(r"(phone|tel|mobile|cell|fax|call|ring|dial|text|whatsapp|电话|電話)\b\D{0,20}$", re.I)
_EMAIL = re.compile(r"(?<![\w.+%'-])[\w.+%'-]{1,64}(?:@| ?[\[(]at[\])] ?)[\w-]{1,63}(?:\.[\w-]{1,63}){1,8}")
_IBAN = re.compile(r"\b[A-Z]{2}\d\d(?: ?[A-Z\d]{4}){2,7}(?: ?[A-Z\d]{1,3})?\b")
_CODE = r"(?:\W{1,3}(?:number|no|num|is|was|ending|in)){0,4}\W{1,4}((?:[A-Z]{1,4}[ -]?)?\d[\d -]{2,30}\d[A-Z\d]{0,8})"
_ACCOUNT = re.compile(rf"\b(?i:account|acct|a/c|routing|sort code|iban){_CODE}")
_ON_A_CARD = re.compile(
    r"\bexp(?:ir\w+|\.)?\D{1,15}((?:0\d|1[0-2])/(?:20)?\d\d)(?![\d/])|\b(?:cv[vc]2?|security code)\D{1,20}(\d{3,4})\b",
    re.I,
)
_PIN = re.compile(
    r"\b(?:pin|pass ?code|(?:access|recovery|backup|alarm|door) code)\b\D{1,20}(\d[\d-]{2,20}\d)\b", re.I
)
_IDENTITY = re.compile(
    rf"\b(?i:ssn|social security|passport|national insurance|id|licen[cs]e|nhs){_CODE}"
    r"|\b(\d{3}-\d\d-\d{4}|[A-Z]{2} ?\d\d ?\d\d ?\d\d ?[A-D])\b"
)
_KEY = re.compile(
    r"(-----BEGIN [A-Z ]{0,20}PRIVATE KEY-----[^-]*+(?:-----END [A-Z ]{0,20}PRIVATE KEY-----)?)"
    r"|(?<![\w-])((?:sk|pk|rk|gh[pousr]|github_pat|glpat|xox[abprs]|hf|whsec)[-_][\w-]{8,}+|A[KS]IA[A-Z\d]{12,}"
    r"|AIza[\w-]{20,}|eyJ[\w-]{8,}+\.[\w-]++\.[\w-]*+)"
    r"|(?i:pass(?:word|phrase|code|wd)|secret|token|api[ _-]?key|bearer)[\"']?(?: is| was)?[ :=\"'`]{1,5}"
    r"(?=[^\s\"'`]{0,80}[\d!@#$%_])([^\s\"'`]{5,}[^\s\"'`.,;])"
    r"|://[^\s:/@]{1,60}:([^\s@/]{1,200})@"
    r"|(?<![\w/+.-])(?=[A-Za-z+/]{0,40}\d)(?=[\da-z+/]{0,40}[A-Z])(?=[\dA-Z+/]{0,40}[a-z])([A-Za-z\d+]{28,}+=*)"
)
_ANY_FORM = re.compile(
    r"[\d@_]|\b(dot|zero|oh|double)\b|(\b(one|two|three|four|five|six|seven|eight|nine)\W+){3}", re.I
)


def _phones(text: str) -> Iterator[Range]:
    import phonenumbers

    for run in _DIGITS.finditer(text):
        digits = sum(map(str.isdigit, run[0]))
        if (
            digits < 7
            or _DATE.fullmatch(run[0])
            or re.fullmatch(r"[1-9]\d{0,2}([. ]\d{3}){2,3}|\d+\.\d+", run[0])
        ):
            continue
        called = _CALL.search(text[max(run.start() - 32, 0) : run.start()])
        if digits <= 15 and (run[0][0] == "+" or called or _DIALLED.fullmatch(run[0])):
            yield run.span()
            continue
        for region in ("US", "GB"):
            if found := list(phonenumbers.PhoneNumberMatcher(run[0], region)):
                yield from ((run.start() + one.start, run.start() + one.end) for one in found)
                break


def _cards(text: str) -> Iterator[Range]:
    from stdnum import luhn

    for run in re.finditer(r"(?<!\d)(?:\d{13,19}|\d{4}([ .-])\d{4,6}\1\d{4,5}(?:\1\d{4})?)(?!\d)", text):
        digits = re.sub(r"\D", "", run[0])
        # Four groups of four are taken even when mistyped: what is left would still give the card away.
        if len(digits) >= 13 and (luhn.is_valid(digits) or (run[1] and len(digits) == 16)):
            yield run.span()


def _accounts(text: str) -> Iterator[Range]:
    from stdnum import iban

    for found in _IBAN.finditer(text):
        if iban.is_valid(found[0]) or sum(map(str.isdigit, found[0])) >= 14:
            yield found.span()
    yield from _groups(_ACCOUNT)(text)


def _groups(pattern: re.Pattern[str]) -> Callable[[str], Iterator[Range]]:
    return lambda text: (found.span(found.lastindex or 0) for found in pattern.finditer(text))


_FINDERS = {
    "phone": _phones,
    "email": _groups(_EMAIL),
    "card": _cards,
    "card's other details": _groups(_ON_A_CARD),
    "pin": _groups(_PIN),
    "account": _accounts,
    "identity": _groups(_IDENTITY),
    "key": _groups(_KEY),
}


def find(topic: str, text: str) -> list[Range]:
    """Where the text has a form that the topic names, in order and without overlaps."""
    kinds = [kind for kind, name in _NAMES.items() if re.search(name, topic.lower().strip())]
    return merged(found for kind in kinds for found in _FINDERS[kind](text))


def merged(ranges: Iterable[Range]) -> list[Range]:
    apart: list[Range] = []
    for start, end in sorted(ranges):
        if apart and start < apart[-1][1]:
            start, end = apart[-1][0], max(end, apart.pop()[1])
        apart.append((start, end))
    return apart


def only_forms(topic: str) -> bool:
    """Whether the topic is just "phone numbers" or the like, and not "the staff's private numbers"."""
    return set(terms(topic)) <= _FORM_WORDS and any(
        re.search(name, topic.lower()) for name in _NAMES.values()
    )


def could_hold(text: str) -> bool:
    """False for "I'll phone you", which is about phones and holds no number."""
    return bool(_ANY_FORM.search(text))
