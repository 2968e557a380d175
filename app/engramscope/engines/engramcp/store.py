"""Shows EngraMCP's nodes with their plain words, and stores them in the form that `wording.py` defines."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain

from engramscope.corrections.automatic import OWN_VALUES
from engramscope.corrections.changes import Changes, ChangeSet, LinkChange
from engramscope.engines.engramcp.wording import (
    CONTENT_MARK,
    KEPT,
    WORDS_IN,
    as_canonical,
    as_stored,
    holds_words,
    record_named,
)
from engramscope.engines.keys import KeyedNodes, existing_routes, odd_handles, readdressed, unnamed_new_nodes
from engramscope.engines.protocol import (
    FIXED_PROPERTIES,
    NO_OTHER_TEXT,
    MemoryStore,
    MemoryWriter,
    NativeDetails,
    Stale,
)
from engramscope.engines.recognition import check_destination, refusal
from engramscope.engines.writing import prove_no_stray, write_nodes
from engramscope.memory.columns import LINK_PROPERTIES
from engramscope.memory.other_texts import KeyedTexts, texts_of
from engramscope.memory.own_records import RECORD_LABEL, WORDS
from engramscope.memory.progress import Progress, batched, in_batches, silent
from engramscope.memory.records import ODD_KEY_PREFIX, updated
from engramscope.memory.times import TIME_PROPERTIES
from engramscope.memory.values import Properties, as_text, new_values
from engramscope.memory.vocabulary import GROUND_LINKS, MEMORY_LABEL, LinkType
from engramscope.stores.neo4j.search_index import FullTextIndex
from engramscope.stores.protocol import Handle, NodeUpdate, Reader, StoredNode, Writer
from engramscope.stores.selection import Selection

_RECORDS = Selection(RECORD_LABEL, ["record"], equal=("record", WORDS))
_RECORD_LABELS = frozenset([RECORD_LABEL])
_BATCH = 5000
_WORDED_LINKS = sorted(
    label for type_ in set(LinkType) - {*GROUND_LINKS, LinkType.CONCERNS} for label in type_.spellings
)
"""Only these links are read for text. The others make up most of a memory and are given none."""
_NO_LINK_TEXT = {*LINK_PROPERTIES, *TIME_PROPERTIES, OWN_VALUES}


class EngraMcpStore(MemoryStore):
    @contextmanager
    def reading(self) -> Iterator["EngraMcpReader"]:
        with self.native.reading() as native:
            yield EngraMcpReader(native)

    @contextmanager
    def writing(self, *, journalled: bool = False, progress: Progress = silent) -> Iterator[MemoryWriter]:
        with self.native.writing(journalled=journalled, progress=progress) as native:
            yield EngraMcpWriter(native)

    def other_texts(self, keys: Collection[str], *, is_all: bool) -> KeyedTexts:
        odd, found = odd_handles(keys), {}
        with self.reading() as reader:
            if is_all:
                linked = {start for table in reader.link_tables(_WORDED_LINKS) for start in table.starts}
                handles = linked | reader.with_more_than_their_text()
            else:
                handles = linked = {*odd, *(handle for _, handle in reader.find(keys))}
            for handle, _, properties in chain.from_iterable(map(reader.nodes, batched(handles, _BATCH))):
                found[handle] = ODD_KEY_PREFIX + handle if handle in odd else as_text(properties.get("id"))
                yield from ((found[handle], text) for _, text in texts_of(properties, NO_OTHER_TEXT))
            for link in reader.links(found.keys() & linked, "out", _WORDED_LINKS):
                for _, text in texts_of(link.properties, _NO_LINK_TEXT):
                    yield found[link.start], text._replace(place=f"{link.label} link, {text.place.lower()}")

    def tenants(self) -> dict[str, int]:
        """EngraMCP has no tenants, but an imported claim may name one. Such tenants share their entities."""
        with self.native.reading() as native:
            if not native.may_have_property("group_id"):
                return {}
            nodes = native.select_nodes(Selection(MEMORY_LABEL, ["group_id"]))
            return dict.fromkeys(sorted({as_text(n.properties.get("group_id")) for n in nodes} - {""}), 0)

    def check_unattached_step(self) -> None:
        """A database that no engine recognises is read as EngraMCP's, but may be anybody's."""
        if awaited := check_destination(self.native):
            raise refusal(self.native, f"is set up for {awaited.name}, which must add to it itself")

    @property
    def search_index(self) -> FullTextIndex | None:
        return self.native.search_index


class EngraMcpReader(NativeDetails):
    """Hides the own records that hold forgotten words, and puts those words back on their nodes."""

    def __init__(self, native: Reader) -> None:
        self._native = native
        self._records: dict[str, Properties] = {}
        # Links, ids and the journal are stored as they are, so the store's bulk reads serve unchanged.
        self.link_tables, self.links_from, self.links = native.link_tables, native.links_from, native.links
        self.neighbours, self.neighbours_among = native.neighbours, native.neighbours_among
        self.find, self.latest, self.own_records = native.find, native.latest, native.own_records
        self.entries, self.entry, self.entry_body = native.entries, native.entry, native.entry_body

    def count(self) -> tuple[int, int]:
        nodes, links = self._native.count()
        return nodes - self._native.tally(_RECORDS, of_links=False), links

    def scan_nodes(self, names: Sequence[str] | None = None) -> Iterator[StoredNode]:
        self._remember(self._native.own_records(WORDS))
        asked = None if names is None else [*names, "record", WORDS_IN, CONTENT_MARK]
        for batch in batched(self._native.scan_nodes(asked), _BATCH):
            yield from self._canonical([node for node in batch if not holds_words(*node[1:])])

    def nodes(self, handles: Collection[Handle], names: Sequence[str] | None = None) -> list[StoredNode]:
        if names is not None and FIXED_PROPERTIES.issuperset(names):
            return self._native.nodes(handles, names)
        return self._canonical(self._stored(handles, names))

    def with_more_than_their_text(self) -> set[Handle]:
        """Finds the nodes that may have other texts. `content` counts as one only on a source."""
        others = Selection(beyond=NO_OTHER_TEXT | {"content"}), Selection("Source", beyond=NO_OTHER_TEXT)
        return {node.handle for each in others for node in self._native.select_nodes(each)}

    def search(self, words: Sequence[str], most: int, progress: Progress) -> list[Handle]:
        names = ["of", f"{KEPT}withheld_content"]
        kept = self._native.select_nodes(Selection(RECORD_LABEL, names, words=(names, words), most=most))
        owners = {as_text(record.properties["of"]) for record in kept if "of" in record.properties}
        found = [handle for _, handle in self._native.find(owners)]
        matches = self._native.nodes(self._native.search(words, most, progress), ["record"])
        found += [node.handle for node in matches if not holds_words(*node[1:])]
        return list(dict.fromkeys(found))[:most]

    def having(self, name: str) -> list[Handle]:
        found = self._native.having(name)
        if name not in FIXED_PROPERTIES and self._native.may_have_property(KEPT + name):
            forgotten = self.nodes(self._native.having(WORDS_IN), [name])
            found += [node.handle for node in forgotten if name in node.properties]
        return list(dict.fromkeys(found))

    def may_have_property(self, prefix: str) -> bool:
        return self._native.may_have_property(prefix) or self._native.may_have_property(KEPT + prefix)

    def superseded_by(self, keys: Collection[str]) -> list[str]:
        if not keys or not self._native.may_have_property("superseded_by"):
            return []
        past = Selection(MEMORY_LABEL, ("id", "superseded_by"), among=("superseded_by", keys))
        ids = (node.properties.get("id") for node in self._native.select_nodes(past))
        return [key for key in ids if isinstance(key, str)]

    def _stored(self, handles: Collection[Handle], names: Sequence[str] | None) -> list[StoredNode]:
        return self._native.nodes(handles, None if names is None else [*names, WORDS_IN, CONTENT_MARK])

    def _canonical(self, nodes: list[StoredNode]) -> list[StoredNode]:
        named = {record_named(node.properties) for node in nodes if WORDS_IN in node.properties}
        if unread := named - self._records.keys():
            self._remember(self._native.select_nodes(Selection(RECORD_LABEL, None, among=("id", unread))))
        return [
            node._replace(properties=as_canonical(stored, self._records.get(record_named(stored))))
            if WORDS_IN in (stored := node.properties) or CONTENT_MARK in stored
            else node
            for node in nodes
        ]

    def _remember(self, records: Iterable[StoredNode]) -> None:
        """A record's id is a digest of its contents, so what is remembered cannot go out of date."""
        self._records.update((as_text(each.properties.get("id")), each.properties) for each in records)


