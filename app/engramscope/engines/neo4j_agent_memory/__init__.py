"""neo4j-agent-memory keeps three sorts of claim: facts, preferences, and relations read from messages.

Dates hide none of them from its searches. Its users are its tenants. Each has preferences, conversations and
traces, and all share the entities, facts and relations.
"""

import hashlib
import time
from collections.abc import Iterator, Sequence

from engramscope.corrections.automatic import Values
from engramscope.engines.projection.engine import (
    EVERY_FIELD,
    Decision,
    Lookup,
    PassageField,
    ProjectedEngine,
    Record,
    Reference,
    Shape,
    time_as_text,
)
from engramscope.engines.protocol import Sample
from engramscope.memory.times import epoch, show_time
from engramscope.memory.values import Properties, Value, as_list, as_text
from engramscope.memory.vocabulary import Kind, LinkType
from engramscope.memory.wording import quoted

_DATED = ("id", "created_at", "valid_from", "valid_until")
_STAMPS = ("created_at", "updated_at")
_SUPERSEDED_BY = "SUPERSEDED_BY"
ENTITY = Shape(
    "Entity",
    Kind.AGENT,
    ("id", "created_at", "name", "canonical_name", "type", "aliases", "surface_keys", "merged_into"),
    text=("name",),
    times=_STAMPS,
)
MESSAGE = Shape(
    "Message",
    Kind.SOURCE,
    ("id", "role", "timestamp"),
    times=("timestamp",),
    link_text=("EXTRACTED_FROM", "context"),
    required={"content": ""},
    is_owned=True,
)
FACT = Shape(
    "Fact",
    Kind.FACT,
    (*_DATED, "subject", "predicate", "object"),
    text=("subject", "predicate", "object"),
    times=_STAMPS,
    references=tuple(Reference(name, LinkType.CONCERNS, ENTITY, "name") for name in ("subject", "object")),
)
PREFERENCE = Shape(
    "Preference",
    Kind.FACT,
    (*_DATED, "category", "preference"),
    text=("preference",),
    times=(*_STAMPS, "valid_from", "valid_until"),
    pointer=_SUPERSEDED_BY,
    is_owned=True,
)
RELATION = Shape(
    "RELATED_TO",
    Kind.FACT,
    (*_DATED, "type", "relation_type", "description", "evidence", "source_message_ids"),
    form="link",
    text=("type", "description", "evidence"),
    quoted="evidence",
    times=_STAMPS,
    references=(Reference("source_message_ids", LinkType.SOURCED_FROM, MESSAGE, "id", is_list=True),),
)
TRACE, STEP, TOOL_CALL = (
    Shape(label, None, ("id",), is_owned=True) for label in ("ReasoningTrace", "ReasoningStep", "ToolCall")
)
USER = Shape("User", None, ("id", "identifier"), text=("identifier",))
_REASONING = {
    TRACE: ("a trace", {"task": "", "outcome": ""}),
    STEP: ("a reasoning step", {"thought": "", "action": "", "observation": ""}),
    TOOL_CALL: ("a tool call", {"arguments": EVERY_FIELD, "result": EVERY_FIELD, "error": ""}),
}
"""This gives each shape of reasoning a noun, and maps its passages to their JSON fields."""
_MARKED = {FACT: "predicate", PREFERENCE: "preference", RELATION: "description"}


