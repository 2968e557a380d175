"""Finds disputes, which are groups of claims that contradictions join."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache, partial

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
    return _disputes_of(graph, graph.open_contradictions)


def all_disputes(graph: Graph) -> list[Dispute]:
    """Groups the claims of all contradictions, settled or not. One open link makes a group open."""
    return _disputes_of(graph, _contradictions(graph))


def settled_disputes(graph: Graph) -> list[Dispute]:
    """Groups the claims whose contradictions are decided, acknowledged or closed."""
    links = np.setdiff1d(_contradictions(graph), graph.open_contradictions, assume_unique=True)
    return _disputes_of(graph, links)


def verdict_groups(graph: Graph) -> list[Dispute]:
    links = graph.typed(LinkType.CONTRADICTS)
    links = links[np.isin(graph.links.resolution[links], [Resolution.FOR_START, Resolution.FOR_END])]
    return _disputes_of(graph, links)


def direct_rivals(graph: Graph, dispute: Dispute, claim: int) -> list[int]:
    if len(dispute.claims) == 2:
        return [other for other in dispute.claims if other != claim]
    start, end = graph.ends(np.array(dispute.links))
    rivals = np.where(start == claim, end, start)[(start == claim) | (end == claim)]
    return list(dict.fromkeys(rivals.tolist()))


def stake(graph: Graph, claims: Iterable[int]) -> int:
    """Counts the live conclusions that rest on these claims, however indirectly."""
    above = graph.incoming(LinkType.DERIVED_FROM)
    return _count_live_from(graph, frozenset(upper for claim in claims for upper in above[claim]))


def _count_live_from(graph: Graph, conclusions: frozenset[int]) -> int:
    above = graph.incoming(LinkType.DERIVED_FROM)
    seen, waiting = set(conclusions), list(conclusions)
    while waiting:
        if above.degree[row := waiting.pop()]:
            new = set(above[row]) - seen
            seen |= new
            waiting += new
    return sum(not graph.withdrawn[row] for row in seen)


def by_stake(graph: Graph, disputes: list[Dispute]) -> list[Dispute]:
    """Sorts disputes by how many live conclusions rest on them and then by their links, the most first."""
    above = graph.incoming(LinkType.DERIVED_FROM)
    claims = np.array([claim for each in disputes for claim in each.claims], np.intp)
    places = np.repeat(np.arange(len(disputes)), [len(each.claims) for each in disputes])
    uppers = defaultdict(list)
    near, far = above.pairs(claims)
    for place, upper in zip(places[near].tolist(), far.tolist(), strict=True):
        uppers[place].append(upper)
    # Many disputes lie under the same conclusions, so they share one walk.
    count_live = cache(partial(_count_live_from, graph))
    stakes = np.zeros(len(disputes))
    stakes[list(uppers)] = [count_live(frozenset(own)) for own in uppers.values()]
    connections = np.bincount(places, graph.touching().degree[claims], len(disputes))
    return [disputes[place] for place in np.lexsort((-connections, -stakes)).tolist()]


def dispute_around(graph: Graph, rows: Rows) -> Dispute | None:
    """Returns the open dispute that `rows[0]` is in or, failing that, its settled one."""
    near = graph.touching(LinkType.CONTRADICTS)
    links = _contradictions(graph)
    links = links[near.reach(rows[:1])[graph.links.start[links]]]
    is_open = np.isin(links, graph.open_contradictions)
    found = (each for part in (links[is_open], links[~is_open]) for each in _disputes_of(graph, part))
    return next((each for each in found if rows[0] in each.claims), None)


def _contradictions(graph: Graph) -> Rows:
    links = graph.typed(LinkType.CONTRADICTS)
    return np.asarray(links[graph.links.start[links] != graph.links.end[links]])


def _disputes_of(graph: Graph, links: Rows) -> list[Dispute]:
    """Groups the claims that these links connect. Groups, and the claims in them, are sorted by key."""
    start, end = graph.ends(links)
    leaders = _leaders(len(graph), start, end)
    rows = np.flatnonzero(graph.mask(start) | graph.mask(end))
    keys = graph.keys(rows)
    rows = rows[sorted(range(len(keys)), key=keys.__getitem__)]
    claims, own = defaultdict(list), defaultdict(list)
    for leader, row in zip(leaders[rows].tolist(), rows.tolist(), strict=True):
        claims[leader].append(row)
    for leader, link in zip(leaders[start].tolist(), links.tolist(), strict=True):
        own[leader].append(link)
    still_open = set(leaders[start[np.isin(links, graph.open_contradictions)]].tolist())
    return [Dispute(tuple(claims[each]), tuple(own[each]), each in still_open) for each in claims]


def _leaders(size: int, start: Rows, end: Rows) -> Rows:
    """Maps each row to the lowest row connected with it. Importing SciPy would take longer than this."""
    leaders = np.arange(size)
    while (apart := leaders[start] != leaders[end]).any():
        start, end = leaders[start[apart]], leaders[end[apart]]
        np.minimum.at(leaders, np.maximum(start, end), np.minimum(start, end))
        while not np.array_equal(further := leaders[leaders], leaders):
            leaders = further
    return leaders
