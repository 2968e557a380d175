"""Converts between the driver's value types and ours, to the nanosecond."""

import base64
import re
from collections.abc import Iterable, Mapping
from datetime import datetime, time, timedelta
from functools import lru_cache
from itertools import repeat
from typing import Any

import pytz
from neo4j import spatial
from neo4j import time as cypher

from engramscope.memory.times import ISO_TIME, parse_time, spell_fraction
from engramscope.memory.values import WGS84, WGS84_3D, Properties, Typed, Value, point, point_parts

_PLAIN = (str, int, float, bool)
_AS_WE_SPELL_IT = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.(\d{3}){1,3}(?<!000))?Z")
GROUPED_PROPERTIES = """COLLECT {
    UNWIND range(0, size(batch) - 1) AS at WITH at, properties(batch[at]) AS p
    WITH keys(p) AS names, collect(at) AS places, collect(p) AS alike
    RETURN [names, places, [column IN [k IN names | [p IN alike | p[k]]] | CASE
        WHEN all(v IN column WHERE CASE
            WHEN v IS :: ZONED DATETIME THEN v.timezone IN ['Z', 'UTC'] ELSE false END)
        THEN {utc: [v IN column | toString(v)]} ELSE column END]]
}"""
"""Cypher for all properties of the nodes or links in `batch`, in columns for those with the same names.

Building the driver's time objects would take most of a large read, so a column of times in UTC comes as
text, wrapped in a map.
"""


def ungrouped(groups: list[list[Any]]) -> list[Properties]:
    """From GROUPED_PROPERTIES, in the order of the batch."""
    found: dict[int, Properties] = {}
    for names, places, columns in groups:
        rows = zip(*map(_column_from_driver, columns), strict=True) if names else [()] * len(places)
        found.update(zip(places, map(dict, map(zip, repeat(names), rows)), strict=True))
    return [found[place] for place in range(len(found))]


def _column_from_driver(column: list[Any] | dict[str, list[str]]) -> Iterable[Value]:
    if isinstance(column, dict):
        return map(_utc_time, column["utc"])
    return column if set(map(type, column)).issubset(_PLAIN) else map(from_driver, column)


def properties_for_driver(values: Mapping[str, Value | None]) -> dict[str, Any]:
    return {name: for_driver(value) for name, value in values.items()}


def from_driver(value: Any) -> Value:
    # Points and durations are tuples, so they are tested for before anything list-like.
    if isinstance(value, cypher.DateTime):
        region = getattr(value.tzinfo, "zone", None)
        text = value.iso_format() + (f"[{region}]" if region and region != "UTC" else "")
        return parse_time(text) or Typed("DateTime" if value.tzinfo else "LocalDateTime", text)
    if isinstance(value, cypher.Date):
        return Typed("Date", value.iso_format())
    if isinstance(value, cypher.Time):
        spelled = value.iso_format()
        text = spelled[:8] + spell_fraction(spelled[9:18]) + spelled[18:].replace("+00:00", "Z")
        return Typed("Time" if value.tzinfo else "LocalTime", text)
    if isinstance(value, cypher.Duration):
        return Typed("Duration", _spell_duration(value))
    if isinstance(value, spatial.Point):
        return point(value.srid or 0, *value)
    if isinstance(value, bytes | bytearray):
        return Typed("Bytes", base64.b64encode(value).decode())
    if isinstance(value, list):
        return [from_driver(item) for item in value]
    if isinstance(value, _PLAIN):
        return value
    return list(value.to_native()) if hasattr(value, "to_native") else str(value)


@lru_cache(maxsize=65_536)
def _utc_time(text: str) -> Typed:
    """Neo4j nearly always spells it as we do, which is quicker to check than to bring about."""
    return (None if _AS_WE_SPELL_IT.fullmatch(text) else parse_time(text)) or Typed("DateTime", text)


def for_driver(value: Value | None) -> Any:
    if isinstance(value, list):
        return [for_driver(item) for item in value]
    return _typed_for_driver(value) if isinstance(value, Typed) else value


@lru_cache(maxsize=4096)
def _typed_for_driver(value: Typed) -> Any:
    if value.type in ("DateTime", "LocalDateTime"):
        return _date_time(value.text)
    if value.type == "Date":
        return cypher.Date.from_iso_format(value.text)
    if value.type in ("Time", "LocalTime"):
        return _time(value.text)
    if value.type == "Duration":
        return _duration(value.text)
    if value.type == "Point":
        srid, coordinates = point_parts(value)
        return (spatial.WGS84Point if srid in (WGS84, WGS84_3D) else spatial.CartesianPoint)(coordinates)
    return base64.b64decode(value.text)


def _nanoseconds(text: str) -> int:
    fraction = text.partition(".")[2]
    digits = fraction[: len(fraction) - len(fraction.lstrip("0123456789"))]
    return int(digits.ljust(9, "0"))


def _time(text: str) -> cypher.Time:
    clock = time.fromisoformat(text)
    offset = clock.utcoffset()
    # The driver cannot send its own Time with one of the standard library's zones.
    zone = None if offset is None else pytz.FixedOffset(offset // timedelta(minutes=1))
    return cypher.Time(clock.hour, clock.minute, clock.second, _nanoseconds(text), zone)


def _date_time(text: str) -> datetime | cypher.DateTime:
    moment = datetime.fromisoformat(text.partition("[")[0])
    match = ISO_TIME.fullmatch(text)
    if match and match["region"]:
        moment = moment.astimezone(pytz.timezone(match["region"]))
    nanoseconds = _nanoseconds(text)
    if nanoseconds % 1000 == 0:
        return moment
    return cypher.DateTime(*moment.timetuple()[:6], nanosecond=nanoseconds, tzinfo=moment.tzinfo)


def _spell_duration(value: cypher.Duration) -> str:
    """Months, days and seconds stay apart, as they do in Neo4j."""
    total = value.seconds * 10**9 + value.nanoseconds
    seconds, nanoseconds = divmod(abs(total), 10**9)
    return f"P{value.months}M{value.days}DT{'-' * (total < 0)}{seconds}{spell_fraction(f'{nanoseconds:09}')}S"


def _duration(text: str) -> cypher.Duration:
    months, _, rest = text.removeprefix("P").partition("M")
    days, _, seconds = rest.removesuffix("S").partition("DT")
    total = abs(int(seconds.partition(".")[0])) * 10**9 + _nanoseconds(seconds)
    return cypher.Duration(
        months=int(months), days=int(days), nanoseconds=-total if "-" in seconds else total
    )
