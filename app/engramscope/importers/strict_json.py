"""JSON in which no value is silently dropped."""

import json
from typing import Any

from engramscope.importers.properties import Malformed
from engramscope.memory.wording import one_line


def unique_members(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found = dict(pairs)
    if len(found) < len(pairs):
        seen: set[str] = set()
        for name, _ in pairs:
            if name in seen:
                raise Malformed(f"`{one_line(name, 40)}` is given twice")
            seen.add(name)
    return found


_decode = json.JSONDecoder(object_pairs_hook=unique_members).decode


def parse_object(text: str) -> Any:
    """What should be one JSON object, such as a line of JSON Lines. Raises Malformed."""
    if text.lstrip().startswith("["):
        raise Malformed("it starts a JSON array where an object belongs")
    try:
        return _decode(text)
    except Malformed:
        raise
    except (ValueError, RecursionError) as error:
        where = f" at character {error.pos + 1}" if isinstance(error, json.JSONDecodeError) else ""
        raise Malformed(f"it is not valid JSON{where}") from None
