"""Reads the records of a JSON file one at a time, whichever container holds them."""

import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from engramscope.importers import limits
from engramscope.importers.properties import TOO_DEEP, Malformed
from engramscope.importers.reading import Reading
from engramscope.importers.table.columns import is_claim_heading
from engramscope.importers.text import FENCE
from engramscope.memory.wording import one_line

# Files that were joined end to end keep their byte order marks, and people add comments.
_SPACE = re.compile(f"(?:[ \t\n\ufeff]+|{FENCE}[a-z]*|//.*\n)*")
_LISTS = "nodes|rels|relationships|entities|relations|results|memories|claims|facts|items|records|data"
_ABOUT_THE_FILE = r"\W*(\w*[vV]ersion|schema|_?meta(data)?)"
# This must not match a flat record that happens to start with its `entities`.
_CONTAINER = re.compile(
    rf'\{{(\s*"{_ABOUT_THE_FILE}"\s*:[^,{{\[]+,)?\s*"({_LISTS})"\s*:\s*(\{{|\[\s*[\[{{]|\[\s*\]\s*,\s*"({_LISTS})")'
)
_KEYED_BY_ID = re.compile(r'\{\s*(\}|"[^"]*\d"\s*:\s*\{)')
_LOOK_AHEAD = 256
_CUT_SHORT = "the file ends in the middle of it"


def _unique_members(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """Refuses a repeated key, of whose values `json` would silently keep only the last."""
    found = dict(pairs)
    if len(found) < len(pairs):
        seen: set[str] = set()
        for name, _ in pairs:
            if name in seen:
                raise Malformed(f"`{one_line(name, 40)}` is given twice")
            seen.add(name)
    return found


def parse_object(text: str) -> Any:
    """Parses what should be one JSON object, such as a line of JSON Lines. Raises Malformed."""
    if text.lstrip().startswith("["):
        raise Malformed("it starts a JSON array where an object belongs")
    try:
        return json.loads(text, object_pairs_hook=_unique_members)
    except Malformed:
        raise
    except (ValueError, RecursionError) as error:
        where = f" at character {error.pos + 1}" if isinstance(error, json.JSONDecodeError) else ""
        raise Malformed(f"it is not valid JSON{where}") from None


# The decoder is not strict, because Neo4j Browser leaves line breaks in strings as they are.
_decode = json.JSONDecoder(object_pairs_hook=_unique_members, strict=False).raw_decode


class JsonRecord(NamedTuple):
    line: int
    character: int
    member: str
    """This names the object member that holds the record, if any does."""
    value: Any
    is_listed: bool = False

    @property
    def place(self) -> str:
        return _place(self.line, self.character)

    @property
    def is_marker(self) -> bool:
        """A marker only says which program wrote the file, or in which version."""
        if not isinstance(self.value, dict):
            return False
        sort = str(self.value.get("type", self.value.get("_type"))).lower()
        return bool(re.fullmatch(f"_.*|header|{_ABOUT_THE_FILE}", sort)) or all(
            re.fullmatch(_ABOUT_THE_FILE, key) for key in self.value
        )


def _place(line: int, character: int) -> str:
    return f"Line {line:,}, character {character:,}," if character > _LOOK_AHEAD else f"Line {line:,}"


def _unwrapped(record: JsonRecord) -> Iterator[JsonRecord]:
    """Yields the records in a member that was read whole."""
    found = record.value
    if isinstance(found, list):
        yield from (record._replace(value=item, is_listed=True) for item in found)
    elif _is_wrapper(found):
        for name, value in found.items():
            yield from _unwrapped(record._replace(member=name, value=value))
    elif (
        re.fullmatch(_LISTS, record.member)
        and isinstance(found, dict)
        and set(map(type, found.values())) == {dict}
    ):
        for name, item in found.items():
            named = {"name": name, **item} if record.member == "entities" else item
            yield record._replace(value=named, is_listed=True)
    elif not re.fullmatch(_ABOUT_THE_FILE, record.member):
        yield record


def _is_wrapper(found: Any) -> bool:
    """A wrapper is an object that holds a list of records, and is not a record itself."""
    if not isinstance(found, dict) or found.keys() & {"observations", "properties", "type", "entityType"}:
        return False
    return any(map(_holds_records, found, found.values())) and not any(
        isinstance(value, str) and is_claim_heading(name) for name, value in found.items()
    )


def _holds_records(name: str, value: Any) -> bool:
    if not isinstance(value, list) or not value:
        return name in ("graph", "data", "result") and _is_wrapper(value)
    if isinstance(value[0], dict):
        return bool(re.fullmatch(_LISTS, name)) or any(map(is_claim_heading, value[0]))
    return name in ("memories", "claims", "facts") and isinstance(value[0], str)


class JsonStream:
    def __init__(self, chunks: Iterator[str], reading: Reading) -> None:
        self._chunks, self._reading = chunks, reading
        self._text, self._at, self._counted_to = "", 0, 0
        self._line, self._character = 1, 1
        self._has_skipped = False

    def records(self) -> Iterator[JsonRecord]:
        try:
            while start := self._peek():
                if start == "[":
                    yield from self._collection("")
                elif _CONTAINER.match(self._text, self._at):
                    for name in self._members():
                        yield from self._collection(name)
                else:
                    for record in self._record("", is_listed=False):
                        yield from _unwrapped(record) if _is_wrapper(record.value) else [record]
        except Malformed as error:
            self._reading.bad_record(_place(self._line, self._character), error, "The rest of the file")

    def _collection(self, member: str) -> Iterator[JsonRecord]:
        if self._peek() == "[" or (member != "entities" and _KEYED_BY_ID.match(self._text, self._at)):
            for _ in self._items("]") if self._peek() == "[" else self._members():
                yield from self._record(member, is_listed=True)
        else:
            for record in self._record(member, is_listed=False):
                yield from _unwrapped(record)

    def _record(self, member: str, *, is_listed: bool) -> Iterator[JsonRecord]:
        """Yields the next value. After a broken one, reading resumes at the next object of equal indent."""
        self._peek()
        self._count_to(self._at)
        line, character, self._has_skipped = self._line, self._character, False
        try:
            value = self._value()
        except Malformed as error:
            broken = self._line, self._character
            self._line, self._character, self._counted_to = line, character, self._at
            if not (self._reading.options.skip_bad_records and self._skip_to_next(character - 1)):
                self._line, self._character = broken
                raise
            lost = "It" if self._line == line + 1 else f"All from line {line:,} to line {self._line - 1:,}"
            self._reading.bad_record(_place(line, character), error, lost)
        else:
            yield JsonRecord(line, character, member, value, is_listed)

    def _skip_to_next(self, indent: int) -> bool:
        opening = re.compile(rf"\n(?=[ \t]{{{indent}}}\{{)")
        while not (found := opening.search(self._text, self._at)):
            if not self._read(len(self._text)):
                return False
        self._at, self._has_skipped = found.end(), True
        self._count_to(self._at)
        return True

    def _items(self, closer: str) -> Iterator[None]:
        """Stops in front of each item, which the caller must then read."""
        self._at += 1
        while self._peek() != closer:
            yield
            if self._peek() != closer and not self._has_skipped:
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
        start = self._line
        self._count_to(error.pos)
        if "escape" in error.msg:
            return Malformed("it has a lone backslash, as old versions of Neo4j Browser write; double it")
        record = f", in the record that starts on line {start:,}" if start != self._line else ""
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
            self._line += breaks
            self._character = place - self._text.rindex("\n", self._counted_to, place)
        else:
            self._character += place - self._counted_to
        self._counted_to = place
