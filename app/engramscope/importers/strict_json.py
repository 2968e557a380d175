"""JSON in which no value is silently dropped."""

import json
from typing import Any

from engramscope.importers.properties import Malformed


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found = dict(pairs)
    if len(found) < len(pairs):
        seen: set[str] = set()
        for name, _ in pairs:
            if name in seen:
                raise Malformed(f"`{name}` is given twice")
            seen.add(name)
    return found


parse_json = json.JSONDecoder(object_pairs_hook=_object).decode
