"""Turns JSON values into property values that both stores can hold, or says why it cannot."""

from typing import Any

from engramscope.importers import limits
from engramscope.memory.times import TIME_PROPERTIES, parse_time
from engramscope.memory.values import CRS_NAMES, WGS84, WGS84_3D, Typed, Value, point

_SRIDS = {name: srid for srid, name in CRS_NAMES.items()}
_INTEGERS = range(-(2**63), 2**63)
TOO_DEEP = f"it is nested more deeply than the limit of {limits.NESTING} levels"


class Malformed(ValueError):
    """Says what is wrong with one record. The reader adds where it is."""


def read_name(found: object, what: str) -> str:
    if not isinstance(found, str) or not found or "\0" in found:
        raise Malformed(f"{what} is empty or is not text")
    if len(found) > limits.NAME_CHARACTERS:
        raise Malformed(f"{what} is longer than the limit of {limits.NAME_CHARACTERS:,} characters")
    return read_text(found, what)


def read_labels(found: object) -> frozenset[str]:
    if not isinstance(found, list):
        raise Malformed("`labels` is not a list")
    return frozenset(read_name(label, "a label") for label in found)


def read_properties(found: object) -> dict[str, Value]:
    if found is None:
        return {}
    if not isinstance(found, dict):
        raise Malformed("`properties` is not an object")
    # A null is no property at all in Neo4j.
    return {read_name(name, "a property name"): _value(name, v) for name, v in found.items() if v is not None}


def _value(name: str, found: Any) -> Value:
    if isinstance(found, str):
        return (name in TIME_PROPERTIES and parse_time(found)) or read_text(found, f"`{name}`")
    if isinstance(found, Typed):
        return found
    if isinstance(found, list):
        return _list(name, found)
    if isinstance(found, dict):
        return _point(name, found)
    if isinstance(found, int) and found not in _INTEGERS:
        raise Malformed(f"`{name}` is too large for a 64-bit integer")
    if not isinstance(found, int | float):
        raise Malformed(f"`{name}` is a list with a null in it, which a property cannot hold")
    return found


def read_text(found: object, what: str) -> str:
    if not isinstance(found, str):
        raise Malformed(f"{what} is missing or is not text")
    if len(found) > limits.TEXT_CHARACTERS:
        raise Malformed(f"{what} is longer than the limit of {limits.TEXT_CHARACTERS:,} characters")
    try:
        found.isascii() or found.encode()
    except UnicodeEncodeError:
        raise Malformed(f"{what} holds half of a surrogate pair, which is not text") from None
    return found


def named(found: Any) -> Any:
    """Returns the name of an object that stands for a person or a source, and any other value as it is."""
    if not isinstance(found, dict):
        return found
    return next(filter(None, map(found.get, ("name", "title", "url", "ref", "id"))), found)


def _list(name: str, found: list[Any]) -> list[Any]:
    items: list[Any] = [item if isinstance(item, list) else _value(name, item) for item in found]
    types = set(map(type, items))
    if types == {int, float} and all(float(item) == item for item in items if isinstance(item, int)):
        return list(map(float, items))
    if len(types) > 1 or list in types:
        raise Malformed(f"`{name}` is a mixed or nested list, which a property cannot hold")
    return items


def _point(name: str, found: dict[str, Any]) -> Value:
    srid = _SRIDS.get(str(found.get("crs")))
    axes = ("longitude", "latitude", "height") if srid in (WGS84, WGS84_3D) else ("x", "y", "z")
    coordinates = [found.get(axis) for axis in axes[: 3 if str(found.get("crs")).endswith("3d") else 2]]
    numbers = [float(value) for value in coordinates if isinstance(value, int | float) and abs(value) < 1e300]
    if srid is None or len(numbers) < len(coordinates):
        raise Malformed(f"`{name}` is an object other than a point, which a property cannot hold")
    if srid in (WGS84, WGS84_3D) and abs(numbers[1]) > 90:
        raise Malformed(f"`{name}` has a latitude beyond 90 degrees")
    return point(srid, *numbers)
