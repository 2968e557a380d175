"""Applies the rating rules to a whole Graph at once. docs/ratings.md gives them in words."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from engramscope.analysis.independence import Independence
from engramscope.analysis.origins import letters_in_force
from engramscope.memory.columns import Codes, Mask, Rows
from engramscope.memory.graph import Graph
from engramscope.memory.rating import UNJUDGED, Rating
from engramscope.memory.vocabulary import Family, LinkType, Resolution, Status

DEFAULT_DIGIT, DOUBTFUL_DIGIT, IMPROBABLE_DIGIT = 3, 4, 5
Counts = NDArray[np.int32]


@dataclass(frozen=True, eq=False)
class Ratings:
    """Each column has one value for each node, or 0 where none applies. A source has no digit."""

    letter: Codes
    digit: Codes
    sources: Counts
    independent: Counts
    # These intermediate results are kept so that explanations cannot disagree with the rating.
    recorded: Codes
    floor: Codes
    best_base_digit: Codes

    def at_least(self, minimum: Rating) -> Mask:
        return (self.digit > 0) & (self.letter <= minimum.reliability) & (self.digit <= minimum.credibility)


def rate(graph: Graph, independent: Counts | None = None) -> Ratings:
    """Rates every node. Counting independent sources is the slow part, so known counts can be passed in."""
    nodes, own_letter = graph.nodes, letters_in_force(graph)
    links = live_sourcing(graph)
    claims, sources = graph.ends(links)
    best_letter = _least(len(graph), claims, own_letter[sources], UNJUDGED)
    worst_letter = np.zeros(len(graph), np.uint8)
    np.maximum.at(worst_letter, claims, own_letter[sources])
    recorded = _least(len(graph), claims, graph.links.credibility[links], UNJUDGED)
    source_counts = _distinct_counts(len(graph), claims, sources)
    if independent is None:
        independent = _count_independent(graph, source_counts)

    floor = _contradiction_floor(graph, best_letter)
    start = np.where(recorded == UNJUDGED, DEFAULT_DIGIT, recorded)
    digit = np.where(floor > 0, np.maximum(start, floor), np.maximum(1, start - (independent - 1)))
    digit = np.minimum(IMPROBABLE_DIGIT, digit + (nodes.status == Status.CONTESTED.value))

    is_claim, sourced = graph.is_a(Family.CLAIM), source_counts > 0
    has_letter = is_claim | graph.is_a(Family.SOURCE)
    letter = np.where(sourced, best_letter, own_letter * has_letter).astype(np.uint8)
    digit = np.where(sourced, digit, nodes.credibility * is_claim).astype(np.uint8)
    best_base_digit = _rate_derived(graph, letter, digit, worst_letter)
    return Ratings(letter, digit, source_counts, independent, recorded, floor, best_base_digit)


def rerate(graph: Graph, before: Graph, ratings: Ratings, stale: Rows) -> Ratings:
    """Rates a patched graph, counting independent sources afresh only for the stale rows."""
    if graph.rows is before.rows:
        independent = ratings.independent.copy()
    else:
        was = np.array([before.rows.get(key, -1) for key in graph.nodes.key.tolist()], np.intp)
        independent = np.append(ratings.independent, np.int32(0))[was]
    independence = Independence(graph)
    for row in stale[graph.is_a(Family.CLAIM)[stale]].tolist():
        independent[row] = len(independence.witnesses(row))
    return rate(graph, independent)


def live_sourcing(graph: Graph) -> Rows:
    links = graph.typed(LinkType.SOURCED_FROM)
    live_source = graph.is_a(Family.SOURCE) & ~graph.withdrawn
    counts = graph.is_a(Family.CLAIM)[graph.links.start[links]] & live_source[graph.links.end[links]]
    return np.asarray(links[counts])


def standing_contradictions(graph: Graph) -> tuple[Rows, Rows]:
    """Returns two parallel arrays: each node that a contradiction still counts against, and its rival."""
    links = graph.typed(LinkType.CONTRADICTS)
    start, end, resolution = graph.links.start[links], graph.links.end[links], graph.links.resolution[links]
    near, far = np.concatenate([start, end]), np.concatenate([end, start])
    won = np.concatenate([resolution == Resolution.FOR_START.value, resolution == Resolution.FOR_END.value])
    stands = ~won & ~graph.retired[far] & ~graph.superseded[near] & (near != far)
    return near[stands], far[stands]


def _least(size: int, rows: Rows, values: Codes, default: int) -> Codes:
    found = np.full(size, default, np.uint8)
    np.minimum.at(found, rows, values)
    return found


def _distinct_counts(size: int, claims: Rows, sources: Rows) -> Counts:
    counts = np.bincount(claims, minlength=size)
    several = counts[claims] > 1
    pairs = np.sort(claims[several].astype(np.int64) * size + sources[several])
    repeats = pairs[1:][pairs[1:] == pairs[:-1]]
    return (counts - np.bincount(repeats // max(size, 1), minlength=size)).astype(np.int32)


def _count_independent(graph: Graph, source_counts: Counts) -> Counts:
    independence = Independence(graph)
    links = graph.typed(LinkType.SOURCED_FROM)
    entangled = independence.entangled()[graph.links.end[links]]
    suspect = np.bincount(graph.links.start[links[entangled]], minlength=len(graph)) > 1
    counts = source_counts.copy()
    for claim in np.flatnonzero(suspect & (source_counts > 1)).tolist():
        counts[claim] = len(independence.witnesses(claim))
    return counts


def _contradiction_floor(graph: Graph, best_letter: Codes) -> Codes:
    near, far = standing_contradictions(graph)
    floor = np.zeros(len(graph), np.uint8)
    floor[near] = DOUBTFUL_DIGIT
    floor[near[best_letter[far] < best_letter[near]]] = IMPROBABLE_DIGIT
    return floor


def _rate_derived(graph: Graph, letter: Codes, digit: Codes, worst_letter: Codes) -> Codes:
    """Fills in `letter` and `digit` for the derived nodes, and returns the best digit under each node."""
    derived = graph.is_a(Family.DERIVED)
    links = graph.typed(LinkType.DERIVED_FROM)
    links = links[derived[graph.links.start[links]]]
    upper, lower = graph.ends(links)
    lends = graph.is_a(Family.CLAIM) & ~graph.withdrawn
    worst, best = worst_letter * lends, np.where(lends, digit, UNJUDGED).astype(np.uint8)
    # Both values only move one way, so passing them upwards ends even in a cycle.
    while (behind := (worst[lower] > worst[upper]) | (best[lower] < best[upper])).any():
        np.maximum.at(worst, upper[behind], worst[lower[behind]])
        np.minimum.at(best, upper[behind], best[lower[behind]])
    rows = np.flatnonzero(derived)
    sourced = worst[rows] > 0
    letter[rows] = np.where(sourced, worst[rows], UNJUDGED)
    digit[rows] = np.where(sourced, np.minimum(UNJUDGED, best[rows] + graph.nodes.depth[rows]), UNJUDGED)
    return np.where(worst > 0, best, 0).astype(np.uint8)
