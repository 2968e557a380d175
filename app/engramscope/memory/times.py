"""Reads, spells and shows times."""

import math
import re
from datetime import UTC, date, datetime, timedelta
from functools import lru_cache

import pytz

from engramscope.memory.values import Typed

_TIMED_EVENTS = (
    *("created", "updated", "ingested", "observed", "occurred", "derived", "extracted", "detected"),
    *("resolved", "merged", "contested", "retracted", "corrected", "rated", "reinstated", "superseded"),
)
TIME_PROPERTIES = frozenset(f"{event}_at" for event in _TIMED_EVENTS) | {"occurred_until", "valid_until"}

ISO_TIME = re.compile(
    r"(?P<day>\d{4}-\d\d-\d\d)"
    r"(?:[T ](?P<minute>\d\d:\d\d)(?::(?P<second>\d\d)(?:[.,](?P<fraction>\d{1,9}))?)?"
    r"(?P<offset>Z|[+-]\d\d(?::?\d\d)?)?(?:\[(?P<region>[^\]]+)\])?)?",
    re.ASCII,
)
DAY_SECONDS = 86_400
_LATEST_EPOCH = 253_402_214_400  # The last day of the year 9999, beyond which datetime fails.
_EARLIEST_EPOCH = -62_135_510_400
_MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")
"""These are fixed because the window and the command line differ in locale, and stored texts must not."""


def spell_fraction(digits: str) -> str:
    """Spells a fraction of a second as Neo4j does, in the fewest groups of three digits that are exact."""
    significant = digits.rstrip("0")
    return "." + significant.ljust(-(-len(significant) // 3) * 3, "0") if significant else ""


@lru_cache(maxsize=4096)
def parse_time(text: str) -> Typed | None:
    """Reads an ISO time into its one stored spelling. A time with no zone stays local."""
    match = ISO_TIME.fullmatch(text.strip())
    if not match:
        return None
    try:
        return _time_from(match)
    except (ValueError, OverflowError, pytz.UnknownTimeZoneError):
        return None


def _time_from(match: re.Match[str]) -> Typed:
    if not match["minute"]:
        return Typed("Date", date.fromisoformat(match["day"]).isoformat())
    clock = f"{match['day']}T{match['minute']}:{match['second'] or '00'}"
    moment = datetime.fromisoformat(clock + (match["offset"] or ""))
    region = match["region"]
    if region:
        zone = pytz.timezone(region)
        moment = moment.astimezone(zone) if moment.tzinfo else zone.localize(moment)
    spelled = moment.isoformat()
    local = spelled[:19] + spell_fraction(match["fraction"] or "")
    if not moment.tzinfo:
        return Typed("LocalDateTime", local)
    suffix = f"[{region}]" if region and region != "UTC" else ""
    return Typed("DateTime", local + spelled[19:].replace("+00:00", "Z") + suffix)


def given_time(text: str) -> tuple[Typed | None, str]:
    """Reads a user's ISO time, with its precision. EngraMCP stores zoned times, so the default is UTC."""
    time = parse_time(text)
    if time and time.type == "Date":
        return Typed("DateTime", f"{time.text}T00:00:00Z"), "day"
    if time and time.type == "LocalDateTime":
        return Typed("DateTime", f"{time.text}Z"), "exact"
    return time, "exact"


def time_value(moment: datetime) -> Typed:
    spelled = moment.astimezone(UTC).isoformat(timespec="microseconds")
    return Typed("DateTime", f"{spelled[:19]}{spell_fraction(spelled[20:26])}Z")


def now() -> Typed:
    return time_value(datetime.now(UTC))


def epoch(value: object) -> float:
    """Returns the seconds since 1970, or NaN if the value is no time. A time with no zone counts as UTC."""
    if value is None:
        return math.nan
    text = str(value)
    try:
        moment = datetime.fromisoformat(text.partition("[")[0])
        seconds = (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()
    except (ValueError, OverflowError):
        try:
            seconds = float(text)
        except ValueError:
            return math.nan
    return seconds if _EARLIEST_EPOCH < seconds < _LATEST_EPOCH else math.nan


def datetime_of(seconds: float) -> datetime:
    # On Windows, fromtimestamp refuses times before 1970.
    return datetime(1970, 1, 1, tzinfo=UTC) + timedelta(seconds=float(seconds))


def day_of(seconds: float) -> date | None:
    return None if math.isnan(seconds) else datetime_of(seconds).date()


def show_day(seconds: float, precision: str = "") -> str:
    """Writes a day no more exactly than the memory knows it. An unknown day is empty."""
    day = day_of(seconds)
    if day is None or precision == "unknown":
        return ""
    month = f"{_MONTHS[day.month - 1]} {day.year}"
    vague = {"year": str(day.year), "month": month, "approximate": f"c. {month}"}
    return vague.get(precision, f"{day.day} {month}")


def show_time(seconds: float, *, with_seconds: bool = False) -> str:
    if math.isnan(seconds):
        return ""
    clock = datetime_of(seconds).strftime("%H:%M:%S" if with_seconds else "%H:%M")
    return f"{show_day(seconds)} {clock} UTC"
