"""The record of corrections. Entries are appended, an undo too, and only an erasure edits earlier ones."""

from collections.abc import Sequence

from pydantic import BaseModel

from engramscope.memory.errors import UserError

JOURNAL_FORMAT = 3
"""This is the newest format that can be read. An entry is written in the oldest format that can hold it."""
UNDO, REDO, IMPORT, ENFORCE = "undo", "redo", "import", "enforce"
ERASE, EMPTIED = "erase", "erased"
"""These actions cannot be undone: an erasure, and a step whose changes have all been erased since."""


class Entry(BaseModel, frozen=True):
    sequence: int
    id: str
    at: str
    author: str
    action: str
    summary: str
    reason: str
    step: int
    """This is the entry's own sequence number or, for an undo or a redo, that of the original."""
    format: int = JOURNAL_FORMAT


class PartialEntry(Entry, frozen=True):
    """Shows one tenant's part of an entry that spans several tenants."""


class Journal:
    def __init__(self, entries: Sequence[Entry] = ()) -> None:
        self.entries = sorted(entries, key=lambda entry: entry.sequence)
        self._by_sequence = {entry.sequence: entry for entry in self.entries}
        self._latest = {entry.step: entry for entry in self.entries}

    def find(self, name: int | str) -> Entry:
        """Finds the entry with this sequence number or id."""
        for entry in self.entries:
            if str(name).lstrip("#") in (str(entry.sequence), entry.id):
                return entry
        raise UserError(f"The history has no entry {name}; `history` lists the entries.")

    def original(self, entry: Entry) -> Entry:
        return self._by_sequence.get(entry.step, entry)

    def latest(self, entry: Entry) -> Entry:
        """Returns the newest entry of this entry's step: the step itself, or its most recent undo or redo."""
        return self._latest.get(entry.step, entry)

    def is_undone(self, entry: Entry) -> bool:
        return self.latest(entry).action == UNDO

    def next_to_undo(self) -> Entry | None:
        return self._most_recent(undone=False)

    def next_to_redo(self) -> Entry | None:
        return self._most_recent(undone=True)

    def _most_recent(self, *, undone: bool) -> Entry | None:
        reversible = (e for e in self._latest.values() if self.original(e).action not in (ERASE, EMPTIED))
        candidates = (entry for entry in reversible if (entry.action == UNDO) == undone)
        return max(candidates, key=lambda entry: entry.sequence, default=None)
