"""Reads the evidence for a scope: only as much of the database as its ratings and cascades depend on."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from operator import attrgetter

from engramscope.analysis.independence import CITATION_HOPS
from engramscope.corrections.evidence import Evidence, Scope
from engramscope.engines.keys import KeyedNodes
from engramscope.engines.protocol import MemoryReader
from engramscope.memory.own_records import ORIGIN_GRADE
from engramscope.memory.progress import Progress, silent
from engramscope.memory.vocabulary import Family, LinkType
from engramscope.stores.protocol import Direction, Handle, StoredLink

_RATED_BY = (LinkType.CITES, LinkType.SOURCED_FROM, LinkType.CONTRADICTS, LinkType.DERIVED_FROM)
_OPPOSITE: dict[Direction, Direction] = {"out": "in", "in": "out"}
_FarEnds = defaultdict[Handle, list[Handle]]


def evidence_with_succession(reader: MemoryReader, scope: Scope, progress: Progress = silent) -> Evidence:
    """Reads the evidence to retract or reinstate claims, with the claims before and after them in time.

    No link joins those, so they are looked up once and added to the scope, by which the commit reads again.
    """
    asked: set[str] = set()
    while True:
        evidence = StoredEvidence(reader, scope, progress).evidence
        sourced = (link for link in evidence.links if link.type is LinkType.SOURCED_FROM)
        changing = scope.targets | {link.start for link in sourced if link.end in scope.targets}
        nodes = (evidence.nodes[key] for key in changing - asked if key in evidence.nodes)
        claims = {node.key: node.successor for node in nodes if node.family is Family.CLAIM}
        asked |= changing
        found = {*filter(None, claims.values()), *reader.superseded_by(claims.keys())}
        if found <= changing:
            return evidence
        scope = replace(scope, targets=scope.targets | found)


class StoredEvidence:
    """Reads the evidence for a scope, and keeps the handles that a write to it needs.

    With `link_names`, links may lack their other properties. That will do to compare, but not to plan from.
    """

    def __init__(
        self,
        reader: MemoryReader,
        scope: Scope,
        progress: Progress = silent,
        link_names: Sequence[str] | None = None,
    ) -> None:
        self._link_names = link_names
        self._reader = reader
        self._progress = progress
        self._stored: dict[Handle, StoredLink] = {}
        self._far: defaultdict[tuple[LinkType, Direction], _FarEnds] = defaultdict(lambda: defaultdict(list))
        self._read: defaultdict[tuple[LinkType, Direction], set[Handle]] = defaultdict(set)
        self.addresses = KeyedNodes(reader)
        targets = self.addresses.resolve(scope.targets)
        self._walk(targets, self.addresses.resolve(scope.whole))
        sources = self._reach(self.addresses.resolve(scope.sources), LinkType.CITES, "out", CITATION_HOPS)
        # Any source in the evidence may take its letter from the grade of its origin.
        grades = {record.handle for record in reader.own_records(ORIGIN_GRADE)}
        self.addresses.read(grades)
        self.links = self.addresses.links(self._stored.values())
        wanted = targets.union(sources, grades, *self._far.values())
        nodes = (node for handle, node in self.addresses.nodes.items() if handle in wanted)
        self.evidence = Evidence(
            scope,
            {node.key: node for node in sorted(nodes, key=attrgetter("key"))},
            list(self.links.values()),
            frozenset(filter(self.addresses.is_repeated, scope.targets)),
        )

    def _walk(self, targets: set[Handle], whole: set[Handle]) -> None:
        if whole:
            self._keep(self._reader.links(whole, "out") + self._reader.links(whole, "in"))
        # Every target needs all these link types, so they are read together.
        self._read_links(targets, _RATED_BY, "out")
        self._read_links(targets, _RATED_BY, "in")
        citing = self._reach(targets, LinkType.CITES, "in", CITATION_HOPS)
        changing = targets | self._step(citing, LinkType.SOURCED_FROM, "in")
        affected = self._reach(changing | self._rivals(changing), LinkType.DERIVED_FROM, "in")
        rated = self._reach(affected, LinkType.DERIVED_FROM, "out")
        sources = self._step(rated | self._rivals(rated), LinkType.SOURCED_FROM, "out")
        self._reach(sources | targets, LinkType.CITES, "out", CITATION_HOPS)

    def _rivals(self, handles: set[Handle]) -> set[Handle]:
        ends = self._step(handles, LinkType.CONTRADICTS, "out")
        return ends | self._step(handles, LinkType.CONTRADICTS, "in")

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
        self._read_links(handles - self._read[type_, direction], (type_,), direction)
        return self._far_ends(handles, type_, direction)

    def _far_ends(self, handles: set[Handle], type_: LinkType, direction: Direction) -> set[Handle]:
        """Returns the far ends of the links read so far."""
        far = self._far[type_, direction]
        return {other for handle in far.keys() & handles for other in far[handle]}

    def _read_links(self, handles: set[Handle], types: Sequence[LinkType], direction: Direction) -> None:
        if not handles:
            return
        self._progress("Reading the evidence", None)
        labels = [label for type_ in types for label in type_.spellings]
        # A link that has been read from its other end is not needed again.
        met = {other for type_ in types for other in self._far_ends(handles, type_, direction)}
        known = met.intersection(*(self._read[type_, _OPPOSITE[direction]] for type_ in types))
        self._keep(self._reader.links(sorted(handles), direction, labels, known, self._link_names))
        for type_ in types:
            self._read[type_, direction] |= handles

    def _keep(self, links: list[StoredLink]) -> None:
        far = {
            label: (self._far[LinkType.of(label), "out"], self._far[LinkType.of(label), "in"])
            for label in {link.label for link in links}
        }
        for link in links:
            handle, start, label, end, _ = link
            self._stored[handle] = link
            ends, starts = far[label]
            ends[start].append(end)
            starts[end].append(start)
