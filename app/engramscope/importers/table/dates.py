"""Reads dates as people and logs write them. A cell gives every reading it allows, and the column decides."""

import re
import unicodedata
from collections.abc import Mapping
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from functools import cache, lru_cache
from typing import TYPE_CHECKING, NamedTuple

from engramscope.importers.reading import DateOrder, NeedsChoice, Reading
from engramscope.memory.errors import UserError
from engramscope.memory.times import DAY_SECONDS, given_time, time_value
from engramscope.memory.values import Typed
from engramscope.memory.wording import listed, quoted

if TYPE_CHECKING:
    from dateparser.date import DateDataParser

ORDERS: dict[DateOrder, str] = {"dmy": "day first", "mdy": "month first", "ymd": "year first"}
_LANGUAGES = ["en", "de", "fr", "es", "it", "pt", "nl", "ja"]
# dateparser also guesses at names that stand for several zones, such as IST.
_CLEAR_ZONE = re.compile(r"Z|UTC?|GMT|[ECMP][SD]T|[WCE]ES?T|BST|JST|AE[SD]T|.*\d")
# dateparser misreads these: compact ISO, a web server's log, and two short names.
_RESPELLINGS = {
    r"^(\d{8})[T ]?(\d\d)(\d\d)(\d\d)": r"\1 \2:\3:\4",
    r"^(\d{8})[T ]?(\d\d)(\d\d)": r"\1 \2:\3",
    r"^(\d{4})(\d\d)(\d\d)\b": r"\1-\2-\3",
    r"(?<=/\d{4}):": " ",
    r"\bthurs\b": "thu",
    r"\bset\b": "sep",
}
# dateparser would swap the month and day of 2026-13-04.
_NO_MONTH = re.compile(r"\d{4}[./-](1[3-9]|[23]\d)[./-]")
_FORMATTED_NUMBER = re.compile(r"[1-9]\d*(?:[.,]0+|(?:[.,]\d+)?[eE][+-]\d{1,3})")
_NO_YEAR = datetime(1000, 7, 1)  # noqa: DTZ001
_THREE_NUMBERS = re.compile(r"(?<![\d:./-])(\d\d?)[ ,./-]+(\d\d?)[ ,./-]+(\d{4}|\d\d?)(?![\d:])")
# A date that has other parts than these, such as a day but no year, is refused.
_PRECISIONS = {
    ("year",): "year",
    ("year", "month"): "month",
    ("year", "month", "day"): "day",
    ("year", "month", "day", "time"): "exact",
}
_SPREADSHEET_DAY_ZERO = datetime(1899, 12, 30, tzinfo=UTC)


class When(NamedTuple):
    time: Typed
    precision: str
    """The values are those of EngraMCP's `temporal_precision`."""


class Readings(NamedTuple):
    by_order: Mapping[DateOrder, When]
    """This has the cell's meaning in each order that fits it. It is empty if the cell is no date."""
    assumption: str = ""
    """This says what was assumed, in words that follow "read"."""


@lru_cache(maxsize=4096)
def read_date(cell: str) -> Readings:
    if len(cell) > 80:
        return Readings({})
    if iso := _iso(cell):
        return Readings(dict.fromkeys(ORDERS, iso))
    text = re.sub("[‐-―]", "-", unicodedata.normalize("NFKC", cell)).strip(" '-")
    if _FORMATTED_NUMBER.fullmatch(text):
        number = Decimal(text.replace(",", "."))
        # Scientific format rounds, so 4.61E+04 could be any of a hundred days.
        if int(number.as_tuple().exponent) > 0:
            return Readings({})
        text = f"{number.normalize():f}"
    if counted := _day_count_or_unix_time(text):
        return counted
    for pattern, plain in _RESPELLINGS.items():
        text = re.sub(pattern, plain, text, flags=re.IGNORECASE)
    spellings = dict.fromkeys(ORDERS, text)
    if numbers := _THREE_NUMBERS.search(text):
        for order in ORDERS:
            day, month, year = (numbers[order.index(part) + 1] for part in "dmy")
            is_possible = len(year) > 1 and len(day) < 3 and int(month) <= 12
            iso_day = f"{_full_year(int(year))}-{month:0>2}-{day:0>2}"
            spellings[order] = text.replace(numbers[0], iso_day, 1) if is_possible else ""
    parsed = {spelling: _iso(spelling) or _parsed(spelling) for spelling in set(spellings.values())}
    found = {order: when for order, spelling in spellings.items() if (when := parsed[spelling])}
    is_short = any(when.time.text[:4] not in text for when in found.values())
    return Readings(found, "with two-digit years as 1950 to 2049" if is_short else "")


def certain_time(cell: str) -> Typed | None:
    """Returns the time that a cell gives by itself, or None if it is no date or an ambiguous one."""
    times = {when.time for when in read_date(cell).by_order.values()}
    return times.pop() if len(times) == 1 else None


