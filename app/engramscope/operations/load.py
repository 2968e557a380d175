"""Reads a whole store into a Graph, and single nodes in full."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import TypeVar

import numpy as np

from engramscope.engines.keys import KeyedNodes
from engramscope.engines.protocol import MemoryReader
from engramscope.memory.columns import NODE_PROPERTIES, LinkColumns, NodeColumns
from engramscope.memory.graph import Graph
from engramscope.memory.own_records import RECORD_LABEL
from engramscope.memory.progress import Progress, batched, silent
from engramscope.memory.records import ODD_KEY_PREFIX, Link, Node, memory_id
from engramscope.memory.vocabulary import LinkType
from engramscope.stores.protocol import Handle, StoredNode

T = TypeVar("T")
_BATCH = 2000


def load_graph(
    reader: MemoryReader, progress: Progress = silent, names: Sequence[str] = NODE_PROPERTIES
) -> Graph:
    """Reads the whole store into a Graph, holding only one batch of nodes as objects at a time.

    With fewer `names` it is quicker, and the columns made from the other properties may be blank.
    """
    node_count, link_count = reader.count()
    nodes, rows = _load_nodes(reader, names, node_count, progress)
    pieces, done = [], 0
    progress("Reading links", 0)
    # The agent may be writing: a link to a node newer than the scan waits for the next refresh.
    for table in reader.link_tables():
        pieces.append(LinkColumns.of_table(table, rows))
        done += len(table.labels)
        progress("Reading links", min(1.0, done / max(link_count, 1)))
    return Graph(nodes, LinkColumns.joined(pieces), records={r.key: r for r in read_own_records(reader)})


def as_node(stored: StoredNode) -> Node:
    """Keys a stored node by its id, even if another node has that id too. `KeyedNodes` checks for that."""
    handle, labels, properties = stored
    return Node(memory_id(labels, properties) or ODD_KEY_PREFIX + handle, labels, properties)


def read_own_records(reader: MemoryReader) -> list[Node]:
    return list(map(as_node, reader.own_records()))


def _load_nodes(
    reader: MemoryReader, names: Sequence[str], count: int, progress: Progress
) -> tuple[NodeColumns, dict[Handle, int]]:
    stored = watched(reader.scan_nodes(names), count, "Reading records", progress)
    handles: list[Handle] = []
    pieces = []
    for batch in batched((node for node in stored if RECORD_LABEL not in node.labels), _BATCH):
        handles += [node.handle for node in batch]
        pieces.append(NodeColumns.of(map(as_node, batch)))
    rows = {handle: row for row, handle in enumerate(handles)}
    return _with_distinct_keys(reader, NodeColumns.joined(pieces), handles), rows


def _with_distinct_keys(reader: MemoryReader, nodes: NodeColumns, handles: list[Handle]) -> NodeColumns:
    """Gives new keys to the nodes that share an id, which shows only once the scan has ended."""
    keys = nodes.key.tolist()
    counts = Counter(keys)
    if len(counts) == len(keys):
        return nodes
    rows = {handles[row]: row for row, key in enumerate(keys) if counts[key] > 1}
    again = {node.handle: node for node in reader.nodes(rows.keys(), NODE_PROPERTIES)}
    twins = (again.get(handle, StoredNode(handle, frozenset(), {})) for handle in rows)
    renamed = NodeColumns.of(Node(ODD_KEY_PREFIX + handle, labels, found) for handle, labels, found in twins)
    return nodes.assigned(np.array(list(rows.values())), renamed)


def read_nodes(reader: MemoryReader, keys: Collection[str]) -> dict[str, Node]:
    addresses = KeyedNodes(reader)
    nodes = (addresses.nodes[handle] for handle in addresses.resolve(keys))
    return {node.key: node for node in nodes}


def read_links(reader: MemoryReader, keys: Collection[str], *types: LinkType) -> list[Link]:
    """Reads the links of these types that start or end at these nodes, with all their properties."""
    addresses = KeyedNodes(reader)
    handles = addresses.resolve(keys)
    labels = [label for type_ in types for label in type_.spellings]
    stored = reader.links(handles, "out", labels) + reader.links(handles, "in", labels)
    return list(addresses.links(stored).values())


def watched(items: Iterable[T], total: int, stage: str, progress: Progress) -> Iterator[T]:
    for done, item in enumerate(items):
        if done % 5000 == 0:
            progress(stage, min(1.0, done / max(total, 1)))
        yield item
