"""Takes an erasure's words out of a stored value of any shape, and out of the JSON inside it.

One function is applied to every value. What was equal before is therefore equal afterwards, which is all that
an undo needs.
"""

import json
import re
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import count
from operator import is_, is_not
from typing import Any

from engramscope.engines.projection.engine import PREFIXES
from engramscope.engines.projection.shadows import ENGINE_RECORDS, PASSAGE, SHADOW
from engramscope.engines.protocol import FIXED_PROPERTIES
from engramscope.memory.erased import PLACEHOLDER, WordFinder
from engramscope.memory.own_records import record_key
from engramscope.memory.text import replaced
from engramscope.memory.values import Properties, as_text, decode, encode

SHORTEST_EDIT = 20
"""A shorter edit than this applies only where it matches a whole text."""

_STRUCTURE = frozenset(
    {
        *("status", "status_cause", "temporal_precision", "resolution_status", "group_id", "tenants"),
        *("labels", "labels_before", "labels_after", "withheld_from", "decided_withholding", "content_mark"),
    }
)
_OUR_STRUCTURE = frozenset({"record", "label", "shape", "json_field", "engine", "excerpts", "twins"})
_TERMS = frozenset(
    {*("append", "unite", "cut", "prefix", "rewrite", "message", "json", "text", "summary", "content")}
    | {"name", "description", "metadata", *PREFIXES}
)
"""A string that equals one of these is a term of Graphiti's or of a passage's record, and is never erased."""
_OPAQUE = re.compile(r"([\w:]+[_:])?[0-9a-f-]{32,36}(~\d+)?|\d{4}-\d\d-\d\dT[\d:.+Z-]+")
_LEAST_IN_OPAQUE = 16
"""In a random id or a time, a shorter match is not erased, since a PIN may turn up there by chance."""
ABOUT_A_RECORD = re.compile(rf"({'|'.join(record_key(kind, '') for kind in ENGINE_RECORDS)})(.+)", re.DOTALL)
_NOT_EMBEDDED = re.compile("metadata|annotations|.*reasons?")


@dataclass(frozen=True)
class Erasure:
    """Says what is to be erased. `operations/erase.py` makes it from the ids and texts that are named."""

    finder: WordFinder
    gone: Collection[str] = frozenset()
    """The nodes with these keys are removed, with their links."""
    titles: WordFinder = field(default_factory=WordFinder)
    """The removed nodes' texts leave their steps' summaries, even if other claims keep the words."""
    edits: Sequence[tuple[str, str]] = ()
    """Each pairs a sentence, as it reads once the erased words are out, with the analyst's replacement."""
    tenant: str | None = None
    foreign: Collection[str] = frozenset()
    """The nodes with these keys belong to other tenants."""
    foreign_finder: WordFinder = field(default_factory=WordFinder)
    """Other tenants lose only this. Their Alice is somebody else, but a leaked key is the same key."""
    disowned: Collection[str] = frozenset()
    """The tenant loses its links to these shared nodes, and the other users keep them."""
    keys_by_id: Mapping[str, str] = field(default_factory=dict)
    """This maps native ids to keys where they differ, as with one user's copy of a shared claim."""
    surnames: Collection[str] = ()
    """An erased person's surname stays, since others may bear it, but the preview lists where it stands."""


