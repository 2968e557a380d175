"""The part of the database that a correction is planned from."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from operator import eq

from engramscope.memory.columns import LINK_PROPERTIES, NODE_PROPERTIES
from engramscope.memory.graph import Graph
from engramscope.memory.records import Link, Node
from engramscope.memory.values import encode, same


@dataclass(frozen=True)
class Scope:
    """Says what to read. `targets` will change, and `whole` are those whose every link is needed."""

    targets: frozenset[str]
    whole: frozenset[str] = frozenset()
    sources: frozenset[str] = frozenset()
    """These sources only gain or lose a claim, so their other claims are not needed."""


@dataclass(frozen=True)
class Evidence:
    """The nodes and links that one step is planned from, freshly read and with all their properties.

    It holds the step's targets, all that their change could affect, and all that those are rated from. To
    retract a source, that is the source, its claims, their rivals, the conclusions above them, and the
    other sources of all these. The rules need nothing else, so they never read the store themselves.
    """

    scope: Scope
    nodes: Mapping[str, Node]
    links: Sequence[Link]
    repeated_ids: frozenset[str] = frozenset()
    surroundings: Graph | None = None
    """A step that grades an origin may change any rating, so it gets the whole memory here, unlocked."""

    def graph(self) -> Graph:
        return Graph.build(self.nodes.values(), self.links)

    def first_difference(self, fresh: "Evidence") -> Node | None:
        """Finds a node that has changed in a way the rules can see. Other properties may change freely."""
        known = {**fresh.nodes, **self.nodes}
        for key, node in self.nodes.items():
            if key not in fresh.nodes or not _rated_alike(node, fresh.nodes[key]):
                return node
        if not _alike_in_order(self.links, fresh.links):
            before, after = _link_counts(self.links), _link_counts(fresh.links)
            for start, _, end, _ in (before - after) + (after - before):
                return known[start if start in self.nodes else end]
        return next((node for key, node in fresh.nodes.items() if key not in self.nodes), None)


def _rated_alike(first: Node, second: Node) -> bool:
    if first.labels != second.labels:
        return False
    return first.properties == second.properties or all(
        same(first.properties.get(name), second.properties.get(name)) for name in NODE_PROPERTIES
    )


def _alike_in_order(first: Sequence[Link], second: Sequence[Link]) -> bool:
    return len(first) == len(second) and all(map(eq, map(_rated_part, first), map(_rated_part, second)))


def _link_counts(links: Sequence[Link]) -> Counter[tuple[str, str, str, str]]:
    return Counter((*link.route, encode(_rated_part(link))) for link in links)


def _rated_part(link: Link) -> tuple[object, ...]:
    return link.start, link.label, link.end, *map(link.properties.get, LINK_PROPERTIES)
