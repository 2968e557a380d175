"""Checks that a claim's quote is in the document and could support it. Numbers are compared by value."""

import re
import unicodedata
from typing import NamedTuple

from engramscope.analysis.relevance import terms_of

LEAST_SHARED_TERMS = 0.3
_SAME_SIGNS = str.maketrans("‘’‚“”„«»–—−‑", '\'\'\'"""""----')
_MARKUP = "*_`>\u00ad\u200b"
_DIGITS = re.compile(r"\d+(?:[.,]\d+)*")
_NUMBER = re.compile(
    r"\d{1,3}(?:[ \u00a0\u2009\u202f'’]\d{3})+(?!\d)(?:[.,]\d+)?|(?:(?<![\w.])\.)?\d+(?:[.,]\d+)*"
)
_SPACERS = re.compile("[ \u00a0\u2009\u202f'’]")
_GROUPED = re.compile(r"[1-9]\d{0,2}(?:,\d\d)*([.,])\d{3}(?:\1\d{3})*(?:(?!\1)[.,]\d+)?")
_DECIMAL = re.compile(r"(\d*)(?:[.,](\d+))?")
_SEVERAL = re.compile(r"\d\d?\.\d\d?\.\d{4}|\d+(?:,\d+){2,}|\d+(?: \d[\d.,]*)+")
"""Matches a date with dots, a list, or neighbours in a table."""
_MONTH_OF_ISO_DATE = re.compile(r"(?<=\b\d{4}-)\d\d(?=-\d\d(?!\d))")
_YEAR = re.compile(r"(19|20)\d\d")


class Grounding(NamedTuple):
    quote: str
    """These are the document's own words if the quote was found, and otherwise the model's."""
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
        """Returns the words as the document spells them. A match may not cut a word or a number."""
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
        in_number = any(m.start() < min(at, 2) < m.end() for m in _DIGITS.finditer(around))
        # Scripts without case have no spaces to go by, or words that take prefixes.
        return not in_number and not all(sign.lower() != sign.upper() for sign in self._text[at - 1 : at + 1])


def _bare(sign: str) -> str:
    return "" if sign.isspace() or sign in _MARKUP else sign.translate(_SAME_SIGNS).casefold()


def _only_in(text: str, other: str) -> list[str]:
    """Lists the numbers in `text` that `other` lacks, except years, which a document often gives once."""
    values = values_in(other)
    return [each.written for each in numbers_in(text) if not each.is_year and not each.is_among(values)]


class Number(NamedTuple):
    written: str
    readings: frozenset[str]
    """These are its possible values: 1,400 is 1400 in London and 1.4 in Berlin."""
    parts: frozenset[str]
    """These are its values if it is read as several numbers, such as the parts of a date."""

    @property
    def is_year(self) -> bool:
        return any(map(_YEAR.fullmatch, self.readings))

    def is_among(self, values: set[str]) -> bool:
        return bool(self.readings & values) or (bool(self.parts) and self.parts <= values)


def numbers_in(text: str) -> list[Number]:
    """The month of an ISO date is left out, because another text may give it by name."""
    return [*map(_number, _NUMBER.findall(_MONTH_OF_ISO_DATE.sub("", text)))]


def values_in(text: str) -> set[str]:
    numbers = map(_number, set(_NUMBER.findall(text)))
    return {value for number in numbers for value in number.readings | number.parts}


def _number(written: str) -> Number:
    spaced = "".join(str(unicodedata.decimal(sign, sign)) for sign in written)
    joined = _SPACERS.sub("", spaced)
    readings = {_value(joined)}
    if grouped := _GROUPED.fullmatch(joined):
        readings.add(_value(joined.replace(grouped[1], "")))
    is_several = _SEVERAL.fullmatch(spaced) and not (grouped and joined == spaced)
    parts = re.split(" " if " " in spaced else "[.,]", spaced) if is_several else []
    return Number(written, frozenset(readings), frozenset(map(_value, parts)))


def _value(digits: str) -> str:
    decimal = _DECIMAL.fullmatch(digits)
    if decimal is None:
        return digits
    whole, fraction = decimal[1].lstrip("0") or "0", decimal[2] or ""
    # Three digits may be thousands, so 1,400 must not equal 1.4.
    fraction = fraction if len(fraction) == 3 and whole != "0" else fraction.rstrip("0")
    return f"{whole}.{fraction}" if fraction else whole
