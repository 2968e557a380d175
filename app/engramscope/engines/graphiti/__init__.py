"""Graphiti keeps a fact on a link between two entities, with the episodes that it was read from.

It returns facts whatever their dates, and repeats them in the summaries of entities, communities and sagas.
Any further property of a record reaches the agent, so only Graphiti's own are written.
"""

import time
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import chain

from engramscope.corrections.automatic import Values
from engramscope.engines.projection.engine import (
    Decision,
    Lookup,
    PassageField,
    ProjectedEngine,
    Record,
    Reference,
    Shape,
)
from engramscope.engines.protocol import Sample
from engramscope.memory.origin_keys import speaker_of
from engramscope.memory.times import epoch
from engramscope.memory.values import Value, as_list
from engramscope.memory.vocabulary import Kind, LinkType
from engramscope.memory.wording import quoted

_NAMED = ("uuid", "group_id", "name", "created_at")
_ENDPOINTS = ("source_node_uuid", "target_node_uuid")
ENTITY = Shape(
    "Entity", Kind.AGENT, _NAMED, text=("name",), times=("created_at",), required={"name": "", "summary": ""}
)
EPISODE = Shape(
    "Episodic",
    Kind.SOURCE,
    (*_NAMED, "source", "source_description", "valid_at"),
    text=("name", "source_description"),
    times=("created_at", "valid_at"),
    required={"name": "", "source_description": "", "content": "", "entity_edges": []},
)
FACT = Shape(
    "RELATES_TO",
    Kind.FACT,
    (*_NAMED, "fact", "episodes", "valid_at", "invalid_at", "expired_at"),
    form="link",
    written=_ENDPOINTS,
    outline=("name", "valid_at"),
    text=("fact",),
    quoted="fact",
    times=("created_at", "valid_at", "invalid_at", "expired_at", "reference_time"),
    references=(Reference("episodes", LinkType.SOURCED_FROM, EPISODE, "uuid", is_list=True),),
    required={"name": "", "fact": "", "episodes": []},
)
COMMUNITY = Shape("Community", None, _NAMED, times=("created_at",))
SAGA = Shape(
    "Saga", None, _NAMED, times=("created_at", "last_summarized_at", "last_summarized_episode_valid_at")
)

_LONGEST_INGESTION_SECONDS = 3600
_moment = lru_cache(maxsize=4096)(epoch)


