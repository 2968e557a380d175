"""Days as pages show them. All are in UTC, so that a page does not depend on where it was exported."""

import math
from datetime import date, timedelta

_MONTHS = (
    *("January", "February", "March", "April", "May", "June"),
    *("July", "August", "September", "October", "November", "December"),
)


def day_of(seconds: float) -> date | None:
    return None if math.isnan(seconds) else date(1970, 1, 1) + timedelta(days=float(seconds) // 86_400)


def show_day(seconds: float, precision: object = None) -> str:
    """No more exact than the memory claims to be."""
    day = day_of(seconds)
    if day is None:
        return ""
    if precision == "year":
        return str(day.year)
    month = f"{_MONTHS[day.month - 1]} {day.year}"
    if precision == "month":
        return month
    return f"{'about ' if precision in ('approximate', 'unknown') else ''}{day.day} {month}"
