"""Decides whether two statements are the same claim, and whether they come from the same origin."""

import math
import re
from collections.abc import Iterable
from typing import NamedTuple

from engramscope.memory.graph import Graph
from engramscope.memory.origin_keys import origin_keys
from engramscope.memory.records import Node
from engramscope.memory.text import same_text_key
from engramscope.memory.times import DAY_SECONDS, epoch
from engramscope.memory.vocabulary import ENTITY_LINKS, Kind, LinkType

SUBJECT_LINKS = tuple(type_ for type_ in ENTITY_LINKS if type_ is not LinkType.OBSERVED_BY)
"""These links join a claim to what it is about. Who observed it is not part of what it says."""

_LONGEST_RETELLING = 30 * DAY_SECONDS
_YEAR = re.compile(r"\b(?:1[5-9]|20)\d\d\b")
_IS_SO = re.compile(r"\b(?:is|are|am|does|can|will|must|should)(?:n['’]t)?\b", re.IGNORECASE)
_PAST_TENSE = re.compile(
    r"(?:^[A-Z]|\b[a-z])[a-z]+[a-df-z]ed\b|\b(?i:was|were|had|did|took|taken|gave|given|got|went|came|ran|"
    r"ate|drank|fell|broke|paid|sent|sold|bought|met|made|saw|said|told|left|lost|won|wrote|spoke|flew|"
    r"drove|slept|began|found|held|spent|felt|brought|caught|threw|woke|rose|swam|built)\b"
)
_PRESENT_TENSE = re.compile(r"\b(?:[A-Za-z]+[a-rt-z]s|have)\b")


class Identity(NamedTuple):
    """Two statements are the same claim if these are equal. Alice's "Lives in Paris" is not Bob's."""

    words: str
    subjects: frozenset[str]
    """These are the keys of the entities that the claim is about."""
    tenant: str
    day: int | None
    """An event's day is counted from 1970 in UTC. A claim that is no dated event has None."""

    def may_be(self, other: "Identity") -> bool:
        """Tells whether the two could be one claim, though one may name more subjects or lack its day."""
        return (
            (self.words, self.tenant) == (other.words, other.tenant)
            and (self.subjects <= other.subjects or other.subjects <= self.subjects)
            and (self.day == other.day or None in (self.day, other.day))
        )


def _identity(text: str, subjects: Iterable[str], tenant: str, kind: Kind, occurred: float) -> Identity:
    return Identity(same_text_key(text), frozenset(subjects), tenant, event_day(text, kind, occurred))


def identity_of_node(node: Node, subjects: Iterable[str]) -> Identity:
    return _identity(node.text, subjects, node.tenant, node.kind, epoch(node.occurred))


def identity_of_row(graph: Graph, row: int) -> Identity:
    nodes, subjects = graph.nodes, graph.keys(graph.touching(*SUBJECT_LINKS)[row])
    return _identity(graph.text(row), subjects, nodes.tenant[row], graph.kind(row), nodes.occurred[row])


def event_day(text: str, kind: Kind, occurred: float) -> int | None:
    """Returns the day on which an event happened, or None for a claim that is undated or no event.

    Engines also date "Ann works at Acme", by when they heard it, so a fact's words have to show which it is.
    """
    if math.isnan(occurred) or not (kind.is_temporal or _reads_as_event(text)):
        return None
    return int(occurred // DAY_SECONDS)


def _reads_as_event(text: str) -> bool:
    """In doubt a text reads as an event, because keeping two claims apart loses nothing."""
    if _IS_SO.search(text):
        return False
    return bool(_PAST_TENSE.search(text)) or not _PRESENT_TENSE.search(text)


def may_have_happened_again(text: str, seconds_later: float) -> bool:
    """Tells whether the same words, repeated by one origin this much later, may report a second event.

    "The backup failed." can be news twice. "Ann moved in 2019." and "Ann lives here." cannot.
    """
    if not abs(seconds_later) > _LONGEST_RETELLING:
        return False
    return bool(_PAST_TENSE.search(text)) and not (_IS_SO.search(text) or _YEAR.search(text))


def origins_of_claim(graph: Graph, row: int) -> frozenset[str]:
    """Returns the most specific origin of each of the claim's sources."""
    nodes = graph.nodes
    return frozenset(
        origin_keys(nodes.place[source], nodes.agent[source], nodes.text[source])[0]
        for source in graph.outgoing(LinkType.SOURCED_FROM)[row]
    )


def is_from_origins(graph: Graph, row: int, origins: frozenset[str]) -> bool:
    """Tells whether the claim comes only from these origins. No source means the agent itself."""
    own = origins_of_claim(graph, row)
    return own <= origins if own else not origins
