"""A full-text index that narrows a search down to the nodes that could match, which are then checked.

The index keeps each run of text between spaces exactly as it is. The usual analysers, and so EngraMCP's own
index, would lose what a search here must find: part of a word, an id, a name, and text with other accents.
"""

import itertools
import time
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from enum import StrEnum
from functools import cache
from typing import Any

from engramscope.memory.errors import UserError
from engramscope.memory.progress import Progress, silent
from engramscope.memory.text import fold
from engramscope.stores.selection import SEARCHED_PROPERTIES

INDEX_NAME = "engramscope_search"
_CREATE = (
    f"CREATE FULLTEXT INDEX {INDEX_NAME} IF NOT EXISTS FOR (n:Memory) "
    f"ON EACH [{', '.join(f'n.{name}' for name in SEARCHED_PROPERTIES)}] "
    "OPTIONS {indexConfig: {`fulltext.analyzer`: 'whitespace'}}"
)
_SHOW = f"SHOW FULLTEXT INDEXES YIELD name, state, populationPercent WHERE name = '{INDEX_NAME}'"
_POLL_SECONDS = 0.2
_MOST_WORDS = 4
_UNUSUAL = "\u0500"
"""This is the first character after the Latin, Greek and Cyrillic alphabets."""
_COMMON = "אا’€→あア一가！😀"
"""Each stands for a common block of Unicode. A range that spanned one would make most texts candidates."""
_CUT_IN_TWO = "/.{127,}/"
"""The index cuts a run after 255 UTF-16 units, perhaps inside a word, so any long run could match."""


class IndexState(StrEnum):
    ABSENT = "absent"
    BUILDING = "building"
    READY = "ready"
    FAILED = "failed"


WHAT_IT_DOES = (
    f"This adds the full-text index {INDEX_NAME} to the database, and changes no record. It takes disk "
    "space, and a little time in each of the agent's writes. Searches find what they do now, except an id, "
    "name or text that is stored as a number or a time."
)
STATE_SENTENCES = {
    IndexState.ABSENT: "There is no search index, so a search of a large database reads every record.",
    IndexState.BUILDING: "Neo4j is still building the search index, so searches read every record.",
    IndexState.READY: "Searches use the index. It leaves out values that are stored as numbers or times.",
    IndexState.FAILED: "The search index has failed, so searches read every record. Create it again.",
}


_STATES = {"POPULATING": IndexState.BUILDING, "ONLINE": IndexState.READY}


class FullTextIndex:
    def __init__(self, ask: Callable[[str], Sequence[Any]], change: Callable[[str, Progress], None]) -> None:
        self._ask, self._change = ask, change

    def state(self) -> IndexState:
        return self._status()[0]

    def is_usable(self) -> bool:
        # Not every user may list the indexes.
        with suppress(UserError):
            return self.state() is IndexState.READY
        return False

    def create(self, progress: Progress = silent) -> None:
        """Builds the index and waits until it is ready. If the wait is cancelled, the server goes on."""
        if self.state() is IndexState.FAILED:
            self.drop(progress)
        self._change(_CREATE, progress)
        while (status := self._status())[0] is IndexState.BUILDING:
            progress("Building the search index", status[1])
            time.sleep(_POLL_SECONDS)
        if status[0] is not IndexState.READY:
            raise UserError(f"Neo4j did not build the index {INDEX_NAME}; its SHOW INDEXES tells why.")

    def drop(self, progress: Progress = silent) -> None:
        self._change(f"DROP INDEX {INDEX_NAME} IF EXISTS", progress)

    def _status(self) -> tuple[IndexState, float]:
        for _, state, percent in self._ask(_SHOW):
            return _STATES.get(state, IndexState.FAILED), percent / 100
        return IndexState.ABSENT, 0


def candidates_query(words: Sequence[str]) -> str:
    """Returns a Lucene query that finds at least every node with all the words, or "" if all would match."""
    longest = sorted(_letters(" ".join(words)).split(), key=len, reverse=True)[:_MOST_WORDS]
    if not longest:
        return ""
    spelled = " AND ".join(f"/.*{''.join(map(_any_usual_form, word))}.*/" for word in longest)
    return f"({spelled}) OR /.*{_one_of(_unusual_forms(longest))}.*/ OR {_CUT_IN_TWO}"


def _any_usual_form(letter: str) -> str:
    return _one_of([letter, *(form for form in _characters_by_letters().get(letter, ()) if form < _UNUSUAL)])


def _unusual_forms(words: Sequence[str]) -> Iterator[str]:
    """Yields the marks, ligatures and rare forms that could be part of a word.

    Text with any of them is a candidate. Spelling them out in place makes a pattern too slow to compile.
    """
    for letters, forms in _characters_by_letters().items():
        if any(_overlap(letters, word) for word in words):
            yield from (form for form in forms if len(letters) != 1 or form >= _UNUSUAL)


def _overlap(letters: str, word: str) -> bool:
    splits = range(1, len(letters))
    at_an_end = any(word.startswith(letters[at:]) or word.endswith(letters[:at]) for at in splits)
    return at_an_end or letters in word or word in letters


def _letters(text: str) -> str:
    decomposed = unicodedata.normalize("NFKD", fold(text))
    return "".join(each for each in decomposed if not unicodedata.category(each).startswith("M"))


@cache
def _characters_by_letters() -> dict[str, list[str]]:
    """Maps plain letters to the characters that stand for them, such as e to É, ss to ß and "" to marks."""
    found = defaultdict(list)
    # No other plane of Unicode has a mark, or a character that stands for another.
    for character in map(
        chr, itertools.chain(range(0x1FC00), range(0x2F800, 0x2FA20), range(0xE0100, 0xE01F0))
    ):
        if (letters := _letters(character)) != character:
            found[letters].append(character)
    return dict(found)


def _one_of(characters: Iterable[str]) -> str:
    ranges: list[list[str]] = []
    for character in sorted(set(characters)):
        if ranges and ord(character) - ord(ranges[-1][1]) <= _widest_gap(ranges[-1][1], character):
            ranges[-1][1] = character
        else:
            ranges.append([character, character])
    return "[" + "".join(f"{_escaped(first)}-{_escaped(last)}" for first, last in ranges) + "]"


def _widest_gap(before: str, after: str) -> int:
    """Returns how far apart two characters may be and still share a range of the pattern.

    Each range costs Lucene milliseconds, so rare characters share one, with whatever lies between them.
    """
    if before < _UNUSUAL or any(before < common < after for common in _COMMON):
        return 1
    return 0x2000


def _escaped(character: str) -> str:
    return f"\\{character}" if character.isascii() and not character.isalnum() else character
