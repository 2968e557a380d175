"""Describes the sides of a dispute, with what an analyst weighs about each."""

import re
from dataclasses import dataclass
from itertools import groupby, takewhile
from unicodedata import normalize

import numpy as np
from rapidfuzz.distance import Indel

from engramscope.analysis.disputes import Dispute
from engramscope.analysis.provenance import dependants
from engramscope.analysis.rated import RatedGraph
from engramscope.memory.adjacency import Adjacency
from engramscope.memory.columns import Rows
from engramscope.memory.graph import Graph
from engramscope.memory.secrets import MASK, masked
from engramscope.memory.vocabulary import Family, LinkType, Resolution

LONGEST_COMPARED = 1500
MOST_RIVALS_COMPARED = 8
# Each of these characters counts as a word, since no spaces divide them.
_CJK = r"\u3040-\u30ff\u3400-\u9fff\uf900-\ufaff\U00020000-\U0003ffff"
_PUNCTUATION = r"!-/:-@\[-`{-~\u00a1-\u00bf\u2010-\u20cf\u3001-\u303f\uff01-\uff65"
# A word is whatever is left, because \w would cut it at every combining mark.
_TOKEN = re.compile(rf"\d+(?:[.,:]\d+)*|[^\s\d{_CJK}{_PUNCTUATION}]+|\s+|.", re.DOTALL)
Piece = tuple[str, bool]
"""A piece is a stretch of text, and whether it differs from the other side's."""


@dataclass(frozen=True)
class Side:
    row: int
    pieces: list[Piece]
    witnesses: list[list[int]]
    """These are the claim's live sources, one list for each independent group."""
    dependants: list[int]
    rivals: list[int]
    """The claim is weighed against these. In a dispute, they are the claims that it directly contradicts."""
    outcome: str
    """The outcome is empty until there is a verdict or an acknowledgement."""


def best_rated_first(rated: RatedGraph, dispute: Dispute) -> list[int]:
    ratings = rated.ratings
    return sorted(
        dispute.claims, key=lambda c: (ratings.digit[c], ratings.letter[c], -ratings.independent[c])
    )


def sides_of(rated: RatedGraph, dispute: Dispute) -> list[Side]:
    graph = rated.graph
    links = np.array(dispute.links, np.intp)
    ends = np.stack(graph.ends(links), axis=1)
    opposed = Adjacency(len(graph), ends.ravel(), ends[:, ::-1].ravel(), links.repeat(2))
    rivals = {claim: opposed[claim] for claim in dispute.claims}
    return [side_of(rated, claim, rivals[claim]) for claim in best_rated_first(rated, dispute)]


def side_of(rated: RatedGraph, claim: int, rivals: list[int]) -> Side:
    graph, letters = rated.graph, rated.ratings.letter
    return Side(
        claim,
        marked_differences(graph.text(claim), list(map(graph.text, rivals[:MOST_RIVALS_COMPARED]))),
        sorted(rated.independence.witnesses(claim), key=lambda group: letters[group].min()),
        resting_on(graph, claim),
        rivals,
        _outcome(graph, claim),
    )


def resting_on(graph: Graph, row: int) -> list[int]:
    if not dependants(graph).degree[row]:
        return []
    rows = np.flatnonzero(dependants(graph).reach([row]) & ~graph.mask([row]))
    found: list[int] = rows[np.argsort(-graph.nodes.depth[rows].astype(int), kind="stable")].tolist()
    return found


def contrast(texts: list[str]) -> str:
    """Returns only the words in which the texts differ, such as "72 or 96 or 120".

    Where one has no word of its own, the words on either side are kept too: "is open or is not open".
    """
    is_different, texts = len(set(texts)) > 1, [masked(text)[:300] for text in texts]
    if is_different and len(set(texts)) == 1 and MASK in texts[0]:
        return " or ".join(MASK for _ in texts)
    own = [[piece for piece, differs in marked_differences(text, texts) if differs] for text in texts]
    if all(own):
        return " or ".join("… ".join(pieces) for pieces in own)
    words = list(map(_words, texts))
    if all(each == words[0] for each in words):
        return "the same words"
    before, after = _shared_start(words), _shared_start([each[::-1] for each in words])
    return " or ".join(_excerpt(text, before, after) for text in texts)


def _shared_start(words: list[list[str]]) -> int:
    return sum(1 for _ in takewhile(lambda column: len(set(column)) == 1, zip(*words, strict=False)))


def _excerpt(text: str, before: int, after: int) -> str:
    """Cuts off the first `before` and the last `after` words, but keeps one of each for context."""
    words = [word for word in _TOKEN.finditer(text) if not word[0].isspace()]
    kept = words[max(0, before - 1) : max(before, len(words) - after) + 1]
    return text[kept[0].start() : kept[-1].end()].rstrip(".") if kept else "(empty)"


def marked_differences(text: str, others: list[str]) -> list[Piece]:
    text, others = masked(text), list(map(masked, others))
    tokens = _TOKEN.findall(text[:LONGEST_COMPARED])
    places = [place for place, token in enumerate(tokens) if not token.isspace()]
    mine, differs = _words(text), [False] * len(tokens)
    for other in others:
        for edit in Indel.editops(mine, _words(other)):
            if edit.tag == "delete":
                differs[places[edit.src_pos]] = True
    for place in range(1, len(tokens) - 1):
        # A space is marked only between two marked words.
        if tokens[place].isspace():
            differs[place] = differs[place - 1] and differs[place + 1]
    runs = groupby(zip(tokens, differs, strict=True), key=lambda piece: piece[1])
    pieces = [("".join(token for token, _ in run), is_marked) for is_marked, run in runs]
    return [*pieces, ("…", False)] if len(text) > LONGEST_COMPARED else pieces


def _words(text: str) -> list[str]:
    tokens = _TOKEN.findall(text[:LONGEST_COMPARED])
    return [normalize("NFC", token).casefold() for token in tokens if not token.isspace()]


def _outcome(graph: Graph, claim: int) -> str:
    near = graph.touching(LinkType.CONTRADICTS)
    slots = near.slots(np.array([claim]))
    own = near.links[slots[near.far[slots] != claim]]
    resolution = graph.links.resolution[own]
    for_start = resolution == Resolution.FOR_START.value
    decided = for_start | (resolution == Resolution.FOR_END.value)
    if decided.any():
        return "won" if (for_start == (graph.links.start[own] == claim))[decided].all() else "lost"
    return "acknowledged" if (resolution == Resolution.ACKNOWLEDGED.value).any() else ""


def is_unlinked_pair(graph: Graph, rows: Rows) -> bool:
    """Says whether the rows are two claims with no contradiction between them.

    A conclusion counts as a claim here if exactly one of the two rows is withdrawn.
    """
    if len(rows) != 2:
        return False
    is_claim, is_derived = graph.is_a(Family.CLAIM)[rows], graph.is_a(Family.DERIVED)[rows]
    if not (is_claim | (is_derived & (graph.withdrawn[rows].sum() == 1))).all():
        return False
    return rows[1] not in graph.touching(LinkType.CONTRADICTS)[rows[0]]
