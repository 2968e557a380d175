"""Finds the nodes that go on repeating the words that a step makes the agent forget."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence

import numpy as np
from pydantic import BaseModel

from engramscope.analysis.rated import RatedGraph
from engramscope.analysis.search import SearchIndex
from engramscope.corrections.changes import Changes
from engramscope.corrections.evidence import Evidence
from engramscope.corrections.forgetting import REMARKS, is_recallable
from engramscope.memory.columns import Mask, Rows
from engramscope.memory.graph import Graph
from engramscope.memory.quotations import Phrases, words_of
from engramscope.memory.records import Node
from engramscope.memory.sameness import SUBJECT_LINKS
from engramscope.memory.values import as_list
from engramscope.memory.vocabulary import LinkType

MOST_SEARCHED = 50
"""If more texts than this are forgotten, only exact repeats and the conclusions above them are sought."""
_SHARE_OF_WORDS = 0.7


class Restatement(BaseModel, frozen=True):
    """A node that still tells the agent forgotten words. A result lists these as `details.echoes`."""

    id: str
    kind: str
    text: str
    can_withhold: bool
    """A statement can be retracted too, but a source or a note that quotes the words cannot."""


def newly_forgotten(changes: Changes) -> list[str]:
    return [
        change.key
        for change in changes.nodes
        if "withheld_content" in (change.after or ()) and "withheld_content" not in (change.before or ())
    ]


def restatements_of(
    memory: Graph, changes: Changes, after: Evidence, texts: Sequence[str], loaded: RatedGraph | None
) -> list[Restatement]:
    """Seeks the texts in the memory as the step leaves it. `loaded` may have a search index to lend."""
    forgotten = set(newly_forgotten(changes))
    # Of what is forgotten only the text and the links matter, so its rows need no patching.
    nodes = [node for key, node in after.nodes.items() if key not in forgotten or key not in memory.rows]
    gone = set(changes.keys) - after.nodes.keys()
    graph = memory.patched(nodes, after.links, gone, changes.links_before)
    rows = graph.rows_of(forgotten)
    told = graph.statements & ~graph.nodes.forgotten & ~graph.mask(rows)
    # A source's citation is told with each claim that it has left.
    links = graph.typed(LinkType.SOURCED_FROM)
    quoting = graph.mask(graph.links.end[links[told[graph.links.start[links]]]]) & ~graph.nodes.is_bare
    above = graph.incoming(LinkType.DERIVED_FROM).reach(rows) & told
    index = loaded.ready_index_of(graph) if loaded else None
    # The subject that a moved claim has left may have a claim of its own in the old wording.
    former = set(map(words_of, texts)) - {words_of(after.nodes[key].text) for key in forgotten}
    repeats = [
        row
        for row in _repeats(graph, index, texts, told | quoting)
        if not (words_of(graph.text(row)) in former and _has_other_subjects(graph, row, rows))
    ]
    found = dict.fromkeys([*_conclusions(graph, texts, above), *repeats])
    return [
        Restatement(
            id=graph.key(row), kind=str(graph.kind(row)), text=graph.text(row), can_withhold=bool(told[row])
        )
        for row in found
    ]


def restatements_in_notes(nodes: Iterable[Node], forgotten: Phrases) -> Iterator[Restatement]:
    for node in filter(is_recallable, nodes):
        remarks = (str(each) for name in REMARKS for each in as_list(node.properties.get(name)))
        if any(map(forgotten.are_in, remarks)):
            yield Restatement(
                id=node.key, kind=f"notes on the {node.kind}", text=node.text, can_withhold=False
            )


def _has_other_subjects(graph: Graph, row: int, claims: Rows) -> bool:
    """Tells whether the row and the claims both have subjects, and share none."""
    subjects = graph.touching(*SUBJECT_LINKS)
    own, theirs = subjects[row], {each for claim in claims.tolist() for each in subjects[claim]}
    return bool(own and theirs) and theirs.isdisjoint(own)


def _conclusions(graph: Graph, forgotten: Iterable[str], above: Mask) -> Iterator[int]:
    """Finds the conclusions that hold most of a forgotten claim's words, since few quote a claim exactly."""
    words_by_row = {row: _words(graph.text(row)) for row in np.flatnonzero(above).tolist()}
    if not words_by_row:
        return
    uses = Counter(word for words in words_by_row.values() for word in words)
    # A restatement can lack only so many of a claim's words, so it holds one of the few rarest.
    claims_with = defaultdict(list)
    for claim in set(map(_words, forgotten)):
        may_lack = len(claim) - math.ceil(_SHARE_OF_WORDS * len(claim))
        for word in sorted(claim, key=uses.__getitem__)[: may_lack + 1]:
            claims_with[word].append(claim)
    for upper, words in words_by_row.items():
        likely = (claim for word in words for claim in claims_with.get(word, ()))
        if any(len(words & claim) >= _SHARE_OF_WORDS * len(claim) for claim in likely):
            yield upper


def _words(text: str) -> frozenset[str]:
    return frozenset(words_of(text))


def _repeats(graph: Graph, index: SearchIndex | None, forgotten: Iterable[str], told: Mask) -> Iterator[int]:
    phrases = Phrases(forgotten)
    if len(phrases.whole) > MOST_SEARCHED:
        return (row for row in np.flatnonzero(told).tolist() if words_of(graph.text(row)) in phrases.whole)
    folded = (index or SearchIndex(graph.nodes)).texts
    longest = {max(words, key=len) for words in phrases.whole}
    likely = {row for word in longest for row, text in enumerate(folded) if word in text and told[row]}
    return (row for row in sorted(likely) if phrases.are_in(graph.text(row)))
