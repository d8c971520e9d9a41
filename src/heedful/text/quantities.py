"""The exact values in a text: numbers with their signs, units and currencies, times of day, and dates."""

import re
from datetime import date
from decimal import Decimal
from typing import NamedTuple

from heedful.text import dates
from heedful.text.terms import words

_SCALES = {
    "g": {"mcg µg μg microgram": "1e-6", "mg milligram": "1e-3", "g gram": "1", "kg kilo kilogram": "1e3"},
    "m": {"mm millimetre millimeter": "1e-3", "cm centimetre centimeter": "1e-2",
          "m metre meter": "1", "km kilometre kilometer": "1e3"},
    "l": {"ml millilitre milliliter": "1e-3", "l litre liter": "1"},
    "s": {"ms millisecond": "1e-3", "sec second": "1", "min minute": "60", "h hr hour": "3600"},
    "day": {"day": "1", "week": "7"},
    "month": {"month": "1", "year yr": "12"},
    "byte": {"kb": "1e3", "mb": "1e6", "gb": "1e9", "tb": "1e12"},
    "$": {"$ usd dollar": "1"},
    "€": {"€ eur euro": "1"},
    "£": {"£ gbp": "1"},
    "¥": {"¥ jpy yen": "1"},
    "%": {"% percent": "1"},
    "°C": {"c °c celsius": "1"},
    "°F": {"f °f fahrenheit": "1"},
    "mile": {"mi mile": "1"},
    "mph": {"mph": "1"},
    "km/h": {"km/h kph": "1"},
    "lb": {"lb": "1"},
}  # fmt: skip
_UNITS = {
    name: (unit, Decimal(scale))
    for unit, scales in _SCALES.items()
    for names, scale in scales.items()
    for name in names.split()
}
_MULTIPLES = {"k": 10**3, "bn": 10**9, " thousand": 10**3, " million": 10**6, " billion": 10**9}
_VALUE = re.compile(
    rf"""(?<![\w.:])(?:
        (?P<hour>[0-2]?\d)(?:(?:[:.](?P<minute>[0-5]\d))?\ ?(?P<half>[ap])\.?m\b|:(?P<past>[0-5]\d)\b|\ o['’]clock)
        |(?P<named>noon|midday|midnight)\b
        |(?P<sign>[-−]|minus\ )?(?P<currency>[$€£¥])?(?P<late_sign>-)?
         (?P<number>\d{{1,3}}(?:,\d{{3}})+(?:\.\d+)?|\d{{1,30}}(?:\.\d+)*)
         (?:st|nd|rd|th)?(?P<multiple>(?:k|bn|\ thousand|\ million|\ billion)\b)?
         (?:\ ?(?:degrees?\ )?(?P<unit>{"|".join(map(re.escape, sorted(_UNITS, key=len, reverse=True)))})s?)?(?!\w)
    )""",
    re.I | re.X,
)
_NEGATION = re.compile(r"\b(?:not|no|never|cannot)\b|n['’]t\b", re.I)
_ANY_LEAP_YEAR = date(2000, 1, 1)


class Quantity(NamedTuple):
    value: str
    unit: str
    """Empty for a bare number."""
    bare: str = ""
    """Its number as it was written, for comparing with one that has no unit."""

    def equals(self, other: "Quantity") -> bool:
        if self.unit == other.unit == "date":  # A date may lack its year.
            return self.value.endswith(other.value) or other.value.endswith(self.value)
        return self[:2] == other[:2] if self.unit and other.unit else self.bare == other.bare


class Exact(NamedTuple):
    quantities: list[Quantity]
    words: list[str]
    """All its other words."""
    negated: bool

    def holds(self, other: "Exact") -> bool:
        """Whether it has every quantity of the other."""
        return all(any(map(wanted.equals, self.quantities)) for wanted in other.quantities)

    def same(self, other: "Exact") -> bool:
        ordered = len(self.quantities) == len(other.quantities) and all(
            map(Quantity.equals, self.quantities, other.quantities)
        )
        return ordered and self.words == other.words

    def differs(self, other: "Exact") -> bool:
        """Whether each has a quantity that the other lacks."""
        return not self.holds(other) and not other.holds(self)


def read(text: str) -> Exact:
    from number_parser import parse

    text, found = text[:2000], list[Quantity]()
    for mention in reversed(list(dates.mentions(text, _ANY_LEAP_YEAR))):
        first, last, yearless = mention.period
        if first == last and not mention.relative:
            found.insert(0, Quantity(day := first.isoformat()[4 * yearless :], "date", day))
            text = f"{text[: mention.start]} {text[mention.end :]}"
    text = parse(text, language="en")
    return Exact(
        [*found, *map(_quantity, _VALUE.finditer(text))],
        words(_VALUE.sub(" ", text)),
        bool(_NEGATION.search(text)),
    )


def _quantity(found: re.Match[str]) -> Quantity:
    if found["named"]:
        return Quantity("0:00" if found["named"].lower() == "midnight" else "12:00", "time", "12")
    if found["hour"]:
        hour, minute = int(found["hour"]), found["minute"] or found["past"] or "00"
        hour = hour % 12 + 12 * (found["half"].lower() == "p") if found["half"] else hour
        return Quantity(f"{hour}:{minute}", "time", f"{hour % 12 or 12}:{minute}".removesuffix(":00"))
    if found["number"].count(".") > 1:  # A version, or an address.
        return Quantity(found["number"], "", found["number"])
    number = Decimal(found["number"].replace(",", "")) * _MULTIPLES.get((found["multiple"] or "").lower(), 1)
    number *= -1 if found["sign"] or found["late_sign"] else 1
    unit, scale = _UNITS.get((found["currency"] or found["unit"] or "").lower(), ("", Decimal(1)))
    return Quantity(f"{(number * scale).normalize():f}", unit, f"{number.normalize():f}")
