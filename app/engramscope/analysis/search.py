"""Finding nodes by their words, blind to case and accents. Substrings match, so CJK needs no spaces."""

import unicodedata

import numpy as np

from engramscope.memory.columns import Mask, NodeColumns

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
        self._texts = [
            fold("\n".join((text, found, ref, *aliases)))
            for text, found, ref, aliases in zip(*(column.tolist() for column in self._columns), strict=True)
        ]

    def covers(self, nodes: NodeColumns) -> bool:
        return all(mine is theirs for mine, theirs in zip(self._columns, _searched(nodes), strict=True))

    def matches(self, query: str) -> Mask:
        """The nodes that hold every word of the query."""
        texts = self._texts
        rows: list[int] | range = range(len(texts))
        for word in sorted(fold(query).split(), key=len, reverse=True):
            rows = [row for row in rows if word in texts[row]]
        found = np.zeros(len(texts), bool)
        found[np.asarray(rows, np.intp)] = True
        return found


def _searched(nodes: NodeColumns) -> tuple[np.ndarray, ...]:
    return nodes.text, nodes.id, nodes.ref, nodes.aliases
