"""A dispute's sides, with what an analyst weighs about each."""

import re
from dataclasses import dataclass
from difflib import SequenceMatcher

import numpy as np

from engramscope.analysis.disputes import Dispute
from engramscope.analysis.provenance import dependants
from engramscope.analysis.rated import RatedGraph
from engramscope.memory.graph import Graph
from engramscope.memory.vocabulary import LinkType, Resolution

LONGEST_COMPARED = 1500
# Each CJK character counts as a word, since no spaces divide them.
_TOKEN = re.compile(
    r"[\u3040-\u30ff\u3400-\u9fff]|\d+(?:[.,:]\d+)*|[^\W\d\u3040-\u30ff\u3400-\u9fff]+|\s+|.", re.DOTALL
)
Piece = tuple[str, bool]
"""Some text, and whether it differs from the other side's."""


@dataclass(frozen=True)
class Side:
    row: int
    pieces: list[Piece]
    witnesses: list[list[int]]
    """Its live sources, one list for each independent group."""
    dependants: list[int]
    rivals: list[int]
    """The claims in the dispute that it directly contradicts."""
    outcome: str
    """Empty until there is a verdict or an acknowledgement."""


def sides_of(rated: RatedGraph, dispute: Dispute) -> list[Side]:
    graph, ratings = rated.graph, rated.ratings
    rivals: dict[int, dict[int, None]] = {claim: {} for claim in dispute.claims}
    for link in dispute.links:
        start, end = int(graph.links.start[link]), int(graph.links.end[link])
        rivals[start][end] = rivals[end][start] = None
    order = sorted(
        dispute.claims, key=lambda c: (ratings.digit[c], ratings.letter[c], -ratings.independent[c])
    )
    return [
        Side(
            claim,
            marked_differences(graph.text(claim), [graph.text(rival) for rival in list(rivals[claim])[:8]]),
            sorted(rated.independence.witnesses(claim), key=lambda group: ratings.letter[group].min()),
            resting_on(graph, claim),
            list(rivals[claim]),
            _outcome(graph, claim),
        )
        for claim in order
    ]


def resting_on(graph: Graph, row: int) -> list[int]:
    """The highest conclusions come first."""
    if not dependants(graph).degree[row]:
        return []
    rows = np.flatnonzero(dependants(graph).reach([row]) & ~graph.mask([row]))
    found: list[int] = rows[np.argsort(-graph.nodes.depth[rows].astype(int), kind="stable")].tolist()
    return found


def contrast(texts: list[str]) -> str:
    """Only the words in which the texts differ, such as "72 / 96 / 120"."""
    texts = [text[:300] for text in texts]
    marked = (marked_differences(text, texts) for text in texts)
    return " / ".join("… ".join(piece for piece, differs in pieces if differs) or "–" for pieces in marked)


def marked_differences(text: str, others: list[str]) -> list[Piece]:
    tokens = _TOKEN.findall(text[:LONGEST_COMPARED])
    differs = [False] * len(tokens)
    for other in others:
        mine, theirs = (
            [token.casefold() for token in _TOKEN.findall(t[:LONGEST_COMPARED])] for t in (text, other)
        )
        for change, start, end, _, _ in SequenceMatcher(None, mine, theirs, autojunk=False).get_opcodes():
            if change != "equal":
                differs[start:end] = [True] * (end - start)
    pieces: list[Piece] = []
    for place, token in enumerate(tokens):
        # A space is marked only between two marked words.
        is_marked = (
            0 < place < len(tokens) - 1 and differs[place - 1] and differs[place + 1]
            if token.isspace()
            else differs[place]
        )
        if pieces and pieces[-1][1] == is_marked:
            pieces[-1] = (pieces[-1][0] + token, is_marked)
        else:
            pieces.append((token, is_marked))
    return [*pieces, ("…", False)] if len(text) > LONGEST_COMPARED else pieces


def _outcome(graph: Graph, claim: int) -> str:
    own = graph.touching(LinkType.CONTRADICTS).links_of(claim)
    found = {
        (Resolution(graph.links.resolution[link]), bool(graph.links.start[link] == claim)) for link in own
    }
    if found & {(Resolution.FOR_START, False), (Resolution.FOR_END, True)}:
        return "lost"
    if found & {(Resolution.FOR_START, True), (Resolution.FOR_END, False)}:
        return "won"
    return "acknowledged" if any(resolution is Resolution.ACKNOWLEDGED for resolution, _ in found) else ""
