"""Keeping withheld text out of what is handed to people: a vault, a report or a table."""

from collections.abc import Iterator
from copy import copy
from dataclasses import replace
from functools import cached_property

import numpy as np

from engramscope.analysis.rated import RatedGraph
from engramscope.memory.columns import Mask
from engramscope.memory.quotations import WORD, Phrases, Words, mask, words_of
from engramscope.memory.text import fold
from engramscope.memory.vocabulary import Family

_RUN = 4
"""So many words in a row make a quotation."""
_LONG_WORD = 16
"""A longer word, such as a key, is known by its beginning, because titles and summaries cut it off."""


class Redaction:
    """Takes the words of withheld statements out of a graph, and out of what people wrote about it.

    Matching goes by words, so case, spacing and punctuation make no difference. It cannot find a paraphrase.
    """

    def __init__(self, rated: RatedGraph, *, include_withheld: bool = False) -> None:
        self._original = rated
        graph = rated.graph
        self.withheld: Mask = np.zeros(len(graph), bool) if include_withheld else graph.nodes.withheld
        self._texts: list[str] = graph.nodes.text[self.withheld].tolist()
        self._phrases = Phrases(self._texts)
        self._runs = {run for words in self._phrases.whole for run in _runs(words)}

    def __bool__(self) -> bool:
        return bool(self._texts)

    @cached_property
    def rated(self) -> RatedGraph:
        """The same rows and ratings. A withheld node is called "Withheld fact", or whatever its kind is."""
        if not self:
            return self._original
        graph = copy(self._original.graph)
        texts, aliases = graph.nodes.text.copy(), graph.nodes.aliases.copy()
        is_source = graph.is_a(Family.SOURCE)
        for row in range(len(graph)):
            if self.withheld[row]:
                texts[row] = f"Withheld {str(graph.kind(row)).lower()}"
            elif is_source[row]:  # A citation may hold a piece of the message.
                texts[row] = self.without_quotations(texts[row])
            else:
                texts[row] = self._phrases.masked(texts[row])
            if aliases[row]:
                aliases[row] = tuple(map(self._phrases.masked, aliases[row]))
        graph.nodes = replace(graph.nodes, text=texts, aliases=aliases)
        return RatedGraph(graph, self._original.ratings)

    @cached_property
    def altered(self) -> Mask:
        """The withheld nodes, and those that repeat one."""
        return np.asarray(self.rated.graph.nodes.text != self._original.graph.nodes.text)

    def remark(self, text: str) -> str:
        """A reason, note or summary. It also loses the names and numbers that only withheld text holds."""
        if not self:
            return text
        words = words_of(text)
        telling = ((at, at + 1) for at, word in enumerate(words) if word[:_LONG_WORD] in self._telling)
        return mask(text, [*self._phrases.spans(words), *self._quotations(words), *telling])

    def without_quotations(self, text: str) -> str:
        if not self:
            return text
        words = words_of(text)
        return mask(text, [*self._phrases.spans(words), *self._quotations(words)])

    def _quotations(self, words: Words) -> Iterator[tuple[int, int]]:
        """Stretches of a withheld text. One that a rival claim has too gives nothing away, and stays."""
        start, is_secret = 0, False
        for at, run in enumerate([*_runs(words), ()]):
            if run in self._runs:
                is_secret = is_secret or run not in self._public_runs
                continue
            if is_secret:
                yield start, at + _RUN - 1
            start, is_secret = at + 1, False

    @cached_property
    def _public(self) -> list[Words]:
        graph = self._original.graph
        shown = graph.nodes.text[~self.withheld & ~graph.is_a(Family.SOURCE)].tolist()
        return [words_of(self._phrases.masked(text)) for text in shown]

    @cached_property
    def _public_runs(self) -> set[Words]:
        return {run for words in self._public for run in _runs(words) if run in self._runs}

    @cached_property
    def _telling(self) -> set[str]:
        found = {
            fold(word)[:_LONG_WORD]
            for text in self._texts
            for place, word in enumerate(WORD.findall(text))
            if _is_telling(word, is_first=not place)
        }
        return found - {word[:_LONG_WORD] for words in self._public for word in words}


def _is_telling(word: str, *, is_first: bool) -> bool:
    has_capital = word[is_first:] != word[is_first:].lower()
    return len(word) >= _LONG_WORD or (len(word) > 2 and (has_capital or any(map(str.isdigit, word))))


def _runs(words: Words) -> Iterator[Words]:
    return (words[at : at + _RUN] for at in range(len(words) - _RUN + 1))
