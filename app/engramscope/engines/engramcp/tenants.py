"""Shows one tenant of a memory in EngraMCP's shape, such as an imported list with a `user_id` on each claim.

The tenant sees its own claims and those that have no tenant, with their sources and subjects.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property

from engramscope.corrections.changes import Changes, ChangeSet, NodeChange
from engramscope.corrections.forecast import Forecast
from engramscope.corrections.requests import Rejected
from engramscope.engines.engramcp.store import EngraMcpReader, EngraMcpStore, EngraMcpWriter
from engramscope.engines.keys import KeyedNodes, ends_of
from engramscope.engines.projection.tenant_history import Share, TenantJournal
from engramscope.engines.protocol import Engine, MemoryWriter
from engramscope.memory.journal import JOURNAL_FORMAT, Entry, PartialEntry
from engramscope.memory.progress import Progress, silent
from engramscope.memory.records import Node
from engramscope.memory.values import as_list, as_text
from engramscope.memory.vocabulary import MEMORY_LABEL, Family, Kind, LinkType
from engramscope.stores.protocol import Direction, Handle, Reader, Store, StoredLink, StoredNode, Writer
from engramscope.stores.selection import Selection


class TenantStore(EngraMcpStore):
    tenant: str

    def __init__(self, native: Store, engine: Engine, tenant: str) -> None:
        super().__init__(native, engine, tenant)
        self.shares: dict[str, Share] = {}

    @contextmanager
    def reading(self) -> Iterator[EngraMcpReader]:
        with self.native.reading() as native:
            yield _TenantReader(native, self)

    @contextmanager
    def writing(self, *, journalled: bool = False, progress: Progress = silent) -> Iterator[MemoryWriter]:
        with self.native.writing(journalled=journalled, progress=progress) as native:
            yield _TenantWriter(native, self)

    def forecast(self, changes: Changes) -> Forecast:
        with self.native.reading() as native:
            _TenantReader(native, self).check_own(changes)
        return super().forecast(changes)

    @property
    def search_index(self) -> None:
        """A tenant gets no search index, since the index covers every tenant."""


class _Others:
    """Finds the nodes and links that only other tenants may see."""

    def __init__(self, native: Reader, tenant: str) -> None:
        nodes = {n.handle: n for n in native.select_nodes(Selection(MEMORY_LABEL, ("id", "group_id")))}
        groups = {handle: as_text(node.properties.get("group_id")) for handle, node in nodes.items()}
        self.handles = {handle for handle, group in groups.items() if group not in ("", tenant)}
        derived: Collection[Handle] = self.handles
        while (
            derived := set(native.neighbours(derived, "in", LinkType.DERIVED_FROM.spellings)) - self.handles
        ):
            self.handles |= derived
        # A source or a subject is theirs if no other statement has it.
        near = ends_of(_links(native, self.handles)) - self.handles
        things = {h for h in near & nodes.keys() if not groups[h] and not _is_statement(nodes[h])}
        neighbours = defaultdict(set)
        for link in _links(native, things):
            neighbours[link.start].add(link.end)
            neighbours[link.end].add(link.start)
        seen = {h for h, node in nodes.items() if _is_statement(node)} - self.handles
        self.handles |= {handle for handle in things if seen.isdisjoint(neighbours[handle])}
        self.links = _links(native, self.handles)
        ids = {handle: as_text(node.properties.get("id")) for handle, node in nodes.items()}
        self.keys = {ids[handle] for handle in self.handles & ids.keys()}
        shared = ends_of(self.links) - self.handles
        self.relied_on = {ids[handle] for handle in shared & ids.keys() if not groups[handle]}
        """Other tenants' nodes are linked to the shared nodes with these keys."""


def _links(native: Reader, handles: Collection[Handle]) -> list[StoredLink]:
    return list(native.select_links(Selection(touching=handles)))


def _is_statement(node: StoredNode) -> bool:
    return Kind.of(node.labels).family.is_statement


