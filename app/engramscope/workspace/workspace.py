"""Holds an open memory. `loaded.py` keeps its graph, and `planning.py` makes its previews."""

import getpass
import os
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from typing import Self

from engramscope.analysis.rated import RatedGraph
from engramscope.corrections.changes import Changes
from engramscope.corrections.forecast import Leftover
from engramscope.corrections.preview import Preview
from engramscope.corrections.requests import CorrectionRequest, CorrectionResult
from engramscope.engines.known import through_engine
from engramscope.engines.protocol import Engine, MemoryStore
from engramscope.memory.errors import UserError
from engramscope.memory.journal import REDO, UNDO, Entry, Journal
from engramscope.memory.progress import Progress, silent
from engramscope.memory.records import Link, Node
from engramscope.memory.vocabulary import LinkType
from engramscope.operations.commit import commit, differences
from engramscope.operations.departures import former_texts
from engramscope.operations.dump import dump_lines
from engramscope.operations.load import read_links, read_nodes
from engramscope.operations.undo import changes_of
from engramscope.workspace.connecting.targets import Target, open_store
from engramscope.workspace.erasing import finish_erasures
from engramscope.workspace.loaded import Coverage, LoadedGraph
from engramscope.workspace.planning import Planner
from engramscope.workspace.receipts import Receipt, results_of


def default_author() -> str:
    # Which of these a nameless user raises depends on the platform and on Python's version.
    with suppress(KeyError, OSError, ImportError):
        return os.environ.get("ENGRAMSCOPE_AUTHOR") or getpass.getuser()
    return "analyst"


class Workspace:
    """One open memory: a store, the author of what is written to it, and the graph last loaded from it.

    A correction takes two calls. `preview` reads the evidence and plans a step, and `commit` writes that
    step. The window, the command line and the MCP server all correct in this way.

    Any thread may read. Loading and `commit` replace `rated`, so only one of those may run at a time.
    """

    def __init__(self, store: MemoryStore, author: str | None = None) -> None:
        self.store = store
        self.author = author or default_author()
        self.loaded = LoadedGraph(store)

    @classmethod
    def open(
        cls, target: Target, *, read_only: bool = False, author: str | None = None, tenant: str | None = None
    ) -> Self:
        """Opens a memory. With no `tenant`, a database that has several shows them all."""
        native = open_store(target, read_only=read_only)
        try:
            store = through_engine(native, tenant)
            # A folder that cannot be written is no reason to refuse the memory; the next opening tries again.
            with suppress(UserError):
                finish_erasures(store)
            return cls(store, author)
        except BaseException:
            native.close()
            raise

    @property
    def engine(self) -> Engine:
        return self.store.engine

    def close(self) -> None:
        self.store.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    @property
    def rated(self) -> RatedGraph:
        """Returns the graph as last loaded, with our own corrections since."""
        return self.loaded.rated

    @property
    def coverage(self) -> Coverage | None:
        """Says how much of the database is loaded, or is None if all of it is."""
        return self.loaded.coverage

    def load(self, progress: Progress = silent) -> RatedGraph:
        """Loads the whole memory, however large."""
        return self.loaded.load(progress)

    def nodes(self, keys: Collection[str]) -> dict[str, Node]:
        """Reads these nodes afresh, with all their properties."""
        with self.store.reading() as reader:
            return read_nodes(reader, keys)

    def links(self, keys: Collection[str], type_: LinkType) -> list[Link]:
        with self.store.reading() as reader:
            return read_links(reader, keys, type_)

    def leftovers(self, keys: Collection[str] | None = None) -> list[Leftover]:
        """Finds the passages in which forgotten claims, or those among these, may still reach the agent."""
        with self.store.reading() as reader:
            return reader.leftovers(keys)

    def dump(self, progress: Progress = silent) -> Iterator[str]:
        """Yields the native records of every tenant, as lines of APOC's JSON."""
        with self.store.native.reading() as reader:
            yield from dump_lines(reader, progress)

    def journal(self, keys: Collection[str] | None = None) -> Journal:
        """Reads the whole history, or that of these nodes."""
        with self.store.reading() as reader:
            return Journal(reader.entries(keys))

    def former_texts(self) -> dict[str, list[str]]:
        """Reads the earlier wordings of each claim and of its merged copies, which a `Redaction` needs."""
        with self.store.reading() as reader:
            return former_texts(reader)

    def changes(self, entry: Entry) -> Changes:
        with self.store.reading() as reader:
            return changes_of(reader, entry)

    def preview(
        self,
        requests: Sequence[CorrectionRequest],
        *,
        skip_rejected: bool = False,
        progress: Progress = silent,
    ) -> Preview:
        """Plans the requests as one step, from evidence read just now. Nothing is written."""
        return self._planner(progress).previews([requests], skip_rejected=skip_rejected)[0]

    def preview_each(
        self, alternatives: Sequence[Sequence[CorrectionRequest]], progress: Progress = silent
    ) -> list[Preview]:
        """Plans several steps, of which one will be chosen, from a single reading of the evidence."""
        return self._planner(progress).previews(alternatives)

    def preview_undo(
        self, entry: int | str | None = None, reason: str = "", progress: Progress = silent
    ) -> Preview:
        """Plans to undo the named step, or the latest that still stands."""
        return self._planner(progress).preview_reversal(UNDO, entry, reason)

    def preview_redo(
        self, entry: int | str | None = None, reason: str = "", progress: Progress = silent
    ) -> Preview:
        return self._planner(progress).preview_reversal(REDO, entry, reason)

    def commit(self, preview: Preview, progress: Progress = silent) -> Receipt:
        """Writes exactly what was previewed, then reads it back. Raises Stale if its evidence has changed."""
        changes = preview.changeset.changes
        if not changes and preview.changeset.step is None:
            raise UserError(
                next((r.message for r in preview.refusals if r.message), "There is nothing to change.")
            )
        if all(node.is_own_record for node in preview.changeset.evidence.nodes.values()):
            self.store.check_unattached_step()
        entry = commit(self.store, preview.changeset, progress)
        self.loaded.take_step(entry, preview)
        try:
            with self.store.reading() as reader:
                self.loaded.follow_beyond_the_part(reader, preview)
                found = differences(reader, changes, preview.outcome) + reader.native_differences(entry)
        except UserError:
            found = [f"The step was written, but {self.store.name} could not be read afterwards."]
        return Receipt(entry, found)

    def correct(
        self, requests: Sequence[CorrectionRequest], *, dry_run: bool = False, progress: Progress = silent
    ) -> list[CorrectionResult]:
        """Previews and commits the requests in order, as one step, all or nothing."""
        preview = self.preview(requests, progress=progress)
        if dry_run or preview.refusals or not requests:
            return results_of(preview)
        return results_of(preview, self.commit(preview, progress))

    def _planner(self, progress: Progress) -> Planner:
        return Planner(self.store, self.loaded, self.author, progress)
