"""Ids for the formats that have none.

An id follows from the content, so a second import finds what the first one made. That makes the recipe
a stored format: it must never change.
"""

import hashlib
import json
import unicodedata


def comparable(text: str) -> str:
    """Without the differences that nobody can see."""
    return " ".join(unicodedata.normalize("NFC", text).split())


def minted_id(prefix: str, *parts: str) -> str:
    return f"{prefix}_{hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:32]}"
