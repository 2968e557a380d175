"""The records of a JSON file, one at a time, whichever container holds them."""

import json
import re
from collections.abc import Iterator
from typing import Any

from engramscope.importers import limits
from engramscope.importers.properties import TOO_DEEP, Malformed
from engramscope.importers.strict_json import unique_members

# Not strict, because Neo4j Browser leaves line breaks in strings as they are.
_decode = json.JSONDecoder(object_pairs_hook=unique_members, strict=False).raw_decode
# Files that were joined end to end keep their byte order marks.
_SPACE = re.compile("[ \t\n\ufeff]*")
_CONTAINER = re.compile(r'\{\s*"(nodes|rels|relationships|entities|relations)"\s*:\s*[\[{]')
_KEYED_BY_ID = re.compile(r'\{\s*(\}|"[^"]*\d"\s*:\s*\{)')
_LOOK_AHEAD = 256
_CUT_SHORT = "the file ends in the middle of it"


class JsonStream:
    def __init__(self, chunks: Iterator[str]) -> None:
        self._chunks = chunks
        self._text, self._at, self._counted_to = "", 0, 0
        self.line, self._character = 1, 1

    @property
    def place(self) -> str:
        """Where the latest record starts, or where the JSON broke."""
        far_along = f", character {self._character:,}," * (self._character > _LOOK_AHEAD)
        return f"{self.line:,}{far_along}"

    def records(self) -> Iterator[tuple[str, Any]]:
        """Each with the name of the member that holds it, if any. Raises Malformed."""
        while start := self._peek():
            if start == "[":
                yield from (("", self._value()) for _ in self._items("]"))
            elif _CONTAINER.match(self._text, self._at):
                for name in self._members():
                    yield from ((name, record) for record in self._collection())
            else:
                yield "", self._value()

    def _collection(self) -> Iterator[Any]:
        if self._peek() == "[":
            yield from (self._value() for _ in self._items("]"))
        elif _KEYED_BY_ID.match(self._text, self._at):
            yield from (self._value() for _ in self._members())
        else:
            yield self._value()

    def _items(self, closer: str) -> Iterator[None]:
        """Stops in front of each item, which the caller must then read."""
        self._at += 1
        while self._peek() != closer:
            yield
            if self._peek() != closer:
                self._expect(",")
        self._at += 1

    def _members(self) -> Iterator[str]:
        for _ in self._items("}"):
            name = self._value()
            if not isinstance(name, str):
                raise Malformed("it is not valid JSON")
            self._expect(":")
            yield name

    def _expect(self, mark: str) -> None:
        if (found := self._peek()) != mark:
            self._count_to(self._at)
            raise Malformed(f"it is not valid JSON, which needs “{mark}” here" if found else _CUT_SHORT)
        self._at += 1

    def _value(self) -> Any:
        self._peek()
        self._count_to(self._at)
        while True:
            try:
                value, end = _decode(self._text, self._at)
            except json.JSONDecodeError as error:
                is_cut = error.msg.startswith("Unterminated") or error.pos > len(self._text) - 16
                if is_cut and self._grow():
                    continue
                raise self._explain(error) from None
            except RecursionError:
                raise Malformed(TOO_DEEP) from None
            except Malformed:
                raise
            except ValueError:
                raise Malformed("it holds a number of thousands of digits") from None
            self._check_length(end)
            self._at = end
            return value

    def _explain(self, error: json.JSONDecodeError) -> Malformed:
        if error.msg.startswith("Unterminated") or not self._text[error.pos :].strip():
            return Malformed(_CUT_SHORT)
        start = self.line
        self._count_to(error.pos)
        if "escape" in error.msg:
            return Malformed("it has a lone backslash, as old versions of Neo4j Browser write; double it")
        record = f", in the record that starts on line {start:,}" * (start != self.line)
        return Malformed(f"it is not valid JSON at character {self._character:,}{record}")

    def _grow(self) -> bool:
        self._check_length(len(self._text))
        # Doubling keeps the work on a long record linear.
        return self._read(min(len(self._text) - self._at, limits.RECORD_CHARACTERS // 4))

    def _check_length(self, end: int) -> None:
        if end - self._at > limits.RECORD_CHARACTERS:
            raise Malformed(f"one record is longer than the limit of {limits.RECORD_CHARACTERS:,} characters")

    def _peek(self) -> str:
        while True:
            space = _SPACE.match(self._text, self._at)
            self._at = space.end() if space else self._at
            if len(self._text) - self._at >= _LOOK_AHEAD or not self._read(1):
                return self._text[self._at : self._at + 1]

    def _read(self, wanted: int) -> bool:
        more: list[str] = []
        while wanted > 0 and (chunk := next(self._chunks, None)) is not None:
            more.append(chunk)
            wanted -= len(chunk)
        if more:
            self._count_to(self._at)
            self._text, self._at, self._counted_to = "".join([self._text[self._at :], *more]), 0, 0
        return bool(more)

    def _count_to(self, place: int) -> None:
        if breaks := self._text.count("\n", self._counted_to, place):
            self.line += breaks
            self._character = place - self._text.rindex("\n", self._counted_to, place)
        else:
            self._character += place - self._counted_to
        self._counted_to = place
