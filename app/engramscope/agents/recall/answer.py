"""Reads the chosen memories afresh, with their sources and causes, and masks forgotten words in them."""

import hashlib
import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np

from engramscope.agents.recall.contract import (
    NATURES,
    CausalLink,
    Contradiction,
    GetMemoryInput,
    MemoryEntry,
    Participant,
    SourceEntry,
)
from engramscope.analysis.due_statuses import with_due_statuses
from engramscope.analysis.provenance import CHAINS, Follow, base_claims, chain
from engramscope.analysis.rated import RatedGraph
from engramscope.corrections.automatic import OWN_END, OWN_VALUES, SUPERSESSION_PROPERTIES
from engramscope.engines.protocol import FIXED_PROPERTIES, MemoryReader
from engramscope.memory.columns import Mask
from engramscope.memory.graph import Graph
from engramscope.memory.progress import Progress
from engramscope.memory.quotations import Phrases, mask, words_of
from engramscope.memory.rating import Rating
from engramscope.memory.records import (
    DECIDED_WITHHOLDING,
    FALLEN_SUCCESSOR,
    UNDATED,
    WITHHELD_FROM,
    Link,
    Node,
)
from engramscope.memory.values import as_text, encode, plain
from engramscope.memory.vocabulary import ENTITY_LINKS, Family, LinkType, Resolution
from engramscope.memory.wording import one_line
from engramscope.operations import load, subgraph

MOST_LISTED = 50
"""A memory lists at most this many each of sources, participants, causes, effects and contradictions."""
_LONGEST_LIST = 100
"""A longer list of numbers is taken for an embedding and left out. Any other keeps this many last items."""
_DATES = ("occurred_at", "observed_at", "ingested_at", "derived_at", "created_at")
# A stored `confidence` is out of date by definition: ratings are computed.
_UNTOLD = {OWN_VALUES, OWN_END, "withheld_content", WITHHELD_FROM, DECIDED_WITHHOLDING, "confidence"}


def can_be_recalled(rated: RatedGraph, min_confidence: str) -> Mask:
    minimum = Rating.parse(min_confidence)
    assert minimum is not None
    return rated.graph.beliefs & rated.ratings.at_least(minimum)


