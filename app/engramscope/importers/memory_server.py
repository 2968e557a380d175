"""Reads files of the MCP reference memory server and its forks. Observations and relations become claims."""

from collections.abc import Iterable, Iterator
from typing import Any

from engramscope.importers.editable import CONTESTED
from engramscope.importers.file_sources import Telling, file_sourcing
from engramscope.importers.ids import comparable, id_of_entity, minted_id
from engramscope.importers.json_stream import JsonRecord
from engramscope.importers.properties import Malformed, named, read_text
from engramscope.importers.reading import Reading, some_of
from engramscope.importers.table.columns import AUTHOR_SPELLINGS, TIME_SPELLINGS, folded
from engramscope.importers.table.dates import certain_time
from engramscope.memory.mint import Mint
from engramscope.memory.records import POSITION, UNDATED, Link, Node
from engramscope.memory.values import Typed, Value
from engramscope.memory.vocabulary import Kind, LinkType
from engramscope.memory.wording import encodable, quoted

_SPELLINGS = {
    "name": ("name", "entityname", "entity"),
    "entityType": ("entitytype", "type", "category"),
    "observations": ("observations", "contents", "facts"),
    "observation": ("content", "text", "observation", "value", "fact"),
    "from": ("from", "fromentity", "source", "sourceentity", "subject"),
    "to": ("to", "toentity", "target", "targetentity", "object"),
    "relationType": ("relationtype", "relationshiptype", "relation", "relationship", "predicate", "type"),
    "time": TIME_SPELLINGS,
    "author": AUTHOR_SPELLINGS,
    "successor": ("supersededby",),
    "deleted": ("deleted", "isdeleted", "deletedat"),
}
_SORTS = ("entity", "relation", "observation")
_MEMBERS = {"entities": "entity", **dict.fromkeys(("relations", "relationships", "edges"), "relation")}
_TYPES = {
    **dict.fromkeys(("person", "user", "human", "people"), (Kind.AGENT, "person")),
    **dict.fromkeys(("organization", "organisation", "company", "team"), (Kind.AGENT, "organization")),
    **dict.fromkeys(("ai_agent", "agent", "assistant"), (Kind.AGENT, "ai_agent")),
    **{name: (Kind.ARTIFACT, name) for name in ("document", "file", "recording", "physical_object")},
}
ORIGIN = "MCP memory server"


class Fields:
    """Reads one object's fields, however its keys are spelled. What nobody takes stays in `unused`."""

    def __init__(self, found: dict[str, Any], member: str = "") -> None:
        self.unused = (
            {**found, **found["data"], "data": None} if isinstance(found.get("data"), dict) else {**found}
        )
        self.sort = _MEMBERS.get(member, "")
        for key, value in found.items():
            if folded(key) in ("type", "kind", "recordtype") and folded(str(value)) in _SORTS:
                self.sort = folded(self.unused.pop(key))
                break
        self._keys = {folded(key): key for key, value in self.unused.items() if value is not None}

    def has(self, field: str) -> bool:
        return any(spelling in self._keys for spelling in _SPELLINGS[field])

    def key(self, field: str) -> str:
        """Returns the key that this object uses for the field, or "" if it lacks the field."""
        return next((self._keys[each] for each in _SPELLINGS[field] if each in self._keys), "")

    def take(self, field: str) -> Any:
        return self.unused.pop(self.key(field), None)

    def fate(self) -> tuple[bool, bool]:
        """Tells whether a fork has marked the observation as superseded, and whether as deleted."""
        return bool(self.take("successor")), self.take("deleted") not in (None, False, "", "false")

    def text(self, field: str) -> str:
        if not (text := read_text(self.take(field), f"`{field}`").strip()):
            raise Malformed(f"`{field}` is empty")
        return text

    @property
    def is_relation(self) -> bool:
        # What the server's read_graph tool returns has no `type`.
        is_implied = "relationtype" in self._keys or ("from" in self._keys and not self.has("observation"))
        return self.has("from") and self.has("to") and (self.sort == "relation" or is_implied)

    @property
    def is_entity(self) -> bool:
        is_implied = self.has("observations") or ("entitytype" in self._keys and not self.has("observation"))
        return self.has("name") and (self.sort == "entity" or is_implied)


def is_record(record: JsonRecord) -> bool:
    if not isinstance(record.value, dict):
        return False
    fields = Fields(record.value, record.member)
    return fields.is_entity or (fields.is_relation and fields.has("relationType"))


def read_memory(records: Iterable[JsonRecord], reading: Reading) -> Iterator[Node | Link]:
    memory = _Memory(reading)
    for record in records:
        try:
            yield from memory.read(record)
        except Malformed as error:
            reading.bad_record(record.place, error)
    # These come last, as a relation may precede its entities, and the claims tell which file this is.
    yield from memory.relations()
    yield from file_sourcing(memory.claims, memory.entity_types.keys(), ORIGIN, reading)


def claim_content(parts: list[str]) -> str:
    """Makes a claim's text. An observation such as "Speaks Spanish" is given its entity's name."""
    name, text, *end = parts
    return f"{name} {text.replace('_', ' ')} {end[0]}" if end else f"{name}: {text}"


