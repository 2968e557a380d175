"""Unusually many claims from one agent in a short time, which is how a poisoned document arrives."""

from typing import NamedTuple

import numpy as np

from engramscope.memory.columns import Rows
from engramscope.memory.graph import Graph
from engramscope.memory.vocabulary import LinkType

PAUSE_SECONDS = 60
SMALLEST = 5
TIMES_THE_USUAL = 3


class Burst(NamedTuple):
    agent: str
    claims: Rows


def bursts(graph: Graph) -> list[Burst]:
    """An agent that always writes in batches is only listed for a batch well above its usual size."""
    links = graph.typed(LinkType.SOURCED_FROM)
    claims, sources = graph.links.start[links], graph.links.end[links]
    numbers: dict[str, int] = {}
    agents = np.array(
        [numbers.setdefault(agent, len(numbers)) for agent in graph.nodes.agent[sources].tolist()]
    )
    found = []
    for agent, number in numbers.items():
        own = np.unique(claims[agents == number])
        own = own[~np.isnan(graph.nodes.learned[own])]
        own = own[np.argsort(graph.nodes.learned[own], kind="stable")]
        edges = np.concatenate(
            [[0], np.flatnonzero(np.diff(graph.nodes.learned[own]) > PAUSE_SECONDS) + 1, [len(own)]]
        )
        sizes = np.diff(edges)
        usual = np.sort(sizes)[(len(sizes) - 1) // 2] if len(sizes) > 1 else 1
        large = np.flatnonzero(sizes >= max(SMALLEST, TIMES_THE_USUAL * usual)) if agent else ()
        found += [Burst(agent, own[edges[run] : edges[run + 1]]) for run in large]
    return sorted(found, key=lambda burst: -len(burst.claims))
