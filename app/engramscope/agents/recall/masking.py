"""Keeps forgotten words out of what an agent is told along with a memory that still stands."""

import json
from contextlib import suppress
from typing import Any

from engramscope.agents.recall.contract import MemoryEntry
from engramscope.engines.protocol import FIXED_PROPERTIES
from engramscope.memory.quotations import Phrases, mask, words_of


def without_forgotten(memory: MemoryEntry, forgotten: Phrases) -> MemoryEntry:
    """Words that the memory itself states stay: Bob may live in Paris though Alice does not."""
    if not forgotten.whole:
        return memory
    stated = forgotten.found_in(memory.content)

    def hidden(value: Any) -> Any:
        if isinstance(value, list):
            return list(map(hidden, value))
        if value is None or isinstance(value, bool | dict):
            return value
        if note := _note_in(value):
            told = {**note, "note": hidden(note["note"])}
            return value if told == note else json.dumps(told, ensure_ascii=False)
        words = words_of(str(value))
        spans = [(start, end) for start, end in forgotten.spans(words) if words[start:end] not in stated]
        return mask(str(value), spans) if spans else value

    properties = {name: v if name in FIXED_PROPERTIES else hidden(v) for name, v in memory.properties.items()}
    sources = [
        each.model_copy(update={name: hidden(getattr(each, name)) for name in ("citation", "ref", "type")})
        for each in memory.sources
    ]
    participants = [each.model_copy(update={"role": hidden(each.role)}) for each in memory.participants]
    return memory.model_copy(
        update={"properties": properties, "sources": sources, "participants": participants}
    )


def _note_in(value: Any) -> dict[str, Any] | None:
    """A note is stored as JSON, where an escaped line break would run into the word after it."""
    if isinstance(value, str) and value.startswith("{"):
        with suppress(ValueError, RecursionError):
            note: dict[str, Any] = json.loads(value)
            return note if "note" in note else None
    return None
