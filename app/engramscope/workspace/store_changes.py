"""Whether a store has changed since a copy of it was read. The journal and the counts tell that cheaply.

They miss another program's edit of a property, which leaves no trace in either.
"""

from collections.abc import Collection
from typing import NamedTuple

from engramscope.engines.protocol import MemoryReader
from engramscope.memory.journal import ERASE, JOURNAL_FORMAT, Entry


class StoreChanges(NamedTuple):
    size: tuple[int, int]
    """How many nodes and links the store has now."""
    entries: list[Entry]
    """The entries that are new, oldest first."""
    last: Entry | None
    """The journal's last entry, to pass to the next `changes_since`."""
    is_rewritten: bool
    """The earlier entries may no longer be as they were read, so nothing derived from them can be kept."""

    def outdate(self, size: tuple[int, int], own_steps: Collection[int] = ()) -> bool:
        """Tells whether a copy of that size, which already has the numbered steps, is out of date."""
        return size != self.size or self.has_steps_besides(own_steps)

    def has_steps_besides(self, own_steps: Collection[int]) -> bool:
        return self.is_rewritten or any(entry.sequence not in own_steps for entry in self.entries)


def changes_since(reader: MemoryReader, last: Entry | None) -> StoreChanges:
    """`last` is the last entry that the copy has taken in, or None if it has none."""
    if last and reader.entry(last.id) != last:
        # It was edited, or a backup was restored, whose next entries reuse the numbers.
        return StoreChanges(reader.count(), [], last_entry(reader), is_rewritten=True)
    entries = reader.entries(after=last.sequence if last else 0)
    is_rewritten = any(map(_may_rewrite_history, entries))
    return StoreChanges(reader.count(), entries, entries[-1] if entries else last, is_rewritten)


def last_entry(reader: MemoryReader) -> Entry | None:
    entries = reader.entries()
    return entries[-1] if entries else None


def _may_rewrite_history(entry: Entry) -> bool:
    """A step that edits earlier entries must be named here. One of a newer release may have done anything."""
    return entry.action == ERASE or entry.format > JOURNAL_FORMAT