class Scrubber:
    """Erases words from values. It returns an unchanged value as the same object, so callers can use `is`."""

    def __init__(self, erasure: Erasure, key_name: str) -> None:
        self._erasure, self._key_name = erasure, key_name
        self.renamed: dict[str, str] = {}
        self.found_as: dict[str, str] = {}
        self.gone_items: dict[str, set[str]] = {}
        """This maps an entity's key to the strings that leave its list."""

    def rename(self, old: str, new: str, joiner: str, taken: set[str]) -> None:
        numbered = (f"{new}{joiner}{number}" if number > 1 else new for number in count(1))
        self.renamed[old] = next(key for key in numbered if key not in taken)
        taken.add(self.renamed[old])

    def is_foreign(self, key: str, properties: Mapping[str, Any]) -> bool:
        tenant = self._erasure.tenant
        return tenant is not None and (
            key in self._erasure.foreign or properties.get("group_id", tenant) != tenant
        )

    def properties(self, old: Properties, key: str, *, is_ours: bool, is_foreign: bool) -> Properties:
        if not (is_ours and old.get("record") in ENGINE_RECORDS):
            return self._map(old, is_ours, is_foreign, key)
        kept = decode(as_text(old["data"]))
        data = self.value(kept, is_ours=True, is_foreign=is_foreign)
        if old["record"] == SHADOW and key in self.found_as:
            data = {**data, "found_as": self.found_as[key]}
        name = self.text(as_text(old["id"]), is_foreign)
        return old if data is kept and name == old["id"] else {**old, "id": name, "data": encode(data)}

    def value(self, old: Any, *, is_ours: bool = False, is_foreign: bool = False, holder: str = "") -> Any:
        if isinstance(old, str):
            return new if (new := self.text(old, is_foreign)) != old else old
        if isinstance(old, dict):
            return self._map(old, is_ours, is_foreign, holder)
        if isinstance(old, list) and old and not isinstance(old[0], float):
            lost = self.gone_items.get(holder, ())
            kept = (
                item
                for item in old
                if not (item in lost if isinstance(item, str) else self._is_gone(item, is_ours))
            )
            items = [self.value(item, is_ours=is_ours, is_foreign=is_foreign) for item in kept]
            # A stored list has items of one type.
            if not is_ours and any(map(is_not, map(type, items), map(type, old))):
                items = [str(item) if isinstance(item, int) else item for item in items]
            return old if len(items) == len(old) and all(map(is_, items, old)) else items
        return PLACEHOLDER if type(old) is int and str(old) in self._finder(is_foreign).spellings else old

    def _map(self, old: Mapping[str, Any], is_ours: bool, is_foreign: bool, holder: str) -> Mapping[str, Any]:
        if is_ours and ("labels_before" in old or "start" in old):  # It is a change in the journal.
            holder = as_text(old.get("id") or old.get("start"))
            is_foreign = is_foreign or self.is_foreign(holder, {})
        new = {
            (self.renamed.get(name, name) if is_ours and type(value) is int else name): (
                value
                if name in _STRUCTURE or (is_ours and name in _OUR_STRUCTURE)
                else self.value(value, is_ours=is_ours, is_foreign=is_foreign, holder=holder)
            )
            for name, value in old.items()
        }
        changed = {name for name, value in old.items() if new.get(name) is not value}
        if not changed:
            return old
        return {name: value for name, value in new.items() if not _was_embedded(name, value, changed)}

    def _is_gone(self, item: Any, is_ours: bool) -> bool:
        """Tells whether an item of one of our lists is a removed node, a link to one, or its drift."""
        if not is_ours or not self._erasure.gone:
            return False
        if isinstance(item, dict):
            sides = [item.get(side) or {} for side in ("before", "after")] if "start" in item else []
            keys = [*map(item.get, ("id", "start", "end")), *(side.get(self._key_name) for side in sides)]
        else:
            is_row = isinstance(item, list) and item and (len(item) == 2 or isinstance(item[-1], dict))
            keys = item[:-1] if is_row else []
        return any(isinstance(key, str) and key in self._erasure.gone for key in keys)

    def text(self, old: str, is_foreign: bool = False) -> str:
        if old in self.renamed:
            return self.renamed[old]
        if old in _TERMS or old in FIXED_PROPERTIES:
            return old
        if about := ABOUT_A_RECORD.fullmatch(old):
            key, slash, name = about[2].rpartition("/") if PASSAGE in about[1] else (about[2], "", "")
            return about[1] + self.text(key, is_foreign) + slash + name
        if _OPAQUE.fullmatch(old):
            spans = self._finder(is_foreign).spans(old)
            long = [(start, end) for start, end in spans if end - start >= _LEAST_IN_OPAQUE]
            return replaced(old, long, PLACEHOLDER)
        if old.startswith(("{", "[")):
            with suppress(ValueError, RecursionError):
                found = json.loads(old)
                new = _within_json(found, lambda text: self.text(text, is_foreign))
                return old if repr(new) == repr(found) else json.dumps(new, ensure_ascii=old.isascii())
        return self.prose(old, is_foreign)

    def prose(self, old: str, is_foreign: bool) -> str:
        text = self._finder(is_foreign).scrub(old)
        for before, after in () if is_foreign else self._erasure.edits:
            if text == before or len(before) >= SHORTEST_EDIT:
                text = text.replace(before, after)
        return text

    def _finder(self, is_foreign: bool) -> WordFinder:
        return self._erasure.foreign_finder if is_foreign else self._erasure.finder


def _within_json(found: Any, rewritten: Callable[[str], str]) -> Any:
    """Rewrites each string, integer and field name in parsed JSON, so that the JSON stays valid."""
    if isinstance(found, dict):
        return {rewritten(name): _within_json(value, rewritten) for name, value in found.items()}
    if isinstance(found, list):
        return [_within_json(item, rewritten) for item in found]
    return new if type(found) in (str, int) and (new := rewritten(str(found))) != str(found) else found


def _was_embedded(name: str, value: Any, changed: Collection[str]) -> bool:
    """Tells whether the value is a vector computed from changed text, which could give the words away."""
    is_vector = isinstance(value, list) and value and isinstance(value[0], float)
    if not (is_vector and re.search("embed|vector", name)):
        return False
    if name.endswith("_embedding"):
        return name.removesuffix("_embedding") in changed
    return not all(map(_NOT_EMBEDDED.fullmatch, changed))
