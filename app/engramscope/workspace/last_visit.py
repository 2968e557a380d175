"""What has happened to a memory since the analyst last had it open, where the graph alone does not tell."""

from collections.abc import Iterable
from contextlib import suppress

from engramscope.memory.errors import UserError
from engramscope.memory.journal import IMPORT
from engramscope.memory.times import epoch
from engramscope.review.check import Meanwhile
from engramscope.workspace.workspace import Workspace


class LastVisit:
    def __init__(self, workspace: Workspace, at: float | None, keys: Iterable[str]) -> None:
        """The `keys` are those of the nodes that the memory had then."""
        self._workspace, self._at = workspace, at
        self._missing: frozenset[str] = frozenset()
        self._keys_by_entry: dict[str, list[str]] = {}
        self._last_answer = Meanwhile()
        self.expect(keys)

    def expect(self, keys: Iterable[str]) -> None:
        """Note which of these nodes have gone. With only a part loaded, that cannot be told."""
        if not self._workspace.coverage:
            rows = self._workspace.rated.graph.rows
            self._missing |= {key for key in keys if key not in rows}

    def meanwhile(self) -> Meanwhile:
        """This reads the journal. While the store cannot be read, the last answer stands."""
        if self._at is not None:
            with suppress(UserError):
                self._last_answer = self._read(self._at)
        return self._last_answer

    def _read(self, since: float) -> Meanwhile:
        workspace, keys = self._workspace, self._keys_by_entry
        # What an import added is plain from the graph.
        entries = [e for e in workspace.journal().entries if epoch(e.at) > since and e.action != IMPORT]
        others = [entry for entry in entries if entry.author != workspace.author]
        for entry in entries if self._missing else others:
            if entry.id not in keys:
                keys[entry.id] = workspace.changes(entry).keys
        unexplained = self._missing.difference(*keys.values())
        removed = sum(key not in workspace.rated.graph.rows for key in unexplained)
        return Meanwhile([(entry, keys[entry.id]) for entry in others], removed)
