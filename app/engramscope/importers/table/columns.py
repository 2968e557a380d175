"""Which heading stands for which field."""

import re
import unicodedata
from collections.abc import Mapping, Sequence

_SPELLINGS = {
    "claim": ("claim", "content", "text", "claims", "claimtext", "statement"),
    "source": ("source", "sources", "sourcename"),
    "reliability": ("reliability", "sourcereliability"),
    "credibility": ("credibility", "informationcredibility", "infocredibility"),
    "rating": ("rating", "natorating", "admiraltyrating", "admiraltycode"),
    "kind": ("kind", "claimkind", "claimtype"),
    "date": ("date", "datetime", "timestamp", "claimdate"),
    "entities": ("entities", "entity"),
    "agent": ("agent", "agentid"),
    "id": ("id", "claimid"),
    "contradicts": ("contradicts", "contradictsid", "contradictsids"),
}
FIELDS = tuple(_SPELLINGS)
_REMARK = re.compile(r"(?<=\w)\s*(\([^()]*\)|\[[^\[\]]*\])")


def folded(heading: str) -> str:
    """Blind to case, spaces, punctuation and a remark such as "(A-F)"."""
    plain = _REMARK.sub("", unicodedata.normalize("NFKC", heading[:200]))
    return "".join(filter(str.isalnum, plain.casefold()))


def unique_headings(cells: Sequence[str]) -> list[str]:
    headings: dict[str, None] = {}
    for place, cell in enumerate(cells, 1):
        heading = " ".join(cell.split())[:200] or f"column {place}"
        while heading in headings:
            heading += f" ({place})"
        headings[heading] = None
    return list(headings)


def match_columns(headings: Sequence[str], chosen: Mapping[str, str]) -> dict[str, int]:
    """The column of each field that has one. A field that was chosen is never guessed."""
    spellings = [folded(heading) for heading in headings]
    found: dict[str, int] = {}
    for field, heading in chosen.items():
        if heading in headings:
            found[field] = headings.index(heading)
        elif folded(heading) and folded(heading) in spellings:
            found[field] = spellings.index(folded(heading))
    for field in (field for field in FIELDS if field not in chosen):
        places = (spellings.index(each) for each in _SPELLINGS[field] if each in spellings)
        if (place := next((place for place in places if place not in found.values()), None)) is not None:
            found[field] = place
    return found
