"""A node's kin: what the analyst may want to retract with it, or to pair it with."""

import numpy as np

from engramscope.analysis.dossiers import subject_links
from engramscope.analysis.independence import CITATION_HOPS
from engramscope.analysis.rated import RatedGraph
from engramscope.analysis.relevance import beginnings_of
from engramscope.memory.columns import Rows
from engramscope.memory.graph import Graph
from engramscope.memory.vocabulary import Family, LinkType

_MOST_WORDS_COMPARED = 10
_SAME_SUBJECT = 2.5
"""How many times more alike two claims are for being about the same entity."""


def most_alike_first(rated: RatedGraph, row: int, candidates: Rows) -> Rows:
    """Ranks candidates by subject and by the words that they share with the node, above all rare ones."""
    graph, index = rated.graph, rated.search_index
    scores = np.zeros(len(graph))
    for word in sorted(beginnings_of(graph.text(row)), key=len, reverse=True)[:_MOST_WORDS_COMPARED]:
        holds = index.matches(word)
        scores[holds] += np.log(len(graph) / max(1, int(holds.sum())))
    # A long text holds any word more readily.
    lengths = np.fromiter(map(len, index.texts), float, len(graph))
    scores /= np.maximum(lengths, max(1, lengths[row])) ** 0.25
    if graph.family(row) is not Family.ENTITY:
        links = subject_links(graph)
        scores[links.step(links[row])] *= _SAME_SUBJECT
    return candidates[np.argsort(-scores[candidates], kind="stable")]


def citing_sources(graph: Graph, rows: Rows) -> Rows:
    """Other live sources that cite these, however indirectly."""
    citing = graph.incoming(LinkType.CITES).reach(rows, CITATION_HOPS)
    return np.flatnonzero(citing & graph.is_a(Family.SOURCE) & ~graph.mask(rows) & ~graph.withdrawn)
