"""Matches a table's headings to the fields of a claim."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from functools import lru_cache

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
    "status": ("status", "claimstatus"),
}
FIELDS = tuple(_SPELLINGS)
TIME_SPELLINGS = (
    *("timestamp", "createdat", "created", "addedat", "observedat", "date", "time", "creationdate"),
    *("ingestedat", "updatedat", "updated", "lastupdated", "lastmodified", "modifiedat", "lastwrite"),
    "ts",
)
AUTHOR_SPELLINGS = (
    "author",
    "createdby",
    "addedby",
    "agent",
    "agentid",
    "agentname",
    "agentthreadid",
    "actorid",
)
# These apply only to tables that release 0.1.0 could not read, as a new column would change a source's id.
_PROGRAMS_SPELLINGS = {
    "claim": ("memory", "fact", "observation", "memorytext"),
    "id": ("memoryid", "uuid"),
    "date": TIME_SPELLINGS,
    "agent": AUTHOR_SPELLINGS,
    "entities": ("entityname", "entitynames"),
}
EXPORT_FIELDS = ("source_ratings", "source_agents", "source_echoes", "superseded_by", "valid_until")
"""`list --format csv` adds these columns. The first of them tells such a table from any other."""
APOC_HEADINGS = ("_id", "_labels", "_start", "_end", "_type")
_REMARK = re.compile(r"(?<=\w)\s*(\([^()]*\)|\[[^\[\]]*\])")


@lru_cache(maxsize=256)
def folded(heading: str) -> str:
    """Drops case, spaces, punctuation and a remark such as "(A-F)" from a heading."""
    plain = _REMARK.sub("", unicodedata.normalize("NFKC", heading[:200]))
    return "".join(filter(str.isalnum, plain.casefold()))


def is_claim_heading(heading: str) -> bool:
    return folded(heading) in _SPELLINGS["claim"] + _PROGRAMS_SPELLINGS["claim"]


def apoc_heading(heading: str) -> str:
    """Returns the APOC column that a heading names, or "". With `useTypes`, a heading reads like `_id:id`."""
    name = heading.partition(":")[0].lower()
    return name if name in APOC_HEADINGS else ""


def unique_headings(cells: Sequence[str]) -> list[str]:
    headings: dict[str, None] = {}
    for place, cell in enumerate(cells, 1):
        heading = " ".join(cell.split())[:200] or f"column {place}"
        while heading in headings:
            heading += f" ({place})"
        headings[heading] = None
    return list(headings)


def match_columns(
    headings: Sequence[str], chosen: Mapping[str, str], *, is_json: bool = False
) -> dict[str, int]:
    """Finds the column of each field that has one. A field that the user chose is never guessed."""
    spellings = [folded(heading) for heading in headings]
    found: dict[str, int] = {}
    for field, heading in chosen.items():
        if heading in headings:
            found[field] = headings.index(heading)
        elif folded(heading) and folded(heading) in spellings:
            found[field] = spellings.index(folded(heading))

    def guess(known: Mapping[str, Sequence[str]], spelled: list[str]) -> None:
        for field in (field for field in known if field not in chosen and field not in found):
            places = (spelled.index(each) for each in known[field] if each in spelled)
            if (place := next((place for place in places if place not in found.values()), None)) is not None:
                found[field] = place

    guess(_SPELLINGS, spellings)
    if is_json or "claim" not in found:
        # A heading may have a prefix, as in a query's `n.content` or a list's `metadata.source`.
        endings = [folded(re.sub(r"^(\w+\.)+", "", heading)) for heading in headings]
        if is_json or any(map(is_claim_heading, endings)):
            guess(_PROGRAMS_SPELLINGS, spellings)
            guess(_SPELLINGS, endings)
            guess(_PROGRAMS_SPELLINGS, endings)
    if folded(EXPORT_FIELDS[0]) in spellings:
        guess({field: [folded(field)] for field in EXPORT_FIELDS}, spellings)
    return found
