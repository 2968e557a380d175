"""Searching blind to case and accents, with no index and no APOC.

Cypher cannot strip accents, so the text is decomposed and a regular expression steps over them.
"""

import unicodedata
from collections.abc import Sequence

from engramscope.stores.selection import SEARCHED_PROPERTIES


def searched_text(scalars: Sequence[str], lists: Sequence[str]) -> str:
    """Cypher for the text of these properties of `n`, ready for `pattern_for`. A list may be one value."""
    start = " + ' ' + ".join(f"coalesce(toStringOrNull(n.{name}), '')" for name in scalars) or "''"
    items = " + ".join(f"coalesce([] + n.{name}, [])" for name in lists)
    joined = (
        f"reduce(joined = {start}, other IN {items} | joined + ' ' + coalesce(toStringOrNull(other), ''))"
    )
    return f"normalize(replace({joined}, 'ß', 'ss'), NFKD)"


SEARCHED_TEXT = searched_text([name for name in SEARCHED_PROPERTIES if name != "aliases"], ["aliases"])
_WITH_A_STROKE = dict(zip("oldhi'", "øłđħı’", strict=True))


def pattern_for(words: Sequence[str]) -> str:
    """A Java pattern for text with all the words. Characters are spelled by number, so none is syntax."""
    spelled = (r"\p{M}*".join(map(_any_form, unicodedata.normalize("NFKD", word))) for word in words)
    return "(?siu)" + "".join(f"(?=.*?{word})" for word in spelled) + ".*"


def _any_form(letter: str) -> str:
    return "[" + "".join(rf"\x{{{ord(form):x}}}" for form in letter + _WITH_A_STROKE.get(letter, "")) + "]"
