"""Prepares a graph's current claims for a scan, and drops the findings that analysts have settled."""

import re
from collections.abc import Iterable
from dataclasses import replace
from itertools import pairwise

import numpy as np

from engramscope.analysis.dismissals import Dismissals
from engramscope.analysis.dossiers import moments
from engramscope.analysis.rated import RatedGraph
from engramscope.findings.finding import ClaimText, Finding, FindingKind
from engramscope.memory.columns import Mask, Rows
from engramscope.memory.graph import Graph
from engramscope.memory.sameness import SUBJECT_LINKS, event_day
from engramscope.memory.vocabulary import Family, Kind, LinkType

_MOST_SIEVED_FOR = 10
_WORDS_SOUGHT = 4
_FEWEST_SORTED = 20
_SORTED_SHARE = 0.75
"""In the order of writing, only about half of the texts follow the one before in the alphabet."""


def scannable(graph: Graph) -> Mask:
    return graph.is_a(Family.CLAIM) & ~graph.gone


def claim_texts(graph: Graph, among: Mask) -> list[ClaimText]:
    nodes, rows, about = graph.nodes, np.flatnonzero(among), graph.touching(*SUBJECT_LINKS)
    keys, offsets = nodes.key[about.far].tolist(), about.offsets.tolist()
    names = list(zip(nodes.text[about.far].tolist(), nodes.aliases[about.far].tolist(), strict=True))
    spans = [slice(offsets[row], offsets[row + 1]) for row in rows.tolist()]
    subjects = [tuple(sorted(set(keys[span]))) for span in spans]
    times = moments(graph, np.arange(len(graph)))
    is_event = ~np.isnan(nodes.occurred + times) & np.isin(nodes.kind, [Kind.EVENT, Kind.OUTCOME])
    columns = (column[rows].tolist() for column in (nodes.key, nodes.text, nodes.tenant, times, is_event))
    ids, texts, *rest = columns
    days = map(event_day, texts, map(Kind, nodes.kind[rows].tolist()), nodes.occurred[rows].tolist())
    lengths = [_name_length(text, names[span]) for text, span in zip(texts, spans, strict=True)]
    # An engine that keeps no times at all has only lists of observations, and bare links between two ends.
    is_timeless, ends = np.isnan(nodes.stored[rows]), np.fromiter(map(len, subjects), int, len(rows))
    places = _places(graph, rows, (nodes.position[rows] >= 0) | (is_timeless & (ends == 1)))
    is_relation = nodes.is_relation[rows] | (is_timeless & (ends == 2))
    return list(map(ClaimText, ids, texts, subjects, *rest, days, lengths, places, is_relation.tolist()))


def _name_length(text: str, subjects: Iterable[tuple[str, tuple[str, ...]]]) -> int:
    if ": " not in text:
        return 0
    names = (each for name, aliases in subjects for each in (name, *aliases))
    return max(
        (len(name) + 2 for name in names if text[: len(name) + 2].lower() == f"{name}: ".lower()), default=0
    )


def _places(graph: Graph, rows: Rows, is_listed: Mask) -> list[int | None]:
    """Numbers the observations in the order of their writing. A later import comes after an earlier one."""
    nodes, listed = graph.nodes, np.flatnonzero(is_listed)
    listed = listed[np.lexsort((nodes.position[rows[listed]], nodes.stored[rows[listed]]))]
    texts = [text.lower() for text in nodes.text[rows[listed]].tolist()]
    ascending = sum(first <= second for first, second in pairwise(texts))
    # Some servers sort each list, and its order then says nothing of time.
    if len(texts) >= _FEWEST_SORTED and ascending > _SORTED_SHARE * len(texts):
        return [None] * len(rows)
    places = {at: place for place, at in enumerate(listed.tolist())}
    return list(map(places.get, range(len(rows))))


class SettledFindings:
    def __init__(self, graph: Graph) -> None:
        self._dismissals = Dismissals(graph)
        starts, ends = map(graph.keys, graph.ends(graph.typed(LinkType.CONTRADICTS)))
        self._linked = set(map(frozenset, zip(starts, ends, strict=True)))

    def cover(self, kind: FindingKind, ids: tuple[str, ...]) -> bool:
        return (len(ids) == 2 and frozenset(ids) in self._linked) or self._dismissals.covers(kind, ids)


def latest(graph: Graph, key: str) -> str:
    """Follows `superseded_by` to the claim that is not superseded. Returns "" if there is no successor."""
    seen = set()
    while key in graph.rows and key not in seen and graph.superseded[graph.rows[key]]:
        seen.add(key)
        key = graph.nodes.superseded_by[graph.rows[key]]
    return key


def still_open(graph: Graph, findings: Iterable[Finding]) -> list[Finding]:
    """Leaves out what was settled since the scan. A group keeps the claims that remain."""
    is_live, rows, settled = scannable(graph).tolist(), graph.rows, SettledFindings(graph)

    def live(keys: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(key for key in keys if key in rows and is_live[rows[key]])

    found = []
    for finding in findings:
        if finding.kind is FindingKind.CHANGE:
            later = live(tuple(dict.fromkeys(latest(graph, key) for key in finding.later)))
            old = [key for key in live(finding.outdated) if not settled.cover(finding.kind, (key, *later))]
            if old and later and set(old).isdisjoint(later):
                found.append(replace(finding, ids=(*old, *later), outdated_count=len(old)))
        else:
            ids = live(finding.ids)
            if (ids == finding.ids or len(ids) > 1) and not settled.cover(finding.kind, ids):
                found.append(replace(finding, ids=ids))
    return found


def near_repeats_of(rated: RatedGraph, originals: Mask) -> list[tuple[int, int]]:
    """Pairs the row of each current claim that nearly repeats one of `originals` with that one's row."""
    graph = rated.graph
    if not originals.any() or not (others := scannable(graph) & _sharing_words(rated, originals)).any():
        return []
    # The scan's patterns take long to compile, and most commands need none.
    from engramscope.findings.scan import repeats_of

    pairs = repeats_of(claim_texts(graph, originals), claim_texts(graph, others))
    return [(graph.rows[repeat], graph.rows[original]) for repeat, original in pairs]


def _sharing_words(rated: RatedGraph, originals: Mask) -> Mask:
    """Marks the nodes that may repeat an original, so that one retraction need not rescan everything."""
    texts, found = rated.search_index.texts, np.zeros(len(originals), bool)
    if np.count_nonzero(originals) > _MOST_SIEVED_FOR:
        return ~originals
    for row in np.flatnonzero(originals).tolist():
        words = sorted(set(re.findall(r"\w+", texts[row])), key=lambda word: (-len(word), word))
        if len(words) < _WORDS_SOUGHT or not texts[row].isascii():
            return ~originals
        # Only the start of a word is sought, so that its other forms are found too.
        for start in {word[:6] for word in words[:_WORDS_SOUGHT]}:
            found[[place for place, text in enumerate(texts) if start in text]] = True
    return found & ~originals
