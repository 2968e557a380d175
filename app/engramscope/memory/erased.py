"""Finds what an erasure takes out of a text: by its words at first, and later by salted digests."""

import hashlib
import json
import re
import secrets
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from functools import cache, lru_cache
from typing import Protocol
from urllib.parse import quote

import numpy as np

from engramscope.memory.errors import UserError
from engramscope.memory.own_records import ERASED, record_key
from engramscope.memory.quotations import WORD, Phrases, Span, Words, words_of
from engramscope.memory.text import replaced
from engramscope.memory.values import Properties, Value, as_list, as_text

PLACEHOLDER = "(erased)"
DIGESTS_FORMAT = 1
LEAST_WORDS = 4
"""A shorter claim that names no subject is too common a phrase to be erased wherever it stands."""
_LEAST_CUT_OFF, _LONGEST_QUOTATION = 4, 400
_LEAST_IN_ANY_CASE = 8
"""A shorter text, in another case, may well be part of another word: Mara of Samara."""
_CHECKS = 251
"""A sum of code points modulo this rules out most places cheaply, and tells next to nothing of the text."""
_ALSO_WORDS = frozenset("art bill chase dawn drew grace grant hope mark max may page pat rose will".split())  # noqa: SIM905
"""These names are also ordinary words, so they are spared where they are in lower case."""
_ByTag = dict[str, dict[int, set[str]]]
"""Holds phrases' digests by a short digest of their first word, and then by their number of words."""


class WordFinder:
    """Finds `texts` character for character, and `phrases` by whole words in any case and spacing.

    A name of one word is spared inside the `namesakes`, so that erasing Mara leaves Mara Lind.
    """

    def __init__(
        self, texts: Collection[str] = (), phrases: Collection[str] = (), namesakes: Iterable[str] = ()
    ) -> None:
        self.texts = texts
        self.spellings = {spelling for text in texts for spelling in _spellings(text)}
        # Engines keep a name in lower case too. Punctuation at either end, though, is part of a password.
        self.phrases = Phrases([*phrases, *(text for text in texts if (text[0] + text[-1]).isalnum())])
        given = Phrases(texts)
        self.namesakes = Phrases(n for n in namesakes if self._only_shares_a_word(n) and not given.are_in(n))
        self._beginnings: defaultdict[str, set[str]] = defaultdict(set)
        for line in (" ".join(text.lower().split()) for text in (*texts, *phrases)):
            self._beginnings[line[:_LEAST_CUT_OFF]].add(line[:_LONGEST_QUOTATION])

    def _only_shares_a_word(self, name: str) -> bool:
        found = self.phrases.found_in(name)
        return set(map(len, found)) == {1} and words_of(name) not in found

    def scrub(self, text: str) -> str:
        return replaced(text, spans, PLACEHOLDER) if (spans := self.spans(text)) else text

    def spans(self, text: str) -> list[Span]:
        exact = (re.finditer(re.escape(each), text) for each in self.spellings if each in text)
        spans = [found.span() for matches in exact for found in matches]
        if quoted := self.phrases.whole and self.phrases.spans(text):
            others = self.namesakes.spans(text)
            spans += [span for span in quoted if not _is_spared(text, span, others)]
        return [*spans, *self._cut_off(text)] if "…" in text else spans

    def _cut_off(self, text: str) -> Iterator[Span]:
        """Finds quotations that end in "…". A summary cuts a long text short, even in the middle of a key."""
        for end in (found.start() for found in re.finditer("…", text)):
            for start in range(max(0, end - _LONGEST_QUOTATION), end - _LEAST_CUT_OFF + 1):
                lines = self._beginnings.get(text[start : start + _LEAST_CUT_OFF].lower(), ())
                if any(line.startswith(text[start:end].lower()) for line in lines):
                    yield start, end + 1
                    break


class LooseWordFinder(WordFinder):
    """Checks an erasure, by also finding a text in mixed case within a word, or spaced otherwise."""

    def __init__(self, strict: WordFinder) -> None:
        vars(self).update(vars(strict))
        long = (text for text in strict.texts if sum(map(str.isalnum, text)) >= _LEAST_IN_ANY_CASE)
        # Punctuation at either end is part of a password, which may otherwise be a common word.
        signs = ([text[0], *filter(str.isalnum, text[1:-1]), text[-1]] for text in map(str.strip, long))
        self._loose = [re.compile(r"[\W_]{0,3}".join(map(re.escape, each)), re.IGNORECASE) for each in signs]

    def spans(self, text: str) -> list[Span]:
        return [*super().spans(text), *(m.span() for each in self._loose for m in each.finditer(text))]


def _spellings(text: str) -> set[str]:
    """Returns the text as typed, on one line, encoded for a URL, and escaped in JSON once or twice."""
    forms = {text, " ".join(text.split()), *(unicodedata.normalize(f, text) for f in ("NFC", "NFD"))}
    if len(text) >= _LEAST_IN_ANY_CASE:
        forms |= {text.lower(), text.upper()}
    for _ in range(2):
        forms |= {json.dumps(form, ensure_ascii=only)[1:-1] for form in forms for only in (True, False)}
    return forms | {quote(text, safe="", errors="replace")}


def _is_spared(text: str, span: Span, namesakes: Iterable[Span]) -> bool:
    start, end = span
    if len(words_of(text[start:end])) > 1:
        return False
    is_prose = text[start:end] in _ALSO_WORDS and " " in text[max(0, start - 1) : end + 1]
    return is_prose or any(s <= start and end <= e and (s, e) != span for s, e in namesakes)


