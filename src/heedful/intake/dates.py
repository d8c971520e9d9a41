"""The dates that chat exports and pasted mail put on their messages."""

import re
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta, timezone

CLOCK = r"\d\d?:\d\d(?::\d\d(?:[.,]\d{1,6})?)?(?:\s?[AaPp]\.?\s?[Mm]\b\.?)?(?:Z|[+-]\d\d:?\d\d)?"
DATE = r"\d{1,4}[-/.]\d\d?[-/.]\d{1,4}"

_MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
_MONTH = rf"(?P<month>{'|'.join(_MONTHS)})[a-z]*\.?"
_NAMED_MONTH = rf"(?i:{'|'.join(_MONTHS)})[a-z]{{0,6}}\.?"
WORDED_DATE = rf"(?:\d\d?\.? {_NAMED_MONTH}|{_NAMED_MONTH} \d\d?),? \d{{4}}"
_NUMERIC = re.compile(r"(\d{1,4})([-/.])(\d\d?)\2(\d{1,4})")
_WORDED = [
    re.compile(rf"\b(?P<day>\d\d?)(?:st|nd|rd|th|\.)? {_MONTH},? (?P<year>\d{{4}})", re.I),
    re.compile(rf"\b{_MONTH} (?P<day>\d\d?)(?:st|nd|rd|th)?,? (?P<year>\d{{4}})", re.I),
]
_TIME = re.compile(
    r"(\d\d?):(\d\d)(?::(\d\d)(?:[.,]\d+)?)?(?:\s?([ap])\.?\s?m\b\.?)?(?: ?([+-])(\d\d):?(\d\d))?", re.I
)
_AMBIGUOUS = (
    "The messages' dates could be day first or month first, so they were not dated. "
    "Write them year first, as in 2025-03-04."
)


def read_dates(stamps: Sequence[str]) -> tuple[list[datetime | None], list[str]]:
    """Each stamp's moment, in UTC unless it names a zone. All of them together say whether the day comes first."""
    readings = [[_moment(stamp, day_first) for stamp in stamps] for day_first in (True, False)]
    by_day, by_month = readings
    if by_day == by_month:
        return by_day, []
    ranks = [(-dates.count(None), _in_order(dates)) for dates in readings]
    if ranks[0] != ranks[1]:
        return readings[ranks[1] > ranks[0]], []
    return [one if one == other else None for one, other in zip(by_day, by_month, strict=True)], [_AMBIGUOUS]


def _in_order(dates: list[datetime | None]) -> bool:
    days = [date.date() for date in dates if date]
    return days in (sorted(days), sorted(days, reverse=True))


def _moment(stamp: str, day_first: bool) -> datetime | None:
    if found := _NUMERIC.search(stamp):
        year, month, day = int(found[4]), int(found[3]), int(found[1])
        if len(found[1]) == 4:
            year, day = day, year
        elif not day_first and found[2] != ".":  # Nobody who writes points puts the month first.
            month, day = day, month
    elif found := _WORDED[0].search(stamp) or _WORDED[1].search(stamp):
        year, month, day = int(found["year"]), _MONTHS.index(found["month"].lower()) + 1, int(found["day"])
    else:
        return None
    hour = minute = second = offset = 0
    if time := _TIME.search(stamp):
        hour, minute, second = int(time[1]), int(time[2]), int(time[3] or 0)
        if time[4]:
            hour = hour % 12 + 12 * (time[4] in "pP")
        if time[5]:
            offset = (60 * int(time[6]) + int(time[7])) * (1 if time[5] == "+" else -1)
    try:
        zone = timezone(timedelta(minutes=offset))
        return datetime(year + 2000 * (year < 100), month, day, hour, minute, second, 0, zone).astimezone(UTC)
    except (ValueError, OverflowError):
        return None