class Neo4jAgentMemory(ProjectedEngine):
    name = "neo4j-agent-memory"
    indexes = frozenset({"reasoning_trace_id"})
    shapes = (ENTITY, MESSAGE, FACT, PREFERENCE, RELATION, TRACE, STEP, TOOL_CALL, USER)
    entity = ENTITY
    user = USER
    owning = ("HAS_PREFERENCE", "HAS_CONVERSATION", "HAS_MESSAGE", "HAS_TRACE", "HAS_STEP", "USES_TOOL")
    heir_name = "merged_into"
    key_name = "id"
    validity = ("valid_until", _SUPERSEDED_BY)
    united = ("description",)
    still_recalled = "neo4j-agent-memory returns a retracted claim, marked, if it was kept visible."
    cannot_add = "neo4j-agent-memory must make and embed its own records; send the agent a message instead"
    caveat = "Its MCP tool graph_query can read engramscope's own records, which keep the text."

    def recognises(self, sample: Sample) -> bool:
        signs = (
            ("SchemaMigration", "name", "completed_at"),
            ("Entity", "id", "name", "canonical_name", "type"),
            ("Fact", "id", "subject", "predicate", "object"),
            ("Preference", "id", "category", "preference"),
        )
        if any(len(node) == len(names) for label, *names in signs for node in sample.nodes(label, *names)):
            return True
        return any(sample.nodes("Conversation", "session_id")) and bool(sample.links("FIRST_MESSAGE"))

    def key_of(self, record: Record) -> str:
        """Makes up a key for a relation with no id. The engine gave none up to 0.6, and upgrades add none."""
        if (key := super().key_of(record)) or record.shape is not RELATION:
            return key
        start, end = record.ends
        made = epoch(record.properties.get("created_at"))
        rest = f"{end.native_key} {self.predicate(record.properties)} {made:.3f}"
        return f"{start.native_key}+{hashlib.sha256(rest.encode()).hexdigest()[:12]}"

    def start_of(self, key: str) -> str:
        return key.rpartition("+")[0]

    def predicate(self, link: Properties) -> str:
        return _predicate(link)

    def project(self, record: Record) -> Values:
        get = record.properties.get
        if record.shape is ENTITY:
            return {name: get(name) for name in ("name", "type", "aliases", "created_at")}
        if record.shape is MESSAGE:
            return {"type": "message", "agent_id": get("role"), "created_at": get("timestamp")}
        until = get("valid_until")
        is_over = epoch(until) <= time.time() or _SUPERSEDED_BY in record.properties
        return {
            "content": _text(record),
            "category": get("category"),
            "created_at": get("created_at"),
            "occurred_at": get("valid_from"),
            "valid_until": until,
            "superseded_at": until if is_over else None,
            "superseded_by": get(_SUPERSEDED_BY),
        }

    def predecessors(self, claims: Sequence[Record], lookup: Lookup) -> Iterator[Record]:
        preferences = [claim for claim in claims if claim.shape is PREFERENCE]
        for earlier in lookup.linked(preferences, _SUPERSEDED_BY, "in", PREFERENCE).values():
            yield from earlier

    def can_mark(self, claim: Record) -> bool:
        return claim.shape is not RELATION

    def express(self, record: Record, decision: Decision) -> Values:
        if record.shape is ENTITY:
            return _with_aliases(record, decision.aliases) if decision.aliases else {}
        values: dict[str, Value | None] = {}
        if decision.prefix and (name := _MARKED.get(record.shape)):
            values[name] = (decision.prefix + record.text(name)).strip()
        if decision.prefix and record.shape is PREFERENCE:
            # Within a category, the engine gives a stored preference to whoever states the same one.
            values["category"] = f"{record.text('category')} ({decision.prefix.strip('[] ').lower()})"
        if decision.is_restored:
            values |= dict.fromkeys(self.validity)
        if decision.ended:
            # Only a preference keeps a native time here. On a relation, one crashes get_related_entities.
            until = decision.ended[0]
            values["valid_until"] = until if record.shape is PREFERENCE else time_as_text(until)
        if decision.successor and record.shape is decision.successor.shape is PREFERENCE:
            values[_SUPERSEDED_BY] = self.key_of(decision.successor)
        return values

    def seen(self, record: Record, decision: Decision) -> str:
        if record.shape is RELATION:
            return f"with {decision.prefix.strip()} in the description, which its MCP tools leave out"
        return f"marked {decision.prefix.strip()}"

    def sentences(self, claim: Record) -> list[str]:
        return list(map(str, as_list(claim.properties.get("evidence")))) or [_text(claim)]

    def own_places(self, record: Record) -> Iterator[PassageField]:
        if record.shape is MESSAGE:
            origin = f"from {record.text('role')}, {show_time(epoch(record.properties.get('timestamp')))}"
            yield PassageField(record, "content", f"Message {origin}", is_testimony=True)
            yield PassageField(record, "context", f"Extracts {origin}", EVERY_FIELD, is_testimony=True)
        elif record.shape is ENTITY:
            name = quoted(record.text("name"), 40)
            yield PassageField(record, "description", f"Description of {name}")
            yield PassageField(record, "metadata", f"Context of {name}", "context", is_testimony=True)
        elif record.shape is PREFERENCE:
            title = f"Context of {quoted(record.text('preference'), 40)}"
            yield PassageField(record, "context", title, is_testimony=True)
        elif record.shape in _REASONING:
            noun, fields = _REASONING[record.shape]
            for name, field in fields.items():
                yield PassageField(record, name, f"{name.title()} of {noun}", field, is_testimony=True)

    def is_source_of(self, holder: Record, claim: Record) -> bool:
        """The engine links reasoning to no claim, and a preference to no message, so a quotation must do."""
        return claim.shape is PREFERENCE or holder.shape in (PREFERENCE, *_REASONING)

    def places(self, claims: Sequence[Record], lookup: Lookup) -> Iterator[tuple[Record, PassageField]]:
        entities = _entities(claims, lookup)
        every = [entity for found in entities.values() for entity in found]
        merged = lookup.among(ENTITY, self.heir_name, {entity.key for entity in every})
        mentions = lookup.linked(every, "MENTIONS", "in", MESSAGE)
        sources = {claim.key: as_list(claim.properties.get("source_message_ids")) for claim in claims}
        messages = lookup.by_key({key for keys in sources.values() for key in keys})
        for claim in claims:
            holders = [
                *(messages[key] for key in sources[claim.key] if key in messages),
                *entities[claim.key],
                *(old for old in merged if old.text(self.heir_name) in {e.key for e in entities[claim.key]}),
            ]
            # A fact names no source. The messages that mention all its entities are the likely ones.
            if claim.shape is FACT and (about := [mentions[entity.key] for entity in entities[claim.key]]):
                shared = set.intersection(*({message.key for message in each} for each in about))
                holders += [message for message in about[0] if message.key in shared]
            yield from ((claim, place) for holder in holders for place in self.own_places(holder))

    def kin(self, claims: Sequence[Record], lookup: Lookup) -> Iterator[Record]:
        """A fact and a relation are often the same, and one sentence can be the evidence of several."""
        entities = [entity for found in _entities(claims, lookup).values() for entity in found]
        pairs = {_pair(claim) for claim in claims if claim.shape is not PREFERENCE}
        relations = lookup.at(RELATION, {entity.key for entity in entities})
        facts = lookup.among(FACT, "subject", {name for pair in pairs for name in pair})
        nearby = (*facts, *(relation for found in relations.values() for relation in found))
        yield from (other for other in nearby if _pair(other) in pairs)
        yield from lookup.listing(
            RELATION, "evidence", {s for claim in claims for s in self.sentences(claim)}
        )


