"""Whether a claim's quote is in the document, and could be what the claim says."""

import re
import unicodedata
from typing import NamedTuple

from engramscope.analysis.relevance import terms_of
from engramscope.llm.extraction.numbers import numbers_in, values_in

LEAST_SHARED_TERMS = 0.3
_SAME_SIGNS = str.maketrans("‘’‚“”„«»–—−‑", '\'\'\'"""""----')
_MARKUP = "*_`>\u00ad\u200b"
_NUMBER = re.compile(r"\d+(?:[.,]\d+)*")


class Grounding(NamedTuple):
    quote: str
    """The document's own words where they were found; otherwise the model's."""
    is_found: bool
    doubt: str = ""


class Document:
    """Quotes match whatever the case, spacing, quotation marks and Markdown emphasis."""

    def __init__(self, text: str) -> None:
        self._text = unicodedata.normalize("NFC", text)
        kept = [(at, each) for at, sign in enumerate(self._text) for each in _bare(sign)]
        self._bare = "".join(each for _, each in kept)
        self._places = [at for at, _ in kept]
        self.numbers = values_in(self._text)

    def find(self, words: str) -> str | None:
        """The passage as the document has it. It must not begin or end inside a word or a number."""
        bare = "".join(map(_bare, unicodedata.normalize("NFC", words)))
        return self._passage(bare) or self._passage(bare.strip("\"'.…"))

    def _passage(self, bare: str) -> str | None:
        at = self._bare.find(bare) if bare else -1
        while at >= 0:
            start, end = self._places[at], self._places[at + len(bare) - 1] + 1
            if self._is_boundary(start) and self._is_boundary(end):
                return self._text[start:end]
            at = self._bare.find(bare, at + 1)
        return None

    def ground(self, claim: str, quote: str) -> Grounding:
        passage = self.find(quote)
        if passage is None:
            return Grounding(
                quote, False, "Its quote is not in the document." if quote else "It has no quote."
            )
        terms, said = terms_of(claim), set(terms_of(passage, most=None))
        if len(said.intersection(terms)) <= LEAST_SHARED_TERMS * len(terms):
            return Grounding(passage, True, "Its quote is in the document, but seems to say something else.")
        return Grounding(passage, True, self._doubt_about_numbers(claim, passage))

    def _doubt_about_numbers(self, claim: str, passage: str) -> str:
        if invented := [number for number in numbers_in(claim) if not number.is_among(self.numbers)]:
            return f"The number {invented[0].written} is not in the document."
        # A long document holds every small number somewhere. A claim may borrow one, but not swap one.
        borrowed = _only_in(claim, passage)
        return (
            f"The number {borrowed[0]} is not in its quote." if borrowed and _only_in(passage, claim) else ""
        )

    def _is_boundary(self, at: int) -> bool:
        if not 0 < at < len(self._text):
            return True
        around = self._text[max(0, at - 2) : at + 2]
        in_number = any(m.start() < min(at, 2) < m.end() for m in _NUMBER.finditer(around))
        # Scripts without case have no spaces to go by, or words that take prefixes.
        return not in_number and not all(sign.lower() != sign.upper() for sign in self._text[at - 1 : at + 1])


def _bare(sign: str) -> str:
    return "" if sign.isspace() or sign in _MARKUP else sign.translate(_SAME_SIGNS).casefold()


def _only_in(text: str, other: str) -> list[str]:
    """Years do not count, since a document often gives its year just once."""
    values = values_in(other)
    return [each.written for each in numbers_in(text) if not each.is_year and not each.is_among(values)]
