"""One open memory, and everything that can be done with it."""

import getpass
import os
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from typing import Self

from engramscope.analysis.rated import RatedGraph
from engramscope.corrections.changes import Changes
from engramscope.corrections.journal import REDO, UNDO, Entry, Journal
from engramscope.corrections.planning import Plan
from engramscope.corrections.preview import Preview
from engramscope.corrections.requests import CorrectionRequest, CorrectionResult
from engramscope.memory.errors import UserError
from engramscope.memory.progress import Progress, silent
from engramscope.memory.records import Link, Node
from engramscope.memory.vocabulary import LinkType
from engramscope.stores import committing, dumping, loading, verifying
from engramscope.stores.gathering import Gathering
from engramscope.stores.protocol import Store
from engramscope.workspace import undoing
from engramscope.workspace.receipts import Receipt, results_of
from engramscope.workspace.targets import Target, open_store


def default_author() -> str:
    with suppress(KeyError, OSError):
        return os.environ.get("ENGRAMSCOPE_AUTHOR") or getpass.getuser()
    return "analyst"


class Workspace:
    """Any thread may read. `load` and `commit` replace `rated`, so only one of them may run at a time."""

    def __init__(self, store: Store, author: str | None = None) -> None:
        self.store = store
        self.author = author or default_author()
        self._rated: RatedGraph | None = None

    @classmethod
    def open(cls, target: Target, *, read_only: bool = False, author: str | None = None) -> Self:
        return cls(open_store(target, read_only=read_only), author)

    def close(self) -> None:
        self.store.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    @property
    def rated(self) -> RatedGraph:
        """The graph as last loaded, with our own corrections since."""
        return self._rated or self.load()

    def load(self, progress: Progress = silent) -> RatedGraph:
        with self.store.reading() as reader:
            graph = loading.load_graph(reader, progress)
        progress("Rating", None)
        self._rated = RatedGraph.of(graph)
        return self._rated

    def nodes(self, keys: Collection[str]) -> dict[str, Node]:
        """These nodes with all their properties, freshly read."""
        with self.store.reading() as reader:
            return loading.read_nodes(reader, keys)

    def links(self, keys: Collection[str], type_: LinkType) -> list[Link]:
        with self.store.reading() as reader:
            return loading.read_links(reader, keys, type_)

    def dump(self, progress: Progress = silent) -> Iterator[str]:
        with self.store.reading() as reader:
            yield from dumping.dump_lines(reader, progress)

    def journal(self, keys: Collection[str] | None = None) -> Journal:
        """The whole history, or that of these nodes."""
        with self.store.reading() as reader:
            return Journal(reader.entries(keys))

    def changes(self, entry: Entry) -> Changes:
        with self.store.reading() as reader:
            return undoing.changes_of(reader, entry)

    def preview(
        self,
        requests: Sequence[CorrectionRequest],
        *,
        skip_rejected: bool = False,
        progress: Progress = silent,
    ) -> Preview:
        """Plan the requests as one step, from evidence read just now. Nothing is written."""
        plan = Plan(requests)
        with self.store.reading() as reader:
            evidence = Gathering(reader, plan.scope, progress).evidence
        return plan.preview(evidence, self.author, skip_rejected=skip_rejected, progress=progress)

    def preview_each(
        self, alternatives: Sequence[Sequence[CorrectionRequest]], progress: Progress = silent
    ) -> list[Preview]:
        """Plan several steps, of which one will be chosen, from a single reading of the evidence."""
        scope = Plan([request for requests in alternatives for request in requests]).scope
        with self.store.reading() as reader:
            evidence = Gathering(reader, scope, progress).evidence
        return [Plan(requests).preview(evidence, self.author, progress=progress) for requests in alternatives]

    def preview_undo(
        self, entry: int | str | None = None, reason: str = "", progress: Progress = silent
    ) -> Preview:
        """Plan to undo the named step, or the latest that still stands."""
        with self.store.reading() as reader:
            return undoing.plan_reversal(reader, UNDO, entry, self.author, reason, progress)

    def preview_redo(
        self, entry: int | str | None = None, reason: str = "", progress: Progress = silent
    ) -> Preview:
        with self.store.reading() as reader:
            return undoing.plan_reversal(reader, REDO, entry, self.author, reason, progress)

    def commit(self, preview: Preview, progress: Progress = silent) -> Receipt:
        """Write exactly what was previewed, then read it back. Raises Stale if its evidence has changed."""
        changes = preview.changeset.changes
        if not changes and preview.changeset.step is None:
            raise UserError(
                next((r.message for r in preview.refusals if r.message), "There is nothing to change.")
            )
        entry = committing.commit(self.store, preview.changeset, progress)
        self._patch(preview)
        try:
            with self.store.reading() as reader:
                return Receipt(entry, verifying.differences(reader, changes, preview.outcome))
        except UserError:
            return Receipt(
                entry, [f"The step was written, but {self.store.name} could not be read afterwards."]
            )

    def correct(
        self, requests: Sequence[CorrectionRequest], *, dry_run: bool = False, progress: Progress = silent
    ) -> list[CorrectionResult]:
        """correct_memory: the requests in order, as one step, all or nothing."""
        preview = self.preview(requests, progress=progress)
        if dry_run or preview.refusals or not requests:
            return results_of(preview)
        return results_of(preview, self.commit(preview, progress))

    def _patch(self, preview: Preview) -> None:
        if self._rated is None:
            return
        before, after = preview.changeset.evidence, preview.outcome
        gone = before.nodes.keys() - after.nodes.keys()
        graph = self._rated.graph.patched(list(after.nodes.values()), after.links, gone, before.links)
        self._rated = self._rated.following(graph, graph.rows_of(after.nodes))
