"""A memory graph, or part of one, held as columns. A node is a row number; across graphs it is a key."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from engramscope.memory.adjacency import Adjacency
from engramscope.memory.columns import LinkColumns, Mask, NodeColumns, Rows
from engramscope.memory.records import Link, Node
from engramscope.memory.vocabulary import Family, Kind, LinkType, Resolution, Status
from engramscope.memory.wording import counted, listed

LinkTypes = tuple[LinkType, ...]
_EVERY_TYPE = tuple(LinkType)


class Graph:
    """Nodes and links as columns of numpy arrays, with the properties that are drawn, searched and rated.

    A node is a row number: `graph.nodes.text[row]` is its text, and `graph.rows[key]` finds its row. Rows
    mean nothing in another Graph, so whatever outlasts a correction keeps keys. A Graph never changes.
    `patched` makes a new one that shares the unchanged columns, so threads need no locks.
    """

    def __init__(
        self,
        nodes: NodeColumns,
        links: LinkColumns,
        rows: dict[str, int] | None = None,
        records: Mapping[str, Node] | None = None,
    ) -> None:
        self.nodes = nodes
        self.links = links
        self.rows = _rows_of(nodes) if rows is None else rows
        self.records = records or {}
        """Own records have no row, so they are kept here by key."""
        self._typed: dict[LinkTypes, Rows] = {}
        self._adjacency: dict[tuple[LinkTypes, LinkTypes], Adjacency] = {}

    @staticmethod
    def build(nodes: Iterable[Node] = (), links: Iterable[Link] = ()) -> "Graph":
        nodes, records = _split_off_records(nodes)
        columns = NodeColumns.of(nodes)
        rows = _rows_of(columns)
        return Graph(columns, LinkColumns.of(links, rows), rows, records)

    def __len__(self) -> int:
        return len(self.nodes.key)

    @property
    def size(self) -> tuple[int, int]:
        """Counts the nodes and links as a store does, own records included."""
        return len(self) + len(self.records), len(self.links.type)

    def key(self, row: int) -> str:
        return str(self.nodes.key[row])

    def text(self, row: int) -> str:
        return str(self.nodes.text[row])

    def kind(self, row: int) -> Kind:
        return Kind(self.nodes.kind[row])

    def family(self, row: int) -> Family:
        return Family(self.nodes.family[row])

    def counted(self, rows: Rows) -> str:
        """Counts these nodes in words, as in "6 claims and 1 source"."""
        counts = np.bincount(self.nodes.family[rows], minlength=len(Family)).tolist()
        return listed([counted(counts[family], family.noun) for family in Family if counts[family]])

    def status(self, row: int) -> Status:
        return Status(self.nodes.status[row])

    def standing(self, row: int) -> str:
        """Returns the status word, if any, or "superseded" for a superseded node that is not withdrawn."""
        is_past = self.superseded[row] and not self.withdrawn[row]
        return "superseded" if is_past else self.status(row).word or ""

    def keys(self, rows: Rows | Mask | Sequence[int]) -> list[str]:
        found: list[str] = self.nodes.key[rows if isinstance(rows, np.ndarray) else list(rows)].tolist()
        return found

    def rows_of(self, keys: Iterable[str]) -> Rows:
        """Returns the rows of these keys, skipping any key that is not in this graph."""
        return np.array([self.rows[key] for key in keys if key in self.rows], np.intp)

    def mask(self, rows: Rows | Sequence[int]) -> Mask:
        found = np.zeros(len(self), bool)
        found[np.asarray(rows, np.intp)] = True
        return found

    def is_a(self, family: Family) -> Mask:
        return np.asarray(self.nodes.family == family.value)

    @cached_property
    def statements(self) -> Mask:
        """Marks the claims and derived nodes."""
        return self.is_a(Family.CLAIM) | self.is_a(Family.DERIVED)

    @cached_property
    def withdrawn(self) -> Mask:
        """Marks the nodes that are retracted or dissolved."""
        return self.nodes.status >= Status.RETRACTED.value

    @property
    def superseded(self) -> Mask:
        """Marks the claims that are no longer true. Most name a later claim in `superseded_by`."""
        return self.nodes.superseded

    @cached_property
    def retired(self) -> Mask:
        """Marks the nodes that are withdrawn or superseded."""
        return self.withdrawn | self.superseded

    @cached_property
    def gone(self) -> Mask:
        """Marks the nodes that no agent or model is told of, because they are retired or forgotten."""
        return self.retired | self.nodes.forgotten

    @cached_property
    def beliefs(self) -> Mask:
        return self.statements & ~self.gone

    @cached_property
    def open_contradictions(self) -> Rows:
        """Finds the CONTRADICTS links that are unresolved and have neither end retired."""
        found = self.typed(LinkType.CONTRADICTS)
        start, end = self.ends(found)
        unresolved = self.links.resolution[found] == Resolution.UNRESOLVED.value
        return np.asarray(found[unresolved & (start != end) & ~self.retired[start] & ~self.retired[end]])

    def typed(self, *types: LinkType) -> Rows:
        """Returns the indexes of the links of these types."""
        if types not in self._typed:
            wanted = np.zeros(len(LinkType), bool)
            wanted[list(types)] = True
            self._typed[types] = np.flatnonzero(wanted[self.links.type]).astype(np.int32)
        return self._typed[types]

    def ends(self, links: Rows) -> tuple[Rows, Rows]:
        return self.links.start[links], self.links.end[links]

    def pairs(self, links: Rows) -> Iterator[tuple[int, int]]:
        return zip(self.links.start[links].tolist(), self.links.end[links].tolist(), strict=True)

    def outgoing(self, *types: LinkType) -> Adjacency:
        return self.along(types or _EVERY_TYPE, ())

    def incoming(self, *types: LinkType) -> Adjacency:
        return self.along((), types or _EVERY_TYPE)

    def touching(self, *types: LinkType) -> Adjacency:
        return self.along(types or _EVERY_TYPE, types or _EVERY_TYPE)

    def along(self, forwards: LinkTypes, backwards: LinkTypes) -> Adjacency:
        """Returns an adjacency that follows `forwards` links from start to end, and `backwards` back."""
        if (forwards, backwards) not in self._adjacency:
            out, back = self.typed(*forwards), self.typed(*backwards)
            near = np.concatenate([self.links.start[out], self.links.end[back]])
            far = np.concatenate([self.links.end[out], self.links.start[back]])
            self._adjacency[forwards, backwards] = Adjacency(
                len(self), near, far, np.concatenate([out, back])
            )
        return self._adjacency[forwards, backwards]

    def has_shape_of(self, other: "Graph") -> bool:
        """Tells whether one graph was made from the other by changing only values, so that all rows match."""
        return self._adjacency is other._adjacency

    def patched(
        self, nodes: Sequence[Node], links: Sequence[Link], gone: Collection[str], unlinked: Iterable[Link]
    ) -> "Graph":
        """Returns a graph in which these nodes and links are added or brought up to date.

        `links` replaces every link on the same route. The nodes in `gone` and the routes in `unlinked` go.
        """
        nodes, records = _split_off_records(nodes)
        graph = self._with_nodes(nodes)._with_links(links, unlinked)
        graph.records = {
            key: record for key, record in {**self.records, **records}.items() if key not in gone
        }
        gone_rows = graph.rows_of(gone)
        return graph.only(~graph.mask(gone_rows)) if len(gone_rows) else graph

    def only(self, kept: Mask) -> "Graph":
        """Returns a graph of the kept nodes and the links between them."""
        links = self.links.take(kept[self.links.start] & kept[self.links.end])
        moved = (np.cumsum(kept) - 1).astype(np.int32)
        return Graph(
            self.nodes.take(kept),
            replace(links, start=moved[links.start], end=moved[links.end]),
            records=self.records,
        )

    def with_columns(self, **columns: np.ndarray) -> "Graph":
        """Returns a graph in which these node columns are replaced."""
        return self._with_same_shape(replace(self.nodes, **columns), self.links)

    def _with_same_shape(self, nodes: NodeColumns, links: LinkColumns) -> "Graph":
        graph = Graph(nodes, links, self.rows, self.records)
        graph._typed, graph._adjacency = self._typed, self._adjacency
        return graph

    def _with_nodes(self, nodes: Sequence[Node]) -> "Graph":
        known = [node for node in nodes if node.key in self.rows]
        new = [node for node in nodes if node.key not in self.rows]
        columns = self.nodes.assigned(self.rows_of(node.key for node in known), NodeColumns.of(known))
        if not new:
            return self._with_same_shape(columns, self.links)
        rows = self.rows | {node.key: row for row, node in enumerate(new, len(self))}
        return Graph(NodeColumns.joined([columns, NodeColumns.of(new)]), self.links, rows)

    def _with_links(self, links: Sequence[Link], unlinked: Iterable[Link]) -> "Graph":
        new, gone = LinkColumns.of(links, self.rows), LinkColumns.of(unlinked, self.rows)
        near = np.flatnonzero(self.mask(np.concatenate([new.start, gone.start]))[self.links.start])
        old_routes, new_routes, gone_routes = _route_numbers([self.links.take(near), new, gone], len(self))
        is_replaced = np.isin(old_routes, np.concatenate([new_routes, gone_routes]))
        old, old_routes = near[is_replaced], old_routes[is_replaced]
        new = new.take(np.argsort(new_routes, kind="stable"))
        if np.array_equal(np.sort(old_routes), np.sort(new_routes)):
            old = old[np.argsort(old_routes, kind="stable")]
            return self._with_same_shape(self.nodes, self.links.assigned(old, new))
        kept = np.ones(len(self.links.type), bool)
        kept[old] = False
        return Graph(self.nodes, LinkColumns.joined([self.links.take(kept), new]), self.rows)


def _split_off_records(found: Iterable[Node]) -> tuple[list[Node], dict[str, Node]]:
    """Separates the memory's nodes from our own records."""
    nodes, records = [], {}
    for node in found:
        if node.is_own_record:
            records[node.key] = node
        else:
            nodes.append(node)
    return nodes, records


def _rows_of(nodes: NodeColumns) -> dict[str, int]:
    return {key: row for row, key in enumerate(nodes.key.tolist())}


def _route_numbers(groups: Sequence[LinkColumns], node_count: int) -> list[Rows]:
    """Encodes each link's start, end and label as one number, so that routes can be sorted and compared."""
    labels = sorted({label for links in groups for label in links.label.tolist()})
    rank = {label: place for place, label in enumerate(labels)}
    return [
        (links.start.astype(np.int64) * node_count + links.end) * len(labels)
        + np.fromiter(map(rank.__getitem__, links.label.tolist()), np.int64)
        for links in groups
    ]
