"""Finding nodes by their words, blind to case and accents. Substrings match, so CJK needs no spaces."""

import unicodedata

import numpy as np

from engramscope.memory.columns import Mask, NodeColumns

SHORTEST_PART_OF_AN_ID = 6
"""Ids are mostly random hexadecimal, in which "72" or "bad" turns up by chance."""
_MARKS = (*range(0x300, 0x370), *range(0x591, 0x5C8), *range(0x64B, 0x660))
# Unicode has no decomposition for letters with a stroke.
_FOLDING: dict[int, str | None] = {
    **dict.fromkeys(_MARKS),
    **{ord(letter): plain for letter, plain in zip("øłđħı’", "oldhi'", strict=True)},
}


def fold(text: str) -> str:
    if text.isascii():
        return text.lower()
    return unicodedata.normalize("NFC", unicodedata.normalize("NFKD", text).casefold().translate(_FOLDING))


class SearchIndex:
    def __init__(self, nodes: NodeColumns) -> None:
        self._columns = _searched(nodes)
        texts, ids, refs, aliases = (column.tolist() for column in self._columns)
        self._ids = list(map(fold, ids))
        self.texts = [
            fold("\n".join((text, ref, *more))) for text, ref, more in zip(texts, refs, aliases, strict=True)
        ]

    def covers(self, nodes: NodeColumns) -> bool:
        return all(mine is theirs for mine, theirs in zip(self._columns, _searched(nodes), strict=True))

    def matches(self, query: str) -> Mask:
        """The nodes that hold every word of the query."""
        texts, ids = self.texts, self._ids
        rows: list[int] | range = range(len(texts))
        for word in sorted(fold(query).split(), key=len, reverse=True):
            if len(word) < SHORTEST_PART_OF_AN_ID:
                rows = [row for row in rows if word in texts[row] or word == ids[row]]
            else:
                rows = [row for row in rows if word in texts[row] or word in ids[row]]
        found = np.zeros(len(texts), bool)
        found[np.asarray(rows, np.intp)] = True
        return found


def _searched(nodes: NodeColumns) -> tuple[np.ndarray, ...]:
    return nodes.text, nodes.id, nodes.ref, nodes.aliases