class _Memory:
    def __init__(self, reading: Reading) -> None:
        self._reading, self._mint = reading, Mint(reading.stamp)
        self.entity_types: dict[str, str] = {}
        self._relations: list[tuple[list[str], Typed | None, str]] = []
        self.claims: dict[str, Telling] = {}

    def read(self, record: JsonRecord) -> Iterator[Node | Link]:
        found = record.value if isinstance(record.value, dict) else {}
        fields = Fields(found, record.member)
        if fields.is_entity or fields.sort in ("entity", "observation"):
            yield from self._entity(fields, record)
        elif fields.is_relation or fields.sort == "relation":
            parts = [fields.text(name) for name in ("from", "relationType", "to")]
            self._relations.append((parts, *self._time_and_author(fields)))
        elif record.member:
            self._reading.leave_out(record.member)
            return
        elif record.is_marker or (
            "version" in found and not (fields.has("name") or fields.has("observation"))
        ):
            return
        else:
            raise Malformed("it has no `type` of entity or relation")
        self._leave_out(fields)

    def _leave_out(self, fields: Fields) -> None:
        self._reading.leave_out(*sorted(key for key, value in fields.unused.items() if value is not None))

    def _time_and_author(self, fields: Fields) -> tuple[Typed | None, str]:
        """Reads when and by whom an observation was made."""
        given, author = fields.take("time"), named(fields.take("author"))
        if isinstance(fields.unused.get("metadata"), dict):
            inner = Fields(fields.unused.pop("metadata"))
            given, author = given or inner.take("time"), author or named(inner.take("author"))
            self._leave_out(inner)
        time = certain_time(str(given)) if given else None
        if given and not time:
            where = f"{quoted(encodable(str(given)))} in {self._reading.name}"
            self._reading.warnings.append(f"The time {where} is unclear, and was left out.")
        return time, read_text(str(author or ""), "the author").strip()

    def _entity(self, fields: Fields, record: JsonRecord) -> Iterator[Node | Link]:
        name, given = fields.text("name"), read_text(fields.take("entityType") or "", "`entityType`")
        key, (time, author) = id_of_entity(ORIGIN, name), self._time_and_author(fields)
        observations = fields.take("observation" if fields.sort == "observation" else "observations") or []
        if key not in self.entity_types:
            self.entity_types[key] = given
            kind, type_ = _TYPES.get(given.strip().lower(), (Kind.AGENT, "system"))
            yield self._mint.node(
                key, kind, name=name, type=type_, entity_type=given or None, created_at=time
            )
        elif given and self.entity_types[key] != given:
            self._reading.skipped.append(
                f"The type {quoted(given)} was left out, because {quoted(name)} already has another."
            )
        for place, each in enumerate(observations if isinstance(observations, list) else [observations], 1):
            own = Fields(each if isinstance(each, dict) else {"text": each})
            try:
                text = read_text(own.take("observation"), f"observation {place:,} of {quoted(name)}").strip()
                own_time, own_author = self._time_and_author(own)
            except Malformed as error:
                self._reading.bad_record(record.place, error, "The observation")
                continue
            state: dict[str, Value | None] = {POSITION: len(self.claims)}
            is_superseded, is_deleted = own.fate()
            if is_superseded:
                state["superseded_at"] = self._reading.stamp
            if is_deleted:
                state["status"] = "retracted"
            self._leave_out(own)
            if text:
                stated = own_time or time, own_author or author
                yield from self._claim([name, text], [key], stated, **state)

    def relations(self) -> Iterator[Node | Link]:
        missing: dict[str, None] = {}
        for (start, verb, end), time, author in self._relations:
            keys = {name: id_of_entity(ORIGIN, name) for name in (start, end)}
            missing.update({name: None for name, key in keys.items() if key not in self.entity_types})
            subjects = [key for key in dict.fromkeys(keys.values()) if key in self.entity_types]
            type_ = verb.removeprefix(CONTESTED)
            yield from self._claim([start, verb, end], subjects, (time, author), relation_type=type_)
        if missing:
            self._reading.warnings.append(
                f"Relations in {self._reading.name} name {some_of(list(missing))}, for which it has no "
                "entity; their claims were kept."
            )

    def _claim(
        self,
        parts: list[str],
        subjects: list[str],
        stated: tuple[Typed | None, str],
        **more: Value | None,
    ) -> Iterator[Node | Link]:
        if parts[1].startswith(CONTESTED):
            parts[1] = parts[1].removeprefix(CONTESTED)
            more.setdefault("status", "contested")
        key = minted_id("claim", ORIGIN, *map(comparable, parts))
        if key not in self.claims:
            self.claims[key] = Telling(key, *stated)
            more[UNDATED] = None if stated[0] else True
            yield self._mint.node(key, Kind.FACT, content=claim_content(parts), ingested_at=stated[0], **more)
            yield from (self._mint.link(key, LinkType.CONCERNS, subject) for subject in subjects)
