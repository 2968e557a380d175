"""Works out what has happened to a memory since the analyst's last visit, beyond what the graph shows."""

from collections.abc import Iterable, Set
from contextlib import suppress

from engramscope.memory.erased import digests_of
from engramscope.memory.errors import UserError
from engramscope.memory.graph import Graph
from engramscope.memory.journal import IMPORT
from engramscope.memory.times import epoch
from engramscope.memory.vocabulary import Family
from engramscope.profile.settings import MemorySettings
from engramscope.review.check import Meanwhile
from engramscope.workspace.workspace import Workspace


class LastVisit:
    """Compares a memory with the last visit. Only keys are kept in between, so no erased text survives."""

    def __init__(self, workspace: Workspace, settings: MemorySettings, gone: Iterable[str]) -> None:
        """`gone` holds the keys of the nodes that the memory had at the last visit, and now lacks."""
        self._workspace, self._at = workspace, settings.last_visit
        # With only a part loaded, what has gone cannot be told.
        self._missing = {} if workspace.coverage else dict.fromkeys(gone, "")
        self._not_in_file_then = self.not_in_file = settings.not_in_file
        self._keys_by_entry: dict[str, list[str]] = {}
        self._last_answer = Meanwhile()

    def note_gone(self, earlier: Graph, keys: Iterable[str]) -> None:
        if not self._workspace.coverage:
            self._missing = self._missing | {key: earlier.text(earlier.rows[key]) for key in keys}

    def note_file(self, ids: Set[str]) -> bool:
        """Takes the ids that the followed file holds now, and returns whether `not_in_file` changed."""
        graph, known = self._workspace.rated.graph, self.not_in_file
        self.not_in_file = frozenset(graph.keys(graph.is_a(Family.CLAIM))) - ids
        return self.not_in_file != known

    def meanwhile(self) -> Meanwhile:
        """Reads what has happened from the journal. If the store cannot be read, the last answer stands."""
        if self._at is not None:
            with suppress(UserError):
                self._last_answer = self._read(self._at)
        return self._last_answer

    def _read(self, since: float) -> Meanwhile:
        workspace, keys, missing = self._workspace, self._keys_by_entry, self._missing
        # What an import added is plain from the graph.
        entries = [e for e in workspace.journal().entries if epoch(e.at) > since and e.action != IMPORT]
        others = [entry for entry in entries if entry.author != workspace.author]
        for entry in entries if missing else others:
            if entry.id not in keys:
                keys[entry.id] = workspace.changes(entry).keys
        graph = workspace.rated.graph
        erased, unexplained = digests_of(graph.records), set(missing).difference(*keys.values())
        removed = sorted(key for key in unexplained if key not in graph.rows and not erased.touched(key))
        added = self._texts_in_journal(removed) if removed else {}
        then, now = self._not_in_file_then, self.not_in_file
        return Meanwhile(
            [(entry, keys[entry.id]) for entry in others],
            [erased.scrub(missing[key] or added.get(key, "")) for key in removed],
            sorted(now - then) if now and then is not None else (),
        )

    def _texts_in_journal(self, keys: list[str]) -> dict[str, str]:
        """Recovers the texts of removed nodes from the steps that added them."""
        workspace = self._workspace
        changes = (each for e in workspace.journal(keys).entries for each in workspace.changes(e).nodes)
        return {each.key: each.node.text for each in changes if each.before is None and each.after}
