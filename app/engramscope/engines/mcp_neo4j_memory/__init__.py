"""mcp-neo4j-memory keeps entities with lists of observations, and bare relationships between them.

Nothing has an id, a time or a source. A claim's key is therefore made from its entity and its words.
"""

import hashlib
import json
from collections.abc import Iterator, Sequence

from engramscope.corrections.automatic import Values
from engramscope.engines.projection.engine import Decision, Lookup, ProjectedEngine, Record, Shape
from engramscope.engines.protocol import Sample
from engramscope.memory.text import fold
from engramscope.memory.values import Value
from engramscope.memory.vocabulary import Kind

ENTITY = Shape("Memory", Kind.AGENT, ("name", "type"), text=("name",), required={"type": "unknown"})
OBSERVATION = Shape("Memory", Kind.FACT, ("observations",), form="item", text=("observations",))
RELATIONSHIP = Shape("", Kind.FACT, (), form="link")


class McpNeo4jMemory(ProjectedEngine):
    name = "mcp-neo4j-memory"
    indexes = frozenset({"search"})
    shapes = (ENTITY, OBSERVATION, RELATIONSHIP)
    entity = ENTITY
    key_name = "name"
    is_keyed = False
    still_recalled = "mcp-neo4j-memory returns a retracted observation, marked, if it was kept visible."
    cannot_add = "it has no place for sources, kinds or times; ask the agent to remember it instead"

    def recognises(self, sample: Sample) -> bool:
        found = sample.nodes("Memory", "id", "name", "observations")
        return any(node.keys() == {"name", "observations"} for node in found)

    def key_of(self, record: Record) -> str:
        if record.shape is ENTITY:
            return super().key_of(record)
        said = [record.label, *(end.native_key for end in record.ends), record.text("observations")]
        return hashlib.sha256(json.dumps(said).encode()).hexdigest()[:32]

    def project(self, record: Record) -> Values:
        if record.shape is ENTITY:
            return record.properties
        if record.shape is OBSERVATION:
            return {"content": record.text("observations")}
        start, end = record.ends
        words = record.label.replace("_", " ").lower()
        return {"content": f"{start.name} {words} {end.name}", "predicate": record.label}

    def derived(self, records: Sequence[Record], name: str, lookup: Lookup) -> Iterator[tuple[Record, Value]]:
        """Recovers an entity's type from its second label."""
        for record in records if name == "type" else ():
            if types := lookup.labels(record) - {ENTITY.label}:
                yield record, min(types)

    def can_mark(self, claim: Record) -> bool:
        return claim.shape is OBSERVATION

    def express(self, record: Record, decision: Decision) -> Values:
        if record.shape is OBSERVATION:
            return {"observations": decision.prefix + record.text("observations")}
        return {}

    def seen(self, record: Record, decision: Decision) -> str:
        if record.shape is OBSERVATION:
            return f"marked {decision.prefix.strip()}"
        return "unmarked, since a relationship has no room for a mark"

    def kin(self, claims: Sequence[Record], lookup: Lookup) -> Iterator[Record]:
        """Agents often store a fact twice: as an observation, and as a relationship to an entity it names."""
        entities = {end.key for claim in claims for end in claim.ends}
        observations, relationships = (lookup.at(shape, entities) for shape in (OBSERVATION, RELATIONSHIP))
        # A merge of entities can leave two claims that are stored alike.
        keys = set(map(self.key_of, claims))
        for near in (*observations.values(), *relationships.values()):
            yield from (other for other in near if self.key_of(other) in keys)
        for claim in claims:
            for end in claim.ends:
                if claim.shape is OBSERVATION:
                    yield from (other for other in relationships[end.key] if _names_other_end(claim, other))
                else:
                    yield from (other for other in observations[end.key] if _names_other_end(other, claim))


def _names_other_end(observation: Record, relationship: Record) -> bool:
    others = set(relationship.ends) - set(observation.ends)
    return any(fold(end.name) in fold(observation.text("observations")) for end in others)
