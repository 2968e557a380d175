"""Reads an engine's records as canonical nodes and links. A node's handle is its key."""

from collections import defaultdict, deque
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from engramscope.corrections.automatic import SUPERSESSION_PROPERTIES
from engramscope.corrections.changes import Changes
from engramscope.corrections.forecast import Leftover
from engramscope.engines.projection.edits import native_differences
from engramscope.engines.projection.engine import Record, Reference, Shape
from engramscope.engines.projection.excerpts import excerpts_of, leftovers_of
from engramscope.engines.projection.repairs import lost_properties, undone_corrections
from engramscope.engines.projection.shadows import ENGINE_RECORDS, as_row
from engramscope.engines.projection.view import NativeView
from engramscope.engines.protocol import Excerpt
from engramscope.memory.journal import Entry
from engramscope.memory.own_records import RECORD_KEY_PREFIX, RECORD_LABEL
from engramscope.memory.progress import Progress, batched
from engramscope.memory.records import FALLEN_SUCCESSOR, Link, LinkTable, Node, updated
from engramscope.memory.text import fold
from engramscope.memory.times import TIME_PROPERTIES, parse_time
from engramscope.memory.values import Properties, Value, as_list, as_text
from engramscope.memory.vocabulary import Kind, LinkType
from engramscope.memory.wording import counted
from engramscope.stores.protocol import Direction, Handle, StoredLink, StoredNode
from engramscope.stores.selection import Selection

ROLES: tuple[Properties, ...] = ({"role": "subject"}, {"role": "object"})
"""The CONCERNS links to a record's first and second end have these properties."""
_CONCERNS = LinkType.CONCERNS.name
_PROJECTED_LINKS = {_CONCERNS, LinkType.SOURCED_FROM.name}
_Link = tuple[str, str, str, Properties]
"""A link is its start, label, end and properties."""
_LABELS = {kind: kind.labels for kind in Kind}
_NOTHING: Properties = {}
_BATCH = 2000


@dataclass
class Miscount:
    """Holds the difference between the counts of the last full reading and their quick estimate.

    References can dangle, so only reading tells how many links there are. With this correction `count` is
    exact after a load, and differs from it once the agent has added or removed anything.
    """

    nodes: int = 0
    links: int = 0


