"""Searching blind to case and accents, with no index and no APOC.

Cypher cannot strip accents, so the text is decomposed and a regular expression steps over them.
"""

import unicodedata
from collections.abc import Sequence

from engramscope.stores.protocol import SEARCHED_PROPERTIES

_SCALARS = " + ' ' + ".join(
    f"coalesce(toStringOrNull(n.{name}), '')" for name in SEARCHED_PROPERTIES if name != "aliases"
)
_WITH_ALIASES = (
    f"reduce(joined = {_SCALARS}, other IN coalesce([] + n.aliases, []) | "
    "joined + ' ' + coalesce(toStringOrNull(other), ''))"
)
SEARCHED_TEXT = f"normalize(replace({_WITH_ALIASES}, 'ß', 'ss'), NFKD)"
_WITH_A_STROKE = dict(zip("oldhi'", "øłđħı’", strict=True))


def pattern_for(words: Sequence[str]) -> str:
    """A Java pattern for text with all the words. Characters are spelled by number, so none is syntax."""
    spelled = (r"\p{M}*+".join(map(_any_form, unicodedata.normalize("NFKD", word))) for word in words)
    return "(?siu)" + "".join(f"(?=.*?{word})" for word in spelled) + ".*"


def _any_form(letter: str) -> str:
    return "[" + "".join(rf"\x{{{ord(form):x}}}" for form in letter + _WITH_A_STROKE.get(letter, "")) + "]"
