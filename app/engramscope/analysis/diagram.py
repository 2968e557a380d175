"""Arranges a node's chain in layers, and folds it to a size that can be read."""

from collections import defaultdict, deque
from collections.abc import Mapping
from dataclasses import dataclass
from statistics import fmean
from typing import NamedTuple

import numpy as np

from engramscope.analysis.provenance import Follow, chain
from engramscope.analysis.rated import RatedGraph
from engramscope.analysis.remarks import Remarks, remarks_on, weakness
from engramscope.memory.adjacency import Adjacency
from engramscope.memory.vocabulary import Family

FAN = 6
UNFOLD_BY = 24
ROOM = 90
"""Once this many nodes are shown, all further neighbours are folded."""


class Box(NamedTuple):
    """A box shows the node `row` or, when `folded` is not 0, stands for that many of its neighbours."""

    row: int
    folded: int = 0


@dataclass(frozen=True)
class Diagram:
    layers: list[list[Box]]
    steps: list[tuple[Box, Box]]
    loops: list[tuple[Box, Box]]
    """A loop is a step that leads back to an earlier box, closing a cycle."""
    remarks: Remarks
    reach: int
    """This counts the other nodes in the chain, folded or not."""


def diagram(
    rated: RatedGraph, row: int, follow: Follow, unfolded: Mapping[int, int] | None = None
) -> Diagram:
    """Lays out a node's chain. `unfolded` says how often the analyst has opened each node's fold."""
    onwards = chain(rated.graph, follow)
    found = remarks_on(rated, row) if follow is Follow.ORIGINS else Remarks([], None, [])
    # One shortest path to the weakest step is never folded away.
    wanted = set() if found.weakest is None else set(onwards.path(row, found.weakest))
    further = _shown_boxes(rated, onwards, row, wanted, unfolded or {})
    order, loops = _in_order(further, Box(row))
    steps = [(box, after) for box in order for after in further[box] if (box, after) not in loops]
    layer = _layers(rated, order, steps, align_claims=follow is Follow.ORIGINS)
    reach = int(np.count_nonzero(onwards.reach([row]))) - 1
    return Diagram(_untangled(list(further), layer, steps, found.echoes), steps, sorted(loops), found, reach)


def _shown_boxes(
    rated: RatedGraph, onwards: Adjacency, row: int, wanted: set[int], unfolded: Mapping[int, int]
) -> dict[Box, list[Box]]:
    shown = {row: None}
    waiting, room = deque([row]), ROOM + UNFOLD_BY * 4 * sum(unfolded.values())
    while waiting:
        near = waiting.popleft()
        new = [far for far in onwards[near] if far not in shown]
        limit = (FAN if len(shown) < room else 0) + UNFOLD_BY * unfolded.get(near, 0)
        if len(new) > limit + 1 or (new and not limit):
            weakest_first = np.array(new)[np.argsort(-weakness(rated, np.array(new)), kind="stable")].tolist()
            new = list(dict.fromkeys([*(far for far in new if far in wanted), *weakest_first[:limit]]))
        shown |= dict.fromkeys(new)
        waiting += new
    # Only now is it known what is folded: one node may show what an earlier one had no room for.
    further = {Box(near): [Box(far) for far in onwards[near] if far in shown] for near in shown}
    for near in shown:
        if folded := len(onwards[near]) - len(further[Box(near)]):
            further[Box(near)].append(Box(near, folded))
            further[Box(near, folded)] = []
    return further


def _in_order(further: dict[Box, list[Box]], top: Box) -> tuple[list[Box], set[tuple[Box, Box]]]:
    """Sorts each box before those that it leads to. Also returns the steps that would close a cycle."""
    finished: dict[Box, None] = {}
    loops, trail = set(), {top: iter(further[top])}
    while trail:
        box = next(reversed(trail))
        after = next(trail[box], None)
        if after is None:
            finished[trail.popitem()[0]] = None
        elif after in trail:
            loops.add((box, after))
        elif after not in finished:
            trail[after] = iter(further[after])
    return list(reversed(finished)), loops


def _layers(
    rated: RatedGraph, order: list[Box], steps: list[tuple[Box, Box]], *, align_claims: bool
) -> dict[Box, int]:
    layer = dict.fromkeys(order, 0)

    def push_onwards() -> None:
        for box, after in steps:
            layer[after] = max(layer[after], layer[box] + 1)

    push_onwards()
    claims = [box for box in order[1:] if not box.folded and rated.graph.family(box.row) is Family.CLAIM]
    if align_claims and claims:
        layer |= dict.fromkeys(claims, max(layer[box] for box in claims))
        push_onwards()
    return layer


def _untangled(
    boxes: list[Box], layer: dict[Box, int], steps: list[tuple[Box, Box]], echoes: list[list[int]]
) -> list[list[Box]]:
    """Orders each layer so that a box is near those that lead to it, and echoes stay together."""
    before = defaultdict(list)
    for box, after in steps:
        before[after].append(box)
    group = {Box(source): number for number, sources in enumerate(echoes) for source in sources}
    height: dict[Box, float] = {}
    members = defaultdict(list)
    for box in boxes:
        members[layer[box]].append(box)
    layers = []
    for depth in sorted(members):
        pull = {box: fmean([height[each] for each in before[box]] or [0]) for box in members[depth]}
        first = {group[box]: pull[box] for box in reversed(pull) if box in group}
        places = {
            box: (first.get(group.get(box, -1), pull[box]), bool(box.folded), group.get(box, -1))
            for box in pull
        }
        layers.append(sorted(places, key=places.__getitem__))
        height |= {box: place - len(places) / 2 for place, box in enumerate(layers[-1])}
    return layers
