"""Finds a claim's words in other texts. Passages, notes, recall and exports all use this one matcher.

It goes by whole words, so case, accents, spacing and punctuation make no difference, and "9000" is not in
"90001". It cannot find a paraphrase.
"""

import re
from collections.abc import Iterable, Iterator

from engramscope.memory.text import fold

PLACEHOLDER = "(withheld)"
# Scripts that are written without spaces count each character as a word.
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff"
# `\w` leaves out combining accents, vowel points, and the vowel signs of Indian scripts.
_SIGN = "[\u0300-\u036f\u0591-\u05bd\u05c1\u05c2\u064b-\u065f\u0900-\u0963\u0966-\u0dff]"
_WITHIN_NUMBER = r"(?<=\d)(?:\.(?=\d)|,(?=\d{3}(?!\d)))"
WORD = re.compile(
    rf"[{_UNSPACED}]|(?:[^\W_{_UNSPACED}]+|{_SIGN}|{_WITHIN_NUMBER})++[+#]*|[\U0001f000-\U0001faff]"
)
_CUT_OFF = re.compile(r"[^\s“”]*(?: [^\s“”]+)?…|\.(?=”|$)")

Words = tuple[str, ...]
Span = tuple[int, int]


def words_of(text: str) -> Words:
    return tuple(WORD.findall(text.lower()) if text.isascii() else map(fold, WORD.findall(text)))


class Phrases:
    """Finds given texts wherever all their words stand in a row."""

    def __init__(self, texts: Iterable[str]) -> None:
        self.whole = set(filter(None, map(words_of, texts)))
        # Claims often begin alike, so most places in a text are ruled out by two words rather than one.
        self._lengths: dict[Words, set[int]] = {}
        for words in self.whole:
            self._lengths.setdefault(words[:2], set()).add(len(words))
        self._first = {words[0] for words in self.whole}

    def word_spans(self, words: Words) -> Iterator[Span]:
        """Yields each quotation's start and end as a slice of `words`."""
        for start, word in enumerate(words):
            if word not in self._first:
                continue
            if (word,) in self.whole:
                yield start, start + 1
            for end in (start + length for length in self._lengths.get(words[start : start + 2], ())):
                if start + 1 < end <= len(words) and words[start:end] in self.whole:
                    yield start, end

    def found_in(self, text: str) -> set[Words]:
        words = words_of(text)
        return {words[start:end] for start, end in self.word_spans(words)}

    def are_in(self, text: str) -> bool:
        return bool(self.whole) and any(self.word_spans(words_of(text)))

    def spans(self, text: str) -> list[Span]:
        """Returns each quotation's start and end as a slice of `text`."""
        spans = list(self.word_spans(words_of(text)))
        words = list(WORD.finditer(text)) if spans else []
        return [(words[start].start(), words[end - 1].end()) for start, end in spans]

    def masked(self, text: str) -> str:
        return mask(text, list(self.word_spans(words_of(text)))) if self.whole else text


def mask(text: str, spans: list[Span]) -> str:
    """Replaces each span of words with a placeholder. Spans that touch share one."""
    if not spans:
        return text
    places = [word.span() for word in WORD.finditer(text)]
    pieces, position, reached = [], 0, -1
    for start, end in sorted(spans):
        if start > reached:
            pieces += [text[position : places[start][0]], PLACEHOLDER]
        reached = max(reached, end)
        position = max(position, places[reached - 1][1])
        if cut := _CUT_OFF.match(text, position):
            position = cut.end()
    return "".join([*pieces, text[position:]])
