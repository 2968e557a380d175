"""Chooses each node's mark, coloured by its rating, kind, status or agent."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from engramscope.analysis.dossiers import kind_word
from engramscope.analysis.rated import RatedGraph
from engramscope.memory.columns import Codes
from engramscope.memory.graph import Graph
from engramscope.memory.vocabulary import Family, Kind, LinkType, Status
from engramscope.ui.theme import grade_colour
from engramscope.ui.widgets.marks import Mark, Standing, rating_mark, standings

_GRADES = 7
_VARIANTS = _GRADES * _GRADES
# These colours stay distinct under common kinds of colour blindness. Shapes tell the families apart.
_CATEGORIES = ("#2f6fc4", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#8a6fd1", "#c9c13a")
_NEUTRAL = grade_colour(6)
Swatches = list[tuple[str, str]]
"""The legend lists these pairs of a category's name and its colour."""


@dataclass(frozen=True, eq=False)
class Colouring:
    marks: dict[int, Mark]
    codes: NDArray[np.uint16]
    """A node's mark is `marks[codes[row]]`."""
    swatches: Swatches


def colouring(rated: RatedGraph, aspect: str) -> Colouring:
    if aspect in CATEGORIES:
        variants, swatches = CATEGORIES[aspect](rated.graph)
    else:
        variants, swatches = (rated.ratings.letter * _GRADES + rated.ratings.digit).astype(np.uint8), []
    nodes = rated.graph.nodes
    standing = standings(nodes.status, rated.graph.superseded)
    looks = nodes.family.astype(np.uint16) * len(Standing) + standing
    codes = (looks * _VARIANTS + variants).astype(np.uint16)
    marks = {}
    for code in np.flatnonzero(np.bincount(codes)).tolist():
        look, variant = divmod(code, _VARIANTS)
        family, stands = Family(look // len(Standing)), Standing(look % len(Standing))
        if swatches:
            marks[code] = Mark(family, swatches[variant][1], None, stands)
        else:
            marks[code] = rating_mark(family, *divmod(variant, _GRADES), stands)
    return Colouring(marks, codes, swatches)


def _by_kind(graph: Graph) -> tuple[Codes, Swatches]:
    colours = (*_CATEGORIES, "#7d8896", "#b0876a", "#5f9ea0", _NEUTRAL)
    return graph.nodes.kind, [(kind_word(kind), colours[kind]) for kind in Kind]


def _by_status(graph: Graph) -> tuple[Codes, Swatches]:
    colours = (_NEUTRAL, grade_colour(1), grade_colour(4), grade_colour(5), "#8a6fd1")
    return graph.nodes.status, [(status.word or "no status", colours[status]) for status in Status]


def _by_agent(graph: Graph) -> tuple[Codes, Swatches]:
    """Gives the busiest agents a colour each. A claim takes the agent of one of its sources."""
    counts = Counter(filter(None, graph.nodes.agent.tolist()))
    busiest = [agent for agent, _ in counts.most_common(len(_CATEGORIES))]
    variants = np.zeros(len(graph), np.uint8)
    for number, agent in enumerate(busiest, 1):
        variants[graph.nodes.agent == agent] = number
    links = graph.typed(LinkType.SOURCED_FROM)
    np.maximum.at(variants, graph.links.start[links], variants[graph.links.end[links]])
    return variants, [("other or none", _NEUTRAL), *zip(busiest, _CATEGORIES, strict=False)]


CATEGORIES: dict[str, Callable[[Graph], tuple[Codes, Swatches]]] = {
    "kind": _by_kind,
    "status": _by_status,
    "agent": _by_agent,
}
ASPECTS = ("rating", *CATEGORIES)
