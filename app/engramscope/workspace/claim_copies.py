"""Finds the copies that fall with a retracted claim, and those that come back with a reinstated one."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Set

import numpy as np

from engramscope.analysis.returned import MergedIdentities, copies_of, merged_identities
from engramscope.corrections.automatic import is_retracted_itself
from engramscope.corrections.plan import Plan
from engramscope.engines.protocol import MemoryReader, MemoryStore
from engramscope.memory.graph import Graph
from engramscope.memory.journal import Journal
from engramscope.memory.progress import Progress
from engramscope.memory.records import ODD_KEY_PREFIX, Node, memory_id
from engramscope.memory.sameness import SUBJECT_LINKS
from engramscope.memory.text import fold, same_text_key
from engramscope.memory.values import as_text
from engramscope.memory.vocabulary import LinkType
from engramscope.operations.departures import departures
from engramscope.operations.load import read_links, read_nodes, read_own_records

MOST_SEARCHED = 20
"""For more wordings than this, reading every text once is quicker than searching for each."""
_MOST_MATCHES = 5000


class ClaimCopies:
    """Finds a step's copies. The loaded graph only suggests candidates, which are then read afresh."""

    def __init__(
        self,
        store: MemoryStore,
        keys: Collection[str],
        whole: Callable[[], Graph | None],
        journal: Callable[[MemoryReader], Journal],
        progress: Progress,
    ) -> None:
        """`whole` returns the whole memory, or None if that is too large to load."""
        self._fallen_with: defaultdict[str, list[str]] = defaultdict(list)
        self._merged: MergedIdentities = {}
        self._standing: dict[str, Node] = {}
        self._graph: Graph | None = None
        if keys:
            self._read_claims(store, keys, journal)
        words = {same_text_key(claim.text) for claim in self._standing.values()}
        words |= {each.words for key in self._standing for each in self._merged.get(key, ())}
        alike = _keys_with_words(store, words, whole(), progress) if words else set()
        if alike - self._standing.keys() or len(alike) > len(words):
            self._graph = _with_links(store, {*self._standing, *alike})

    def _read_claims(
        self, store: MemoryStore, keys: Collection[str], journal: Callable[[MemoryReader], Journal]
    ) -> None:
        with store.reading() as reader:
            nodes = read_nodes(reader, keys).values()
            claims = [node for node in nodes if node.family.is_statement]
            self._standing = {claim.key: claim for claim in claims if not is_retracted_itself(claim)}
            if len(self._standing) < len(claims):
                for _, labels, properties in reader.nodes(reader.having("repeat_of"), ["id", "repeat_of"]):
                    if key := memory_id(labels, properties):
                        self._fallen_with[as_text(properties.get("repeat_of"))].append(key)
            if self._standing:
                self._merged = merged_identities(departures(reader, journal(reader)))

    def of(self, plan: Plan) -> dict[str, list[str]]:
        """Maps each of the plan's claims to its copies, apart from those that a request names itself."""
        keys, named = plan.claims_with_copies, plan.scope.targets
        fallen = (key for key in keys if key in self._fallen_with and key not in self._standing)
        found = {key: [copy for copy in self._fallen_with[key] if copy not in named] for key in fallen}
        if graph := self._graph:
            rows = graph.rows_of(key for key in keys if key in self._standing).tolist()
            copies = copies_of(graph, rows, graph.rows_of(named).tolist(), self._merged)
            found.update((graph.key(row), graph.keys(each)) for row, each in copies.items())
        return found


def _keys_with_words(
    store: MemoryStore, words: Set[str], graph: Graph | None, progress: Progress
) -> set[str]:
    if graph is None:
        texts = _stored_texts(store, words, progress)
    else:
        rows = np.flatnonzero(graph.statements)
        texts = zip(graph.keys(rows), graph.nodes.text[rows].tolist(), strict=True)
    return {key for key, text in texts if same_text_key(text) in words and not key.startswith(ODD_KEY_PREFIX)}


def _stored_texts(store: MemoryStore, words: Set[str], progress: Progress) -> Iterable[tuple[str, str]]:
    names, sought = ["id", "content"], [re.findall(r"\w+", fold(each)) for each in words]
    with store.reading() as reader:
        can_search = len(sought) <= MOST_SEARCHED and all(sought)
        matches = [reader.search(each, _MOST_MATCHES, progress) for each in sought] if can_search else []
        if can_search and all(len(handles) < _MOST_MATCHES for handles in matches):
            nodes = iter(reader.nodes({handle for handles in matches for handle in handles}, names))
        else:
            nodes = reader.scan_nodes(names)
        for _, labels, properties in nodes:
            if key := memory_id(labels, properties):
                yield key, as_text(properties.get("content"))


def _with_links(store: MemoryStore, keys: Set[str]) -> Graph:
    """Reads these statements with their subjects and sources."""
    with store.reading() as reader:
        links = read_links(reader, keys, LinkType.SOURCED_FROM, *SUBJECT_LINKS)
        ends = {end for link in links for end in (link.start, link.end)}
        nodes: list[Node] = [*read_nodes(reader, {*keys, *ends}).values(), *read_own_records(reader)]
    return Graph.build(nodes, links)
