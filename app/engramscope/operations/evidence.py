"""Reads the evidence for a scope: only as much of the database as its ratings and cascades depend on."""

from collections import defaultdict
from collections.abc import Sequence

from engramscope.analysis.independence import CITATION_HOPS
from engramscope.corrections.evidence import Evidence, Scope
from engramscope.memory.own_records import ORIGIN_GRADE
from engramscope.memory.progress import Progress, silent
from engramscope.memory.vocabulary import LinkType
from engramscope.operations.keys import KeyedNodes
from engramscope.stores.protocol import Direction, Handle, Reader, StoredLink

_RATED_BY = (LinkType.CITES, LinkType.SOURCED_FROM, LinkType.CONTRADICTS, LinkType.DERIVED_FROM)


class StoredEvidence:
    """The evidence, with the handles that writing to it needs."""

    def __init__(self, reader: Reader, scope: Scope, progress: Progress = silent) -> None:
        self._reader = reader
        self._progress = progress
        self._stored: dict[Handle, StoredLink] = {}
        self._far: defaultdict[tuple[LinkType, Direction], dict[Handle, list[Handle]]] = defaultdict(dict)
        self._read: defaultdict[tuple[LinkType, Direction], set[Handle]] = defaultdict(set)
        self.addresses = KeyedNodes(reader)
        targets = self.addresses.resolve(scope.targets)
        self._walk(targets, self.addresses.resolve(scope.whole))
        sources = self._reach(self.addresses.resolve(scope.sources), LinkType.CITES, "out", CITATION_HOPS)
        # Any source in the evidence may have its letter from one of these.
        grades = {record.handle for record in reader.own_records(ORIGIN_GRADE)}
        self.addresses.read(grades)
        self.links = self.addresses.links(self._stored.values())
        wanted = (
            targets
            | sources
            | grades
            | {end for link in self._stored.values() for end in (link.start, link.end)}
        )
        nodes = (node for handle, node in self.addresses.nodes.items() if handle in wanted)
        self.evidence = Evidence(
            scope,
            {node.key: node for node in sorted(nodes, key=lambda node: node.key)},
            list(self.links.values()),
            frozenset(filter(self.addresses.is_repeated, scope.targets)),
        )

    def _walk(self, targets: set[Handle], whole: set[Handle]) -> None:
        if whole:
            self._keep(self._reader.links(whole, "out") + self._reader.links(whole, "in"))
        # Each of these is needed of every target, so they are read together.
        self._read_links(targets, _RATED_BY, "out")
        self._read_links(targets, _RATED_BY, "in")
        citing = self._reach(targets, LinkType.CITES, "in", CITATION_HOPS)
        changing = targets | self._step(citing, LinkType.SOURCED_FROM, "in")
        affected = self._reach(changing | self._rivals(changing), LinkType.DERIVED_FROM, "in")
        rated = self._reach(affected, LinkType.DERIVED_FROM, "out")
        sources = self._step(rated | self._rivals(rated), LinkType.SOURCED_FROM, "out")
        self._reach(sources | targets, LinkType.CITES, "out", CITATION_HOPS)

    def _rivals(self, handles: set[Handle]) -> set[Handle]:
        return self._step(handles, LinkType.CONTRADICTS, "out") | self._step(
            handles, LinkType.CONTRADICTS, "in"
        )

    def _reach(
        self, handles: set[Handle], type_: LinkType, direction: Direction, hops: int | None = None
    ) -> set[Handle]:
        seen, frontier, taken = set(handles), handles, 0
        while frontier and taken != hops:
            frontier = self._step(frontier, type_, direction) - seen
            seen |= frontier
            taken += 1
        return seen

    def _step(self, handles: set[Handle], type_: LinkType, direction: Direction) -> set[Handle]:
        far = self._far[type_, direction]
        self._read_links(handles - self._read[type_, direction], (type_,), direction)
        return {other for handle in handles & far.keys() for other in far[handle]}

    def _read_links(self, handles: set[Handle], types: Sequence[LinkType], direction: Direction) -> None:
        if not handles:
            return
        self._progress("Reading the evidence", None)
        far = {label: self._far[type_, direction] for type_ in types for label in type_.spellings}
        for link in self._keep(self._reader.links(handles, direction, list(far))):
            near, other = (link.start, link.end) if direction == "out" else (link.end, link.start)
            far[link.label].setdefault(near, []).append(other)
        for type_ in types:
            self._read[type_, direction] |= handles

    def _keep(self, links: list[StoredLink]) -> list[StoredLink]:
        self._stored.update((link.handle, link) for link in links)
        return links
