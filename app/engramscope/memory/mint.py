"""Makes new nodes and links, with the properties that EngraMCP requires of each kind."""

from engramscope.memory.own_records import RECORD_LABEL, record_key
from engramscope.memory.records import Link, Node, updated
from engramscope.memory.values import Properties, Typed, Value, as_text
from engramscope.memory.vocabulary import Family, Kind, LinkType, Status


class Mint:
    def __init__(self, stamp: Typed) -> None:
        self._stamp = stamp

    def node(self, key: str, kind: Kind, /, **properties: Value | None) -> Node:
        usual: dict[str, Value] = {"id": key, "created_at": self._stamp, "updated_at": self._stamp}
        if kind.family is not Family.ENTITY:
            usual["ingested_at"] = self._stamp
        if kind.family is Family.CLAIM:
            usual["status"] = str(Status.ACTIVE)
        if kind is Kind.AGENT:
            usual["aliases"] = []
        return Node(key, kind.labels, {**usual, **updated({}, properties)})

    def record(self, kind: str, about: str, words: str, /, **properties: Value | None) -> Node:
        key = record_key(kind, about)
        usual: dict[str, Value] = {"id": key, "record": kind, "name": words, "created_at": self._stamp}
        return Node(key, frozenset([RECORD_LABEL]), updated(usual, properties))

    def link(self, start: str, type_: LinkType, end: str, /, **properties: Value | None) -> Link:
        return Link(start, type_.name, end, updated({"created_at": self._stamp}, properties))

    def sourcing(
        self, claim: str, source: str, credibility: int, at: Typed | None = None, method: str = "direct_input"
    ) -> Link:
        return self.link(
            claim,
            LinkType.SOURCED_FROM,
            source,
            credibility=str(credibility),
            extracted_at=at or self._stamp,
            extraction_method=method,
        )


def given_type(entity: Properties) -> str:
    """Returns the entity's own type, not the "system" that an import stores because EngraMCP needs one."""
    first_id = as_text(entity.get("split_from") or entity.get("id"))
    is_imported = first_id.startswith("entity_") and "reclassify_history" not in entity
    return as_text(entity.get("entity_type" if is_imported and entity.get("type") == "system" else "type"))
