"""Keeps a rated copy of a store up to date with other writers, for a process that runs for days."""

import math
import time
from collections.abc import Sequence

from engramscope.analysis.rated import RatedGraph
from engramscope.corrections.changes import Changes
from engramscope.corrections.effects import with_step
from engramscope.corrections.inverse import scope_of
from engramscope.engines.protocol import MemoryReader, MemoryStore
from engramscope.memory.journal import Entry
from engramscope.memory.progress import Progress, silent
from engramscope.operations import load
from engramscope.operations.evidence import StoredEvidence
from engramscope.operations.undo import changes_of
from engramscope.workspace.store_changes import changes_since

MOST_ENTRIES_FOLLOWED = 500
LONGEST_TRUST_SECONDS = 300
"""The copy is reloaded this often, as another program's edit may leave no trace in the journal or counts."""


class TooLarge(Exception):
    """The store has more nodes than the caller is willing to load."""


class Mirror:
    """Holds the copy. Only one thread may use it at a time."""

    def __init__(self, store: MemoryStore) -> None:
        self._store = store
        self._rated: RatedGraph | None = None
        self.last: Entry | None = None
        self._loaded_at = 0.0

    def forget(self) -> None:
        self._rated = None

    def current(self, progress: Progress = silent, most_nodes: float = math.inf) -> RatedGraph:
        """Returns the present graph. New steps are patched in, and any other change costs a whole load."""
        with self._store.reading() as reader:
            found = changes_since(reader, self.last)
            if found.size[0] > most_nodes:
                self._rated, self.last = None, found.last
                raise TooLarge
            rated = None if found.is_rewritten else self._followed(reader, found.entries)
            if rated is None or rated.graph.size != found.size:
                started, self._rated = time.monotonic(), None
                rated, self._loaded_at = RatedGraph.of(load.load_graph(reader, progress)), started
        self._rated, self.last = rated, found.last
        return rated

    def _followed(self, reader: MemoryReader, entries: Sequence[Entry]) -> RatedGraph | None:
        """Patches these steps into the copy, or returns None if it has to be loaded again."""
        is_old = time.monotonic() - self._loaded_at > LONGEST_TRUST_SECONDS
        if self._rated is None or is_old or len(entries) > MOST_ENTRIES_FOLLOWED:
            return None
        if not entries:
            return self._rated
        steps = [changes_of(reader, entry) for entry in entries]
        changes = Changes(
            [n for step in steps for n in step.nodes], [e for step in steps for e in step.links]
        )
        return with_step(self._rated, changes, StoredEvidence(reader, scope_of(changes)).evidence)
