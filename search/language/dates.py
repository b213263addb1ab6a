"""A year, a month, a day or a span of them, as people type them."""

import re
from datetime import date, timedelta

from ..errors import QueryError

_MONTHS = "january february march april may june july august september october november december".split()  # noqa: SIM905
_MONTH = "|".join([*_MONTHS, "sept", *(name[:3] for name in _MONTHS)])
_YEAR, _NUMBER, _DAY = "(?:18|19|20)[0-9]{2}", "[0-9]{1,2}", "[0-9]{1,2}(?:st|nd|rd|th)?"
_MARK, _GAP = "[-/.:]", r"[-\s.,]{1,3}"

DATE = (
    f"(?:{_YEAR}(?:{_MARK}{_NUMBER}){{0,2}}"
    f"|(?:{_NUMBER}{_MARK}){{1,2}}{_YEAR}"
    f"|(?:{_DAY}{_GAP}(?:of{_GAP})?(?:{_MONTH})|(?:{_MONTH})(?:{_GAP}{_DAY})?){_GAP}{_YEAR})"
)
UNTIL = r"(?:\.\.|[-\u2013]|\s(?:to|until|-)\s)"
_PERIOD = re.compile(rf"({DATE})(?:(?:{UNTIL}|\sand\s)({DATE}))?", re.IGNORECASE)
_SPAN = ".."


def iso_period(text: str) -> str:
    """The canonical spelling: "1 Feb 2024" is "2024-02-01", and "2019 to 2021" is "2019..2021"."""
    if not (match := _PERIOD.fullmatch(text)):
        raise QueryError(f'"{text}" is not a date. Write 2024, 2024-02, 2024-02-28 or 2019..2021.')
    ends = sorted("-".join(f"{part:02}" for part in _year_month_day(each)) for each in match.groups() if each)
    try:
        bounds(period := _SPAN.join(ends))
    except ValueError:
        raise QueryError(f'There is no such date as "{text}". Write the year, month, then day.') from None
    return period


def bounds(period: str) -> tuple[date, date]:
    """The period's first day, and the day after its last."""
    starts, ends = zip(*map(_bounds, period.split(_SPAN)), strict=True)
    return min(starts), max(ends)


def _year_month_day(text: str) -> list[int]:
    numbers = [int(digits) for digits in re.findall("[0-9]+", text)]
    for month, name in enumerate(_MONTHS, 1):
        if name[:3] in text.casefold():
            return [numbers[-1], month, *numbers[:-1]]
    *others, year = numbers
    if re.match(_YEAR, text):
        return numbers
    if len(set(others)) == 2 and max(others) <= 12:
        raise QueryError(f'"{text}" could be day/month or month/day. Write the year first: 2024-02-28.')
    return [year, *sorted(others)]


def _bounds(period: str) -> tuple[date, date]:
    match [int(part) for part in period.split("-")]:
        case [year]:
            return date(year, 1, 1), date(year + 1, 1, 1)
        case [year, month]:
            return date(year, month, 1), date(year + month // 12, month % 12 + 1, 1)
        case day:
            return date(*day), date(*day) + timedelta(days=1)
