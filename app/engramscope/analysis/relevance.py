"""How well each claim answers a question: BM25 over word stems, blind to case and accents."""

import re
from functools import lru_cache

import numpy as np
import snowballstemmer
from numpy.typing import NDArray

from engramscope.analysis.rated import RatedGraph
from engramscope.analysis.search import fold
from engramscope.memory.columns import Mask
from engramscope.memory.vocabulary import ENTITY_LINKS, Family

MOST_TERMS = 48
ENTITY_SHARE = 0.6
"""What a word counts for when only a linked entity's name or alias holds it."""
_SATURATION, _LENGTH_SHARE = 1.2, 0.4
# These scripts put no spaces between words, so their text is matched in pairs of characters.
_UNSPACED = "\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
_UNSPACED_RUN = re.compile(f"[{_UNSPACED}]+")
_SEPARATOR = re.compile(rf"[\s!-/:-@\[-`{{-~¡-¿\u2000-\u206f\u3000-\u303f\uff01-\uff1f{_UNSPACED}]+")
_FILLERS = frozenset(
    _SEPARATOR.split("""a about an and any anything are as at be been by can did do does for from had has have
    how i in is it its know me my of on or our s tell that the their there these this to us was we were what
    when where which who whom whose why will with you your""")
)


@lru_cache(maxsize=100_000)
def _stem(word: str) -> str:
    # A stemmer keeps state, so threads cannot share one.
    return str(snowballstemmer.stemmer("english").stemWord(word))


def terms_of(question: str, most: int | None = MOST_TERMS) -> list[str]:
    """The stems that count, without filler words unless there is nothing else."""
    folded = fold(question)
    words = list(filter(None, _SEPARATOR.split(folded)))
    pairs = [run[at : at + 2] for run in _UNSPACED_RUN.findall(folded) for at in range(max(1, len(run) - 1))]
    telling = [*(_stem(word) for word in words if word not in _FILLERS), *pairs]
    return list(dict.fromkeys(telling or map(_stem, words)))[:most]


def spelling_of(term: str) -> str:
    """What the words with this stem begin with. The stem of both "policy" and "policies" is "polici"."""
    return term[:-1] if len(term) > 3 and term[-1] in "ie" else term


def relevance(rated: RatedGraph, question: str, among: Mask) -> NDArray[np.float64]:
    """A score for each node; 0 unless it is `among` the candidates and shares a term with the question."""
    graph, texts = rated.graph, rated.search_index.texts
    entities, linked = graph.is_a(Family.ENTITY), graph.touching(*ENTITY_LINKS)
    rows = np.flatnonzero(among | entities).tolist()
    scores, candidates = np.zeros(len(graph)), int(among.sum())
    for term in terms_of(question):
        spelling = spelling_of(term)
        holds = graph.mask([row for row in rows if spelling in texts[row] and _holds(texts[row], term)])
        weights = np.maximum(holds, ENTITY_SHARE * graph.mask(linked.step(np.flatnonzero(holds & entities))))
        weights *= among
        matches = np.count_nonzero(weights)
        scores += weights * np.log(1 + (candidates - matches + 0.5) / (matches + 0.5))
    found = np.flatnonzero(scores)
    if len(found):
        # Rounded coarsely, so that a word more or less does not outweigh a better rating.
        lengths = 2 ** np.log2([len(texts[row].split()) or 1 for row in found.tolist()]).round()
        scores[found] /= 1 + _SATURATION * (1 - _LENGTH_SHARE + _LENGTH_SHARE * lengths / lengths.mean())
    return scores


def _holds(text: str, term: str) -> bool:
    if _UNSPACED_RUN.match(term):
        return term in text
    spelling = spelling_of(term)
    return any(word.startswith(spelling) and _stem(word) == term for word in _SEPARATOR.split(text))
