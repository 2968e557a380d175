"""Remarks on a node's provenance as a whole: its echoes, its weakest step, and a lone agent behind it."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from engramscope.analysis.independence import THROUGH_AGENT
from engramscope.analysis.provenance import with_origins
from engramscope.analysis.rated import RatedGraph
from engramscope.memory.columns import Rows
from engramscope.memory.vocabulary import Family, LinkType, Status
from engramscope.memory.wording import counted, quoted

MOST_GROUPS_NAMED = 2
# Not being judged is worse than middling, and better than being judged poor.
_WEAKNESS_OF_GRADE = np.array([0, 1, 2, 3, 4, 5, 3.5])


@dataclass(frozen=True)
class Remarks:
    sentences: list[str]
    weakest: int | None
    echoes: list[list[int]]
    """Each list is a group of live sources that depend on one another."""


def remarks_on(rated: RatedGraph, row: int) -> Remarks:
    graph = rated.graph
    below = np.flatnonzero(with_origins(graph, [row]))
    claims = below[graph.is_a(Family.CLAIM)[below] & (~graph.withdrawn[below] | (below == row))]
    linked = graph.outgoing(LinkType.SOURCED_FROM).step(claims)
    sources = linked[graph.is_a(Family.SOURCE)[linked]].tolist()
    groups = rated.independence.live_groups(sources)
    echoes = sorted((group for group in groups if len(group) > 1), key=len, reverse=True)
    steps = below[below != row]
    weakest = _weakest_of(rated, steps) if len(steps) > 1 else None
    sentences = [
        _independence_remark(rated, groups, echoes),
        _agent_remark(rated, groups),
        _weakest_remark(rated, weakest),
    ]
    return Remarks(list(filter(None, sentences)), weakest, echoes)


def weakness(rated: RatedGraph, rows: Rows) -> NDArray[np.float64]:
    """Scores how weak each node is. A derived node scores little, as its rating only repeats its claims'."""
    graph, ratings = rated.graph, rated.ratings
    family, status = graph.nodes.family[rows], graph.nodes.status[rows]
    is_claim, is_source = family == Family.CLAIM.value, family == Family.SOURCE.value
    of_claim = np.where(ratings.sources[rows] > 0, _WEAKNESS_OF_GRADE[ratings.digit[rows]] - 0.1, 6)
    graded = np.where(is_source, _WEAKNESS_OF_GRADE[ratings.letter[rows]], of_claim * is_claim)
    doubted = np.maximum(0, status.astype(int) - Status.ACTIVE.value).clip(max=2) * 10
    return np.asarray(graded + doubted * np.where(is_claim | is_source, 1, 0.1))


def _weakest_of(rated: RatedGraph, rows: Rows) -> int:
    """Picks the weakest node. Ties go to the earliest learned and then by key, as rows vary by store."""
    graph, scores = rated.graph, weakness(rated, rows)
    equals = rows[scores == scores.max()]
    learned = np.nan_to_num(graph.nodes.learned[equals], nan=np.inf)
    return int(min(equals[learned == learned.min()].tolist(), key=graph.key))


def _independence_remark(rated: RatedGraph, groups: list[list[int]], echoes: list[list[int]]) -> str:
    total = sum(map(len, groups))
    if total < 2:
        return ""
    if not echoes:
        return f"{total:,} sources, all independent."
    named = [
        f"{'all' if len(group) == total else f'{len(group):,}'} {_why_dependent(rated, group)}"
        for group in echoes[:MOST_GROUPS_NAMED]
    ]
    if more := len(echoes) - len(named):
        named.append(counted(more, "more such group"))
    return f"{total:,} sources, {len(groups):,} independent: {'; '.join(named)}."


def _why_dependent(rated: RatedGraph, group: list[int]) -> str:
    graph = rated.graph
    shared = frozenset.intersection(*map(rated.independence.lineage, group))
    if rows := [origin for origin in shared if isinstance(origin, int)]:
        root = min(rows, key=lambda row: (graph.outgoing(LinkType.CITES).degree[row], graph.key(row)))
        return f"go back to {quoted(graph.text(root))}"
    if agents := [str(name) for name in shared if str(name).startswith(THROUGH_AGENT)]:
        agent = min(agents).removeprefix(THROUGH_AGENT)
        spellings = (name.strip() for name in graph.nodes.agent[group] if name.strip().casefold() == agent)
        return f"came through {next(spellings, agent)} with no reference or citation"
    if shared:
        return f"go back to the same reference, {quoted(min(map(str, shared)))}"
    return "are joined by their citations"


def _agent_remark(rated: RatedGraph, groups: list[list[int]]) -> str:
    agents = [rated.graph.nodes.agent[source].strip() for group in groups for source in group]
    if len(set(map(str.casefold, agents))) == 1 and agents[0]:
        return f"Everything came through one agent, {agents[0]}."
    return ""


def _weakest_remark(rated: RatedGraph, row: int | None) -> str:
    if row is None:
        return ""
    graph = rated.graph
    why = f"rated {rated.grade(row)}" if rated.grade(row) else "unrated"
    if graph.status(row) > Status.ACTIVE:
        why = str(graph.status(row))
    elif graph.family(row) is Family.CLAIM and not rated.ratings.sources[row]:
        why = "unsourced"
    return f"The weakest step is {quoted(graph.text(row))}, which is {why}."
