"""Lists the claims whose evidence is thin."""

import numpy as np

from engramscope.analysis.rated import RatedGraph
from engramscope.memory.columns import Mask, Rows
from engramscope.memory.graph import Graph
from engramscope.memory.vocabulary import Family, Kind, LinkType
from engramscope.review.check import NodeCheck, Queue, UnderReview, stake_in_words

POOR_GRADES = (4, 5)


class ReliedOn(NodeCheck):
    id, title = "relied-on", "Low-rated but relied on"
    queue = Queue.WEAKLY_SOURCED
    about = "Claims rated D, E, 4 or 5, or unsourced, under a live conclusion."
    importance, printed_at = 110, 4

    def flagged(self, memory: UnderReview) -> Mask:
        ratings = memory.rated.ratings
        poor = np.isin(ratings.letter, POOR_GRADES) | np.isin(ratings.digit, POOR_GRADES)
        is_weak = _live_claims(memory.graph) & (poor | (ratings.sources == 0))
        return np.asarray(is_weak & (self.weight(memory.rated, np.arange(len(is_weak))) > 0))

    def weight(self, rated: RatedGraph, rows: Rows) -> np.ndarray:
        graph = rated.graph
        upper, lower = graph.ends(graph.typed(LinkType.DERIVED_FROM))
        reliance: np.ndarray = np.zeros(len(graph))
        for _ in range(Kind.RULE.depth):
            reliance = np.bincount(lower, reliance[upper] + ~graph.withdrawn[upper], len(graph))
        return reliance[rows]

    def detail(self, rated: RatedGraph, row: int) -> str:
        return stake_in_words(rated.graph, row)


class OnlyEchoes(NodeCheck):
    """An echo is a source that goes back to the same origin as another, and so corroborates nothing."""

    id, title = "echoes", "Corroborated only by echoes"
    queue = Queue.WEAKLY_SOURCED
    about = "Several sources, which all go back to one."
    importance, printed_at = 60, 5

    def flagged(self, memory: UnderReview) -> Mask:
        ratings = memory.rated.ratings
        return np.asarray(_live_claims(memory.graph) & (ratings.sources > 1) & (ratings.independent == 1))

    def weight(self, rated: RatedGraph, rows: Rows) -> np.ndarray:
        return rated.ratings.sources[rows]

    def detail(self, rated: RatedGraph, row: int) -> str:
        return f"{rated.ratings.sources[row]:,} sources, 1 independent"


class Unsourced(NodeCheck):
    id, title = "unsourced", "Unsourced"
    queue = Queue.WEAKLY_SOURCED
    about = "Claims with no source that still counts."
    importance, printed_at = 50, 6

    def flagged(self, memory: UnderReview) -> Mask:
        return np.asarray(_live_claims(memory.graph) & (memory.rated.ratings.sources == 0))


def _live_claims(graph: Graph) -> Mask:
    return graph.is_a(Family.CLAIM) & ~graph.withdrawn
