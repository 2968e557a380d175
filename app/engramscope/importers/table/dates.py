"""Dates as people and logs write them. A cell gives every reading that it allows, and the column decides."""

import re
from collections.abc import Mapping
from datetime import UTC, datetime, timedelta
from functools import lru_cache
from typing import NamedTuple

from dateutil import parser

from engramscope.importers.reading import DateOrder, NeedsChoice, Reading
from engramscope.memory.errors import UserError
from engramscope.memory.text import fold
from engramscope.memory.times import parse_time, time_value
from engramscope.memory.values import Typed
from engramscope.memory.wording import listed, quoted

ORDERS: dict[DateOrder, str] = {"dmy": "day first", "mdy": "month first", "ymd": "year first"}
# English, German, French, Spanish, Italian, Portuguese and Dutch, without their accents.
_MONTHS = (
    "january januar janner janvier enero gennaio janeiro januari",
    "february februar fevrier febrero febbraio fevereiro februari",
    "march marz maerz mrz mars marzo marco maart mrt",
    "april avril abril aprile",
    "may mai mayo maggio maio mei",
    "june juni juin junio giugno junho",
    "july juli juillet julio luglio julho",
    "august aout agosto augustus",
    "september septembre septiembre settembre setembro",
    "october oktober octobre octubre ottobre outubro",
    "november novembre noviembre novembro",
    "december dezember decembre diciembre dicembre dezembro",
)
_ZONE_HOURS = {
    **{"EST": -5, "EDT": -4, "CST": -6, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7, "JST": 9},
    **{"WET": 0, "WEST": 1, "BST": 1, "CET": 1, "CEST": 2, "EET": 2, "EEST": 3, "AEST": 10, "AEDT": 11},
}
# What dateutil cannot read or, as in GMT+2, reads the wrong way round.
_NOISE = re.compile(
    r"\b(\w+TAG|MITTWOCH|\w+DI|DIMANCHE|TUES|THURS?|DEL?|THE|UM|UHR)\b|(?<=\d)ER\b|(UTC|GMT) ?(?=[+-])"
    r"|(?<=\d{4} )\([A-Z ]+\)$|(?<=/\d{4}):|(?<=[+-]\d{4} )[A-Z]{3,4}$|日"
)
_THREE_NUMBERS = re.compile(r"(?<![\d:./-])(\d\d?)[ ,./-]+(\d\d?)[ ,./-]+(\d{4}|\d\d?)(?![\d:])")
_CLOCK = re.compile(r"\d(:\d| ?[AP]\.?M\b|T\d|H)|^\d{12,14}|\d{8} \d{4}")
_SPREADSHEET_DAY_ZERO = datetime(1899, 12, 30, tzinfo=UTC)


class When(NamedTuple):
    time: Typed
    precision: str
    """As EngraMCP's `temporal_precision`."""


class Readings(NamedTuple):
    by_order: Mapping[DateOrder, When]
    """Empty if the cell is no date."""
    assumption: str = ""
    """What was taken for granted, in words that follow "read"."""


class _Calendar(parser.parserinfo):
    def month(self, name: str) -> int | None:
        return _month(name.lower())

    def convertyear(self, year: int, century_specified: bool = False) -> int:
        return year if century_specified or year > 99 else year + (2000 if year < 50 else 1900)


_parser = parser.parser(_Calendar())


@lru_cache(maxsize=256)
def _month(word: str) -> int | None:
    months = [n for n, names in enumerate(_MONTHS, 1) if any(m.startswith(word) for m in names.split())]
    return months[0] if len(months) == 1 and len(word) >= 3 else None


@lru_cache(maxsize=4096)
def read_date(cell: str) -> Readings:
    if len(cell) > 80:
        return Readings({})
    if (iso := parse_time(cell)) and iso.type != "Date":
        exact = iso if iso.type == "DateTime" else Typed("DateTime", f"{iso.text}Z")
        return Readings(dict.fromkeys(ORDERS, When(exact, "exact")))
    text = _NOISE.sub(" ", re.sub("[‐-―年月]", "-", fold(cell).upper().replace(".M.", "M"))).strip(" '-")
    if counted := _counted(text):
        return counted
    spellings = dict.fromkeys(ORDERS, text)
    if numbers := _THREE_NUMBERS.search(text):
        for order in ORDERS:
            day, month, year = (numbers[order.index(part) + 1] for part in "dmy")
            is_possible = len(year) > 1 and len(day) < 3 and int(month) <= 12
            iso_day = f"{_parser.info.convertyear(int(year)):04}-{month:0>2}-{day:0>2}"
            spellings[order] = text.replace(numbers[0], iso_day, 1) if is_possible else ""
    parsed = {spelling: _parsed(spelling) for spelling in set(spellings.values())}
    found = {order: when for order, spelling in spellings.items() if (when := parsed[spelling])}
    is_short = any(when.time.text[:4] not in text for when in found.values())
    return Readings(found, "with two-digit years as 1950 to 2049" if is_short else "")


def _counted(text: str) -> Readings | None:
    """What is left of a date when a cell loses its format."""
    if re.fullmatch(r"[1-6][0-9]{4}([.,][0-9]+)?", text):
        days = float(text.replace(",", "."))
        moment = _SPREADSHEET_DAY_ZERO + timedelta(seconds=round(days * 86400))
        when = When(time_value(moment), "day" if days.is_integer() else "exact")
        return Readings(dict.fromkeys(ORDERS, when), "as a spreadsheet's count of days from 1900")
    if re.fullmatch(r"1[0-9]{9}(([0-9]{3}){1,3}|\.[0-9]+)?", text):
        seconds = float(f"{text[:10]}.{text[10:].lstrip('.')}")
        when = When(time_value(datetime.fromtimestamp(seconds, UTC)), "exact")
        return Readings(dict.fromkeys(ORDERS, when), "as Unix time")
    return None


def _parsed(text: str) -> When | None:
    """dateutil takes what a text lacks from a default, so two defaults show what that is."""
    # Six digits in a row could be in any order.
    if not text or re.match(r"\d{6}\b", text):
        return None
    try:
        text = re.sub(r"^(\d+)\.(\d+)$", r"\1/\2", text)
        moment = other = _parser.parse(text, datetime(4, 1, 1), tzinfos=_offset)  # noqa: DTZ001
        if moment.day == 1:
            other = _parser.parse(text, datetime(4, 3, 2), tzinfos=_offset)  # noqa: DTZ001
        time, has_clock = parse_time(moment.isoformat()), bool(_CLOCK.search(text))
    except (ValueError, ArithmeticError, KeyError):
        return None
    if not time or moment.year == 4 or (moment.time() != datetime.min.time() and not has_clock):
        return None
    if moment == other:
        return When(time, "exact" if has_clock else "day")
    if has_clock or moment.day == other.day or str(moment.year) not in text:
        return None
    return When(time, "month" if moment.month == other.month else "year")


def _offset(zone: str | None, seconds: int | None) -> int:
    """Raises KeyError for a zone that is unknown or, like IST, could be several."""
    if seconds is None and zone:
        return _ZONE_HOURS[zone] * 3600
    return seconds or 0


def read_dates(lines: Mapping[str, str], reading: Reading) -> dict[str, When]:
    """Each date of a column, given with where it first stands. One that is no date is left out."""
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
