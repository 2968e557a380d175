"""Defines the claims that a scan reads, and the findings that it reports."""

import math
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import NamedTuple


class ClaimText(NamedTuple):
    id: str
    text: str
    subjects: tuple[str, ...] = ()
    """These are the keys of the entities that the claim is about, sorted."""
    tenant: str = ""
    time: float = math.nan
    is_event: bool = False
    """This is True if `time` is when something happened. Two events may read alike and both be true."""
    day: int | None = None
    """Claims with the same words are not exact repeats if they have different days here."""
    name_length: int = 0
    """This many characters of the text are the "Name: " that an import puts before an observation."""
    place: int | None = None
    """Observations are numbered in the order of their writing, where that is known."""
    is_relation: bool = False
    """A relation is a bare link between two entities, of which a subject may have many."""

    @property
    def said(self) -> str:
        return self.text[self.name_length :]

    @property
    def is_observation(self) -> bool:
        """Says whether the claim is a line in an entity's list, which leaves its subject unsaid."""
        return self.name_length > 0 or self.place is not None


class FindingKind(StrEnum):
    REPEAT = "repeat"
    CONFLICT = "conflict"
    CHANGE = "change"
    DATED = "dated"
    JUNK = "junk"


CUT_OFF = 0.5
"""Below this score most findings are false alarms; docs/findings.md has the counts."""
LOWEST_SCORE = 0.12
"""A finding with a lower score is not kept at all."""
SURE, LIKELY, DOUBTFUL, UNSURE, UNLIKELY, RULED_OUT = 0.92, 0.8, 0.6, 0.45, 0.3, 0.1
"""Scores are products of these factors. One `DOUBTFUL` can stay above CUT_OFF, and one `UNSURE` cannot."""


@dataclass(frozen=True, slots=True)
class Finding:
    kind: FindingKind
    ids: tuple[str, ...]
    """The oldest claim comes first."""
    score: float
    """The score runs from 0 to 1. It ranks findings, and is not a probability."""
    reason: str
    is_exact: bool = False
    """In an exact repeat, the claims differ only in case, spacing or closing punctuation."""
    outdated_count: int = 1
    """In a change, this many of the first ids are outdated. The rest overtook them, the chief one first."""
    found_by: str = ""
    """This names the model or agent that made the finding, and is empty if the rules did."""

    @property
    def outdated(self) -> tuple[str, ...]:
        return self.ids[: self.outdated_count] if self.kind is FindingKind.CHANGE else ()

    @property
    def later(self) -> tuple[str, ...]:
        return self.ids[self.outdated_count :] if self.kind is FindingKind.CHANGE else ()

    def one_by_one(self) -> list["Finding"]:
        """Splits a change into one finding for each outdated claim. Any other finding stays whole."""
        return [replace(self, ids=(key, *self.later), outdated_count=1) for key in self.outdated] or [self]

    @property
    def is_worthwhile(self) -> bool:
        return self.score >= CUT_OFF
