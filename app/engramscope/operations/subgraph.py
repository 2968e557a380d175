"""Reads part of a store with all that it is rated from, so that its ratings equal those in the whole."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass

from engramscope.analysis.provenance import EVIDENCE_LINKS
from engramscope.engines.keys import KeyedNodes, odd_handles
from engramscope.engines.protocol import MemoryReader
from engramscope.memory.columns import NODE_PROPERTIES
from engramscope.memory.graph import Graph
from engramscope.memory.progress import Progress, silent
from engramscope.memory.records import ODD_KEY_PREFIX, Link, Node
from engramscope.memory.vocabulary import LinkType
from engramscope.operations.load import read_own_records
from engramscope.stores.protocol import Direction, Handle

Way = tuple[Sequence[LinkType], Sequence[LinkType]]
"""A way lists the link types to follow from their start, and then those to follow from their end."""

DOWNWARDS: Way = ((*EVIDENCE_LINKS, LinkType.CONTRADICTS), (LinkType.CONTRADICTS,))
UPWARDS: Way = ((), EVIDENCE_LINKS)
TO_CONCLUSIONS: Way = ((), (LinkType.DERIVED_FROM,))
_STAGE = "Reading the evidence"


@dataclass(frozen=True)
class Part:
    nodes: Sequence[Node]
    links: Sequence[Link]
    records: Sequence[Node] = ()
    """A part has all the own records, since any source may be rated by one."""

    def graph(self) -> Graph:
        return Graph.build([*self.nodes, *self.records], self.links)


def read_part(
    reader: MemoryReader, seeds: Collection[Handle], loaded: Collection[str] = (), progress: Progress = silent
) -> Part:
    """Reads the seeds, all that they are rated from, and whatever joins them to the loaded keys."""
    addresses = KeyedNodes(reader, NODE_PROPERTIES)
    addresses.read(reach(reader, seeds, DOWNWARDS, progress))
    new = [handle for handle, node in addresses.nodes.items() if node.key not in loaded]
    if new and loaded:
        adjoining = set(reader.neighbours_among(new, loaded, odd_handles(loaded))) - addresses.nodes.keys()
        addresses.read(reach(reader, adjoining, DOWNWARDS, progress))
    progress(_STAGE, None)
    # Ties in the layout and in explanations go by row, so a part keeps the store's own order.
    handles = sorted(addresses.nodes, key=lambda handle: (len(handle), handle))
    nodes, table = addresses.nodes, reader.links_from(handles)
    links = [
        Link(nodes[start].key, label, nodes[end].key, table.properties(place))
        for place, (start, label, end) in enumerate(zip(table.starts, table.labels, table.ends, strict=True))
        if end in nodes
    ]
    return Part([nodes[handle] for handle in handles], links, read_own_records(reader))


def missing_grounds(links: Iterable[Link], loaded: Collection[str]) -> Iterator[str]:
    """Yields the unloaded nodes on which these links make a loaded node's rating depend."""
    forwards, backwards = DOWNWARDS
    for link in links:
        if link.type in forwards and link.start in loaded and link.end not in loaded:
            yield link.end
        elif link.type in backwards and link.end in loaded and link.start not in loaded:
            yield link.start


def reach(
    reader: MemoryReader,
    seeds: Collection[Handle],
    way: Way,
    progress: Progress = silent,
    most: int | None = None,
) -> list[Handle]:
    """Lists the seeds and the nodes that lie that way from them, nearest first, up to `most` in all."""
    seen, frontier = dict.fromkeys(seeds), seeds
    while frontier and (most is None or len(seen) < most):
        progress(_STAGE, None)
        frontier = [handle for handle in step(reader, frontier, way, most) if handle not in seen]
        seen.update(dict.fromkeys(frontier))
    return list(seen)[:most]


def step(
    reader: MemoryReader, handles: Collection[Handle], way: Way, most: int | None = None
) -> list[Handle]:
    directions: tuple[Direction, ...] = ("out", "in")
    return [
        handle
        for direction, types in zip(directions, way, strict=True)
        if types
        for handle in reader.neighbours(
            handles, direction, [label for type_ in types for label in type_.spellings], most
        )
    ]


def neighbours(reader: MemoryReader, handles: Collection[Handle], most: int | None = None) -> list[Handle]:
    """Lists the nodes one link away, by links of any type, including unknown ones."""
    found = reader.neighbours(handles, "out", (), most) + reader.neighbours(handles, "in", (), most)
    return list(dict.fromkeys(found))[:most]


def handles_of(reader: MemoryReader, keys: Collection[str]) -> set[Handle]:
    """Looks up the handles for these keys. A repeated id gives every node that has it."""
    ids = {key for key in keys if not key.startswith(ODD_KEY_PREFIX)}
    existing = reader.nodes(odd_handles(keys), ())
    return {handle for _, handle in reader.find(ids)} | {node.handle for node in existing}