class ProjectedReader:
    def __init__(self, view: NativeView, miscount: Miscount | None = None) -> None:
        self.view, self._miscount = view, miscount or Miscount()
        self._native, self._engine = view.native, view.engine
        self._shapes = [shape for shape in view.engine.shapes if shape.kind is not None]
        self._tables: list[LinkTable] | None = None
        native = view.native
        self.entries, self.entry, self.entry_body = native.entries, native.entry, native.entry_body
        self.may_have_property = native.may_have_property

    def count(self) -> tuple[int, int]:
        nodes, links = self._estimate
        return nodes + self._miscount.nodes, links + self._miscount.links

    @cached_property
    def _estimate(self) -> tuple[int, int]:
        view = self.view
        nodes, links = len(self.own_records()), 0
        for shape in self._shapes:
            records = view.tally(shape)
            nodes += records
            links += records * {"node": 0, "item": 1, "link": 2}[shape.form]
        return nodes, links + sum(len(each.links) - len(each.unlinked) for each in view.shadows.values())

    def scan_nodes(self, names: Sequence[str] | None = None) -> Iterator[StoredNode]:
        """Yields every node, and notes the links on the way so that a load reads each record once."""
        estimate, tables, retired = self._estimate, [], []
        keys: set[str] = set()
        merged = self.view.merges.heirs
        for shape in self._shapes:
            for records in batched((r for r in self.view.scan(shape) if r.key not in merged), _BATCH):
                tables.append(LinkTable.of(self.links_of(records)))
                keys.update(record.key for record in records)
                for record in records:
                    projected = self._projected(record)
                    if "superseded_at" in projected:
                        retired.append(record)
                    else:
                        yield self.corrected(record, projected if names else _typed(projected))
        # Their successors take further queries, which have to wait for the end of the scan.
        successors = self._engine.successors(retired, self.view) if retired else {}
        for record in retired:
            projected = self._projected(record, successors.get(record.key))
            yield self.corrected(record, projected if names else _typed(projected))
        yield from (own := self.own_records())
        links = sum(end in keys for table in tables for end in table.ends)
        self._tables = tables
        self._miscount.nodes, self._miscount.links = len(keys) + len(own) - estimate[0], links - estimate[1]

    def link_tables(self, labels: Sequence[str] = ()) -> Iterator[LinkTable]:
        if self._tables is not None and not labels:
            return iter(self._tables)
        starts = [key for key, shadow in self.view.shadows.items() if shadow.links]
        if not labels or not _PROJECTED_LINKS.isdisjoint(labels):
            starts = [record.key for shape in self._shapes for record in self.view.scan(shape)]
        return iter([LinkTable.of([link[1:] for link in self.links(starts, "out", labels)])])

    def links_from(self, handles: Collection[Handle]) -> LinkTable:
        return LinkTable.of([link[1:] for link in self.links(handles, "out")])

    def own_records(self, kind: str | None = None) -> list[StoredNode]:
        if kind:
            return _by_id(self._native.own_records(kind))
        # The records about the engine's own are large, and are no part of the canonical memory.
        every = self._native.select_nodes(Selection(RECORD_LABEL, ("id", "record")))
        handles = [each.handle for each in every if each.properties.get("record") not in ENGINE_RECORDS]
        return _by_id(self._native.nodes(handles))

    def find(self, ids: Collection[str]) -> list[tuple[str, Handle]]:
        found = [*self._records(ids), *(record.handle for record in self._own(ids))]
        return [(key, key) for key in found]

    def nodes(self, handles: Collection[Handle], names: Sequence[str] | None = None) -> list[StoredNode]:
        return self._nodes_of(list(self._records(handles).values())) + self._own(handles)

    def links(
        self,
        handles: Collection[Handle],
        direction: Direction,
        labels: Sequence[str] = (),
        known: Collection[Handle] = (),
        names: Sequence[str] | None = None,
    ) -> list[StoredLink]:
        wanted, is_projected = set(handles), not labels or not _PROJECTED_LINKS.isdisjoint(labels)
        if direction == "out":
            starts = self._records(wanted if is_projected else wanted & self.view.shadows.keys())
        else:
            shadows = self.view.shadows.items()
            starts = self._records([k for k, each in shadows if any(row[1] in wanted for row in each.links)])
            if is_projected:
                starts |= {record.key: record for record in self._referring(wanted, labels)}
        return self._stored(
            link
            for link in self.links_of(list(starts.values()))
            if (not labels or link[1] in labels) and (direction == "out" or link[2] in wanted)
        )

    def neighbours(
        self,
        handles: Collection[Handle],
        direction: Direction,
        labels: Sequence[str],
        most: int | None = None,
    ) -> list[Handle]:
        links = self.links(handles, direction, labels)
        return list(dict.fromkeys(link.end if direction == "out" else link.start for link in links))[:most]

    def neighbours_among(
        self, handles: Collection[Handle], ids: Collection[str], others: Collection[Handle]
    ) -> list[Handle]:
        near = {*self.neighbours(handles, "out", ()), *self.neighbours(handles, "in", ())}
        return [key for key in near if key in ids or key in others]

    def search(self, words: Sequence[str], most: int, progress: Progress) -> list[Handle]:
        found: list[Handle] = []
        for done, shape in enumerate(self._shapes):
            progress("Searching the database", done / len(self._shapes))
            if not self._engine.is_keyed:
                texts = ((r.key, fold(self.uncorrected(r).text)) for r in self.view.scan(shape))
                found += [key for key, text in texts if all(word in text for word in words)]
            elif shape.text:
                wanted = Selection(words=(shape.text, words), most=most)
                found += [record.key for record in self.view.select(shape, wanted)]
        return found[:most]

    def latest(self, most: int) -> list[Handle]:
        claims = [shape for shape in self._shapes if shape.kind not in (Kind.AGENT, Kind.SOURCE)]
        newest = (self.view.select(s, Selection(newest=next(iter(s.times), ""), most=most)) for s in claims)
        records = [record for found in newest for record in found]
        records.sort(key=lambda record: as_text(self._projected(record).get("created_at")), reverse=True)
        return [record.key for record in records[:most]]

    def having(self, name: str) -> list[Handle]:
        """Looks only at what analysts wrote, such as merges and verdicts, and not at the engine's values."""
        shadows = self.view.shadows.items()
        return list(self._records([key for key, each in shadows if each.values.get(name) is not None]))

    def superseded_by(self, keys: Collection[str]) -> list[str]:
        decided = [
            key
            for key, shadow in self.view.shadows.items()
            if any(shadow.values.get(name) in keys for name in ("superseded_by", FALLEN_SUCCESSOR))
        ]
        retired = self._engine.predecessors(list(self._records(keys).values()), self.view)
        candidates = self._records(decided) | {record.key: record for record in retired}
        nodes = (Node(*stored) for stored in self._nodes_of(list(candidates.values())))
        return [node.key for node in nodes if node.successor in keys]

    def excerpts(self, key: str) -> list[Excerpt]:
        return excerpts_of(self.view, key)

    def leftovers(self, keys: Collection[str] | None = None) -> list[Leftover]:
        return leftovers_of(self.view, keys)

    def lost_properties(self, keys: Collection[str]) -> dict[str, list[str]]:
        return lost_properties(self.view, keys)

    def undone_corrections(self) -> set[str]:
        view = NativeView(self._native, self._engine, self.view.tenant, self.view.cache, for_a_step=True)
        return undone_corrections(view)

    def unshown(self) -> list[str]:
        for shape in self._shapes:
            deque(self.view.scan(shape), maxlen=0)
        key = f"`{self._engine.key_name}`"
        return [
            f"{counted(len(found), f'{shape.label} {shape.form}'.strip())} cannot be shown, for lack of "
            + (key if shape.form == "node" else f"an entity with {key} at each end, or of an id")
            for shape, found in self.view.unreadable.items()
        ]

    def native_differences(self, entry: Entry) -> list[str]:
        written = Changes.from_body(self.entry_body(entry.id)).native
        return native_differences(self._native, self._engine, written) if written else []

    def uncorrected(self, record: Record, successor: str | None = None) -> Node:
        """Returns the node that the record would be had nobody corrected it."""
        return Node(record.key, _labels(record.shape), _typed(self._projected(record, successor)))

    def all_uncorrected(self, records: Sequence[Record]) -> dict[str, Node]:
        retired = [record for record in records if "superseded_at" in self._projected(record)]
        successors = self._engine.successors(retired, self.view) if retired else {}
        return {record.key: self.uncorrected(record, successors.get(record.key)) for record in records}

    def projected_links(self, records: Sequence[Record]) -> Iterator[_Link]:
        """Yields the links that follow from the engine's own records. An end may not exist."""
        heirs = self.view.merges.heirs
        for record in records:
            for end, role in zip(record.ends, ROLES, strict=False):
                yield record.key, _CONCERNS, heirs.get(end.key, end.key), role
        for shape in dict.fromkeys(record.shape for record in records):
            for reference in shape.references:
                yield from self._referenced([r for r in records if r.shape is shape], reference)

    def links_of(self, records: Sequence[Record]) -> list[_Link]:
        """Returns the records' links, with those that analysts added and without those that they removed."""
        shadows = self.view.shadows
        links = [
            link
            for link in self.projected_links(records)
            if link[0] not in shadows or as_row(Link(*link)) not in shadows[link[0]].unlinked
        ]
        for key in (record.key for record in records if record.key in shadows):
            links += [(key, label, end, properties) for label, end, properties in shadows[key].links]
        return links

    def _referenced(self, records: Sequence[Record], reference: Reference) -> Iterator[_Link]:
        label = reference.link.name
        pairs = [
            (r.key, str(v)) for r in records for v in dict.fromkeys(as_list(r.properties.get(reference.name)))
        ]
        if reference.by == self._engine.key_name:
            return ((key, label, value, _NOTHING) for key, value in pairs)
        targets: defaultdict[str, dict[str, None]] = defaultdict(dict)
        for target in self.view.among(reference.target, reference.by, {value for _, value in pairs}):
            targets[target.text(reference.by)][self.view.merges.heirs.get(target.key, target.key)] = None
        return ((key, label, end, {"role": reference.name}) for key, value in pairs for end in targets[value])

    def _referring(self, keys: Collection[str], labels: Sequence[str]) -> Iterator[Record]:
        merged = [key for key, heir in self.view.merges.heirs.items() if heir in keys]
        targets = (self._records(keys) | self.view.by_key(merged)).values()
        entities = {target.key for target in targets if target.shape is self._engine.entity}
        for shape in self._shapes:
            if shape.form != "node" and (not labels or _CONCERNS in labels):
                yield from (record for found in self.view.at(shape, entities).values() for record in found)
            for each in shape.references:
                if not labels or each.link.name in labels:
                    values = {target.text(each.by) for target in targets if target.shape is each.target}
                    find = self.view.listing if each.is_list else self.view.among
                    yield from find(shape, each.name, values)

    def _stored(self, links: Iterable[_Link]) -> list[StoredLink]:
        routes = defaultdict(list)
        for start, label, end, properties in links:
            routes[start, label, end].append(properties)
        existing = self._records({end for _, _, end in routes})
        return [
            StoredLink("\n".join([*route, str(number)]), *route, properties)
            for route, parallel in routes.items()
            if route[2] in existing
            for number, properties in enumerate(parallel)
        ]

    def _records(self, keys: Collection[str]) -> dict[str, Record]:
        found = self.view.by_key([key for key in keys if not key.startswith(RECORD_KEY_PREFIX)])
        merged = self.view.merges.heirs
        return {key: r for key, r in found.items() if r.shape.kind is not None and key not in merged}

    def _own(self, keys: Collection[str]) -> list[StoredNode]:
        wanted = [key for key in keys if key.startswith(RECORD_KEY_PREFIX)]
        found = self._native.nodes([handle for _, handle in self._native.find(wanted)])
        return _by_id(each for each in found if each.properties.get("record") not in ENGINE_RECORDS)

    def _nodes_of(self, records: Sequence[Record]) -> list[StoredNode]:
        nodes = self.all_uncorrected(records)
        return [self.corrected(record, nodes[record.key].properties) for record in records]

    def _projected(self, record: Record, successor: str | None = None) -> dict[str, Value]:
        projected = self._engine.project(record)
        properties = {name: value for name, value in projected.items() if value is not None}
        properties["id"] = record.key
        if record.users:
            properties["group_id"] = ", ".join(self.view.users.affected(record))
        properties = self._without_others_words(record, properties)
        if successor:
            properties["superseded_by"] = successor
        if "superseded_at" in properties or "superseded_by" in properties:
            properties["retired_by"] = self._engine.name
        return properties

    def corrected(self, record: Record, properties: Properties) -> StoredNode:
        if shadow := self.view.shadows.get(record.key):
            values = shadow.values
            # An analyst's restoring of a claim must not hide that the engine has retired it once more.
            if shadow.is_retired_again(record.properties, self._engine.validity):
                values = {
                    name: value
                    for name, value in values.items()
                    if name not in SUPERSESSION_PROPERTIES or (value is not None and name != FALLEN_SUCCESSOR)
                }
            properties = self._without_others_words(record, updated(properties, values))
        return StoredNode(record.key, _labels(record.shape), properties)

    def _without_others_words(self, record: Record, properties: dict[str, Value]) -> dict[str, Value]:
        """Takes out of a shared claim's text what it quotes from another user's message."""
        for words in self.view.users.others_words(record):
            for name in {"content", "withheld_content"}.intersection(properties):
                properties[name] = as_text(properties[name]).removesuffix(f": {words}")
        return properties


def _labels(shape: Shape) -> frozenset[str]:
    return _LABELS[Kind.UNKNOWN if shape.kind is None else shape.kind]


def _by_id(records: Iterable[StoredNode]) -> list[StoredNode]:
    return [record._replace(handle=as_text(record.properties.get("id"))) for record in records]


def _typed(properties: Properties) -> Properties:
    return {
        name: (parse_time(value) or value) if name in TIME_PROPERTIES and isinstance(value, str) else value
        for name, value in properties.items()
    }