@dataclass(frozen=True)
class Answer:
    request: GetMemoryInput
    rated: RatedGraph
    rows: Sequence[int]
    nodes: Mapping[str, Node]
    conflicts: Mapping[frozenset[str], Link]
    involvements: Mapping[frozenset[str], Link]
    """These are the links between the memories and their participants, by the keys of their ends."""
    forgotten: Phrases

    def memories(self) -> list[MemoryEntry]:
        return [self._memory(row) for row in self.rows]

    def contradictions(self) -> list[Contradiction]:
        """Lists the open contradictions. A pair with both sides among the memories appears once."""
        graph, found = self.rated.graph, {}
        for row in self.rows:
            for other in _opponents(self.rated, row):
                pair = frozenset(graph.keys([row, other]))
                if pair in self.conflicts and pair not in found:
                    found[pair] = self._contradiction(row, other, self.conflicts[pair])
        return list(found.values())

    def _contradiction(self, row: int, other: int, link: Link) -> Contradiction:
        nature = as_text(link.properties.get("nature"))
        return Contradiction(
            # A link has no id of its own, so one is made from its ends.
            id=hashlib.sha256(encode(sorted([link.start, link.end])).encode()).hexdigest()[:32],
            memory_id=self.rated.graph.key(row),
            contradicting_memory=self._memory(other),
            nature=nature if nature in NATURES else NATURES[0],
            resolution_status=Resolution.UNRESOLVED.stored,
            detected_at=as_text(link.properties.get("detected_at")) or None,
        )

    def _stored(self, row: int) -> Mapping[str, Any]:
        node = self.nodes.get(self.rated.graph.key(row))
        stored = node.properties if node else {}
        if FALLEN_SUCCESSOR not in stored:
            return stored
        own_end = {"valid_until": stored[OWN_END]} if OWN_END in stored else {}
        # It is current again, so the agent is not told of the end that a retracted claim gave it.
        return {
            name: value for name, value in stored.items() if name not in SUPERSESSION_PROPERTIES
        } | own_end

    def _memory(self, row: int) -> MemoryEntry:
        graph, stored, is_full = self.rated.graph, self._stored(row), not self.request.compact
        properties = {name: plain(value) for name, value in stored.items() if name not in _UNTOLD}
        for name, value in list(properties.items()):
            if isinstance(value, list) and len(value) > _LONGEST_LIST:
                if isinstance(value[0], int | float):
                    del properties[name]
                else:
                    properties[name] = value[-_LONGEST_LIST:]
        entities = _entities(graph, row) if is_full else []
        dates = (as_text(stored.get(name)) for name in _DATES)
        memory = MemoryEntry(
            id=graph.key(row),
            type=str(graph.kind(row)),
            dynamic_type=self._dynamic_type(row),
            content=as_text(stored.get("content")),
            confidence=self.rated.grade(row) or None,
            properties=properties | {"status": graph.status(row).word},
            participants=[self._participant(row, entity) for entity in entities],
            causal_chain=self._causal_chain(row) if is_full else [],
            sources=self._sources(row) if is_full and self.request.include_sources else [],
            date=None if UNDATED in stored else next(filter(None, dates), None),
        )
        return _without_forgotten(memory, self.forgotten)

    def _dynamic_type(self, row: int) -> str | None:
        stored = self._stored(row)
        return as_text(stored.get("dynamic_type") or stored.get("reclassified_to")) or None

    def _participant(self, row: int, entity: int) -> Participant:
        graph = self.rated.graph
        link = self.involvements.get(frozenset(graph.keys([row, entity])))
        stored = link.properties if link else {}
        return Participant(
            id=graph.key(entity),
            type=str(graph.kind(entity)),
            name=graph.text(entity),
            dynamic_type=self._dynamic_type(entity),
            role=as_text(stored.get("role")) or None,
            confidence=as_text(stored.get("credibility") or stored.get("confidence")) or None,
        )

    def _causal_chain(self, row: int) -> list[CausalLink]:
        graph = self.rated.graph
        return [
            CausalLink(
                relation="CAUSED_BY" if follow is Follow.CAUSES else "LEADS_TO",
                target_id=graph.key(other),
                target_summary=one_line(graph.text(other), 200),
                confidence=self.rated.grade(other) or None,
            )
            for follow in (Follow.CAUSES, Follow.EFFECTS)
            for other in islice(_along(self.rated, row, follow, self.request.max_depth), MOST_LISTED)
        ]

    def _sources(self, row: int) -> list[SourceEntry]:
        graph, entries = self.rated.graph, []
        for source, digit in _live_sources(self.rated, row).items():
            stored = self._stored(source)
            entries.append(
                SourceEntry(
                    id=graph.key(source),
                    type=as_text(stored.get("type")) or "unknown",
                    ref=as_text(stored.get("ref")) or None,
                    citation=as_text(stored.get("citation") or stored.get("name")) or None,
                    reliability=self.rated.grade(source),
                    credibility=str(digit),
                )
            )
        return entries


def read_answer(
    reader: MemoryReader, keys: Sequence[str], request: GetMemoryInput, forgotten: Phrases, progress: Progress
) -> Answer:
    """Reads the memories with these keys, in order, and leaves out any that can no longer be recalled."""
    told = subgraph.handles_of(reader, keys)
    contradicts = (LinkType.CONTRADICTS,)
    told.update(subgraph.step(reader, told, (contradicts, contradicts)))
    seeds = told.union(subgraph.step(reader, told, (ENTITY_LINKS, ENTITY_LINKS)))
    for follow in (Follow.CAUSES, Follow.EFFECTS):
        frontier = told
        for _ in range(request.max_depth):
            frontier = set(subgraph.step(reader, frontier, CHAINS[follow]))
            seeds |= frontier
    rated = with_due_statuses(RatedGraph.of(subgraph.read_part(reader, seeds, progress=progress).graph()))
    graph, can_be = rated.graph, can_be_recalled(rated, request.min_confidence)
    rows = [row for row in graph.rows_of(keys).tolist() if can_be[row]]
    described = {*rows, *(other for row in rows for other in _opponents(rated, row))}
    # Of several links to one entity, the last is kept, and that is one with a role if there is any.
    involving = load.read_links(reader, () if request.compact else graph.keys([*described]), *ENTITY_LINKS)
    involving.sort(key=lambda link: "role" in link.properties)
    involvements = {frozenset((link.start, link.end)): link for link in involving}
    described |= {
        other for row in described for other in (*_live_sources(rated, row), *_entities(graph, row))
    }
    with_conflicts = keys if request.include_contradictions and not request.compact else ()
    conflicts = {
        frozenset((link.start, link.end)): link
        for link in load.read_links(reader, with_conflicts, LinkType.CONTRADICTS)
        if Resolution.of(link.properties) is Resolution.UNRESOLVED
    }
    nodes = load.read_nodes(reader, graph.keys([*described]))
    return Answer(request, rated, rows, nodes, conflicts, involvements, forgotten)


