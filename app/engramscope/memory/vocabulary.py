"""EngraMCP's node kinds, link types and statuses. They are integers so that columns can hold them.

Saved views store the numbers of kinds and statuses, so those never change.
"""

from collections.abc import Collection, Mapping
from enum import IntEnum, StrEnum
from functools import cached_property

MEMORY_LABEL = "Memory"
JOURNAL_LABELS = frozenset({"EngramscopeEntry", "EngramscopeJournal"})
CLOSED_BY_RETRACTION = "engramscope:retraction"


class Family(IntEnum):
    CLAIM = 0
    DERIVED = 1
    ENTITY = 2
    SOURCE = 3
    UNKNOWN = 4

    @property
    def noun(self) -> str:
        """Returns the word that people read, in the window and in every export."""
        return ("claim", "conclusion", "subject", "source", "other record")[self]

    @property
    def is_statement(self) -> bool:
        return self in (Family.CLAIM, Family.DERIVED)


class Kind(IntEnum):
    FACT = 0
    OBSERVATION = 1
    EVENT = 2
    DECISION = 3
    OUTCOME = 4
    PATTERN = 5
    CONCEPT = 6
    RULE = 7
    AGENT = 8
    ARTIFACT = 9
    SOURCE = 10
    UNKNOWN = 11

    def __str__(self) -> str:
        return self.name.title()

    @property
    def family(self) -> Family:
        return FAMILY_OF_KIND[self]

    @property
    def is_temporal(self) -> bool:
        return self in (Kind.EVENT, Kind.DECISION, Kind.OUTCOME)

    @property
    def depth(self) -> int:
        """Returns the derivation depth that goes with a derived kind, and 0 for any other kind."""
        return self - Kind.PATTERN + 1 if self.family is Family.DERIVED else 0

    @cached_property
    def labels(self) -> frozenset[str]:
        """Returns the only label set that EngraMCP accepts for this kind."""
        group = ["Temporal"] if self.is_temporal else ["Derived"] if self.depth else []
        return frozenset([MEMORY_LABEL, str(self), *group])

    @staticmethod
    def named(name: str) -> "Kind | None":
        return Kind.__members__.get(name.strip().upper())

    @staticmethod
    def of(labels: Collection[str]) -> "Kind":
        if MEMORY_LABEL not in labels:
            return Kind.UNKNOWN
        return next((kind for label, kind in _KIND_BY_LABEL.items() if label in labels), Kind.UNKNOWN)


FAMILY_OF_KIND = (
    *[Family.CLAIM] * 5,
    *[Family.DERIVED] * 3,
    *[Family.ENTITY] * 2,
    Family.SOURCE,
    Family.UNKNOWN,
)
_KIND_BY_LABEL = {str(kind): kind for kind in Kind if kind is not Kind.UNKNOWN}


class Status(IntEnum):
    """Statuses run from best to worst. Entities, and sources that nobody has corrected, have NONE."""

    NONE = 0
    ACTIVE = 1
    CONTESTED = 2
    RETRACTED = 3
    DISSOLVED = 4

    def __str__(self) -> str:
        return self.name.lower()

    @property
    def is_withdrawn(self) -> bool:
        return self >= Status.RETRACTED

    @property
    def word(self) -> str | None:
        return str(self) if self else None

    @staticmethod
    def of(stored: object, family: Family) -> "Status":
        if family in (Family.ENTITY, Family.UNKNOWN):
            return Status.NONE
        found = Status.__members__.get(stored.strip().upper()) if isinstance(stored, str) else None
        return found or (Status.NONE if family is Family.SOURCE else Status.ACTIVE)


class Cause(StrEnum):
    """Says why a node has its status. It is stored as `status_cause`."""

    ANALYST = "analyst"
    CASCADE = "cascade"
    SOURCE = "source"


class LinkType(IntEnum):
    SOURCED_FROM = 0
    CITES = 1
    DERIVED_FROM = 2
    CONTRADICTS = 3
    SUPPORTS = 4
    CAUSED_BY = 5
    LEADS_TO = 6
    PRECEDED = 7
    FOLLOWED = 8
    CONCERNS = 9
    MENTIONS = 10
    PARTICIPATED_IN = 11
    DECIDED_BY = 12
    OBSERVED_BY = 13
    GENERALIZES = 14
    INSTANCE_OF = 15
    POSSIBLY_SAME_AS = 16
    MERGED_FROM = 17
    UNKNOWN = 18

    @property
    def spellings(self) -> tuple[str, ...]:
        return ("CITES", "CITE") if self is LinkType.CITES else (self.name,)

    @staticmethod
    def of(stored: str) -> "LinkType":
        return _LINK_TYPES.get(stored, LinkType.UNKNOWN)


ENTITY_LINKS = (
    LinkType.CONCERNS,
    LinkType.MENTIONS,
    LinkType.PARTICIPATED_IN,
    LinkType.DECIDED_BY,
    LinkType.OBSERVED_BY,
)
"""These links join a claim and an entity."""
GROUND_LINKS = (LinkType.SOURCED_FROM, LinkType.DERIVED_FROM)
"""These links lead from a statement to what it rests on."""
_LINK_TYPES = {spelling: type_ for type_ in LinkType for spelling in type_.spellings}


class Resolution(IntEnum):
    """Says how a contradiction stands. CLOSED means that a retraction closed it, which is no verdict."""

    UNRESOLVED = 0
    FOR_START = 1
    FOR_END = 2
    ACKNOWLEDGED = 3
    CLOSED = 4

    @property
    def stored(self) -> str:
        return _STORED_RESOLUTIONS[min(self, Resolution.ACKNOWLEDGED)]

    @staticmethod
    def of(properties: Mapping[str, object]) -> "Resolution":
        stored = properties.get("resolution_status")
        word = stored.strip().lower() if isinstance(stored, str) else None
        if word not in _STORED_RESOLUTIONS[1:]:
            return Resolution.UNRESOLVED
        if properties.get("resolved_by") == CLOSED_BY_RETRACTION:
            return Resolution.CLOSED
        return Resolution(_STORED_RESOLUTIONS.index(word))


_STORED_RESOLUTIONS = (
    "unresolved",
    "resolved_in_favor_of_source",
    "resolved_in_favor_of_target",
    "acknowledged",
)
