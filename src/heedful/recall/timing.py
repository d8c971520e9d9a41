"""When a statement was true, and how that stands to the time that a question asks about."""

from collections.abc import Iterable
from datetime import date, datetime, timedelta
from enum import Enum, auto

from dateutil.relativedelta import relativedelta

from heedful.store.entries import FoundSpan
from heedful.text.dates import Mention, Period, mentions, written


class Timing(Enum):
    UNSURE = auto()
    """It has no date, or it names another one. The judge reads it as it is written."""
    WITHIN = auto()
    EARLIER = auto()
    LATER = auto()


def order(hit: FoundSpan) -> tuple[datetime, int, int]:
    """By date, and else by when it was learned and where it stands in its document."""
    return hit.entry.at or hit.entry.learned_at, hit.entry.sequence, hit.entry.place


def _named(hit: FoundSpan, text: str) -> list[Mention]:
    return list(mentions(text[:2000], order(hit)[0].date()))


def day(hit: FoundSpan) -> str:
    return written(order(hit)[0].date())


def names_a_date(hit: FoundSpan) -> bool:
    return any(not (one.relative or one.period.yearless) for one in _named(hit, hit.entry.text))


def happened(hit: FoundSpan) -> Period | None:
    """The time that it names by counting from its own date, as "yesterday" does."""
    relative = (one.period for one in _named(hit, hit.entry.text) if one.relative)
    return next(relative, None) if hit.entry.at else None


def not_yet(hit: FoundSpan, now: datetime) -> bool:
    """Whether it is dated after now, or says that it holds only from a later day."""
    begins = (one.period.first for one in _named(hit, hit.entry.text) if one.begins)
    return bool(hit.entry.at and hit.entry.at > now) or next(begins, date.min) > now.date()


def asked_about(mention: Mention, hits: Iterable[FoundSpan], today: date) -> Period:
    """A day or month with no year is the last one that the dated spans can speak of."""
    first, last, yearless = mention.period
    newest = min(max((hit.entry.at.date() for hit in hits if hit.entry.at), default=today), today)
    if yearless:
        years = relativedelta(years=newest.year - first.year)
        years -= relativedelta(years=int(first + years > newest + relativedelta(months=3)))
        first, last = first + years, last + years
    if mention.lead == "before":
        return Period(date.min, first - timedelta(1))
    if mention.lead in ("since", "after"):
        return Period(first if mention.lead == "since" else last + timedelta(1), date.max)
    return Period(first, last, yearless)


def _meant(period: Period, said: date) -> list[Period]:
    """A month or day with no year is the last such one, or the next."""
    if not period.yearless or period.first <= said <= period.last:
        return [period._replace(yearless=False)]
    other = relativedelta(years=1 if period.last < said else -1)
    return [Period(period.first, period.last), Period(period.first + other, period.last + other)]


def timing(hit: FoundSpan, asked: Period) -> Timing:
    if hit.entry.at is None:
        return Timing.UNSURE
    named = _named(hit, f"{hit.entry.text}\n{hit.entry.context}")
    said = hit.entry.at.date()
    if any(period.overlaps(asked) for one in named for period in _meant(one.period, said)):
        return Timing.WITHIN
    if any(not (one.relative or one.begins or one.period.yearless or one.lead == "since") for one in named):
        return Timing.UNSURE
    own = next((one.period for one in named if one.relative or one.begins), Period(said, said))
    if own.last < asked.first:
        return Timing.EARLIER
    return Timing.LATER if own.first > asked.last else Timing.WITHIN
