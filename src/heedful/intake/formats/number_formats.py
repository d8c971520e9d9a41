"""A spreadsheet's number or date, as its cell shows it."""

import re
from datetime import datetime, timedelta
from decimal import ROUND_HALF_UP, Context, Decimal
from fractions import Fraction
from functools import lru_cache

# 14 and 22 follow the reader's own country, so they are shown in the order that nobody misreads.
BUILT_IN = {
    **{1: "0", 2: "0.00", 3: "#,##0", 4: "#,##0.00", 9: "0%", 10: "0.00%", 11: "0.00E+00", 12: "# ?/?"},
    **{13: "# ??/??", 14: "yyyy-mm-dd", 15: "d-mmm-yy", 16: "d-mmm", 17: "mmm-yy", 18: "h:mm AM/PM"},
    **{19: "h:mm:ss AM/PM", 20: "h:mm", 21: "h:mm:ss", 22: "yyyy-mm-dd h:mm", 45: "mm:ss", 46: "[h]:mm:ss"},
    **{47: "mm:ss.0", 48: "##0.0E+0"},
    **dict.fromkeys([5, 6, 37, 38, 41, 42], "#,##0;(#,##0)"),
    **dict.fromkeys([7, 8, 39, 40, 43, 44], "#,##0.00;(#,##0.00)"),
    **dict.fromkeys([27, 28, 29, 30, 31, 36, 50, 51, 54, 57, 58], "yyyy-mm-dd"),
}
_TOKEN = re.compile(r'"[^"]*"?|[\\_*].|\[[^\]]*\]|general|am/pm|a/p|e[+-]|y+|m+|d+|h+|s+|.', re.I | re.S)
_CONDITION = re.compile(r"\[(<=|>=|<>|<|>|=)(-?\d+(?:\.\d+)?)\]")
_DATE_PART = re.compile(r"y+|m+|d+|h+|s+|\[(?:h+|m+|s+)\]", re.I)
_DIGITS = ("0", "#", "?")
_MONTHS = [
    "January",
    "February",
    "March",
    "April",
    "May",
    "June",
    "July",
    "August",
    "September",
    "October",
    "November",
    "December",
]
_DAYS = ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"]
_EXACT = Context(prec=700, rounding=ROUND_HALF_UP)


def shown(stored: str, code: str, *, from_1904: bool = False) -> str:
    if not re.fullmatch(r"[-+]?(?:\d{1,30}\.?\d{0,40}|\.\d{1,40})(?:[eE][-+]?\d\d?)?", stored):
        return stored
    value = Decimal(f"{float(stored):.15g}")  # A spreadsheet keeps 15 digits, so 0.1 + 0.2 is 0.3.
    tokens, signed = _section(_sections(code[:255]), value)
    if any(map(_DATE_PART.fullmatch, tokens)):
        return _date(value, tokens, from_1904) if 0 <= value < 2_900_000 else f"{value:f}"
    sign = "-" if signed and value < 0 else ""
    return (sign + " ".join(_number(abs(value), list(tokens)).split())).strip()


@lru_cache(maxsize=1000)
def _sections(code: str) -> list[tuple[str, ...]]:
    sections: list[tuple[str, ...]] = [()]
    for token in _TOKEN.findall(code or "General"):
        if token == ";":
            sections.append(())
        else:
            sections[-1] += (token,)
    return sections


def _section(sections: list[tuple[str, ...]], value: Decimal) -> tuple[tuple[str, ...], bool]:
    """The part of a format that applies to a value, and whether it needs a minus sign."""
    conditions = [next(filter(None, map(_CONDITION.fullmatch, tokens)), None) for tokens in sections]
    if any(conditions):
        for tokens, condition in zip(sections, conditions, strict=True):
            if not condition or "<=>"[int(value.compare(Decimal(condition[2]))) + 1] in condition[1]:
                return tokens, "-" not in tokens
        return ("General",), True
    index = 1 if value < 0 else 2 if value == 0 else 0
    if index >= len(sections) or (index and "@" in sections[index]):
        return sections[0], True
    # A loss that is only coloured red keeps its sign, since text has no colour.
    marked = any(mark in "".join(map(_literal, sections[index])) for mark in "-−(▼CD")
    return sections[index], index == 1 and not marked and any(token in _DIGITS for token in sections[index])


def _literal(token: str) -> str:
    if token[0] == '"':
        return token.strip('"')
    if token.startswith("[$"):
        return token[2:-1].partition("-")[0]
    if len(token) > 1 and token[0] in "\\_*[":
        return token[1] if token[0] == "\\" else ""
    return token


