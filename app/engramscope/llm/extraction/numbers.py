"""The numbers in a text, by value, however they are punctuated."""

import re
import unicodedata
from typing import NamedTuple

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


class Number(NamedTuple):
    written: str
    readings: frozenset[str]
    """1,400 is a thousand and more in London, and less than two in Berlin."""
    parts: frozenset[str]
    """What is written may also be several numbers, such as the parts of a date."""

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
