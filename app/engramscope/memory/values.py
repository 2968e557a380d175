"""Property values, and a JSON form of them that loses nothing."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

TypeName = Literal[
    "DateTime", "LocalDateTime", "Date", "Time", "LocalTime", "Duration", "Point", "Bytes", "Vector"
]

NON_FINITE, NON_FINITE_WORDS = "non_finite", ("NaN", "Infinity", "-Infinity")
"""JSON lacks these numbers, so a dump writes the words and lists their properties under `NON_FINITE`."""

WGS84, WGS84_3D, CARTESIAN, CARTESIAN_3D = 4326, 4979, 7203, 9157
CRS_NAMES = {WGS84: "wgs-84", WGS84_3D: "wgs-84-3d", CARTESIAN: "cartesian", CARTESIAN_3D: "cartesian-3d"}


@dataclass(frozen=True, slots=True)
class Typed:
    """A Neo4j value that JSON has no type for.

    Times and durations are ISO 8601, a point is `srid x y [z]`, bytes are base64, and a vector is the type of
    its numbers followed by them, as in `f32 0.5 1.0`.
    """

    type: TypeName
    text: str

    def __str__(self) -> str:
        return self.text


Value: TypeAlias = str | int | float | bool | Typed | list[Any]
Properties: TypeAlias = Mapping[str, Value]


def point(srid: int, *coordinates: float) -> Typed:
    return Typed("Point", " ".join([str(srid), *(repr(float(c)) for c in coordinates)]))


def point_parts(value: Typed) -> tuple[int, list[float]]:
    srid, *coordinates = value.text.split()
    return int(srid), [float(coordinate) for coordinate in coordinates]


def vector_parts(value: Typed) -> tuple[str, list[Any]]:
    kind, *numbers = value.text.split()
    return kind, list(map(int if kind.startswith("i") else float, numbers))


def has_vector(properties: Mapping[str, Value | None] | None) -> bool:
    """Tells whether any value is a vector, which old releases would misread and so needs a later format."""
    return any(type(value) is Typed and value.type == "Vector" for value in (properties or {}).values())


def _tagged(value: Typed) -> dict[str, str]:
    # Neo4j has no empty property name, so no map of real properties can look like this.
    return {"": value.type, "text": value.text}


def _untagged(found: dict[str, Any]) -> Any:
    return Typed(found[""], found["text"]) if "" in found else found


encode = json.JSONEncoder(default=_tagged, ensure_ascii=False, separators=(",", ":"), sort_keys=True).encode
decode = json.JSONDecoder(object_hook=_untagged).decode


_EQUAL_ONLY_TO_ITS_KIND = (str, Typed)


def same(first: object, second: object) -> bool:
    """Compares two values. Unlike `==`, this tells 1 from 1.0 and True, and finds NaN equal to itself."""
    if first is second:
        return True
    if first is None or isinstance(first, _EQUAL_ONLY_TO_ITS_KIND):
        return first == second
    if isinstance(first, dict) and isinstance(second, dict):
        return first.keys() == second.keys() and all(map(same, first.values(), map(second.get, first)))
    if isinstance(first, list) and set(map(type, first)) == {str}:
        return first == second
    return encode(first) == encode(second)


def new_values(
    before: Mapping[str, Value | None], after: Mapping[str, Value | None]
) -> dict[str, Value | None]:
    """Returns the properties that differ in `after`, with None for those that have gone."""
    differing: dict[str, Value | None] = {}
    for name, old in before.items():
        if name not in after and old is not None:
            differing[name] = None
    for name, value in after.items():
        if (old := before.get(name)) is not value and (old is None or not same(old, value)):
            differing[name] = value
    return differing


def plain(value: Any) -> Any:
    """Converts a value to APOC's form: times as strings, points as maps and vectors as lists."""
    if isinstance(value, list):
        return [plain(item) for item in value]
    if isinstance(value, Mapping):
        return {name: plain(value[name]) for name in sorted(value)}
    if not isinstance(value, Typed):
        return value
    if value.type == "Vector":
        return vector_parts(value)[1]
    if value.type != "Point":
        return value.text
    srid, (x, y, *z) = point_parts(value)
    third = z[0] if z else None
    if srid in (WGS84, WGS84_3D):
        return {"crs": CRS_NAMES[srid], "latitude": y, "longitude": x, "height": third}
    return {"crs": CRS_NAMES[srid], "x": x, "y": y, "z": third}


def as_list(value: Value | None) -> list[Any]:
    """Returns a list property's items, even where somebody stored a single item without a list."""
    if value is None:
        return []
    return list(value) if isinstance(value, list) else [value]


def as_text(value: object) -> str:
    if value is None:
        return ""
    return ", ".join(map(str, value)) if isinstance(value, list) else str(value)
