"""Finds the words that name a stretch of time. `dateparser` says which stretch they name."""

import functools
import re
from collections.abc import Iterator
from datetime import date, datetime, time, timedelta
from typing import NamedTuple

from dateutil.relativedelta import SA, relativedelta

_MONTH = (
    r"(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t|tember)?|oct(?:ober)?"
    r"|nov(?:ember)?|dec(?:ember)?)"
)
_DAY, _YEAR = r"[0-3]?\d(?:st|nd|rd|th)?", r"(?:19|20)\d\d"
_WEEKDAY = r"(?:mon|tues|wednes|thurs|fri|satur|sun)day"
_COUNT = r"(?:\d{1,3}|an?|one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve)"
_UNIT = r"(?:day|week|month|year)"
_LEAD = (
    r"(?:from|starting(?: on| in| from)?|as (?:of|from)|effective(?: from)?|since|before|after|until|on|in|during|over"
    r"|at|of|for|by)"
)
_PHRASE = re.compile(
    rf"""\b(?:(?P<lead>{_LEAD})\ (?:(?:early|mid|late)[ -])?)?(?:the\ )?(?:
        (?P<calendar>{_YEAR}-\d\d-\d\d
            |(?:{_WEEKDAY},?\ (?:the\ )?)?(?:{_DAY}\ (?:of\ )?{_MONTH}|{_MONTH}\.?\ {_DAY})(?:,?\ {_YEAR})?
            |{_MONTH},?\ (?:of\ )?{_YEAR}
            |(?(lead)(?:{_MONTH}|{_YEAR})|(?!)))
        |(?P<side>last|this|next)\ (?P<named>{_MONTH}|weekend)
        |(?:past|last)\ (?P<length>{_COUNT}\ {_UNIT}s|(?<=past\ ){_UNIT})
        |(?P<relative>(?:day\ before\ )?yesterday|today|tonight|tomorrow|last\ night|this\ (?:morning|afternoon|evening)
            |(?:last|this|next)\ (?:{_UNIT}|{_WEEKDAY})|{_COUNT}\ {_UNIT}s?\ ago|(?(lead)(?P<weekday>{_WEEKDAY})|(?!)))
    )\b(?![:.,]\d|['’]s)""".replace(_LEAD, _LEAD.replace(" ", r"\ ")),
    re.I | re.X,
)
_BEGINNINGS = ("from", "starting", "as ", "effective")


class Period(NamedTuple):
    first: date
    last: date
    yearless: bool = False
    """It was named without a year, as in "in May", so that its year is a guess."""

    def overlaps(self, other: "Period") -> bool:
        years = other.first.year - self.first.year if self.yearless or other.yearless else 0
        return self.first + relativedelta(
            years=years
        ) <= other.last and other.first <= self.last + relativedelta(years=years)

    def __str__(self) -> str:
        if self.first == self.last:
            return written(self.first)
        if self.first.day == 1 and (self.last + timedelta(1)).day == 1:
            return f"{self.first:%B %Y}" if self.first.month == self.last.month else str(self.first.year)
        return f"{written(self.first)} to {written(self.last)}"


class Mention(NamedTuple):
    start: int
    end: int
    lead: str
    """Its preposition, in lower case."""
    period: Period
    relative: bool
    """It counts from the day on which it was said."""
    vague: bool
    """A weekday alone, which may be the last one, the next, or every one."""

    @property
    def begins(self) -> bool:
        """Whether it says from when something holds."""
        return self.lead.startswith(_BEGINNINGS)


def written(day: date) -> str:
    return f"{day.day} {day:%B %Y}"


def mentions(text: str, today: date) -> Iterator[Mention]:
    for found in _PHRASE.finditer(text):
        lead = (found["lead"] or "").lower()
        try:
            period = _period(found, today, "future" if lead.startswith(_BEGINNINGS) else "past")
        except (ValueError, OverflowError):  # Outside the calendar.
            continue
        if period:
            yield Mention(*found.span(), lead, period, not found["calendar"], bool(found["weekday"]))


def _period(found: re.Match[str], today: date, prefer: str) -> Period | None:
    if found["length"]:
        start = _parse(
            f"{found['length'] if ' ' in found['length'] else '1 ' + found['length']} ago", today, "past"
        )
        return start and Period(start[0], today)
    if (found["named"] or "").lower() == "weekend":
        last = today - timedelta(2) + relativedelta(weekday=SA(-1))
        saturday = last + timedelta(7 * ["last", "this", "next"].index(found["side"].lower()))
        return Period(saturday, saturday + timedelta(1))
    words = found["calendar"] or found["named"] or found["relative"]
    yearless = bool(found["calendar"]) and not re.search(_YEAR, words)
    prefer = {"last": "past", "this": "current_period", "next": "future"}.get(
        (found["side"] or "").lower(), prefer
    )
    if not (parsed := _parse(words.lower(), today, "current_period" if yearless else prefer)):
        return None
    day, unit = parsed
    if unit == "year":
        return Period(day.replace(month=1, day=1), day.replace(month=12, day=31))
    if unit == "month":
        return Period(day.replace(day=1), day + relativedelta(day=31), yearless)
    if (
        unit == "week"
    ):  # "Two weeks ago" is the days around that day, and "last week" is a week of the calendar.
        first = day - timedelta(3 if words.lower().endswith("ago") else day.weekday())
        return Period(first, first + timedelta(6))
    return Period(day, day, yearless)


@functools.lru_cache(maxsize=4096)
def _parse(words: str, today: date, prefer: str) -> tuple[date, str] | None:
    from dateparser.date import DateDataParser

    settings = {
        "RELATIVE_BASE": datetime.combine(today, time(12)),
        "PREFER_DATES_FROM": prefer,
        "TIMEZONE": "UTC",
    }
    found = DateDataParser(languages=["en"], settings=settings).get_date_data(words)
    return found.date_obj and (found.date_obj.date(), found.period)