def _day_count_or_unix_time(text: str) -> Readings | None:
    """Reads the bare number that is left of a date when a cell loses its format."""
    if re.fullmatch(r"[1-6][0-9]{4}([.,][0-9]+)?", text):
        days = float(text.replace(",", "."))
        moment = _SPREADSHEET_DAY_ZERO + timedelta(seconds=round(days * DAY_SECONDS))
        when = When(time_value(moment), "day" if days.is_integer() else "exact")
        return Readings(dict.fromkeys(ORDERS, when), "as a spreadsheet's count of days from 1900")
    if re.fullmatch(r"1[0-9]{9}([0-9]{3}){0,3}(\.[0-9]+)?", text):
        seconds = float(f"{text[:10]}.{text[10:].replace('.', '')}")
        when = When(time_value(datetime.fromtimestamp(seconds, UTC)), "exact")
        return Readings(dict.fromkeys(ORDERS, when), "as Unix time")
    return None


def _full_year(year: int) -> int:
    if year > 99:
        return year
    return year + (2000 if year < 50 else 1900)


def _iso(text: str) -> When | None:
    """Reads the usual spelling without dateparser, which is far slower."""
    time, precision = given_time(text)
    return When(time, precision) if time else None


def _parsed(text: str) -> When | None:
    if not text or _NO_MONTH.match(text):
        return None
    found = _parser().get_date_data(text)
    moment, precision = found.date_obj, _PRECISIONS.get(found.parts)
    # A weekday alone would count from today, and a quarter would pass for a year.
    if not moment or not precision or moment.year == _NO_YEAR.year or found.period == "quarter":
        return None
    if not _CLEAR_ZONE.fullmatch(moment.tzname() or "UTC"):
        return None
    if str(moment.year) not in text:
        if precision in ("month", "year"):  # "Apr 26" may as well be a day with no year.
            return None
        moment = moment.replace(year=_full_year(moment.year % 100))
    time, _ = given_time(moment.isoformat())
    return When(time, precision) if time else None


@cache
def _parser() -> "DateDataParser":
    from dateparser.date import DateDataParser  # Slow to import, and most files have ISO dates.

    return DateDataParser(
        _LANGUAGES,
        try_previous_locales=False,
        use_given_order=True,
        settings={
            "PARSERS": ["absolute-time"],
            "RELATIVE_BASE": _NO_YEAR,
            "PREFER_DAY_OF_MONTH": "first",
            "PREFER_MONTH_OF_YEAR": "first",
        },
    )


def read_dates(lines: Mapping[str, str], reading: Reading) -> dict[str, When]:
    """Reads a column's dates in one order. `lines` says where each cell first stands."""
    readings = {cell: found for cell in lines if (found := read_date(cell)).by_order}
    chosen = reading.options.date_order
    possible = [chosen] if chosen else list(ORDERS)
    clue = f"the dates were said to be {ORDERS[chosen]}" if chosen else ""
    for cell, (by_order, _) in readings.items():
        if not (fitting := [order for order in possible if order in by_order]):
            orders = listed([ORDERS[order] for order in by_order], "or")
            where = f"The date {quoted(cell)} on {lines[cell]} of {reading.name}"
            raise UserError(f"{where} is {orders}, but {clue}; write them all one way.")
        if fitting != possible:
            possible, clue = fitting, f"{quoted(cell)} on {lines[cell]} is not"
    assumptions = {found.assumption: cell for cell, found in reversed(readings.items()) if found.assumption}

    def doubtful() -> list[str]:
        return [cell for cell, found in readings.items() if len({found.by_order[o] for o in possible}) > 1]

    if open_to_doubt := doubtful():
        # By custom, dots put the day first, and only dashes can put a two-digit year first.
        if "dmy" in possible and all(re.match(r"\d\d?\. ?\d\d?\. ?\d\d", cell) for cell in open_to_doubt):
            possible = ["dmy"]
        elif not any(re.match(r"\d\d-\d\d?-\d\d?\b", cell) for cell in open_to_doubt):
            possible = [order for order in possible if order != "ymd"]
        assumptions[ORDERS[possible[0]]] = open_to_doubt[0]
    if still := doubtful():
        orders = listed([ORDERS[order] for order in possible], "or")
        raise NeedsChoice(
            f"The date {quoted(still[0])} on {lines[still[0]]} of {reading.name} could be {orders}",
            "say which with " + listed([f"--date-order {order}" for order in possible], "or"),
            "choose the date order",
        )
    for assumption, cell in assumptions.items():
        reading.warnings.append(f"Dates in {reading.name} such as {quoted(cell)} were read {assumption}.")
    return {cell: found.by_order[possible[0]] for cell, found in readings.items()}
