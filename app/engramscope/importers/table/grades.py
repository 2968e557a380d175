"""Reliability and credibility, as people spell them in a cell."""

import re
import unicodedata
from functools import lru_cache

from engramscope.memory.rating import CREDIBILITY_WORDS, LETTERS, RELIABILITY_WORDS

Grades = tuple[int | None, int | None]
"""Reliability and credibility."""

_RATING = re.compile(r"(?P<letter>[a-f])?[\s\-‐-―−/.,:_]*(?:0?(?P<digit>[1-6])(?:[.,]0+)?)?")
_WORDS: dict[str, Grades] = {
    **{words: (grade, None) for grade, words in enumerate(RELIABILITY_WORDS, 1)},
    **{words: (None, grade) for grade, words in enumerate(CREDIBILITY_WORDS, 1)},
    "confirmed by other sources": (None, 1),
    "cannot be judged": (None, None),
}
_EXPLAINED = re.compile(r"(?P<code>[a-f1-6])[\s\-‐-―:.=(]+(?P<words>[a-z ]+)\)?")


@lru_cache(maxsize=256)
def read_grades(cell: str) -> Grades | None:
    """None if the cell spells no grade."""
    text = " ".join(unicodedata.normalize("NFKC", cell[:100]).lower().split()).lstrip("'")
    if text in _WORDS:
        return _WORDS[text]
    if (explained := _EXPLAINED.fullmatch(text)) and explained["words"] in _WORDS:
        code, meaning = read_grades(explained["code"]), _WORDS[explained["words"]]
        return code if meaning in (code, (None, None)) else None
    match = _RATING.fullmatch(text)
    if not match or not text[:1].isalnum():
        return None
    letter, digit = match["letter"], match["digit"]
    return LETTERS.index(letter.upper()) + 1 if letter else None, int(digit) if digit else None
