"""Makes ids for the formats that have none.

An id follows from the content, so a second import finds what the first one made. That makes the recipe
a stored format: it must never change.
"""

import hashlib
import json
import re
import unicodedata
from collections.abc import Set
from functools import lru_cache


def comparable(text: str) -> str:
    """Removes the differences that nobody can see: spacing, and how accents are composed."""
    return " ".join(unicodedata.normalize("NFC", text).split())


def plain_number(cell: str) -> str:
    """Restores a whole number that a spreadsheet saved as `7.0` or `7.00E+00`. Any other text stays."""
    text = unicodedata.normalize("NFKC", cell).replace(",", ".")
    if re.fullmatch(r"\d{1,15}(\.0{1,2}|(\.\d+)?[eE]\+\d{1,3})?", text) and float(text).is_integer():
        return str(int(float(text)))
    return cell


def minted_id(prefix: str, *parts: str) -> str:
    return f"{prefix}_{hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:32]}"


@lru_cache(maxsize=4096)
def id_of_entity(origin: str, name: str) -> str:
    return minted_id("entity", origin, comparable(name))


def mostly_shared(first: Set[str], second: Set[str]) -> bool:
    """Tells whether two files share enough claims to be one file that has grown, shrunk or been edited."""
    return 2 * len(first & second) > min(len(first), len(second))
