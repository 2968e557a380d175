"""What an analyst who retracts something may want to retract with it."""

import numpy as np

from engramscope.analysis.independence import CITATION_HOPS
from engramscope.memory.columns import Rows
from engramscope.memory.graph import Graph
from engramscope.memory.text import same_text_key
from engramscope.memory.vocabulary import Family, LinkType


def same_text(graph: Graph, rows: Rows) -> Rows:
    """Other live claims that say the same as these, or as the claims that only these sources uphold."""
    chosen = graph.mask(rows)
    links = graph.typed(LinkType.SOURCED_FROM)
    claims, sources = graph.links.start[links], graph.links.end[links]
    chosen |= graph.mask(claims[chosen[sources]]) & ~graph.mask(
        claims[~chosen[sources] & ~graph.withdrawn[sources]]
    )
    is_claim = graph.is_a(Family.CLAIM)
    texts = set(map(same_text_key, graph.nodes.text[chosen & is_claim].tolist()))
    others = np.flatnonzero(is_claim & ~chosen & ~graph.withdrawn) if texts else rows[:0]
    return np.array(
        [row for row in others.tolist() if same_text_key(graph.nodes.text[row]) in texts], np.intp
    )


def citing_sources(graph: Graph, rows: Rows) -> Rows:
    """Other live sources that cite these, however indirectly."""
    citing = graph.incoming(LinkType.CITES).reach(rows, CITATION_HOPS)
    return np.flatnonzero(citing & graph.is_a(Family.SOURCE) & ~graph.mask(rows) & ~graph.withdrawn)
