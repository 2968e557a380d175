"""Scores how well each claim answers a question, by BM25 over word stems, ignoring case and accents."""

import math
import re
from collections import defaultdict
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from engramscope.analysis.dossiers import moments, subject_links
from engramscope.analysis.rated import RatedGraph
from engramscope.findings.amounts import Measure, amounts_in
from engramscope.findings.tokens import spelled_out, tokens_of
from engramscope.memory.columns import Mask, Rows
from engramscope.memory.graph import Graph
from engramscope.memory.text import fold
from engramscope.memory.times import DAY_SECONDS
from engramscope.memory.vocabulary import ENTITY_LINKS, Family
from engramscope.memory.words import LETTER, SIGNED_WORD, UNSPACED, character_pairs, stem

MOST_TERMS = 48
ENTITY_SHARE = 0.6
"""A word counts for this much when only the name or alias of a linked entity holds it."""
LEAST_LIKENESS = 0.35
"""Below this cosine, a text that shares no word with the question is seldom about it."""
_MEANING_SHARE = 0.6
_MOST_PERIODS = 4
_MOST_WORDS_COMPARED = 10
_SAME_SUBJECT = 2.5
"""Being about the same entity multiplies the likeness of two claims by this."""
_DAYS_OFF = 3
_SATURATION, _LENGTH_SHARE = 1.2, 0.4
_UNSPACED_RUN = re.compile(f"[{UNSPACED}]+")
_WORD = re.compile(f"{SIGNED_WORD}|{LETTER}+")
_SHORT_ENDINGS = {"ie": "ying", "e": "ing", "i": "y", "ky": "kies"}
"""These map the end of a three-letter stem to another spelling, as in dying, using, try and skies."""
_FILLERS = frozenset(
    _WORD.findall("""a about an and any anything are as at be been by can did do does for from had has have
    how i in is it its know me my of on or our s tell that the their there these this to us was we were what
    when where which who whom whose why will with you your""")
)


def _pairs(text: str) -> list[str]:
    return [pair for run in _UNSPACED_RUN.findall(text) for pair in character_pairs(run)]


def terms_of(question: str, most: int | None = MOST_TERMS) -> list[str]:
    """Returns the question's distinct stems, without filler words unless there is nothing else."""
    folded = fold(question)
    words = _WORD.findall(folded)
    telling = [*(stem(word) for word in words if word not in _FILLERS), *_pairs(folded)]
    return list(dict.fromkeys(telling or map(stem, words)))[:most]


def _spellings_of(term: str) -> tuple[str, ...]:
    """Returns how words with this stem can begin. "Policy" and "policies" have the stem "polici"."""
    if term.endswith("bl") or (len(term) > 3 and term[-1] in "ie"):
        return (term[:-1],)
    # A stem this short would match far too much if it lost a letter.
    ending = next((ending for ending in _SHORT_ENDINGS if len(term) == 3 and term.endswith(ending)), None)
    return (term, term.removesuffix(ending) + _SHORT_ENDINGS[ending]) if ending else (term,)


def beginnings_of(question: str) -> list[str]:
    """Returns word beginnings to search a store with, one for each term, spelled as in the question."""
    folded = fold(question)
    return [max(_spellings_of(term), key=folded.__contains__) for term in terms_of(question)]


class Relevance:
    """Scans the texts for each question, and so costs nothing to set up."""

    def __init__(self, rated: RatedGraph, among: Mask) -> None:
        self._graph, self._texts, self._among = rated.graph, rated.search_index.texts, among
        self._entities = rated.graph.is_a(Family.ENTITY)
        self._rows: list[int] = np.flatnonzero(among | self._entities).tolist()

    def scores(self, question: str) -> NDArray[np.float64]:
        """Scores each node. The score is 0 unless the node is a candidate and matches a term."""
        graph, linked = self._graph, self._graph.touching(*ENTITY_LINKS)
        scores, candidates = np.zeros(len(graph)), int(self._among.sum())
        for term in terms_of(question):
            holds = graph.mask(self._holding(term))
            either = holds | graph.mask(linked.step(np.flatnonzero(holds & self._entities)))
            rows = np.flatnonzero(either & self._among)
            scores[rows] += np.where(holds[rows], 1, ENTITY_SHARE) * _rarity(len(rows), candidates)
        for is_then in _periods(question, graph):
            # A date only lifts claims that match a word, or every claim of that month would answer.
            scores[is_then & (scores > 0)] += _rarity(int((is_then & self._among).sum()), candidates)
        found = np.flatnonzero(scores > 0)
        if len(found):
            lengths = self._lengths(found)
            scores[found] /= 1 + _SATURATION * (1 - _LENGTH_SHARE + _LENGTH_SHARE * lengths / lengths.mean())
        return scores

    def _holding(self, term: str) -> Rows:
        texts = self._texts
        likely = [row for spelling in _spellings_of(term) for row in self._rows if spelling in texts[row]]
        if not _UNSPACED_RUN.match(term):
            likely = [row for row in likely if _holds(texts[row], term)]
        return np.array(likely, np.intp)

    def _lengths(self, rows: Rows) -> NDArray[np.float64]:
        # Lengths are rounded coarsely, so that a word more or less does not outweigh a better rating.
        words = [len(self._texts[row].split()) or 1 for row in rows.tolist()]
        return np.asarray(2 ** np.log2(words).round())


