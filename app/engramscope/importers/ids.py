"""Ids for the formats that have none.

An id follows from the content, so a second import finds what the first one made. That makes the recipe
a stored format: it must never change.
"""

import hashlib
import json
import unicodedata
from collections.abc import Set


def comparable(text: str) -> str:
    """Without the differences that nobody can see."""
    return " ".join(unicodedata.normalize("NFC", text).split())


def minted_id(prefix: str, *parts: str) -> str:
    return f"{prefix}_{hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:32]}"


def mostly_shared(first: Set[str], second: Set[str]) -> bool:
    """Whether the claims of two files make them one file that has grown, shrunk or been edited."""
    return 2 * len(first & second) > min(len(first), len(second))
