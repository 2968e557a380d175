"""The memory server's file, as JSON Lines or as one JSON value, in a form that can be edited."""

import json
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import pairwise
from typing import Any

from engramscope.importers.editable import Document, FileEntry, Listing, Role, Spot, Word
from engramscope.importers.memory_server import ORIGIN, Fields, claim_content

_decode = json.JSONDecoder(strict=False).raw_decode
_GAP = re.compile(r"(?:[\s,:\ufeff]|//.*)*")
_BLANK = re.compile(r"[\s\ufeff]*")
_LINE = re.compile(r"[^\r\n]*")
_STRING = re.compile(r'("(?:[^"\\]|\\.)*")(\s*:)?')
_Found = tuple[int, int, Word | Listing]
"""Holds a word or a list, after its start and end in the text."""


class MemoryServerFile(Document):
    origin = ORIGIN

    def _parse(self, text: str) -> Listing:
        self._text = text
        self._escapes = not self.encoding.startswith("utf") or (text.isascii() and "\\u" in text)
        self._model: dict[str, Any] = {"type": "entity", "name": "", "entityType": "", "observations": []}
        self._entities: Listing | None = None
        records, at = [], self._after(_BLANK, 0)
        while at < len(text):
            try:
                value, end = _decode(text, at)
                entry = self._record(value, at, end, "")
            except (ValueError, RecursionError):
                # A comment, a fence or a broken line stays as it is.
                end = self._after(_LINE, at)
                entry = FileEntry([text[at:end]])
            records.append((at, end, entry))
            at = self._after(_BLANK, end)
        return self._listing(0, len(text), records, self.newline)

    def _after(self, pattern: re.Pattern[str], at: int) -> int:
        return found.end() if (found := pattern.match(self._text, at)) else at

    def _values(self, start: int) -> Iterator[tuple[int, int, Any]]:
        """Yields the items of the array that starts here, or the names and values of the object in turn."""
        at = self._after(_GAP, start + 1)
        while self._text[at] not in "]}":
            value, end = _decode(self._text, at)
            yield at, end, value
            at = self._after(_GAP, end)

    def _members(self, start: int) -> dict[str, tuple[int, int, Any]]:
        values = self._values(start)
        return {name: value for (_, _, name), value in zip(values, values, strict=True)}

    def _listing(
        self, start: int, end: int, items: list[tuple[int, int, FileEntry]], usual: str = ""
    ) -> Listing:
        text = self._text
        if not items:
            return Listing(closing=text[start:end])
        opening = text[start : items[0][0]]
        for (_, before, _), (at, _, entry) in pairwise(items):
            entry.lead = text[before:at]
        items[0][2].lead = usual or (items[1][2].lead if len(items) > 1 else f",{opening}")
        return Listing(opening, [entry for _, _, entry in items], text[items[-1][1] : end])

    def _entry(self, start: int, end: int, found: list[_Found]) -> FileEntry:
        pieces: list[str | Word | Listing] = []
        for at, to, piece in sorted(found, key=lambda each: each[0]):
            pieces += [self._text[start:at], piece]
            start = to
        return FileEntry([*pieces, self._text[start:end]])

    def _word(self, role: Role, start: int, end: int, value: Any) -> list[_Found]:
        is_text = isinstance(value, str | int | float) and str(value).strip()
        return [(start, end, Word(role, str(value).strip(), self._text[start:end]))] if is_text else []

    def _record(self, value: Any, start: int, end: int, member: str) -> FileEntry:
        return self._entry(start, end, self._inside(value, start, end, member))

    def _inside(self, value: Any, start: int, end: int, member: str) -> list[_Found]:
        if isinstance(value, list):
            items = [(at, to, self._record(each, at, to, member)) for at, to, each in self._values(start)]
            listing = self._listing(start + 1, end - 1, items)
            if member == "entities" or any(entry.is_subject for entry in listing.entries):
                self._entities = listing
            return [(start + 1, end - 1, listing)]
        if not isinstance(value, dict):
            return []
        fields, members = Fields(value, member), self._members(start)
        if member == "entities" and value and all(isinstance(each, dict) for each in value.values()):
            return [(start + 1, end - 1, self._keyed_by_name(start, end))]
        if isinstance(value.get("data"), dict) and fields.sort:
            members |= self._members(members["data"][0])
        if fields.has("name") and (fields.is_entity or fields.sort in ("entity", "observation")):
            self._model = value if fields.is_entity and fields.key("name") in value else self._model
            return self._word("subject", *members[fields.key("name")]) + self._observations(fields, members)
        if fields.is_relation and fields.has("relationType"):
            roles: dict[Role, str] = {"subject": "from", "text": "relationType", "object": "to"}
            return [
                word for role, name in roles.items() for word in self._word(role, *members[fields.key(name)])
            ]
        return [
            found for name, (at, to, each) in members.items() for found in self._inside(each, at, to, name)
        ]

    def _keyed_by_name(self, start: int, end: int) -> Listing:
        items, values = [], self._values(start)
        for name, (at, to, value) in zip(values, values, strict=True):
            fields, members = Fields(value), self._members(at)
            words = self._word("subject", *members.get(fields.key("name"), name))
            items.append((name[0], to, self._entry(name[0], to, words + self._observations(fields, members))))
        self._entities = self._listing(start + 1, end - 1, items)
        return self._entities

    def _observations(self, fields: Fields, members: dict[str, tuple[int, int, Any]]) -> list[_Found]:
        name = fields.key("observation" if fields.sort == "observation" else "observations")
        if not name:
            return []
        start, end, value = members[name]
        if not isinstance(value, list):
            if fields.sort == "observation":
                return self._word("text", start, end, value)
            return [(start, end, Listing(entries=[self._observation(start, end, value)], is_bare=True))]
        items = [(at, to, self._observation(at, to, each)) for at, to, each in self._values(start)]
        return [(start + 1, end - 1, self._listing(start + 1, end - 1, items))]

    def _observation(self, start: int, end: int, value: Any) -> FileEntry:
        if not isinstance(value, dict):
            return self._entry(start, end, self._word("text", start, end, value))
        fields = Fields(value)
        text = self._members(start).get(fields.key("observation"))
        entry = self._entry(start, end, self._word("text", *text) if text else [])
        entry.is_past = any(fields.fate())
        return entry

    def spell(self, text: str, old: Word | None = None) -> tuple[str, str]:
        return text.strip(), json.dumps(text.strip(), ensure_ascii=self._escapes)

    def outline(self) -> list[str]:
        """Gives each claim a line, because the file's long line for each entity makes a diff unreadable."""
        shown = (spot for spot in self.spots() if not spot.entry.is_out)
        return [
            f"entity {parts[0]}" if len(parts) == 1 else claim_content(parts)
            for parts in (spot.parts for spot in shown if spot.entry.is_subject or spot.entry.word("text"))
        ]

    def content(self, parts: list[str]) -> str:
        return claim_content(parts)

    @staticmethod
    def scrubbed(raw: str, scrub: Callable[[str], str]) -> str:
        def cleaned(string: re.Match[str]) -> str:
            with suppress(ValueError):
                text = _decode(string[1])[0]
                if not string[2] and scrub(text) != text:
                    return json.dumps(scrub(text), ensure_ascii=string[1].isascii())
            return string[0]

        return _STRING.sub(cleaned, raw)

    def new_claim(self, text: str, subject: FileEntry, like: FileEntry | None) -> FileEntry:
        listing = subject.listings[0]
        lead = (listing.entries and listing.entries[-1].lead) or f",{listing.opening}"
        if like and not like.word("subject"):
            return FileEntry(self.reworded(like, text).pieces, lead)
        word = Word("text", *self.spell(text))
        # A fork whose observations are objects could not read a plain string.
        if listing.entries and str(last := listing.entries[-1]).startswith("{"):
            name = Fields(_decode(str(last))[0]).key("observation") or "content"
            return FileEntry([f"{{{json.dumps(name)}:", word, "}"], lead)
        return FileEntry([word], lead)

    def new_subject(self, name: str, type_: str) -> Spot:
        listing, fields = self._entities or self.root, Fields(self._model)
        word = Word("subject", *self.spell(name))
        sort = "".join(
            f'{json.dumps(key)}:"entity",' for key, each in self._model.items() if each == "entity"
        )
        keys = {each: json.dumps(fields.key(each) or each) for each in ("name", "entityType", "observations")}
        rest = f"{keys['entityType']}:{self.spell(type_)[1]},{keys['observations']}:["
        is_keyed = listing.entries and str(listing.entries[0]).startswith('"')
        start: list[str | Word] = (
            [word, f":{{{rest}"] if is_keyed else [f"{{{sort}{keys['name']}:", word, f",{rest}"]
        )
        usual = self.newline if listing is self.root else f",{listing.opening}"
        lead = listing.entries[0].lead if listing.entries else usual
        return Spot(FileEntry([*start, Listing(), "]}"], lead), listing, None)
