"""What an analyst took out of the memory, and the agent has stored again."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from engramscope.analysis.dismissals import Dismissals
from engramscope.memory.graph import Graph
from engramscope.memory.records import TAKEN_KEY_SUFFIX
from engramscope.memory.text import same_text_key
from engramscope.memory.vocabulary import Family, LinkType

RETURNED = "returned"


class FormerEntity(NamedTuple):
    """An entity that a step, which still stands, merged away or split."""

    name: str
    successors: tuple[str, ...]
    was_merged: bool
    left_at: float


class Return(NamedTuple):
    row: int
    earlier: int
    """The retracted statement, or the entity that took the former one's place."""
    why: str
    is_certain: bool
    """Whether the earlier decision plainly covers it, so that `enforce` may apply that unasked."""


def returns(
    graph: Graph, former: Sequence[FormerEntity] = (), near: Sequence[tuple[int, int]] = ()
) -> list[Return]:
    """`near` are pairs of a live claim and a retracted one in almost the same words."""
    found = {each.row: each for each in (*_statements(graph), *_entities(graph, former))}
    for row, earlier in near:
        if not graph.nodes.is_vouched_for[row] and not graph.nodes.is_enforced[earlier]:
            found.setdefault(row, Return(row, earlier, "nearly repeats a retracted claim", False))
    dismissals = Dismissals(graph)
    still_open = (each for each in found.values() if not dismissals.covers(RETURNED, graph.keys(each[:2])))
    return sorted(still_open, key=lambda each: (not each.is_certain, graph.key(each.row)))


def recallable_copies(graph: Graph) -> list[Return]:
    """Repeats that were enforced while the first statement's text was not yet withheld."""
    nodes = graph.nodes
    copies = np.flatnonzero(graph.withdrawn & nodes.is_enforced & ~nodes.withheld).tolist()
    hidden = np.flatnonzero(graph.withdrawn & nodes.is_decided & ~nodes.is_enforced & nodes.withheld).tolist()
    first_with = {_words(graph, row): row for row in hidden if copies}
    pairs = ((row, first_with.get(_words(graph, row))) for row in copies)
    return [Return(row, first, "repeats withheld text", True) for row, first in pairs if first is not None]


def _words(graph: Graph, row: int) -> tuple[str, str]:
    return graph.nodes.tenant[row], same_text_key(graph.text(row))


def _statements(graph: Graph) -> Iterator[Return]:
    nodes, is_claim = graph.nodes, graph.is_a(Family.CLAIM)
    # A conclusion that merely lost its grounds may be drawn again from others.
    fallen = np.flatnonzero(
        graph.statements & graph.withdrawn & ~nodes.is_enforced & (is_claim | nodes.is_decided)
    ).tolist()
    if not fallen:
        return
    # The last of equals stays, so an analyst's own decision wins, and then one that withheld the text.
    fallen.sort(key=lambda row: (nodes.is_decided[row], nodes.withheld[row], graph.key(row)))
    earlier_with = {_words(graph, row): row for row in fallen}
    repeats = defaultdict(list)
    live = np.flatnonzero(graph.statements & ~graph.withdrawn & ~nodes.withheld)
    said = zip(nodes.tenant[live].tolist(), map(same_text_key, nodes.text[live].tolist()), strict=True)
    for row, earlier in zip(live.tolist(), map(earlier_with.get, said), strict=True):
        if earlier is not None:
            repeats[earlier].append(row)
    for earlier, rows in repeats.items():
        why, is_certain = "repeats a retracted claim", bool(nodes.is_decided[earlier])
        if nodes.is_vouched_for[rows].any():
            why, is_certain = "repeats a retracted claim, and a reinstated one", False
        elif not is_certain and graph.withdrawn[graph.outgoing(LinkType.SOURCED_FROM)[earlier]].any():
            why = "repeats a claim from a retracted source"
        yield from (Return(row, earlier, why, is_certain) for row in rows if not nodes.is_vouched_for[row])


def _entities(graph: Graph, former: Sequence[FormerEntity]) -> Iterator[Return]:
    nodes, by_name = graph.nodes, {same_text_key(each.name): each for each in former}
    for row in np.flatnonzero(graph.is_a(Family.ENTITY)).tolist() if former else ():
        gone = by_name.get(same_text_key(nodes.text[row]))
        successors = graph.rows_of(gone.successors).tolist() if gone else []
        if (
            not gone
            or not successors
            or row in successors
            or nodes.tenant[row] != nodes.tenant[successors[0]]
        ):
            continue
        if not set(gone.successors).isdisjoint(nodes.distinct_from[row]):
            continue
        # A namesake that was there all along may well be somebody else.
        is_new = bool(nodes.learned[row] >= gone.left_at or TAKEN_KEY_SUFFIX.search(graph.key(row)))
        is_certain = gone.was_merged and is_new and graph.kind(row) is graph.kind(successors[0])
        why = f"has the name of an entity that was {'merged away' if gone.was_merged else 'split'}"
        yield Return(row, successors[0], why, is_certain)
