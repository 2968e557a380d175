"""Lists unusually many claims from one agent in a short time, which is how a poisoned document arrives."""

from typing import NamedTuple

import numpy as np

from engramscope.analysis.rated import RatedGraph
from engramscope.memory.columns import Rows
from engramscope.memory.graph import Graph
from engramscope.memory.times import show_time
from engramscope.memory.vocabulary import LinkType
from engramscope.memory.wording import counted
from engramscope.review.check import Check, Queue, UnderReview

PAUSE_SECONDS = 60
SMALLEST = 5
TIMES_THE_USUAL = 3


class Burst(NamedTuple):
    agent: str
    claims: Rows


class Bursts(Check[Burst]):
    id, title = "bursts", "Bursts from one agent"
    queue = Queue.RISKY
    about = "Far more than the agent usually writes without a minute's pause."
    importance, printed_at = 30, 11
    items_are_nodes = False

    def find(self, memory: UnderReview) -> list[Burst]:
        is_live = ~memory.graph.withdrawn
        found = (Burst(agent, claims[is_live[claims]]) for agent, claims in bursts(memory.graph))
        return [burst for burst in found if len(burst.claims)]

    def rows(self, graph: Graph, item: Burst) -> Rows:
        return item.claims

    def describe(self, rated: RatedGraph, item: Burst) -> tuple[str, str]:
        first, last = rated.graph.nodes.learned[item.claims[[0, -1]]]
        text = f"{counted(len(item.claims), 'claim')} from {item.agent}"
        return text, f"in {last - first:,.0f} s, {show_time(first)}"


def bursts(graph: Graph) -> list[Burst]:
    """Finds bursts, the largest first. A batch counts only if it is well above its agent's usual size.

    Claims that bear the very same time count as one write. That is how an import stamps its rows, and it says
    nothing about how fast the agent wrote them.
    """
    links = graph.typed(LinkType.SOURCED_FROM)
    links = links[~np.isnan(graph.nodes.learned[graph.links.start[links]])]
    numbers = {"": 0}
    names = graph.nodes.agent[graph.links.end[links]].tolist()
    agents = np.array([numbers.setdefault(name, len(numbers)) for name in names], np.int64)
    # np.unique also sorts, so claims learned at one instant always come in the same order.
    writes = np.unique((agents * len(graph) + graph.links.start[links])[agents > 0])
    if not len(writes):
        return []
    agents, claims = np.divmod(writes, len(graph))
    order = np.lexsort((graph.nodes.learned[claims], agents))
    agents, claims = agents[order], claims[order]
    pauses = np.diff(graph.nodes.learned[claims])
    breaks = (np.diff(agents) != 0) | (pauses > PAUSE_SECONDS)
    edges = np.concatenate([[0], np.flatnonzero(breaks) + 1, [len(claims)]])
    is_new_write = np.concatenate([[True], breaks | (pauses > 0)])
    writers, sizes = agents[edges[:-1]], np.add.reduceat(is_new_write.astype(np.intp), edges[:-1])
    large = np.flatnonzero(sizes >= np.maximum(SMALLEST, TIMES_THE_USUAL * _usual_sizes(writers, sizes)))
    named = list(numbers)
    found = [Burst(named[writers[batch]], claims[edges[batch] : edges[batch + 1]]) for batch in large]
    return sorted(found, key=lambda burst: -len(burst.claims))


def _usual_sizes(writers: Rows, sizes: Rows) -> Rows:
    """Returns, for each batch, the median size of its writer's batches, or 1 if it is the only one."""
    _, firsts, counts = np.unique(writers, return_index=True, return_counts=True)
    medians = sizes[np.lexsort((sizes, writers))][firsts + (counts - 1) // 2]
    return np.repeat(np.where(counts > 1, medians, 1), counts)
