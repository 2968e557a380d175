"""What a scan reads, and what it reports."""

import math
from dataclasses import dataclass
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


class FindingKind(StrEnum):
    REPEAT = "repeat"
    CONFLICT = "conflict"
    CHANGE = "change"
    DATED = "dated"


CUT_OFF = 0.5
"""Below this score most findings are false alarms; docs/findings.md has the counts."""
LOWEST_SCORE = 0.12
"""Nothing weaker is kept at all."""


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

    @property
    def is_worthwhile(self) -> bool:
        return self.score >= CUT_OFF
