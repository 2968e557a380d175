"""What a scan reads, and what it reports."""

import math
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import NamedTuple


class ClaimText(NamedTuple):
    id: str
    text: str
    subjects: tuple[str, ...] = ()
    """The entities that it is about, sorted."""
    tenant: str = ""
    time: float = math.nan
    is_event: bool = False
    """Whether `time` is when something happened. Two events may read alike and both be true."""
    day: int | None = None
    """The day that is part of the claim's identity, if it has one."""
    name_length: int = 0
    """How much of the text is the subject's name, which an import puts before an observation."""
    place: int | None = None
    """If it is an observation whose order is known, the one written next has the next number."""
    is_relation: bool = False
    """Whether it is a bare link between two entities, of which a subject may have many."""

    @property
    def said(self) -> str:
        return self.text[self.name_length :]

    @property
    def is_observation(self) -> bool:
        """Whether it is a line in an entity's list, which leaves its subject unsaid."""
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
"""Nothing weaker is kept at all."""
SURE, LIKELY, DOUBTFUL, UNSURE, UNLIKELY, RULED_OUT = 0.92, 0.8, 0.6, 0.45, 0.3, 0.1
"""Scores are products of these. One doubt leaves a clear finding just listed, and `UNSURE` unlists any."""


@dataclass(frozen=True, slots=True)
class Finding:
    kind: FindingKind
    ids: tuple[str, ...]
    """The oldest first."""
    score: float
    """From 0 to 1. It ranks findings, and is no probability."""
    reason: str
    is_exact: bool = False
    """A repeat whose claims differ only in case, spacing or closing punctuation. Merging loses nothing."""
    outdated_count: int = 1
    """Of a change, how many of the first ids are outdated. The rest overtook them, the chief one first."""
    found_by: str = ""
    """The name of the model or agent that found it, or nothing if the rules did."""

    @property
    def outdated(self) -> tuple[str, ...]:
        return self.ids[: self.outdated_count] if self.kind is FindingKind.CHANGE else ()

    @property
    def later(self) -> tuple[str, ...]:
        return self.ids[self.outdated_count :] if self.kind is FindingKind.CHANGE else ()

    def one_by_one(self) -> list["Finding"]:
        """A change for each outdated claim. Any other finding stays whole."""
        return [replace(self, ids=(key, *self.later), outdated_count=1) for key in self.outdated] or [self]

    @property
    def is_worthwhile(self) -> bool:
        return self.score >= CUT_OFF