def _entities(graph: Graph, row: int) -> list[int]:
    linked = graph.touching(*ENTITY_LINKS)[row]
    return [other for other in linked if graph.family(other) is Family.ENTITY][:MOST_LISTED]


def _opponents(rated: RatedGraph, row: int) -> list[int]:
    graph = rated.graph
    links = np.intersect1d(graph.touching(LinkType.CONTRADICTS).links_of(row), graph.open_contradictions)
    links = links.astype(np.intp)
    others = np.unique(graph.links.start[links] + graph.links.end[links] - row)
    found: list[int] = others[~graph.gone[others]][:MOST_LISTED].tolist()
    return found


def _along(rated: RatedGraph, row: int, follow: Follow, depth: int) -> Iterator[int]:
    """Follows a causal chain, nearest claim first. A retracted claim breaks the chain."""
    onward, seen = chain(rated.graph, follow), rated.graph.gone | rated.graph.mask([row])
    frontier = [row]
    for _ in range(depth):
        found = onward.step(frontier)
        frontier = found[~seen[found]].tolist()
        seen[frontier] = True
        yield from frontier


def _live_sources(rated: RatedGraph, row: int) -> dict[int, int]:
    """Maps live sources, most reliable first, to their best digits, through a derived node's claims too."""
    graph = rated.graph
    claims = base_claims(graph, row) if graph.family(row) is Family.DERIVED else np.array([row])
    sourcing = graph.outgoing(LinkType.SOURCED_FROM)
    links = sourcing.links[sourcing.slots(claims[~graph.withdrawn[claims]])]
    sources, digits = graph.links.end[links], graph.links.credibility[links]
    found: dict[int, int] = {}
    for place in np.lexsort((digits, rated.ratings.letter[sources])).tolist():
        source = int(sources[place])
        if graph.family(source) is Family.SOURCE and not graph.withdrawn[source]:
            found.setdefault(source, int(digits[place]))
    return dict(islice(found.items(), MOST_LISTED))


def _without_forgotten(memory: MemoryEntry, forgotten: Phrases) -> MemoryEntry:
    """Masks forgotten words, except those that the memory itself states: Bob may live where Alice did."""
    if not forgotten.whole:
        return memory
    stated = forgotten.found_in(memory.content)

    def hidden(value: Any) -> Any:
        if isinstance(value, list):
            return list(map(hidden, value))
        if value is None or isinstance(value, bool | dict):
            return value
        if note := _note_in(value):
            told = {**note, "note": hidden(note["note"])}
            return value if told == note else json.dumps(told, ensure_ascii=False)
        words = words_of(str(value))
        spans = [(start, end) for start, end in forgotten.word_spans(words) if words[start:end] not in stated]
        return mask(str(value), spans) if spans else value

    properties = {name: v if name in FIXED_PROPERTIES else hidden(v) for name, v in memory.properties.items()}
    sources = [
        each.model_copy(update={name: hidden(getattr(each, name)) for name in ("citation", "ref", "type")})
        for each in memory.sources
    ]
    participants = [each.model_copy(update={"role": hidden(each.role)}) for each in memory.participants]
    return memory.model_copy(
        update={"properties": properties, "sources": sources, "participants": participants}
    )


def _note_in(value: Any) -> dict[str, Any] | None:
    """Parses a stored note. In its raw JSON, an escaped line break would run into the word after it."""
    if isinstance(value, str) and value.startswith("{"):
        with suppress(ValueError, RecursionError):
            note: dict[str, Any] = json.loads(value)
            return note if "note" in note else None
    return None
