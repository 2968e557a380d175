"""Converts between the driver's value types and ours, to the nanosecond.

Neo4j's years run to a billion and the driver's from 1 to 9999, and each has its own list of zones. A value
that is beyond the driver converts to None, and then travels as text in a query of its own.
"""

import base64
import re
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime, time, timedelta
from functools import lru_cache
from itertools import repeat
from typing import Any

import pytz
from neo4j import spatial
from neo4j import time as cypher
from neo4j.vector import Vector, VectorDType

from engramscope.memory.times import ISO_TIME, parse_time, spell_fraction
from engramscope.memory.values import (
    WGS84,
    WGS84_3D,
    Typed,
    TypeName,
    Value,
    as_list,
    point,
    point_parts,
    vector_parts,
)

_PLAIN = (str, int, float, bool)
_AS_WE_SPELL_IT = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.(\d{3}){1,3}(?<!000))?Z")
_DATED: dict[str, TypeName] = {
    "DATE NOT NULL": "Date",
    "LOCAL DATETIME NOT NULL": "LocalDateTime",
    "ZONED DATETIME NOT NULL": "DateTime",
}
_FROM_TEXT = {
    "Date": "date(item[0])",
    "LocalDateTime": "localdatetime(item[0])",
    # It goes through the instant, because Neo4j refuses an offset that its rules for the zone do not give.
    "DateTime": (
        "datetime({datetime: datetime(item[0]), timezone: coalesce(item[1], datetime(item[0]).offset)})"
    ),
}
AS_TEXT = "value IS :: LIST<ANY>, [item IN [] + value | [valueType(item), toStringOrNull(item)]]"
"""This Cypher returns the arguments of `from_text`."""
NAMED_PROPERTIES = """[name IN $wanted.names | CASE WHEN name IN $wanted.times
    THEN [each IN batch | toStringOrNull(each[name])] ELSE [each IN batch | each[name]] END]"""
"""This Cypher reads a column for each name. Times come as text, since the driver builds its own slowly.

The names are parameters, so that one plan serves them all: Neo4j plans far longer than a small read runs.
"""
_GROUPED = """COLLECT {
    UNWIND range(0, size(batch) - 1) AS at WITH at, properties(batch[at]) AS p
    WITH keys(p) AS names, collect(at) AS places, collect(p) AS alike
    RETURN [names, places, [column IN [k IN names | [p IN alike | VALUE]] | CASE
        WHEN all(v IN column WHERE CASE
            WHEN v IS :: ZONED DATETIME THEN v.timezone IN ['Z', 'UTC'] ELSE false END)
        THEN {utc: [v IN column | toString(v)]} ELSE column END]]
}"""
GROUPED_PROPERTIES = _GROUPED.replace("VALUE", "p[k]")
"""This Cypher returns all properties in `batch`, as columns for each group of records with the same names.

Building the driver's time objects would take most of a large read, so a column of times in UTC comes as
text, wrapped in a map.
"""
GROUPED_TO_COMPARE = _GROUPED.replace(
    "VALUE",
    "CASE WHEN p[k] IS :: LIST<FLOAT NOT NULL> "
    "THEN [toFloat(size(p[k])), reduce(sum = 0.0, x IN p[k] | sum * 0.999 + x)] ELSE p[k] END",
)
"""In this form a list of floats comes as its length and an order-dependent sum, enough to compare by."""
GROUPED_BUT_EMBEDDINGS = GROUPED_TO_COMPARE.replace("properties(batch[at])", "batch[at]").replace(
    "keys(p)", "[k IN keys(p) WHERE NOT k ENDS WITH 'embedding']"
)
"""With this form, the server does not even load the embeddings."""


def from_columns(
    columns: Sequence[list[Any]], names: Sequence[str], size: int
) -> list[dict[str, Value | None]]:
    """Turns a column for each name into each record's properties, in the order of the batch."""
    properties: list[dict[str, Value | None]] = [{} for _ in range(size)]
    for name, column in zip(names, columns, strict=True):
        for found, value in zip(properties, column, strict=True):
            if value is not None:
                found[name] = value if type(value) is str else from_driver(value)
    return properties


def ungrouped(groups: list[list[Any]]) -> list[dict[str, Value | None]]:
    """Turns the result of GROUPED_PROPERTIES into each record's properties, in the order of the batch."""
    found: dict[int, dict[str, Value | None]] = {}
    for names, places, columns in groups:
        rows = zip(*map(_column_from_driver, columns), strict=True) if names else [()] * len(places)
        found.update(zip(places, map(dict, map(zip, repeat(names), rows)), strict=True))
    return [found[place] for place in range(len(found))]


def _column_from_driver(column: list[Any] | dict[str, list[str]]) -> Iterable[Value | None]:
    if isinstance(column, dict):
        return map(_utc_time, column["utc"])
    return column if set(map(type, column)).issubset(_PLAIN) else map(from_driver, column)


def properties_for_driver(values: Mapping[str, Value | None]) -> dict[str, Any]:
    return {name: for_driver(value) for name, value in values.items()}


def from_driver(value: Any) -> Value | None:
    if isinstance(value, list):
        items = list(_column_from_driver(value))
        return None if None in items else items
    if isinstance(value, cypher.DateTime | cypher.Date) and not value.year:
        # The driver reads the eve of year 1 as its "zero date", 0000-00-00.
        return None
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
    if isinstance(value, Vector):
        return Typed("Vector", " ".join([value.dtype.value, *map(repr, value.to_native())]))
    return value if isinstance(value, _PLAIN) else None


def from_text(is_list: bool, items: list[list[str]]) -> Value:
    values = [
        (parse_time(text) or Typed(_DATED[kind], text)) if kind in _DATED else text or kind
        for kind, text in items
    ]
    return values if is_list else values[0]


def as_text_for_server(value: Value) -> tuple[str, list[list[str]]]:
    """Returns Cypher that rebuilds a value which the driver cannot send, and the `row[1]` that it needs."""
    items = as_list(value)
    rebuilt = f"[item IN row[1] | {_FROM_TEXT[items[0].type]}]"
    parts = [item.text.removesuffix("]").split("[") for item in items]
    return rebuilt if isinstance(value, list) else f"{rebuilt}[0]", parts


def is_beyond_driver(value: Value | None) -> bool:
    if isinstance(value, list):
        return bool(value) and isinstance(value[0], Typed) and any(map(is_beyond_driver, value))
    if not isinstance(value, Typed) or value.type not in _FROM_TEXT:
        return False
    region = value.text.partition("[")[2].removesuffix("]")
    # In the first and the last year, an offset can carry the instant out of range.
    return not "0001" < value.text[:4] < "9999" or bool(region and region not in pytz.all_timezones_set)


@lru_cache(maxsize=65_536)
def _utc_time(text: str) -> Typed:
    """Neo4j nearly always spells a time as we do, and checking that is quicker than parsing it."""
    return (None if _AS_WE_SPELL_IT.fullmatch(text) else parse_time(text)) or Typed("DateTime", text)


def for_driver(value: Value | None) -> Any:
    if is_beyond_driver(value):
        return None
    if isinstance(value, list):
        return [for_driver(item) for item in value]
    if isinstance(value, Typed) and value.type == "Vector":
        kind, numbers = vector_parts(value)
        return Vector(numbers, VectorDType(kind))  # type: ignore[call-overload]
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
