"""Reads the numbers, dates and times in a claim, and says whether two of them can be the same."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, auto

from engramscope.findings import lexicon
from engramscope.findings.tokens import ISO_DAY, Token

_GROUPED = re.compile(r"-?\d{1,3}(?:,\d{3})+(?:\.\d+)?|-?\d{1,3}(?:\.\d{3}){2,}")
_ORDINAL_ENDINGS = ("st", "nd", "rd", "th")
_NOTHING = Token("", "", "", False, False)
_NAMED = frozenset([*lexicon.NUMBER_WORDS, *lexicon.MONTHS, *lexicon.WEEKDAYS])


class Measure(Enum):
    COUNT = auto()
    MONEY = auto()
    PERCENT = auto()
    DATE = auto()
    WEEKDAY = auto()
    CODE = auto()
    """A code is digits that are not a quantity, such as a version or a time of day."""


@dataclass(slots=True)
class Amount:
    measure: Measure
    start: int
    end: int
    value: float = math.nan
    parts: tuple[object, ...] = ()
    """A code or a date has parts in place of a value. A year, month or day that is not given is None."""
    is_rough: bool = False
    """A rough amount is one such as "at least 3" or "about 40"."""

    def allows(self, other: "Amount") -> bool:
        if self.parts or other.parts:
            return len(self.parts) == len(other.parts) and all(
                mine is None or theirs is None or mine == theirs
                for mine, theirs in zip(self.parts, other.parts, strict=True)
            )
        return self.value == other.value

    @property
    def places(self) -> range:
        return range(self.start, self.end)


def amounts_in(tokens: Sequence[Token]) -> list[Amount]:
    found: list[Amount] = []
    for at, token in enumerate(tokens):
        if (token.is_number or token.word in _NAMED) and not (found and at < found[-1].end):
            amount = _date(tokens, at) or _quantity(tokens, at)
            if amount:
                found.append(amount)
    return found


def _at(tokens: Sequence[Token], at: int) -> Token:
    return tokens[at] if 0 <= at < len(tokens) else _NOTHING


def _whole(token: Token, lowest: int, highest: int) -> int | None:
    fits = token.word.isdecimal() and len(token.word) <= 4 and lowest <= int(token.word) <= highest
    return int(token.word) if fits else None


def _month(tokens: Sequence[Token], at: int) -> int | None:
    token = _at(tokens, at)
    # "may" and "march" are also verbs, and April is also a name.
    is_placed = _at(tokens, at - 1).word in ("in", "by", "since", "until", "to", "of", "for", "early", "late")
    is_dated = _at(tokens, at + 1).is_number or _at(tokens, at - 1).word[:1].isdecimal()
    is_dated = is_dated or _at(tokens, at - 1).word in _ORDINAL_ENDINGS
    return lexicon.MONTHS.get(token.word) if token.written[:1].isupper() and (is_placed or is_dated) else None


def _date(tokens: Sequence[Token], start: int) -> Amount | None:
    word = tokens[start].word
    if word in lexicon.WEEKDAYS:
        return Amount(Measure.WEEKDAY, start, start + 1, parts=(word.removesuffix("s"),))
    if iso := ISO_DAY.fullmatch(word):
        return Amount(Measure.DATE, start, start + 1, parts=tuple(map(int, iso.groups())))
    at, day = _day(tokens, start)
    month = _month(tokens, at)
    if not month:
        year, following = _whole(tokens[start], 1500, 2100), _at(tokens, start + 1)
        before = _at(tokens, start - 1).word
        is_count = before in lexicon.CURRENCIES or (following.word.endswith("s") and following.term)
        is_year = year and (before in ("in", "since", "the", "a") or not is_count)
        return Amount(Measure.DATE, start, start + 1, parts=(year, None, None)) if is_year else None
    at += 1
    if not day:
        at, day = _day(tokens, at)
    year_at = at + (_at(tokens, at).word == ",")
    year = _whole(_at(tokens, year_at), 1000, 2100)
    return Amount(Measure.DATE, start, year_at + 1 if year else at, parts=(year, month, day))


def _day(tokens: Sequence[Token], at: int) -> tuple[int, int | None]:
    """Returns the place after the day of a month at `at`, and that day. With no day, it is (at, None)."""
    day = _whole(_at(tokens, at), 1, 31)
    if not day:
        return at, None
    return at + 1 + (_at(tokens, at + 1).word in _ORDINAL_ENDINGS), day


def _quantity(tokens: Sequence[Token], start: int) -> Amount | None:
    word, end = tokens[start].word, start + 1
    following = _at(tokens, end)
    if word in lexicon.MONTHS or (word == "one" and not following.term):
        return None
    value = float(lexicon.NUMBER_WORDS[word]) if word in lexicon.NUMBER_WORDS else _number(word)
    if value is None or _at(tokens, start - 1).word == "version":
        return Amount(Measure.CODE, start, end, parts=(word,))
    is_money = not lexicon.CURRENCIES.isdisjoint((_at(tokens, start - 1).word, _at(tokens, end + 1).word))
    if multiple := (lexicon.MONEY_MULTIPLES if is_money else lexicon.MULTIPLES).get(following.word):
        # Rounded, as 1.1 times a million is not quite 1,100,000 in floating point.
        value, end = round(value * multiple, 6), end + 1
    measure, unit = Measure.COUNT, _at(tokens, end).word
    if _at(tokens, start - 1).word in lexicon.CURRENCIES:
        measure, start = Measure.MONEY, start - 1
    elif unit in lexicon.CURRENCIES:
        measure, end = Measure.MONEY, end + 1
    elif unit in ("%", "percent"):
        measure, end = Measure.PERCENT, end + 1
    return Amount(measure, start, end, value, is_rough=_at(tokens, start - 1).word in lexicon.ROUGHLY)


def _number(word: str) -> float | None:
    if _GROUPED.fullmatch(word):
        word = word.replace("," if "," in word else ".", "")
    try:
        # Beyond fifteen digits a float would take two account numbers for one.
        return float(word.replace(",", ".")) if len(word) <= 15 else None
    except ValueError:
        return None
