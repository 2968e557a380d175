"""Reads a whole store into a Graph, and single nodes in full."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from typing import TypeVar

from engramscope.memory.columns import LINK_PROPERTIES, NODE_PROPERTIES
from engramscope.memory.graph import Graph
from engramscope.memory.progress import Progress, silent
from engramscope.memory.records import Link, Node, memory_id
from engramscope.memory.vocabulary import LinkType
from engramscope.stores.addressing import Addresses, key_for
from engramscope.stores.protocol import Reader

T = TypeVar("T")


def load_graph(reader: Reader, progress: Progress = silent) -> Graph:
    node_count, link_count = reader.count()
    stored = list(watched(reader.scan_nodes(NODE_PROPERTIES), node_count, "Reading nodes", progress))
    id_counts = Counter(filter(None, (memory_id(node.labels, node.properties) for node in stored)))
    keys = {node.handle: key_for(node, id_counts) for node in stored}
    # The agent may be writing: a link to a node newer than the scan waits for the next refresh.
    links = (
        Link(keys[link.start], link.label, keys[link.end], link.properties)
        for link in watched(reader.scan_links(LINK_PROPERTIES), link_count, "Reading links", progress)
        if link.start in keys and link.end in keys
    )
    return Graph.build((Node(keys[node.handle], node.labels, node.properties) for node in stored), links)


def read_nodes(reader: Reader, keys: Collection[str]) -> dict[str, Node]:
    addresses = Addresses(reader)
    nodes = (addresses.nodes[handle] for handle in addresses.resolve(keys))
    return {node.key: node for node in nodes}


def read_links(reader: Reader, keys: Collection[str], type_: LinkType) -> list[Link]:
    """The links of one type that touch these nodes, with all their properties."""
    addresses = Addresses(reader)
    handles = addresses.resolve(keys)
    stored = reader.links(handles, "out", type_.spellings) + reader.links(handles, "in", type_.spellings)
    return list(addresses.links(stored).values())


def watched(items: Iterable[T], total: int, stage: str, progress: Progress) -> Iterator[T]:
    for done, item in enumerate(items):
        if done % 5000 == 0:
            progress(stage, min(1.0, done / max(total, 1)))
        yield item
