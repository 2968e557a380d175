"""Tells cheaply, from the journal and the counts, whether a store has changed since a copy of it was read.

This misses another program's edit of a property, which leaves no trace in either.
"""

from collections.abc import Collection
from typing import NamedTuple

from engramscope.engines.protocol import MemoryReader
from engramscope.memory.journal import ERASE, JOURNAL_FORMAT, Entry


class StoreChanges(NamedTuple):
    size: tuple[int, int]
    """Counts the nodes and the links that the store has now."""
    entries: list[Entry]
    """These entries are new, and the oldest comes first."""
    last: Entry | None
    """Pass this, the journal's last entry, to the next `changes_since`."""
    is_rewritten: bool
    """If true, earlier entries may have changed since they were read, so nothing derived from them holds."""

    def has_steps_besides(self, own_steps: Collection[int]) -> bool:
        return self.is_rewritten or any(entry.sequence not in own_steps for entry in self.entries)


def changes_since(reader: MemoryReader, last: Entry | None) -> StoreChanges:
    """Finds what has changed since `last`, the last entry that the copy has taken in, if it has any."""
    if last and reader.entry(last.id) != last:
        # The entry was edited, or a backup was restored, after which new entries reuse the numbers.
        return StoreChanges(reader.count(), [], last_entry(reader), is_rewritten=True)
    entries = reader.entries(after=last.sequence if last else 0)
    is_rewritten = any(map(_may_rewrite_history, entries))
    return StoreChanges(reader.count(), entries, entries[-1] if entries else last, is_rewritten)


def last_entry(reader: MemoryReader) -> Entry | None:
    entries = reader.entries()
    return entries[-1] if entries else None


def _may_rewrite_history(entry: Entry) -> bool:
    """Every action that edits earlier entries must be named here. A newer release may have done anything."""
    return entry.action == ERASE or entry.format > JOURNAL_FORMAT
