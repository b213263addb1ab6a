"""A year, a month or a day, as typed in a filter."""

import re
from datetime import date, timedelta

from ..errors import QueryError

YEAR_FIRST = re.compile(r"([12][0-9]{3})(?:[-/.:]([0-9]{1,2})(?:[-/.:]([0-9]{1,2}))?)?")


def iso_period(text: str) -> str:
    """The canonical spelling: "2024/2/1" is "2024-02-01"."""
    if not (match := YEAR_FIRST.fullmatch(text)):
        # 01/02/2024 is in January for some users and in February for others.
        raise QueryError(f'"{text}" is not a date with the year first. Write 2024, 2024-02 or 2024-02-28.')
    period = "-".join(part.zfill(2) for part in match.groups() if part)
    try:
        bounds(period)
    except ValueError:
        raise QueryError(f'There is no such date as "{text}". Write the year, month, then day.') from None
    return period


def bounds(period: str) -> tuple[date, date]:
    """The period's first day, and the day after its last."""
    match [int(part) for part in period.split("-")]:
        case [year]:
            return date(year, 1, 1), date(year + 1, 1, 1)
        case [year, month]:
            return date(year, month, 1), date(year + month // 12, month % 12 + 1, 1)
        case day:
            return date(*day), date(*day) + timedelta(days=1)
