"""Reads an engine's records as they would be had nobody corrected them, within one transaction."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence, Set
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import count
from sys import intern

from engramscope.engines.keys import ends_of, native_keys
from engramscope.engines.projection.engine import End, ProjectedEngine, Record, Shape
from engramscope.engines.projection.engine_merges import EngineMerges
from engramscope.engines.projection.shadows import SHADOW, OwnRecords, Shadow
from engramscope.engines.projection.users import Users
from engramscope.engines.projection.write_backs import RetiredAgain, WriteBacks
from engramscope.memory.records import TAKEN_KEY_SUFFIX
from engramscope.memory.values import Properties, as_list, as_text
from engramscope.stores.protocol import Direction, Handle, Reader, StoredLink, StoredNode
from engramscope.stores.selection import Selection

_MOST_LISTED = 500
"""No index serves a search in lists, so for more values than this it is quicker to filter in Python."""


@dataclass
class ViewCache:
    """Holds what one store's views keep from one transaction to the next."""

    holders: dict[str, str] = field(default_factory=dict)
    """This hint maps each claim with no id to the entity where it was last seen."""
    retired_again: RetiredAgain = field(default_factory=RetiredAgain)


class NativeView:
    """Implements `Lookup`. It puts back what we overwrote, and includes the records that we removed."""

    def __init__(
        self,
        native: Reader,
        engine: ProjectedEngine,
        tenant: str | None,
        cache: ViewCache | None = None,
        *,
        for_a_step: bool = False,
    ) -> None:
        self.native, self.engine, self.tenant = native, engine, tenant
        self.cache = cache or ViewCache()
        self._for_a_step = for_a_step
        """A step reads every user's records, since a claim that all share may be repeated in any of them."""
        self.users, self.merges = Users(native, engine, tenant), EngineMerges(native, engine)
        # A step does not trust the cache, since a restored server may have another journal of equal length.
        retired = self.cache.retired_again.keys(native, afresh=for_a_step) if engine.writes_back else set()
        self.own, self.write_backs = OwnRecords(native), WriteBacks(native, engine, retired)
        self.unreadable: defaultdict[Shape, set[str]] = defaultdict(set)
        """These stored records, of those met so far, lack a key or an entity at an end."""
        self._stored_as: defaultdict[str, set[str]] = defaultdict(set)
        self._owners: dict[str, str] = {}
        self._ends: dict[Handle, End] = {}
        self._known: dict[str, Record | None] = {}
        self._outlines: dict[str, Record] = {}
        self._whole: dict[Shape, list[Record]] = {}
        self.stored: dict[str, Record] = {}
        """This holds the stored form of each record read that has a shadow or a stale mark."""

    @cached_property
    def shadows(self) -> dict[str, Shadow]:
        return {key: Shadow(**data) for key, data in sorted(self.own.every(SHADOW).items())}

    @cached_property
    def _claimants(self) -> dict[str, list[str]]:
        claimants = defaultdict(list)
        for key, shadow in self.shadows.items():
            if not shadow.parked:
                claimants[shadow.found_as or key].append(key)
        for key, record in self._taken_out.items():
            if self._has_id(record.shape) and not self.shadows[key].is_gone:
                claimants.setdefault(self.engine.key_of(record), [key])
        return dict(claimants)

    def _has_id(self, shape: Shape) -> bool:
        return self.engine.is_keyed or shape.form == "node"

    @cached_property
    def remade(self) -> set[str]:
        """Returns the keys of the records that a correction took out and the engine has written again."""
        out = self._taken_out
        sought = {natural: out[key] for natural, (key, *_) in self._claimants.items() if key in out}
        return self.write_backs.remade(sought, self.shadows)

    @cached_property
    def parked(self) -> dict[str, Record]:
        """Returns the records that corrections keep out of the graph, including those merged away."""
        return {key: record for key, record in self._taken_out.items() if key not in self.remade}

    @cached_property
    def _taken_out(self) -> dict[str, Record]:
        shapes, records = {shape.id: shape for shape in self.engine.shapes}, {}
        for key, shadow in self.shadows.items():
            if (kept := shadow.parked) and self._selection(shapes[kept["shape"]]).matches(kept["properties"]):
                ends = tuple(End(*end) for end in kept["ends"])
                record = Record(shapes[kept["shape"]], key, None, kept["label"], kept["properties"], ends)
                if record.shape.is_owned and self.users.are_several:
                    record = record._replace(users=self.users.by_key.get(self.engine.key_of(record), ()))
                if self._for_a_step or self.users.shows(record):
                    records[key] = record
        return records

    def shown_parked(self, shape: Shape) -> list[Record]:
        return [r for r in self.parked.values() if r.shape is shape and not self.shadows[r.key].is_gone]

    def tally(self, shape: Shape) -> int:
        items = shape.names[0] if shape.form == "item" else ""
        stored = self.native.tally(self._selection(shape), of_links=shape.form == "link", items=items)
        return stored + len(self.shown_parked(shape))

    def scan(self, shape: Shape) -> Iterator[Record]:
        if self.engine.is_keyed:
            for record in self._read(shape, self._selection(shape)):
                if shape.outline:
                    kept = {name: intern(record.text(name)) for name in shape.outline}
                    self._outlines[record.key] = Record(
                        shape, record.key, None, shape.label, kept, record.ends
                    )
                yield record
            yield from self.shown_parked(shape)
            return
        if shape not in self._whole:
            self._whole[shape] = list(self._read(shape, self._selection(shape)))
            self.cache.holders.update((r.key, r.ends[0].native_key) for r in self._whole[shape] if r.ends)
        yield from self._whole[shape] + self.shown_parked(shape)

    def select(self, shape: Shape, conditions: Selection) -> list[Record]:
        plain = self._selection(shape, *conditions.tested)
        selection = replace(
            conditions, label=plain.label, names=plain.names, times=plain.times, equal=plain.equal
        )
        if shape.form == "item" and selection.touching is not None:
            selection = replace(selection, handles=selection.touching, touching=None)
        found: list[Record] = []
        if not self._has_id(shape) and conditions.touching is None:
            to_sift = list(self.scan(shape))
        elif selection.listing and len(selection.listing[1]) > _MOST_LISTED:
            to_sift = [*self._read(shape, replace(selection, listing=None)), *self.shown_parked(shape)]
        else:
            found, to_sift = list(self._read(shape, selection)), self.shown_parked(shape)
        found += [record for record in to_sift if selection.matches(record.properties)]
        self._known.update((record.key, record) for record in found)
        return found[: selection.most]

    def among(self, shape: Shape, name: str, values: Collection[str]) -> list[Record]:
        return self.select(shape, Selection(among=(name, values))) if values else []

    def listing(self, shape: Shape, name: str, values: Collection[str]) -> list[Record]:
        return self.select(shape, Selection(listing=(name, values))) if values else []

    def by_key(self, keys: Collection[str]) -> dict[str, Record]:
        if not self.engine.is_keyed and (unknown := {key for key in keys if key not in self._known}):
            self._read_holders({self.cache.holders[key] for key in unknown if key in self.cache.holders})
        # Claims come first, since they are asked for most.
        for shape in sorted(self.engine.shapes, key=lambda shape: not shape.references):
            if not (unknown := {key for key in keys if key not in self._known}):
                break
            if self._has_id(shape):
                self._look_up(shape, unknown)
            else:
                self._known.update((record.key, record) for record in self.scan(shape))
        return {key: record for key in keys if (record := self._known.setdefault(key, None))}

    def _read_holders(self, names: set[str]) -> None:
        """Reads the claims at these entities, where they were last seen, to spare reading the whole graph."""
        entities = self.among(self.engine.entity, self.engine.key_name, names)
        for shape in (shape for shape in self.engine.shapes if shape.form != "node"):
            self._known.update((record.key, record) for record in self.shown_parked(shape))
            if handles := [entity.handle for entity in entities if entity.handle]:
                self.select(shape, Selection(touching=handles))

    def _look_up(self, shape: Shape, keys: set[str]) -> None:
        stored_as = {TAKEN_KEY_SUFFIX.sub("", key) for key in keys} | keys
        stored_as |= {found for key in keys if key in self.shadows and (found := self.shadows[key].found_as)}
        self.among(shape, self.engine.key_name, stored_as)
        if shape.form == "link" and (starts := set(map(self.engine.start_of, stored_as)) - {""}):
            self.at(shape, starts)

    def originals(self, copies: Collection[Record]) -> Iterator[tuple[Record, Record]]:
        """Pairs each link with the originals that the engine's merge copied it from, and still recalls."""
        by_key = {copy.key: copy for copy in copies}
        for key, record in self.parked.items():
            if self.shadows[key].is_gone and (copy := by_key.get(as_text(self.shadows[key].home))):
                yield copy, record
        by_handle = {copy.handle: copy for copy in copies}
        left = {handle: by_handle[copy] for handle, copy in self.merges.copies.items() if copy in by_handle}
        for shape in {copy.shape for copy in left.values()}:
            links = list(self.native.select_links(replace(self._selection(shape), handles=left.keys())))
            self._learn_ends(ends_of(links))
            for link in links:
                # The original's id has gone to the copy.
                rest = {name: v for name, v in link.properties.items() if name != self.engine.key_name}
                if original := self._link(shape, link._replace(properties=rest)):
                    yield left[link.handle], original

    def outlines(self, keys: Collection[str]) -> dict[str, Record]:
        found = {key: self._outlines[key] for key in keys if key in self._outlines}
        return found | self.by_key([key for key in keys if key not in found])

    def revive(self, keys: Collection[str]) -> dict[str, str]:
        """Shows merged-away records to the step that brings them back. Call it before any other reading.

        If the engine has made one anew, the new record takes the old key. Returns the keys that those had.
        """
        if not keys:
            return {}
        newcomers = {key: next(self._keys_for(self.engine.key_of(self.parked[key]), 0)) for key in keys}
        for key in keys:
            self.shadows[key].is_gone = False
        del self._claimants, self.remade, self.parked
        self._known.update((key, self.parked[key]) for key in keys if key in self.parked)
        return {key: newcomers[key] for key in keys if key in self.remade}

    def at(self, shape: Shape, entities: Collection[str]) -> Mapping[str, list[Record]]:
        found: defaultdict[str, list[Record]] = defaultdict(list)
        handles = [record.handle for record in self.by_key(entities).values() if record.handle]
        for record in self.select(shape, Selection(touching=handles)) if entities else ():
            for key in {end.key for end in record.ends}.intersection(entities):
                found[key].append(record)
        return found

    def linked(
        self, records: Iterable[Record], label: str, direction: Direction, shape: Shape
    ) -> Mapping[str, list[Record]]:
        keys = {record.handle: record.key for record in records if record.handle and not record.ends}
        links = self.native.select_links(Selection(label, touching=keys.keys()))
        pairs = [(link.start, link.end) if direction == "out" else (link.end, link.start) for link in links]
        pairs = sorted({pair for pair in pairs if pair[0] in keys})
        wanted = Selection(handles={handle for _, handle in pairs})
        far = {record.handle: record for record in self.select(shape, wanted)} if pairs else {}
        found: defaultdict[str, list[Record]] = defaultdict(list)
        for near, handle in pairs:
            if handle in far:
                found[keys[near]].append(far[handle])
        return found

    def has_twin(self, record: Record) -> bool:
        """Tells whether another stored record has the same id, so that the two could not be told apart."""
        if record.ends and self.engine.key_name not in record.properties:
            return False
        return bool(self._stored_as[self.engine.key_of(record)] - {record.handle})

    def tenants_of(self, record: Record) -> tuple[str, ...]:
        """A record that all share has no tenants."""
        name = self.engine.tenant_name
        return (record.text(name),) if name else self.users.affected(record)

    def labels(self, record: Record) -> frozenset[str]:
        return frozenset().union(*(node.labels for node in self.native.nodes([record.handle or ""], ())))

    def attributes(self, entities: Collection[Record]) -> dict[str, Properties]:
        """Returns the further properties that the engine's model has given each of these entities."""
        stored = {each.handle: each for each in entities if each.handle and self.engine.has_attributes}
        found: dict[str, Properties] = {}
        for handle, _, properties in self.native.nodes(stored.keys()):
            entity = stored[handle]
            usual = {*entity.shape.names, *(place.name for place in self.engine.own_places(entity))}
            found[entity.key] = {
                name: value
                for name, value in properties.items()
                if name not in usual and not name.endswith("_embedding")
            }
        return found

    def end_of(self, entity: Record) -> End:
        return End(entity.key, self.engine.key_of(entity), entity.text("name"))

    def _selection(self, shape: Shape, *more: str) -> Selection:
        names = [*shape.names, *(shape.written if self._for_a_step else ()), *more]
        if shape.form == "item":
            names += self.engine.entity.names
        name = self.engine.tenant_name
        tenant = (name, self.tenant) if name and self.tenant is not None else None
        times = () if self._for_a_step else shape.times
        return Selection(shape.label, tuple(dict.fromkeys(names)), times, equal=tenant)

    def _read(self, shape: Shape, selection: Selection) -> Iterator[Record]:
        if shape.form == "link":
            return self._links(shape, selection)
        if not (shape.is_owned and self.users.are_several):
            return self._read_nodes(shape, selection)
        records = list(self._read_nodes(shape, replace(selection, most=None)))
        users = self.users.owning([record.handle or "" for record in records])
        owned = (record._replace(users=users[record.handle or ""]) for record in records)
        return owned if self._for_a_step else filter(self.users.shows, owned)

    def _read_nodes(self, shape: Shape, selection: Selection) -> Iterator[Record]:
        nodes: Iterable[StoredNode] = self.native.select_nodes(selection)
        if shape.form == "item":
            yield from self._items(shape, list(nodes))
            return
        if shape.pointer:
            nodes = self._with_pointers(shape.pointer, list(nodes))
        for handle, _, properties in nodes:
            if record := self._keyed(Record(shape, "", handle, shape.label, properties), handle):
                if shape is self.engine.entity:
                    self._ends[handle] = self.end_of(record)
                yield record

    def _with_pointers(self, label: str, nodes: Sequence[StoredNode]) -> list[StoredNode]:
        name, links = self.engine.key_name, self.native.links([n.handle for n in nodes], "out", [label])
        keys = native_keys(self.native, name, {link.end for link in links})
        targets = {link.start: {label: key} for link in links if (key := keys.get(link.end))}
        return [n._replace(properties={**n.properties, **targets.get(n.handle, {})}) for n in nodes]

    def _links(self, shape: Shape, selection: Selection) -> Iterator[Record]:
        # A query in the middle of a scan would make the driver hold all the rest of it in memory.
        waiting: list[StoredLink] = []
        copied = self.merges.copies
        for link in self.native.select_links(selection):
            if link.handle in copied:
                continue
            if link.start not in self._ends or link.end not in self._ends:
                waiting.append(link)
            elif record := self._link(shape, link):
                yield record
        self._learn_ends(ends_of(waiting))
        for link in waiting:
            are_entities = link.start in self._ends, link.end in self._ends
            if all(are_entities):
                yield from filter(None, [self._link(shape, link)])
            elif shape.label or any(are_entities):
                self.unreadable[shape].add(link.handle)

    def _link(self, shape: Shape, link: StoredLink) -> Record | None:
        ends = self._ends[link.start], self._ends[link.end]
        return self._keyed(Record(shape, "", link.handle, link.label, link.properties, ends), link.handle)

    def _learn_ends(self, handles: set[Handle]) -> None:
        if unknown := handles - self._ends.keys():
            self.select(self.engine.entity, Selection(handles=unknown))

    def _items(self, shape: Shape, holders: Sequence[StoredNode]) -> Iterator[Record]:
        self._learn_ends({holder.handle for holder in holders})
        name = shape.names[0]
        for handle, _, properties in (holder for holder in holders if holder.handle in self._ends):
            items = as_list(properties.get(name))
            left = Counter(items)
            self._find_unmarked(shape, self._ends[handle], left.keys())
            for place, item in enumerate(items):
                left[item] -= 1
                stored = Record(shape, "", handle, shape.label, {name: item}, (self._ends[handle],))
                if record := self._keyed(stored, f"{handle} {place}", left[item]):
                    yield record

    def _find_unmarked(self, shape: Shape, holder: End, items: Set[str]) -> None:
        """Lets an item keep its key when the engine has replaced the marked text with the unmarked one."""
        name = shape.names[0]

        def key_of(item: str) -> str:
            return self.engine.key_of(Record(shape, "", None, shape.label, {name: item}, (holder,)))

        for item in items & self._marked_items.keys():
            for marked in self._marked_items[item].difference(items):
                if keys := self._claimants.get(key_of(marked)):
                    self._claimants.setdefault(key_of(item), keys)

    @cached_property
    def _marked_items(self) -> dict[str, set[str]]:
        marked = defaultdict(set)
        for shadow in self.shadows.values():
            for name, text in shadow.written.items():
                marked[str(shadow.own.get(name))].add(str(text))
        return marked

    def _keyed(self, stored: Record, identity: str, twins_to_come: int = 0) -> Record | None:
        if not (natural := self.engine.key_of(stored)):
            self.unreadable[stored.shape].add(identity)
            return None
        key, owners = natural, self._owners
        shadow = self.shadows.get(key)
        if shadow and self.write_backs.is_left_behind(
            shadow, stored.shape, [e.native_key for e in stored.ends]
        ):
            self.write_backs.left_behind[key][identity] = stored
            return None
        if self._for_a_step:
            self._stored_as[natural].add(identity)
        if shadow or key in self._claimants or owners.setdefault(key, identity) != identity:
            keys = self._keys_for(natural, twins_to_come)
            key = next(key for key in keys if owners.setdefault(key, identity) == identity)
        properties = self.write_backs.uncorrected(key, stored, self.shadows.get(key))
        if key in self.shadows or key in self.write_backs.stale:
            self.stored[key] = stored
        return Record(stored.shape, key, stored.handle, stored.label, properties, stored.ends)

    def _keys_for(self, natural: str, twins_to_come: int) -> Iterator[str]:
        if claimants := self._claimants.get(natural):
            # A merge puts items at the end of a list, so of equal items the last ones are the moved ones.
            moved = [key for key in claimants if self.shadows[key].home]
            yield from (key for key in claimants if key not in moved or twins_to_come < len(moved))
        if natural not in self.shadows:
            yield natural
        yield from (key for number in count(2) if (key := f"{natural}~{number}") not in self.shadows)
