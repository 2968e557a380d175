"""Splits a claim's text into words, numbers and marks."""

import re
import unicodedata
from functools import lru_cache
from typing import NamedTuple

from engramscope.findings import lexicon
from engramscope.memory.text import fold
from engramscope.memory.words import LETTER, SIGNED_WORD, UNSPACED, character_pairs, stem

LONGEST_TEXT = 2000
"""Only this many characters are read. A longer claim is a document, and only its exact repeats are found."""
_TOKEN = re.compile(
    rf"(?:(?<![\w)])-)?\d+(?:[.,:/]\d+|-\d\d-\d\d)*|{SIGNED_WORD}|{LETTER}+(?:(?<=\d)(?:\.\d+)+|(?:-[a-z]+)?-\d+\b|-free\b)?"
    rf"|[{UNSPACED}]+|[,;:=()%$€£¥₹#]|\.(?= [A-Z])"
)
ISO_DAY = re.compile(r"(\d{4})[-/](\d\d)[-/](\d\d)")
_UNSPACED = re.compile(f"[{UNSPACED}]")
_UNSPACED_NEGATION = re.compile(lexicon.UNSPACED_NEGATIONS)
_VERSION = re.compile(r"(?<![\w/.-])(?:version:? )?v(?=\d+\.\d)", re.IGNORECASE)
_CONTRACTION = re.compile(r"\b(?:(can)|(w)on|(\w+)n)['’]t\b", re.IGNORECASE)


class Token(NamedTuple):
    written: str
    word: str
    """The word is in lower case, without accents."""
    term: str
    """The term is the word's stem. A filler, a negation or a mark has none."""
    is_number: bool
    is_name: bool
    """Any word with a capital counts as a name, even the first word of a sentence."""


def spelled_out(text: str) -> str:
    """Prepares a text for `tokens_of`: cuts it to length, and makes each negation a word of its own."""
    text = text[:LONGEST_TEXT]
    if "'t" in text or "’t" in text:
        text = _CONTRACTION.sub(lambda found: f"{found[1] or found[3] or 'will'} not", text)
    text = _VERSION.sub("version ", text)
    return (
        text
        if text.isascii()
        else _UNSPACED_NEGATION.sub(r" \g<0> ", unicodedata.normalize("NFKC", text).replace("−", "-"))
    )


def tokens_of(spelled: str) -> list[Token]:
    if spelled.isascii():
        return list(map(_token, _TOKEN.findall(spelled)))
    tokens = []
    for written in _TOKEN.findall(spelled):
        if _UNSPACED_NEGATION.fullmatch(written):
            tokens.append(Token(written, "not", "", False, False))
        else:
            tokens += map(_token, character_pairs(written) if _UNSPACED.match(written) else [written])
    return tokens


@lru_cache(maxsize=200_000)
def _token(written: str) -> Token:
    word = fold(written)
    if word.lstrip("-")[:1].isdecimal():
        return Token(written, word, word.replace(",", ""), True, False)
    is_mark = len(word) < 2 and not word.isalnum()
    # "US" and "IT" are no pronouns.
    is_filler = word in lexicon.FILLERS and not (len(word) == 2 and written.isupper())
    if is_mark or is_filler or word in lexicon.NEGATIONS:
        return Token(written, word, "", False, False)
    term = stem(lexicon.PLAIN_FORMS.get(word, word)) if word.isascii() and word.isalpha() else word
    return Token(written, word, term, False, written != written.lower())


def terms_in(text: str) -> tuple[str, ...]:
    """Returns the distinct terms by which a claim finds its neighbours."""
    tokens = tokens_of(spelled_out(text))
    terms = [token.term for token in tokens if token.term]
    for day in filter(None, (ISO_DAY.fullmatch(token.word) for token in tokens if token.is_number)):
        terms += day[1], day[3].lstrip("0")
    return tuple(dict.fromkeys(terms))
