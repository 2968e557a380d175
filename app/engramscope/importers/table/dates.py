"""Dates in local spellings. A cell gives every reading that it allows, and the column decides."""

import re
import unicodedata
from collections.abc import Iterator, Mapping
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta
from functools import lru_cache
from typing import NamedTuple

from engramscope.importers.reading import DateOrder
from engramscope.memory.times import parse_time, time_value
from engramscope.memory.values import Typed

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
_WEEKDAY = re.compile(
    r"^((mon|tues?|wed(nes)?|thu(rs?)?|fri|sat(ur)?|sun)(day)?|(mon|diens|donners|frei|sams|sonn)tag|mittwoch"
    r"|(lun|mar|mercre|jeu|vendre|same)di|dimanche)\b[.,\s]*"
)
_CLOCK = re.compile(
    r"(?:^|[\s,t])(?P<hour>\d\d?)(?::(?P<minute>\d\d)(?::(?P<second>\d\d)(?P<fraction>[.,]\d{1,9})?)?|(?=\s?[ap]\.?m))"
    r"\s*(?:(?P<half>[ap])\.?m\.?|uhr)?\s*(?:z|utc|gmt)?\s*(?:(?P<hours>[+-]\d\d?):?(?P<minutes>\d\d)?)?$"
)
_FILLER = re.compile(r"(?<=\d)(st|nd|rd|th|er)\b|\b(of|de|del|the|at|um)\b")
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


@lru_cache(maxsize=65536)
def read_date(cell: str) -> Readings:
    if len(cell) > 80:
        return Readings({})
    if (exact := parse_time(cell)) and exact.type == "DateTime":
        return Readings(dict.fromkeys(ORDERS, When(exact, "exact")))
    text = "".join(c for c in unicodedata.normalize("NFKD", cell.lower()) if not unicodedata.combining(c))
    text = _WEEKDAY.sub("", text.lstrip("'"))
    if counted := _counted(text):
        return counted
    clock = _CLOCK.search(text)
    day = _FILLER.sub(" ", text[: clock.start()] if clock else text)
    parts = re.findall(r"[0-9]+|[a-z]+|[^\s,./\-‐-―年月日]", day)
    found: dict[DateOrder, When] = {}
    for order, year, month, day_of_month in _arrangements(parts):
        if when := _when(year, month, day_of_month, clock):
            found.update(dict.fromkeys([order] if order else ORDERS, when))
    is_short = not any(len(part) == 4 and part.isdigit() for part in parts)
    return Readings(found, "with two-digit years as 1950 to 2049" * is_short)


def _counted(text: str) -> Readings | None:
    """What is left of a date when a cell loses its format."""
    if re.fullmatch(r"[1-6][0-9]{4}([.,][0-9]+)?", text):
        days = float(text.replace(",", "."))
        moment = _SPREADSHEET_DAY_ZERO + timedelta(seconds=round(days * 86400))
        when = When(time_value(moment), "day" if days.is_integer() else "exact")
        return Readings(dict.fromkeys(ORDERS, when), "as a spreadsheet's count of days from 1900")
    if re.fullmatch(r"1[0-9]{9}([0-9]{3}|\.[0-9]+)?", text):
        seconds = float(text) / (1000 if float(text) > 1e12 else 1)
        when = When(time_value(datetime.fromtimestamp(seconds, UTC)), "exact")
        return Readings(dict.fromkeys(ORDERS, when), "as Unix time")
    return None


def _month(word: str) -> str:
    months = [n for n, names in enumerate(_MONTHS, 1) if any(m.startswith(word) for m in names.split())]
    return str(months[0]) if len(months) == 1 and len(word) >= 3 else "?"


def _arrangements(parts: list[str]) -> Iterator[tuple[DateOrder | None, str, str, str]]:
    """Year, month and day, with the order that they depend on, if any."""
    numbers = [part for part in parts if part.isdigit()]
    words = [part for part in parts if not part.isdigit()]
    lengths = [len(number) for number in numbers]
    if len(words) == 1 and lengths == [4]:
        yield None, numbers[0], _month(words[0]), ""
    elif len(words) == 1 and len(numbers) == 2:
        day, year = numbers[::-1] if lengths[0] == 4 else numbers
        yield None, year, _month(words[0]), day
    elif words:
        return
    elif lengths == [8]:
        yield None, parts[0][:4], parts[0][4:6], parts[0][6:]
    elif lengths[:1] == [4] and len(parts) <= 3:
        year, month, day = [*parts, "", ""][:3]
        yield None, year, month, day
    elif lengths in ([1, 4], [2, 4]):
        yield None, parts[1], parts[0], ""
    elif len(parts) == 3:
        yield "dmy", parts[2], parts[1], parts[0]
        yield "mdy", parts[2], parts[0], parts[1]
        yield "ymd", parts[0], parts[1], parts[2]


def _when(year: str, month: str, day: str, clock: re.Match[str] | None) -> When | None:
    if len(year) not in (2, 4) or max(len(month), len(day)) > 2 or (clock and not day):
        return None
    with suppress(ValueError):
        century = 0 if len(year) == 4 else 2000 if int(year) < 50 else 1900
        spelled = date(century + int(year), int(month or 1), int(day or 1)).isoformat()
        if time := parse_time(f"{spelled}T{_spell_clock(clock) if clock else '00:00Z'}"):
            return When(time, "exact" if clock else "day" if day else "month" if month else "year")
    return None


def _spell_clock(clock: re.Match[str]) -> str:
    hour = int(clock["hour"])
    if clock["half"]:
        if not 1 <= hour <= 12:
            raise ValueError(hour)
        hour = hour % 12 + 12 * (clock["half"] == "p")
    zone = (
        f"{clock['hours'][0]}{clock['hours'][1:]:0>2}:{clock['minutes'] or '00'}" if clock["hours"] else "Z"
    )
    return f"{hour:02}:{clock['minute'] or '00'}:{clock['second'] or '00'}{clock['fraction'] or ''}{zone}"
