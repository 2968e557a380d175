"""Claims joined by contradictions."""

from dataclasses import dataclass

from engramscope.memory.columns import Rows
from engramscope.memory.graph import Graph
from engramscope.memory.vocabulary import LinkType


@dataclass(frozen=True, slots=True)
class Dispute:
    claims: tuple[int, ...]
    links: tuple[int, ...]
    is_open: bool


def open_disputes(graph: Graph) -> list[Dispute]:
    """The groups of claims that open contradictions join."""
    return [Dispute(claims, links, True) for claims, links in _joined(graph, graph.open_contradictions)]


def all_disputes(graph: Graph) -> list[Dispute]:
    """The groups of claims that contradictions join, settled or not. One open link makes a group open."""
    links = graph.typed(LinkType.CONTRADICTS)
    links = links[graph.links.start[links] != graph.links.end[links]]
    still_open = set(graph.open_contradictions.tolist())
    return [Dispute(claims, own, not still_open.isdisjoint(own)) for claims, own in _joined(graph, links)]


def _joined(graph: Graph, links: Rows) -> list[tuple[tuple[int, ...], tuple[int, ...]]]:
    touching: dict[int, list[tuple[int, int]]] = {}
    ends = zip(
        links.tolist(), graph.links.start[links].tolist(), graph.links.end[links].tolist(), strict=True
    )
    for link, start, end in ends:
        touching.setdefault(start, []).append((end, link))
        touching.setdefault(end, []).append((start, link))
    groups = []
    while touching:
        first, waiting = touching.popitem()
        claims, own = [first], set()
        while waiting:
            claim, link = waiting.pop()
            own.add(link)
            if claim in touching:
                claims.append(claim)
                waiting += touching.pop(claim)
        groups.append((tuple(sorted(claims, key=graph.key)), tuple(sorted(own))))
    return sorted(groups, key=lambda group: graph.key(group[0][0]))
