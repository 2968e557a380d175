"""Claims joined by contradictions."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from engramscope.memory.columns import Rows
from engramscope.memory.graph import Graph
from engramscope.memory.vocabulary import LinkType, Resolution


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


def settled_disputes(graph: Graph) -> list[Dispute]:
    """The groups of claims whose contradictions are decided, acknowledged or closed."""
    links = graph.typed(LinkType.CONTRADICTS)
    links = links[
        (graph.links.start[links] != graph.links.end[links]) & ~np.isin(links, graph.open_contradictions)
    ]
    return [Dispute(claims, own, False) for claims, own in _joined(graph, links)]


def verdict_groups(graph: Graph) -> list[Dispute]:
    """The groups of claims that verdicts with a winner join."""
    links = graph.typed(LinkType.CONTRADICTS)
    links = links[np.isin(graph.links.resolution[links], [Resolution.FOR_START, Resolution.FOR_END])]
    return [Dispute(claims, own, False) for claims, own in _joined(graph, links)]


def stake(graph: Graph, claims: Iterable[int]) -> int:
    """How many live conclusions rest on these claims, however indirectly."""
    above = graph.incoming(LinkType.DERIVED_FROM)
    seen: set[int] = set()
    frontier = {claim for claim in claims if above.degree[claim]}
    while frontier:
        frontier = {upper for row in frontier for upper in above[row]} - seen
        seen |= frontier
    return sum(not graph.withdrawn[row] for row in seen)


def by_stake(graph: Graph, disputes: list[Dispute]) -> list[Dispute]:
    """The disputes on which most rests come first, then the best connected."""
    degree = graph.touching().degree
    return sorted(
        disputes, key=lambda each: (-stake(graph, each.claims), -sum(degree[c] for c in each.claims))
    )


def dispute_around(graph: Graph, rows: Rows) -> Dispute | None:
    """The open dispute that the first of these claims is in or, failing that, all its settled contradictions."""
    near = graph.touching(LinkType.CONTRADICTS)
    links = np.unique(near.links[near.slots(np.flatnonzero(near.reach(rows[:1])))])
    links = links[graph.links.start[links] != graph.links.end[links]]
    still_open = links[np.isin(links, graph.open_contradictions)]
    for claims, own in _joined(graph, still_open):
        if rows[0] in claims:
            return Dispute(claims, own, True)
    settled = _joined(graph, links[~np.isin(links, still_open)])
    return next((Dispute(claims, own, False) for claims, own in settled if rows[0] in claims), None)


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
