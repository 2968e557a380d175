"""Defines what counts as a word, in any script. Recall and the scan both build on it."""

from functools import lru_cache

import Stemmer

UNSPACED = "\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
"""These scripts put no spaces between words, so their text is matched in pairs of characters."""
_PUNCTUATION = r"!-/:-@\[-`{-~¡-¿\u060c\u061b\u061f\u06d4\u0964\u0965\u2000-\u206f\u3000-\u303f\uff01-\uff1f"
_SYMBOLS = r"\u20a0-\u20cf\u2190-\u2bff\ufe0f\U0001f000-\U0001faff"
LETTER = rf"[^\s{_PUNCTUATION}{_SYMBOLS}{UNSPACED}]"
"""This pattern matches one letter or digit. Unlike `\\w`, it takes in the vowel signs of Indian scripts."""
SIGNED_WORD = rf"[a-zA-Z]{{1,3}}\+\+|(?:[a-zA-Z]{{1,3}}[+#]|(?i:[a-do]|ab|aaa?|bbb?)-)(?!{LETTER}|[-+#])"
"""This pattern matches the short names whose sign is part of them: C++, C#, A+ and A-."""


@lru_cache(maxsize=200_000)
def stem(word: str) -> str:
    # A stemmer keeps state, so threads cannot share one.
    return str(Stemmer.Stemmer("english").stemWord(word))


def character_pairs(run: str) -> list[str]:
    return [run[at : at + 2] for at in range(max(1, len(run) - 1))]