class IndexedRelevance(Relevance):
    """Reads the texts once, for many questions about the same graph."""

    def __init__(self, rated: RatedGraph, among: Mask) -> None:
        super().__init__(rated, among)
        by_word, self._by_term = defaultdict(list), defaultdict[str, list[int]](list)
        for row in self._rows:
            text = self._texts[row]
            for word in _WORD.findall(text) + ([] if text.isascii() else _pairs(text)):
                by_word[word].append(row)
        for word, rows in by_word.items():
            self._by_term[stem(word)] += rows
        self._all_lengths = super()._lengths(np.arange(len(self._texts)))

    def _holding(self, term: str) -> Rows:
        if len(term) == 1 and _UNSPACED_RUN.match(term):
            return super()._holding(term)
        return np.array(self._by_term.get(term, ()), np.intp)

    def _lengths(self, rows: Rows) -> NDArray[np.float64]:
        return self._all_lengths[rows]


def _holds(text: str, term: str) -> bool:
    spellings = _spellings_of(term)
    return any(word.startswith(spellings) and stem(word) == term for word in _WORD.findall(text))


def _rarity(holders: int, candidates: int) -> float:
    return math.log(1 + (candidates - holders + 0.5) / (holders + 0.5))


def _periods(question: str, graph: Graph) -> Iterator[Mask]:
    """Yields a mask for each day, month or year in the question, of the nodes that date from about then."""
    for amount in amounts_in(tokens_of(spelled_out(question)))[:_MOST_PERIODS]:
        if amount.measure is Measure.DATE:
            seconds = moments(graph, np.arange(len(graph)))
            days = (np.nan_to_num(seconds) // DAY_SECONDS).astype("M8[D]")
            months, (year, month, day) = days.astype("M8[M]"), amount.parts
            is_then = ~np.isnan(seconds)
            if year:
                is_then &= months.astype(int) // 12 + 1970 == year
            if month:
                is_then &= months.astype(int) % 12 + 1 == month
            if isinstance(day, int):
                is_then &= abs((days - months).astype(int) + 1 - day) <= _DAYS_OFF
            yield is_then


def with_meaning(scores: NDArray[np.float64], likeness: NDArray[np.float64]) -> NDArray[np.float64]:
    """Blends the scores by words with each node's likeness in meaning, which is NaN where unknown."""
    by_words = scores / (scores.max(initial=0) or 1)
    is_known = ~np.isnan(likeness)
    best = max(likeness[is_known].max(initial=0), LEAST_LIKENESS)
    blended = np.where(is_known, by_words + _MEANING_SHARE * (likeness.clip(0) / best - by_words), by_words)
    return np.where((scores > 0) | (likeness >= LEAST_LIKENESS), blended, 0)


def most_alike_first(rated: RatedGraph, row: int, candidates: Rows) -> Rows:
    """Ranks candidates by subject and by the words that they share with the node, above all rare ones."""
    graph, index = rated.graph, rated.search_index
    scores = np.zeros(len(graph))
    for word in sorted(beginnings_of(graph.text(row)), key=len, reverse=True)[:_MOST_WORDS_COMPARED]:
        holds = index.matches(word)
        scores[holds] += np.log(len(graph) / max(1, int(holds.sum())))
    # A long text is likelier to hold any word by chance, so it scores less.
    lengths = np.fromiter(map(len, index.texts), float, len(graph))
    scores /= np.maximum(lengths, max(1, lengths[row])) ** 0.25
    if graph.family(row) is not Family.ENTITY:
        links = subject_links(graph)
        scores[links.step(links[row])] *= _SAME_SUBJECT
    return candidates[np.argsort(-scores[candidates], kind="stable")]