def _text(claim: Record) -> str:
    if claim.shape is PREFERENCE:
        return claim.text("preference")
    if claim.shape is FACT:
        return f"{claim.text('subject')} {_spoken(claim.text('predicate'))} {claim.text('object')}"
    start, end = claim.ends
    triple = f"{start.name} {_spoken(_predicate(claim.properties))} {end.name}"
    evidence = as_list(claim.properties.get("evidence"))
    return f"{triple}: {evidence[0]}" if evidence else triple


def _predicate(relation: Properties) -> str:
    return as_text(relation.get("type") or relation.get("relation_type")) or RELATION.label


def _spoken(predicate: str) -> str:
    return predicate.replace("_", " ").lower()


def _pair(claim: Record) -> frozenset[str]:
    return frozenset([end.name for end in claim.ends] or [claim.text("subject"), claim.text("object")])


def _entities(claims: Sequence[Record], lookup: Lookup) -> dict[str, list[Record]]:
    found = lookup.among(ENTITY, "name", {name for claim in claims for name in _pair(claim)})
    named = {entity.text("name"): entity for entity in found}
    return {claim.key: [named[name] for name in sorted(_pair(claim)) if name in named] for claim in claims}


def _with_aliases(entity: Record, more: Sequence[str]) -> Values:
    """Adds aliases where the engine's own merge puts them, so that it still matches the dropped name."""
    aliases = [*map(str, as_list(entity.properties.get("aliases"))), *more]
    forms = filter(None, [entity.text("name"), entity.text("canonical_name"), *aliases])
    keys = "".join(f"{form.lower().replace('|', ' ')}|" for form in forms)
    return {"aliases": aliases, "surface_keys": f"|{keys}"}
