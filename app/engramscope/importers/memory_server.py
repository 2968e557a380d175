"""The file of the MCP reference memory server. Its observations and relations become claims."""

from collections.abc import Iterable, Iterator
from typing import Any

from engramscope.importers.ids import comparable, minted_id
from engramscope.importers.properties import Malformed, read_text
from engramscope.importers.reading import Reading, some_of
from engramscope.memory.mint import Mint
from engramscope.memory.rating import UNJUDGED
from engramscope.memory.records import Link, Node
from engramscope.memory.values import Value
from engramscope.memory.vocabulary import Kind, LinkType
from engramscope.memory.wording import quoted

_ENTITY, _RELATION = ("name", "entityType", "observations"), ("from", "relationType", "to")
_TYPES = {
    **dict.fromkeys(("person", "user", "human", "people"), (Kind.AGENT, "person")),
    **dict.fromkeys(("organization", "organisation", "company", "team"), (Kind.AGENT, "organization")),
    **dict.fromkeys(("ai_agent", "agent", "assistant"), (Kind.AGENT, "ai_agent")),
    **{name: (Kind.ARTIFACT, name) for name in ("document", "file", "recording", "physical_object")},
}
_ORIGIN = "MCP memory server"


def is_record(found: object) -> bool:
    return _type_of(found) is not None


def _type_of(found: object) -> str | None:
    if not isinstance(found, dict):
        return None
    # What the server's read_graph tool returns has no `type`.
    implied = "entity" if "entityType" in found else "relation" if "relationType" in found else None
    given = found.get("type", implied)
    return str(given) if given in ("entity", "relation") else None


def read_memory(records: Iterable[Any], reading: Reading) -> Iterator[Node | Link]:
    memory = _Memory(reading)
    yield memory.source
    relations: list[list[str]] = []
    for found in records:
        if (type_ := _type_of(found)) is None:
            raise Malformed("it has no `type` of entity or relation")
        reading.leave_out(*sorted(found.keys() - {"type", *(_ENTITY if type_ == "entity" else _RELATION)}))
        if type_ == "entity":
            yield from memory.entity(found)
        else:
            relations.append([_filled(found, name) for name in _RELATION])
    # Last, because a relation may come before its entities.
    for relation in relations:
        yield from memory.relation(*relation)
    if memory.missing:
        reading.warnings.append(
            f"Relations in {reading.name} name {some_of(list(memory.missing))}, for which it has no entity; "
            "their claims were kept."
        )


def _filled(found: dict[str, Any], name: str) -> str:
    if not (text := read_text(found.get(name), f"`{name}`").strip()):
        raise Malformed(f"`{name}` is empty")
    return text


def _entity_id(name: str) -> str:
    return minted_id("entity", _ORIGIN, comparable(name))


class _Memory:
    def __init__(self, reading: Reading) -> None:
        self._reading, self._mint = reading, Mint(reading.stamp)
        self._entity_types: dict[str, str] = {}
        self._claims: set[str] = set()
        self.missing: dict[str, None] = {}
        # The shared ref keeps two copies of one file from corroborating each other.
        self.source = self._mint.node(
            minted_id("source", _ORIGIN, reading.name),
            Kind.SOURCE,
            type="file",
            reliability="F",
            citation=reading.name,
            ref=_ORIGIN,
        )

    def entity(self, found: dict[str, Any]) -> Iterator[Node | Link]:
        name, given = _filled(found, "name"), read_text(found.get("entityType") or "", "`entityType`")
        key, observations = _entity_id(name), found.get("observations") or []
        if key not in self._entity_types:
            self._entity_types[key] = given
            kind, type_ = _TYPES.get(given.strip().lower(), (Kind.AGENT, "system"))
            yield self._mint.node(key, kind, name=name, type=type_, entity_type=given or None)
        elif self._entity_types[key] != given:
            self._reading.skipped.append(
                f"The type {quoted(given)} was left out, because {quoted(name)} already has another."
            )
        for each in observations if isinstance(observations, list) else [observations]:
            if text := read_text(each, "an observation").strip():
                # An observation has no subject of its own: "Speaks Spanish".
                yield from self._claim(f"{name}: {text}", (name, text), [key])

    def relation(self, start: str, verb: str, end: str) -> Iterator[Node | Link]:
        keys = {name: _entity_id(name) for name in (start, end)}
        self.missing.update({name: None for name, key in keys.items() if key not in self._entity_types})
        subjects = [key for key in dict.fromkeys(keys.values()) if key in self._entity_types]
        content = f"{start} {verb.replace('_', ' ')} {end}"
        yield from self._claim(content, (start, verb, end), subjects, relation_type=verb)

    def _claim(
        self, content: str, parts: tuple[str, ...], subjects: list[str], **more: Value
    ) -> Iterator[Node | Link]:
        key = minted_id("claim", _ORIGIN, *map(comparable, parts))
        if key not in self._claims:
            self._claims.add(key)
            yield self._mint.node(key, Kind.FACT, content=content, **more)
            yield self._mint.sourcing(key, self.source.key, UNJUDGED)
            yield from (self._mint.link(key, LinkType.CONCERNS, subject) for subject in subjects)
