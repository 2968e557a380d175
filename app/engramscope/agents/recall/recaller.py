"""Chooses the memories that answer a question, and reads them afresh before they are told."""

import threading
import time
from contextlib import suppress

import numpy as np
from numpy.typing import NDArray

from engramscope.agents.recall.answer import Answer, can_be_recalled, read_answer
from engramscope.agents.recall.contract import GetMemoryInput, GetMemoryResult, Meta
from engramscope.analysis.dossiers import moments
from engramscope.analysis.due_statuses import with_due_statuses
from engramscope.analysis.rated import RatedGraph
from engramscope.analysis.relevance import Relevance, beginnings_of, with_meaning
from engramscope.engines.protocol import MemoryStore
from engramscope.memory.columns import Rows
from engramscope.memory.progress import Progress, silent
from engramscope.memory.quotations import Phrases
from engramscope.operations.departures import forgotten_texts, former_texts
from engramscope.workspace import large
from engramscope.workspace.loaded import LoadedGraph, load_limit
from engramscope.workspace.meaning import Meaning
from engramscope.workspace.mirror import Mirror, TooLarge

MOST_EMBEDDED_A_QUESTION = 3000
"""No answer waits for a whole large memory to be embedded. The rest rank by words until their turn."""


class Recaller:
    def __init__(self, store: MemoryStore, meaning: Meaning | None = None) -> None:
        self._store, self._mirror, self._meaning = store, Mirror(store), meaning
        self._part = LoadedGraph(store)
        self._lock = threading.Lock()
        self._forgotten = Phrases([])
        self._forgotten_as_of: object = None
        """`_forgotten` was built at this journal entry and, if all is loaded, from these texts."""

    def recall(self, request: GetMemoryInput, progress: Progress = silent) -> GetMemoryResult:
        started = time.perf_counter()
        with self._lock:
            total, answer, is_current = self._answer(request, progress)
            if not is_current:
                # A step taken meanwhile is in the journal, and needs no whole load.
                total, answer, is_current = self._answer(request, progress)
            if not is_current:
                self._mirror.forget()
                total, answer, _ = self._answer(request, progress)
        memories, contradictions = answer.memories(), answer.contradictions()
        meta = Meta(
            query=request.query,
            total_found=total,
            returned=len(memories),
            truncated=total > request.limit,
            max_depth_used=request.max_depth,
            min_confidence_applied=request.min_confidence,
            retrieval_ms=round(1000 * (time.perf_counter() - started)),
            graph_hits=len(memories),
        )
        return GetMemoryResult(memories=memories, contradictions=contradictions, meta=meta)

    def _answer(self, request: GetMemoryInput, progress: Progress) -> tuple[int, Answer, bool]:
        """Returns the number of matches, the best of them, and whether those are unchanged since ranking."""
        rated = with_due_statuses(self._searched(request.query, progress))
        scores = Relevance(rated, rated.graph.beliefs).scores(request.query)
        if self._meaning:
            self._meaning.learn(rated.graph, progress, MOST_EMBEDDED_A_QUESTION)
            scores = with_meaning(scores, self._meaning.likeness(rated.graph, request.query))
        ranked = _ranked(rated, scores, request)
        best = ranked[: request.limit]
        with self._store.reading() as reader:
            answer = read_answer(reader, rated.graph.keys(best), request, self._forgotten, progress)
        ranked_as = [rated.summary(row) for row in best.tolist()]
        return len(ranked), answer, ranked_as == [answer.rated.summary(row) for row in answer.rows]

    def _searched(self, question: str, progress: Progress) -> RatedGraph:
        with suppress(TooLarge):
            rated = self._mirror.current(progress, load_limit())
            graph = rated.graph
            texts = graph.nodes.text[graph.nodes.forgotten].tolist()
            if (as_of := (self._mirror.last, texts)) != self._forgotten_as_of:
                with self._store.reading() as reader:
                    former = former_texts(reader) if texts else {}
                others = [text for key in graph.keys(graph.nodes.forgotten) for text in former.get(key, ())]
                self._forgotten, self._forgotten_as_of = Phrases(texts + others), as_of
            return rated
        if (last := (self._mirror.last,)) != self._forgotten_as_of:
            with self._store.reading() as reader:
                self._forgotten, self._forgotten_as_of = Phrases(forgotten_texts(reader)), last
        return self._part.load_part(large.holding(beginnings_of(question)), progress)


def _ranked(rated: RatedGraph, scores: NDArray[np.float64], request: GetMemoryInput) -> Rows:
    """Among equally relevant memories, the more credible, the more reliable and then the newer come first."""
    found = np.flatnonzero((scores > 0) & can_be_recalled(rated, request.min_confidence))
    ties = (-moments(rated.graph, found), rated.ratings.letter[found], rated.ratings.digit[found])
    return found[np.lexsort((*ties, -scores[found].round(9)))]