def _number(value: Decimal, tokens: list[str]) -> str:
    places = [index for index, token in enumerate(tokens) if token in _DIGITS]
    if not places:
        return "".join(
            f"{value:f}" if token.lower() in ("general", "@") else _literal(token) for token in tokens
        )
    value *= 100 ** min(tokens.count("%"), 2)
    if fraction := re.search(r"([#0?]+ +)?[#0?]+/([#0?]+|[1-9]\d*)", "".join(map(_literal, tokens))):
        return fraction.string.replace(fraction[0], _fraction(value, bool(fraction[1]), fraction[2]))
    marker = next((index for index, token in enumerate(tokens) if token.lower() in ("e+", "e-")), None)
    if marker is not None:
        digits = (
            sum(token in _DIGITS for token in tokens[tokens.index(".") : marker])
            if "." in tokens[:marker]
            else 0
        )
        return f"{float(value):.{digits}E}"
    # Each comma after the digits stands for a thousand.
    while tokens[places[-1] + 1 : places[-1] + 2] == [","]:
        value, _ = value / 1000, tokens.pop(places[-1] + 1)
    point = tokens.index(".") if "." in tokens[: places[-1] + 2] else places[-1] + 1
    before, after = [at for at in places if at < point], [at for at in places if at > point]
    grouped = "," in tokens[places[0] : point]
    whole, _, decimals = f"{value.quantize(Decimal(10) ** -len(after), context=_EXACT):f}".partition(".")
    whole = whole.lstrip("0").zfill(sum(tokens[at] == "0" for at in before))
    decimals = decimals.rstrip("0").ljust(sum(tokens[at] == "0" for at in after), "0")
    pieces = [
        "" if token == "," and places[0] < at < point else _literal(token) for at, token in enumerate(tokens)
    ]
    if grouped and whole:
        whole = f"{int(whole):,}"
    # Digits fill their places from the right, as in "000-0000", and the first place takes all that are left.
    for count, at in enumerate(reversed(before), 1):
        pieces[at], whole = (whole, "") if count == len(before) or grouped else (whole[-1:], whole[:-1])
    for count, at in enumerate(after):
        pieces[at] = decimals[count : count + 1]
    if tokens[point : point + 1] == ["."]:
        pieces[point] = whole + "." * bool(decimals)
    return "".join(pieces)


def _fraction(value: Decimal, mixed: bool, below: str) -> str:
    whole = int(value) if mixed else 0
    rest = Fraction(value - whole)
    if below[0] in _DIGITS:
        top, bottom = rest.limit_denominator(10 ** len(below) - 1).as_integer_ratio()
    else:
        top, bottom = round(rest * int(below)), int(below)
    if mixed and top in (0, bottom):
        return str(whole + bool(top))
    return f"{whole or ''} {top}/{bottom}".strip()


def _date(value: Decimal, tokens: tuple[str, ...], from_1904: bool) -> str:
    lowered = [token.lower() for token in tokens]
    digits = lowered.count("0")
    seconds = round(value * 86_400, min(digits, 3))
    # The calendar of 1900 has a 29 February that never was.
    start = datetime(1904, 1, 1) if from_1904 else datetime(1899, 12, 31 if value < 60 else 30)
    moment = start + timedelta(seconds=int(seconds))
    hour = (moment.hour + 11) % 12 + 1 if {"am/pm", "a/p"} & set(lowered) else moment.hour
    units = [(at, token.strip("[]")[0]) for at, token in enumerate(lowered) if _DATE_PART.fullmatch(token)]
    minutes = {at for (_, unit), (at, _) in zip(units, units[1:], strict=False) if unit == "h"}
    minutes |= {at for (at, _), (_, unit) in zip(units, units[1:], strict=False) if unit == "s"}
    decimals = iter(f"{seconds % 1:.3f}"[2:])
    pieces = []
    for at, token in enumerate(lowered):
        if token in ("am/pm", "a/p"):
            piece = tokens[at].split("/")[moment.hour >= 12].upper()
        elif not _DATE_PART.fullmatch(token):
            piece = next(decimals, "0") if token == "0" else _literal(tokens[at])
        elif token[0] == "[":
            piece = str(int(seconds) // {"h": 3600, "m": 60, "s": 1}[token[1]]).zfill(len(token) - 2)
        elif token[0] == "y":
            piece = str(moment.year)[2 * (len(token) < 3) :]
        elif token[0] in "md" and len(token) > 2:
            piece = _MONTHS[moment.month - 1] if token[0] == "m" else _DAYS[moment.weekday()]
            piece = piece[:3] if len(token) == 3 else piece
        else:
            month = moment.minute if at in minutes else moment.month
            piece = str({"m": month, "d": moment.day, "h": hour, "s": moment.second}[token[0]]).zfill(
                len(token)
            )
        pieces.append(piece)
    return "".join(pieces)
