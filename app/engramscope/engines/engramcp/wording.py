"""Stores a corrected statement in a form whose words do not mislead an unmodified EngraMCP.

The engine ignores status, and returns every property of the other end of an open contradiction. So a
forgotten statement's words go to an own record, and a superseded claim says in its text that it is past.
The stored form follows from the canonical node alone, which is why an undo restores it exactly.
"""

import hashlib
from collections.abc import Iterable

from engramscope.engines.protocol import FIXED_PROPERTIES
from engramscope.memory.cells import OTHER_COLUMN
from engramscope.memory.errors import UserError
from engramscope.memory.own_records import RECORD_LABEL, WORDS, record_key
from engramscope.memory.quotations import words_of
from engramscope.memory.records import MARKED_PAST, WITHHELD_FROM, Node, past_wording, updated
from engramscope.memory.text import fold
from engramscope.memory.values import Properties, Typed, Value, as_list, as_text, encode
from engramscope.memory.vocabulary import MEMORY_LABEL

WORDS_FORMAT = 1
WORDS_IN = "words_in"
"""This property of a node holds the id of the own record with its words."""
CONTENT_MARK = "content_mark"
"""This property of a node repeats the mark that we put before its `content`."""
KEPT = "kept_"
"""The own record keeps each of the node's properties under a name with this prefix."""


def as_stored(labels: frozenset[str], properties: Properties) -> tuple[Properties, Properties | None]:
    """Returns the properties to store on a node, and those of the own record with its words, if any."""
    if MEMORY_LABEL not in labels:
        return properties, None
    if WITHHELD_FROM in properties and "withheld_content" in properties:
        return _without_words(properties)
    content = properties.get("content")
    if MARKED_PAST in properties and content and isinstance(content, str):
        node = Node("", labels, properties)
        if node.is_superseded:
            mark = f"[Past: {past_wording(node)}] "
            return {**properties, "content": mark + content, CONTENT_MARK: mark}, None
    return properties, None


def _without_words(properties: Properties) -> tuple[Properties, Properties]:
    words = words_of(as_text(properties["withheld_content"]))
    moved = {
        name: value
        for name, value in properties.items()
        if name not in FIXED_PROPERTIES and name != "content" and _may_reveal(name, value, words)
    }
    owner = as_text(properties.get("id"))
    # An id may be missing or repeated, so that alone cannot name the record.
    digest = hashlib.sha256(encode([owner, moved]).encode(errors="backslashreplace")).hexdigest()
    key = record_key(WORDS, digest[:32])
    record: Properties = {"id": key, "record": WORDS, "format": WORDS_FORMAT, "of": owner}
    left = {name: value for name, value in properties.items() if name not in moved}
    return {**left, WORDS_IN: key}, {**record, **{KEPT + name: value for name, value in moved.items()}}


def _may_reveal(name: str, value: Value, words: Iterable[str]) -> bool:
    """Tells whether a property may give the forgotten words away.

    One shared word is enough, since a quotation may be partial and moving too much loses nothing.
    """
    if any(isinstance(item, Typed) for item in as_list(value)):
        return False
    if name == "withheld_content" or name.startswith(OTHER_COLUMN):
        return True
    return any(map(fold(as_text(value)).__contains__, words))


def as_canonical(stored: Properties, record: Properties | None) -> Properties:
    """Reverses `as_stored`. A node whose record is missing keeps `words_in`, and shows as a data problem."""
    if CONTENT_MARK in stored:
        plain = as_text(stored.get("content")).removeprefix(as_text(stored[CONTENT_MARK]))
        stored = updated(stored, {"content": plain, CONTENT_MARK: None})
    if record is None:
        return stored
    if record.get("format") != WORDS_FORMAT:
        raise UserError("This memory was corrected by a newer engramscope; upgrade to open it.")
    kept = {name.removeprefix(KEPT): value for name, value in record.items() if name.startswith(KEPT)}
    return updated({**kept, **stored}, {WORDS_IN: None})


def record_named(stored: Properties) -> str:
    return as_text(stored.get(WORDS_IN))


def holds_words(labels: frozenset[str], properties: Properties) -> bool:
    return RECORD_LABEL in labels and properties.get("record") == WORDS
