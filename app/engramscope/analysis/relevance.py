"""How well each claim answers a question: BM25 over word stems, blind to case and accents."""

import re
from collections import defaultdict
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from engramscope.analysis.rated import RatedGraph
from engramscope.memory.columns import Mask, Rows
from engramscope.memory.text import fold
from engramscope.memory.vocabulary import ENTITY_LINKS, Family

MOST_TERMS = 48
ENTITY_SHARE = 0.6
"""What a word counts for when only a linked entity's name or alias holds it."""
_SATURATION, _LENGTH_SHARE = 1.2, 0.4
# These scripts put no spaces between words, so their text is matched in pairs of characters.
_UNSPACED = "\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
_UNSPACED_RUN = re.compile(f"[{_UNSPACED}]+")
_PUNCTUATION = r"!-/:-@\[-`{-~¡-¿\u060c\u061b\u061f\u06d4\u0964\u0965\u2000-\u206f\u3000-\u303f\uff01-\uff1f"
_SYMBOLS = r"\u20a0-\u20cf\u2190-\u2bff\ufe0f\U0001f000-\U0001faff"
_SEPARATOR = re.compile(rf"[\s{_PUNCTUATION}{_SYMBOLS}{_UNSPACED}]+")
_SHORT_ENDINGS = {"ie": "ying", "e": "ing", "i": "y", "ky": "kies"}
"""How a stem of three letters may be written: dying, using, try, skies."""
_FILLERS = frozenset(
    _SEPARATOR.split("""a about an and any anything are as at be been by can did do does for from had has have
    how i in is it its know me my of on or our s tell that the their there these this to us was we were what
    when where which who whom whose why will with you your""")
)


@lru_cache(maxsize=100_000)
def _stem(word: str) -> str:
    # It loads every language, which start-up need not wait for.
    import snowballstemmer

    # A stemmer keeps state, so threads cannot share one.
    return str(snowballstemmer.stemmer("english").stemWord(word))


def _pairs(text: str) -> list[str]:
    return [run[at : at + 2] for run in _UNSPACED_RUN.findall(text) for at in range(max(1, len(run) - 1))]


def terms_of(question: str, most: int | None = MOST_TERMS) -> list[str]:
    """The stems that count, without filler words unless there is nothing else."""
    folded = fold(question)
    words = list(filter(None, _SEPARATOR.split(folded)))
    telling = [*(_stem(word) for word in words if word not in _FILLERS), *_pairs(folded)]
    return list(dict.fromkeys(telling or map(_stem, words)))[:most]


def _spellings_of(term: str) -> tuple[str, ...]:
    """What the words with this stem begin with. The stem of both "policy" and "policies" is "polici"."""
    if term.endswith("bl") or (len(term) > 3 and term[-1] in "ie"):
        return (term[:-1],)
    # Cut short, these would match far too much.
    ending = next((ending for ending in _SHORT_ENDINGS if len(term) == 3 and term.endswith(ending)), None)
    return (term, term.removesuffix(ending) + _SHORT_ENDINGS[ending]) if ending else (term,)


def beginnings_of(question: str) -> list[str]:
    """One for each term, to search a store with: the spelling nearest to the question's own."""
    folded = fold(question)
    return [max(_spellings_of(term), key=folded.__contains__) for term in terms_of(question)]


class Relevance:
    """Scans the texts for each question, and so costs nothing to set up."""

    def __init__(self, rated: RatedGraph, among: Mask) -> None:
        self._graph, self._texts, self._among = rated.graph, rated.search_index.texts, among
        self._entities = rated.graph.is_a(Family.ENTITY)
        self._rows: list[int] = np.flatnonzero(among | self._entities).tolist()

    def scores(self, question: str) -> NDArray[np.float64]:
        """One for each node; 0 unless it is among the candidates and shares a term with the question."""
        graph, linked = self._graph, self._graph.touching(*ENTITY_LINKS)
        scores, candidates = np.zeros(len(graph)), np.count_nonzero(self._among)
        for term in terms_of(question):
            holds = graph.mask(self._holding(term))
            either = holds | graph.mask(linked.step(np.flatnonzero(holds & self._entities)))
            rows = np.flatnonzero(either & self._among)
            rarity = np.log(1 + (candidates - len(rows) + 0.5) / (len(rows) + 0.5))
            scores[rows] += np.where(holds[rows], 1, ENTITY_SHARE) * rarity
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
        # Rounded coarsely, so that a word more or less does not outweigh a better rating.
        words = [len(self._texts[row].split()) or 1 for row in rows.tolist()]
        return np.asarray(2 ** np.log2(words).round())


class IndexedRelevance(Relevance):
    """Reads the texts once, for many questions about the same graph."""

    def __init__(self, rated: RatedGraph, among: Mask) -> None:
        super().__init__(rated, among)
        by_word, self._by_term = defaultdict(list), defaultdict[str, list[int]](list)
        for row in self._rows:
            text = self._texts[row]
            for word in _SEPARATOR.split(text) + ([] if text.isascii() else _pairs(text)):
                by_word[word].append(row)
        for word, rows in by_word.items():
            self._by_term[_stem(word)] += rows
        self._all_lengths = super()._lengths(np.arange(len(self._texts)))

    def _holding(self, term: str) -> Rows:
        if len(term) == 1 and _UNSPACED_RUN.match(term):
            return super()._holding(term)
        return np.array(self._by_term.get(term, ()), np.intp)

    def _lengths(self, rows: Rows) -> NDArray[np.float64]:
        return self._all_lengths[rows]


def _holds(text: str, term: str) -> bool:
    spellings = _spellings_of(term)
    return any(word.startswith(spellings) and _stem(word) == term for word in _SEPARATOR.split(text))