def digests_record(
    name: str, finder: WordFinder, gone: Iterable[str], reworded: Iterable[str], tenant: str | None
) -> Properties:
    """Builds the own record that an erasure leaves. `gone` and `reworded` are the keys that its nodes had."""
    salt = secrets.token_hex(16)
    texts = (
        f"{len(text)} {sum(map(ord, text)) % _CHECKS} {_digest(salt, text)}" for text in finder.spellings
    )
    lists = {
        "texts": texts,
        "phrases": _phrase_digests(salt, finder.phrases),
        "namesakes": _phrase_digests(salt, finder.namesakes),
        "gone": (_digest(salt, key) for key in gone),
        "reworded": (_digest(salt, key) for key in reworded),
    }
    return {
        **{"id": record_key(ERASED, name), "record": ERASED, "format": DIGESTS_FORMAT, "salt": salt},
        **{"name": "Salted digests of what was erased", "tenant": tenant or ""},
        **{key: sorted(items) for key, items in lists.items()},
    }


def _phrase_digests(salt: str, phrases: Phrases) -> Iterator[str]:
    return (
        f"{len(words)} {_tag(salt, words[0])} {_digest(salt, ' '.join(words))}" for words in phrases.whole
    )


def _digest(salt: str, text: str) -> str:
    return hashlib.sha256((salt + text).encode(errors="surrogatepass")).hexdigest()[:24]


@lru_cache(maxsize=200_000)
def _tag(salt: str, word: str) -> str:
    return _digest(salt, word)[:3]


class _Record:
    def __init__(self, properties: Properties) -> None:
        if properties.get("format") != DIGESTS_FORMAT:
            raise UserError("This memory was erased from by a newer engramscope; upgrade to open it.")
        self.salt, self.tenant = as_text(properties.get("salt")), as_text(properties.get("tenant"))
        self.gone, self.reworded = (set(as_list(properties.get(name))) for name in ("gone", "reworded"))
        self._texts = [item.split() for item in as_list(properties.get("texts"))]
        self._phrases, self._namesakes = (_by_tag(properties.get(name)) for name in ("phrases", "namesakes"))

    def spans(self, text: str, words: Words) -> Iterator[Span]:
        if self._texts:
            sums = np.frombuffer(f"\0{text}".encode("utf-32-le", "surrogatepass"), np.uint32).cumsum()
        for size, check, digest in self._texts:
            length = int(size)
            for start in np.flatnonzero((sums[length:] - sums[:-length]) % _CHECKS == int(check)).tolist():
                if _digest(self.salt, text[start : start + length]) == digest:
                    yield start, start + length
        if quoted := self._quoted(self._phrases, text, words):
            others = self._quoted(self._namesakes, text, words)
            yield from (span for span in quoted if not _is_spared(text, span, others))

    def _quoted(self, phrases: _ByTag, text: str, words: Words) -> list[Span]:
        found = [
            (at, at + length - 1)
            for at, word in enumerate(words)
            for length, digests in phrases.get(_tag(self.salt, word), {}).items()
            if at + length <= len(words) and _digest(self.salt, " ".join(words[at : at + length])) in digests
        ]
        places = list(WORD.finditer(text)) if found else []
        return [(places[first].start(), places[last].end()) for first, last in found]


def _by_tag(stored: Value | None) -> _ByTag:
    found: _ByTag = {}
    for length, tag, digest in map(str.split, as_list(stored)):
        found.setdefault(tag, {}).setdefault(int(length), set()).add(digest)
    return found


class _HasProperties(Protocol):
    @property
    def properties(self) -> Properties: ...


class Digests:
    """Recognises the text that a memory's erasures took out, without being able to give it back."""

    def __init__(self, own_records: Iterable[_HasProperties]) -> None:
        kept = (record.properties for record in own_records)
        self._records = [_Record(each) for each in kept if each.get("record") == ERASED]
        self.are_in = cache(lambda text, tenant="": bool(self.spans(text, tenant)))

    def __bool__(self) -> bool:
        return bool(self._records)

    def spans(self, text: str, tenant: str = "") -> list[Span]:
        records = self._records_for(tenant)
        words = words_of(text) if records else ()
        return [span for record in records for span in record.spans(text, words)]

    def scrub(self, text: str, tenant: str = "") -> str:
        return replaced(text, self.spans(text, tenant), PLACEHOLDER)

    def _records_for(self, tenant: str) -> list[_Record]:
        return [each for each in self._records if not tenant or each.tenant in ("", tenant)]

    def is_gone(self, key: str, tenant: str = "") -> bool:
        return any(_digest(record.salt, key) in record.gone for record in self._records_for(tenant))

    def touched(self, key: str) -> bool:
        """Tells whether an erasure removed the node that had this key, or changed its words."""
        return self.is_gone(key) or any(_digest(each.salt, key) in each.reworded for each in self._records)


_latest: dict[frozenset[str], Digests] = {}


def digests_of(records: Mapping[str, _HasProperties]) -> Digests:
    """Returns the same object until the next erasure, so that texts are not searched after every step."""
    keys = frozenset(key for key in records if key.startswith(record_key(ERASED, "")))
    if (found := _latest.get(keys)) is None:
        _latest.clear()
        found = _latest[keys] = Digests(records[key] for key in keys)
    return found