class EngraMcpWriter(EngraMcpReader):
    _native: Writer

    def __init__(self, native: Writer) -> None:
        super().__init__(native)
        self._read: dict[Handle, StoredNode] = {}
        """This caches nodes as they are stored, since a step has just read the ones that it writes."""
        self.lock_journal, self.append = native.lock_journal, native.append
        self.lock_links, self.create_links = native.lock_links, native.create_links
        self.update_links, self.delete_links = native.update_links, native.delete_links

    def write_step(self, step: ChangeSet, locked: KeyedNodes, progress: Progress) -> Changes:
        changes, handles = step.changes, dict(locked.handles)
        for batch in in_batches(changes.nodes, "Writing records", progress):
            handles |= write_nodes(self, [(handles.get(change.key), change) for change in batch])
        self._write_links(changes.links, locked, handles, progress)
        self.delete_nodes([handles[change.key] for change in changes.nodes if change.after is None])
        edited = [change for change in changes.nodes if None not in (change.before, change.after)]
        for batch in in_batches(edited, "Checking", progress):
            names = {handles[change.key]: change.names for change in batch}
            for handle, _, properties in self.nodes(names.keys()):
                before = locked.nodes[handle]
                prove_no_stray(before.key, before.properties, properties, names[handle])
        if unnamed_new_nodes(changes):
            return readdressed(changes, {key.removeprefix(ODD_KEY_PREFIX): h for key, h in handles.items()})
        return changes

    def _write_links(
        self,
        changes: Sequence[LinkChange],
        locked: KeyedNodes,
        handles: dict[str, Handle],
        progress: Progress,
    ) -> None:
        alike = defaultdict(list)
        stored = locked.links_on(existing_routes(changes))
        for handle, link in stored.items():
            alike[link.identity].append(handle)
        for batch in in_batches(changes, "Writing links", progress):
            created, updates, deleted = [], [], []
            for change in batch:
                old = change.link_before
                if old is None:
                    created.append(
                        (handles[change.start], change.label, handles[change.end], change.after or {})
                    )
                elif not alike[old.identity]:
                    raise Stale(locked.nodes[handles[old.start]].text)
                elif change.after is None:
                    deleted.append(alike[old.identity].pop())
                else:
                    updates.append((alike[old.identity].pop(), new_values(old.properties, change.after)))
            self._native.create_links(created)
            self._native.update_links(updates)
            self._native.delete_links(deleted)
            named = dict(updates)
            for after in self._native.select_links(Selection(names=None, handles=named)):
                before = stored[after.handle]
                prove_no_stray(before.start, before.properties, after.properties, named[after.handle])

    def lock(self, handles: Collection[Handle]) -> None:
        self._native.lock(handles)
        self._read.clear()

    def create_nodes(self, nodes: Sequence[tuple[frozenset[str], Properties]]) -> list[Handle]:
        forms = [(labels, *as_stored(labels, properties)) for labels, properties in nodes]
        self._create_records([record for _, _, record in forms if record])
        return self._native.create_nodes([(labels, stored) for labels, stored, _ in forms])

    def update_nodes(self, updates: Sequence[NodeUpdate]) -> None:
        old = self._pop_stored([update.handle for update in updates])
        plain = {node.handle: node.properties for node in self._canonical(list(old.values()))}
        native, made, dropped = [], [], []
        for handle, values, added, removed in updates:
            before = old[handle].properties
            after, record = as_stored(old[handle].labels - removed | added, updated(plain[handle], values))
            native.append(NodeUpdate(handle, new_values(before, after), added, removed))
            if record_named(before) != record_named(after):
                dropped.append(record_named(before))
                made += [record] if record else []
        self._delete_records(dropped)
        self._create_records(made)
        self._native.update_nodes(native)

    def delete_nodes(self, handles: Sequence[Handle]) -> None:
        self._delete_records(record_named(node.properties) for node in self._pop_stored(handles).values())
        self._native.delete_nodes(handles)

    def _stored(self, handles: Collection[Handle], names: Sequence[str] | None) -> list[StoredNode]:
        nodes = super()._stored(handles, names)
        if names is None:
            self._read.update((node.handle, node) for node in nodes)
        return nodes

    def _pop_stored(self, handles: Sequence[Handle]) -> dict[Handle, StoredNode]:
        """Returns these nodes as stored, and drops them from the cache because a write will outdate them."""
        self._stored([handle for handle in handles if handle not in self._read], None)
        return {handle: self._read.pop(handle) for handle in handles if handle in self._read}

    def _create_records(self, records: Sequence[Properties]) -> None:
        self._native.create_nodes([(_RECORD_LABELS, record) for record in records])
        self._records.update((as_text(record["id"]), record) for record in records)

    def _delete_records(self, ids: Iterable[str]) -> None:
        """Deletes one record for each id given. Nodes with the same id and words have records with one id."""
        due, handles = Counter(filter(None, ids)), []
        named = Selection(RECORD_LABEL, ["id"], among=("id", set(due)))
        for handle, _, record in self._native.select_nodes(named):
            if due[found := as_text(record["id"])]:
                due[found] -= 1
                handles.append(handle)
        self._native.delete_nodes(handles)