class _TenantReader(EngraMcpReader):
    def __init__(self, native: Reader, store: TenantStore) -> None:
        super().__init__(native)
        self._tenant = store.tenant
        # A load drops the links whose ends it has not read, so its tables of links need no sifting.
        self.links, self.neighbours, self.neighbours_among = self._links, self._neighbours, self._among
        self.find, self.latest = self._find, self._latest
        journal = TenantJournal(native, self._read_share, store.shares)
        self.entries, self.entry, self.entry_body = journal.entries, journal.entry, journal.entry_body

    @cached_property
    def _others(self) -> _Others:
        return _Others(self._native, self._tenant)

    def check_own(self, changes: Changes) -> None:
        """Rejects a step that changes what others rely on, since its cascade covers only this tenant."""
        # A replacement would be this tenant's alone, and the others would lose the claim.
        replaces_shared = self._others.handles and any(
            each.before is None and "replaces" in each.node.properties and not each.node.tenant
            for each in changes.nodes
        )
        if replaces_shared or not self._others.relied_on.isdisjoint(node.key for node in changes.nodes):
            raise Rejected(
                "invalid_target", "Another tenant relies on this too; change it with no tenant chosen."
            )

    def count(self) -> tuple[int, int]:
        nodes, links = super().count()
        return nodes - len(self._others.handles), links - len(self._others.links)

    def scan_nodes(self, names: Sequence[str] | None = None) -> Iterator[StoredNode]:
        hidden = self._others.handles
        # A claim that another tenant has added in the moment since is known by its own property.
        nodes = super().scan_nodes(None if names is None else [*names, "group_id"])
        return (n for n in nodes if n.handle not in hidden and self._is_ours(n.properties.get("group_id")))

    def nodes(self, handles: Collection[Handle], names: Sequence[str] | None = None) -> list[StoredNode]:
        return super().nodes(self._shown(handles), names)

    def search(self, words: Sequence[str], most: int, progress: Progress) -> list[Handle]:
        return self._shown(super().search(words, most + len(self._others.handles), progress))[:most]

    def having(self, name: str) -> list[Handle]:
        return self._shown(super().having(name))

    def superseded_by(self, keys: Collection[str]) -> list[str]:
        return [key for key in super().superseded_by(keys) if key not in self._others.keys]

    def _is_ours(self, group: object) -> bool:
        return as_text(group) in ("", self._tenant)

    def _shown(self, handles: Iterable[Handle]) -> list[Handle]:
        return [handle for handle in handles if handle not in self._others.handles]

    def _links(
        self,
        handles: Collection[Handle],
        direction: Direction,
        labels: Sequence[str] = (),
        known: Collection[Handle] = (),
        names: Sequence[str] | None = None,
    ) -> list[StoredLink]:
        links = self._native.links(handles, direction, labels, known, names)
        return [link for link in links if self._others.handles.isdisjoint((link.start, link.end))]

    def _neighbours(
        self,
        handles: Collection[Handle],
        direction: Direction,
        labels: Sequence[str],
        most: int | None = None,
    ) -> list[Handle]:
        return self._shown(self._native.neighbours(handles, direction, labels))[:most]

    def _among(
        self, handles: Collection[Handle], ids: Collection[str], others: Collection[Handle]
    ) -> list[Handle]:
        return self._shown(self._native.neighbours_among(handles, ids, others))

    def _find(self, ids: Collection[str]) -> list[tuple[str, Handle]]:
        return [found for found in self._native.find(ids) if found[1] not in self._others.handles]

    def _latest(self, most: int) -> list[Handle]:
        return self._shown(self._native.latest(most + len(self._others.handles)))[:most]

    def _read_share(self, entry: Entry) -> Share:
        """Returns the tenant's part of an entry. A shared step loses its summary, which may quote others."""
        reworded = PartialEntry(**{**entry.model_dump(), "summary": "A step across tenants", "reason": ""})
        if entry.format > JOURNAL_FORMAT:
            return Share(reworded)
        changes = Changes.from_body(self._native.entry_body(entry.id))
        theirs = self._others.keys | {each.key for each in changes.nodes if self._is_theirs(each.node)}
        if theirs.isdisjoint(changes.keys):
            return Share(entry)
        ours = {key for e in changes.links if theirs.isdisjoint((e.start, e.end)) for key in (e.start, e.end)}
        # A source or a subject that came or went with their claims alone is theirs too.
        ends = {key for e in changes.links for key in (e.start, e.end)}
        theirs |= ends - ours - {each.key for each in changes.nodes if each.node.tenant == self._tenant}
        part = Changes(
            [node for node in changes.nodes if node.key not in theirs],
            [link for link in changes.links if theirs.isdisjoint((link.start, link.end))],
        )
        return Share(reworded if part else None, part.as_body())

    def _is_theirs(self, node: Node) -> bool:
        """A node that has gone is known only by the journal, and an own record by what it is about."""
        about = as_list(node.properties.get("ids"))
        return not self._is_ours(node.tenant) or not self._others.keys.isdisjoint(about)


class _TenantWriter(_TenantReader, EngraMcpWriter):
    _native: Writer

    def write_step(self, step: ChangeSet, locked: KeyedNodes, progress: Progress) -> Changes:
        self.check_own(step.changes)
        # An undo or a redo brings a claim back as it was, which may be shared.
        if step.step is None:
            nodes = list(map(self._stamped, step.changes.nodes))
            step = replace(step, changes=replace(step.changes, nodes=nodes))
        return super().write_step(step, locked, progress)

    def _stamped(self, change: NodeChange) -> NodeChange:
        """Gives a new claim this tenant, since a claim with none would be served to all."""
        if change.node.family is Family.CLAIM and change.before is None and change.after:
            return replace(change, after={"group_id": self._tenant, **change.after})
        return change