class Graphiti(ProjectedEngine):
    name = "Graphiti"
    indexes = frozenset({"edge_name_and_fact"})
    shapes = (ENTITY, EPISODE, FACT, COMMUNITY, SAGA)
    entity = ENTITY
    has_attributes = writes_back = True
    labels_name = "labels"
    key_name = "uuid"
    tenant_name = "group_id"
    validity = ("invalid_at", "expired_at")
    united = ("summary",)
    still_recalled = "Graphiti returns a retracted fact, marked and dated, if it was kept visible."
    cannot_add = "Graphiti must make and embed its own facts and entities; send the agent an episode instead"

    def recognises(self, sample: Sample) -> bool:
        entities = sample.nodes("Entity", "uuid", "group_id", "summary")
        return any(sample.nodes("Episodic", "uuid")) or any(len(entity) == 3 for entity in entities)

    def project(self, record: Record) -> Values:
        get = record.properties.get
        created = get("created_at")
        common = {"group_id": get("group_id"), "created_at": created}
        if record.shape is ENTITY:
            return {**common, "name": get("name")}
        if record.shape is EPISODE:
            origin = record.text("source_description")
            name = ": ".join(filter(None, [origin, record.text("name")]))
            about = {"name": name, "type": get("source"), "agent_id": speaker_of(origin)}
            return {**common, **about, "occurred_at": get("valid_at")}
        until = get("invalid_at")
        is_over = epoch(until) <= time.time() if until else "expired_at" in record.properties
        is_over = is_over and not _states_its_end(record)
        return {
            **common,
            "content": get("fact"),
            "predicate": get("name"),
            "occurred_at": get("valid_at"),
            "valid_until": until,
            "superseded_at": (get("expired_at") or until) if is_over else None,
        }

    def derived(self, records: Sequence[Record], name: str, lookup: Lookup) -> Iterator[tuple[Record, Value]]:
        """Rebuilds an episode's list of facts, or a fact's list of episodes, from the other side's."""
        if name in ("entity_edges", "episodes"):
            shape, theirs = (FACT, "episodes") if name == "entity_edges" else (EPISODE, "entity_edges")
            listing = defaultdict(list)
            others = lookup.listing(shape, theirs, [record.key for record in records])
            for other in sorted(others, key=lambda other: other.text("created_at")):
                for key in as_list(other.properties.get(theirs)):
                    listing[key].append(other.key)
            yield from ((record, listing[record.key]) for record in records)

    def successors(self, retired: Sequence[Record], lookup: Lookup) -> Mapping[str, str]:
        """Graphiti links nothing, but it ends a fact at the very time when the successor begins.

        The episode that retired a fact lists it in `entity_edges`. A fact that was outdated when it arrived,
        or was retired by a bulk ingestion, has no such episode. Its successor is looked for at its entities.
        """
        facts = {fact.key: fact for fact in retired}
        listed: defaultdict[str, set[str]] = defaultdict(set)
        for episode in lookup.listing(EPISODE, "entity_edges", facts):
            edges = as_list(episode.properties.get("entity_edges"))
            for key in (key for key in edges if key in facts):
                if episode.key not in as_list(facts[key].properties.get("episodes")):
                    listed[key].update(edges)
        known = lookup.outlines({key for keys in listed.values() for key in keys})
        found = {
            key: _successor(facts[key], [known[edge] for edge in edges if edge in known])
            for key, edges in listed.items()
        }
        rest = [fact for fact in retired if not found.get(fact.key)]
        beginning = defaultdict(list)
        for entity, near in lookup.at(FACT, {end.key for fact in rest for end in fact.ends}).items():
            for each in near:
                beginning[entity, _moment(each.text("valid_at"))].append(each)
        for fact in rest:
            ended = _moment(fact.text("invalid_at"))
            found[fact.key] = _successor(fact, [each for e in fact.ends for each in beginning[e.key, ended]])
        return {key: successor for key, successor in found.items() if successor}

    def predecessors(self, claims: Sequence[Record], lookup: Lookup) -> Iterator[Record]:
        episodes = lookup.listing(EPISODE, "entity_edges", {fact.key for fact in claims})
        listed = {key for episode in episodes for key in as_list(episode.properties.get("entity_edges"))}
        near = lookup.at(FACT, {end.key for fact in claims for end in fact.ends})
        beginnings = {_moment(fact.text("valid_at")) for fact in claims}
        for fact in chain(lookup.by_key(listed).values(), *near.values()):
            if fact.text("invalid_at") and _moment(fact.text("invalid_at")) in beginnings:
                yield fact

    def express(self, record: Record, decision: Decision) -> Values:
        if record.shape is not FACT:
            return {}
        values: dict[str, Value | None] = {}
        if decision.prefix and decision.is_in_text:
            values["fact"] = decision.prefix + record.text("fact")
        if decision.ended or decision.is_restored:
            values |= zip(self.validity, decision.ended or (None, None), strict=True)
        if decision.is_moved:
            values |= zip(_ENDPOINTS, (end.native_key for end in record.ends), strict=True)
        return values

    def seen(self, record: Record, decision: Decision) -> str:
        if not decision.is_in_text:
            return "with an end date"
        return f"marked {decision.prefix.strip()}" + (" and with an end date" if decision.ended else "")

    def own_places(self, record: Record) -> Iterator[PassageField]:
        name = quoted(record.text("name"), 40)
        if record.shape is EPISODE:
            yield PassageField(record, "content", f"Episode {name}", is_testimony=True)
            yield PassageField(record, "name", "Name of an episode", is_testimony=True, is_remote=True)
        elif record.shape is ENTITY:
            yield PassageField(record, "summary", f"Summary of {name}")
        elif record.shape is not FACT:
            yield PassageField(record, "summary", f"Summary of the {record.label.lower()} {name}")
        if record.shape is COMMUNITY:
            yield PassageField(record, "name", "Name of a community", is_remote=True)

    def places(self, claims: Sequence[Record], lookup: Lookup) -> Iterator[tuple[Record, PassageField]]:
        def keys(fact: Record) -> list[str]:
            return [*as_list(fact.properties.get("episodes")), *(end.key for end in fact.ends)]

        near = lookup.by_key({key for fact in claims for key in keys(fact)})
        communities = lookup.linked(near.values(), "HAS_MEMBER", "in", COMMUNITY)
        sagas = lookup.linked(near.values(), "HAS_EPISODE", "in", SAGA)
        mentioned = lookup.linked(near.values(), "MENTIONS", "out", ENTITY)
        for fact in claims:
            own = [key for key in keys(fact) if key in near]
            for holder in (each for key in own for each in (near[key], *communities[key], *sagas[key])):
                yield from ((fact, place) for place in self.own_places(holder))
            # A model writes an entity's summary from whole episodes, so it may take in any fact of theirs.
            for holder in (each for key in own for each in mentioned[key]):
                yield from ((fact, place._replace(is_remote=True)) for place in self.own_places(holder))

    def kin(self, claims: Sequence[Record], lookup: Lookup) -> Iterator[Record]:
        near = lookup.at(FACT, {fact.ends[0].key for fact in claims})
        triples = {(fact.ends, fact.text("name")) for fact in claims}
        sentences = {(fact.ends[0].key, fact.text("fact")) for fact in claims}
        for entity, others in near.items():
            for other in others:
                if (other.ends, other.text("name")) in triples or (entity, other.text("fact")) in sentences:
                    yield other


def _states_its_end(fact: Record) -> bool:
    """Tells whether a fact's end is part of what it says, as in "from 2015 to 2018", and no retirement.

    Graphiti leaves such a fact unexpired, or expires it on arrival if it had other facts to compare it with.
    """
    if "expired_at" not in fact.properties:
        return True
    began, ended = (fact.text(name)[:4] for name in ("valid_at", "invalid_at"))
    age = _moment(fact.text("expired_at")) - _moment(fact.text("created_at"))
    return bool(ended) and ended != began and ended in fact.text("fact") and age < _LONGEST_INGESTION_SECONDS


def _successor(fact: Record, candidates: Sequence[Record]) -> str:
    def likeness(other: Record) -> tuple[bool, int, str]:
        return other.text("name") == fact.text("name"), len({*other.ends} & {*fact.ends}), other.key

    ended = _moment(fact.text("invalid_at"))
    starting = [c for c in candidates if c.key != fact.key and _moment(c.text("valid_at")) == ended]
    return max(starting, key=likeness).key if starting else ""
