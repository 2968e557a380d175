"""Finds nodes by their words, ignoring case and accents. Substrings match, so CJK needs no spaces."""

import re
from collections.abc import Iterable, Mapping, Sequence
from itertools import compress, repeat
from operator import contains
from typing import NamedTuple

import numpy as np

from engramscope.memory.columns import Mask, NodeColumns, Rows
from engramscope.memory.other_texts import OtherText
from engramscope.memory.text import fold, folded_line

SHORTEST_PART_OF_AN_ID = 6
"""A shorter word matches only a whole id, since "72" or "bad" turns up by chance in hexadecimal."""
_REMEMBERED_WORDS = 8


class _Matches(NamedTuple):
    in_text: Rows
    rows: Rows
    """These include the rows that match only by their id."""


class SearchIndex:
    def __init__(self, nodes: NodeColumns) -> None:
        self._columns = _searched(nodes)
        texts, ids, refs, aliases = (column.tolist() for column in self._columns)
        # Most ids are folded already, and need no second copy.
        self._ids = [each if (folded := fold(each)) == each else folded for each in ids]
        self._all_ids = "\n".join(["", *self._ids, ""])
        self._recent: dict[str, _Matches] = {}
        self.texts = [
            fold("\n".join((text, ref, *more))) for text, ref, more in zip(texts, refs, aliases, strict=True)
        ]
        self._text_array = np.fromiter(self.texts, object, len(self.texts))

    def covers(self, nodes: NodeColumns) -> bool:
        return all(mine is theirs for mine, theirs in zip(self._columns, _searched(nodes), strict=True))

    def matches(self, query: str) -> Mask:
        found = np.ones(len(self.texts), bool)
        for word in fold(query).split():
            holds = np.zeros_like(found)
            holds[self._holding(word).rows] = True
            found &= holds
        return found

    def with_phrase(self, phrase: str) -> Mask:
        """Marks the nodes that hold these words one after another, however they are spaced."""
        found, words = self.matches(phrase), fold(phrase).split()
        if len(words) > 1:
            in_order = re.compile(r"\s+".join(map(re.escape, words))).search
            found[found] = [bool(in_order(text)) for text in self._text_array[found].tolist()]
        return found

    def _holding(self, word: str) -> _Matches:
        """Finds the nodes with a word. As it is typed, only the matches of its earlier part are reread."""
        recent = self._recent
        if word in recent:
            return recent[word]
        narrower = [found.in_text for earlier, found in recent.items() if earlier in word]
        if narrower:
            among = min(narrower, key=len)
            in_text = among[_containing(self._text_array[among].tolist(), word)]
        else:
            in_text = np.flatnonzero(_containing(self.texts, word))
        found = _Matches(in_text, np.concatenate([in_text, np.array(self._with_id(word), np.intp)]))
        # The dict is replaced whole, since another thread may be reading it.
        self._recent = dict([*recent.items(), (word, found)][-_REMEMBERED_WORDS:])
        return found

    def _with_id(self, word: str) -> list[int]:
        is_whole = len(word) < SHORTEST_PART_OF_AN_ID
        if (f"\n{word}\n" if is_whole else word) not in self._all_ids:
            return []
        return [row for row, each in enumerate(self._ids) if (word == each if is_whole else word in each)]


class OtherTexts:
    """Holds what the nodes store besides their own text, by key. It is immutable, so threads share it."""

    def __init__(self) -> None:
        self._texts: dict[str, Sequence[OtherText]] = {}
        self._folded: dict[str, str] = {}

    def of(self, key: str) -> Sequence[OtherText]:
        return self._texts.get(key, ())

    def with_texts(self, texts: Mapping[str, Sequence[OtherText]]) -> "OtherTexts":
        changed = {key: found for key, found in texts.items() if list(found) != list(self.of(key))}
        if not changed:
            return self
        new = OtherTexts()
        new._texts = self._texts | changed
        new._folded = self._folded | {
            key: "\n".join(folded_line(each.text) for each in found) for key, found in changed.items()
        }
        return new

    def holding(self, phrase: str) -> list[str]:
        """Returns the keys of the nodes whose other texts have these words one after another."""
        return list(compress(self._folded, _containing(self._folded.values(), folded_line(phrase))))


def _containing(texts: Iterable[str], word: str) -> Mask:
    return np.fromiter(map(contains, texts, repeat(word)), bool)


def _searched(nodes: NodeColumns) -> tuple[np.ndarray, ...]:
    return nodes.text, nodes.id, nodes.ref, nodes.aliases
