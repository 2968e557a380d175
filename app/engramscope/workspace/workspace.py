"""One open memory, and everything that can be done with it."""

import getpass
import os
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Self

from engramscope.analysis.rated import RatedGraph
from engramscope.corrections.changes import Changes, ChangeSet
from engramscope.corrections.effects import with_step
from engramscope.corrections.evidence import Evidence
from engramscope.corrections.forecast import Leftover
from engramscope.corrections.plan import Plan
from engramscope.corrections.preview import Preview
from engramscope.corrections.requests import CorrectionRequest, CorrectionResult, Rejected
from engramscope.corrections.restatements import (
    Restatement,
    newly_forgotten,
    restatements_in_notes,
    restatements_of,
)
from engramscope.engines.known import through_engine
from engramscope.engines.protocol import Engine, MemoryReader, MemoryStore
from engramscope.memory.columns import NODE_PROPERTIES
from engramscope.memory.errors import UserError
from engramscope.memory.graph import Graph
from engramscope.memory.journal import ENFORCE, REDO, UNDO, Entry, Journal
from engramscope.memory.own_records import ORIGIN_GRADE, record_key
from engramscope.memory.progress import Progress, silent
from engramscope.memory.quotations import Phrases
from engramscope.memory.records import Link, Node
from engramscope.memory.vocabulary import Family, LinkType
from engramscope.operations import subgraph
from engramscope.operations.commit import commit, differences
from engramscope.operations.dump import dump_lines
from engramscope.operations.evidence import StoredEvidence, evidence_with_succession
from engramscope.operations.load import load_graph, read_links, read_nodes
from engramscope.operations.subjects import subject_names
from engramscope.operations.undo import changes_of, plan_reversal
from engramscope.stores.protocol import SEARCHED_PROPERTIES
from engramscope.workspace.claim_copies import ClaimCopies
from engramscope.workspace.connecting.targets import Target, open_store
from engramscope.workspace.large import choices
from engramscope.workspace.large.coverage import Coverage, load_limit
from engramscope.workspace.receipts import Receipt, results_of

MOST_CHANGED_BROUGHT_IN = 2000
_ENFORCED_AGAIN = (
    "The next `enforce` will do this again. To keep a repeat, mark it as no problem (`dismiss_finding`)."
)


def default_author() -> str:
    # Which of these a nameless user raises depends on the platform and on Python's version.
    with suppress(KeyError, OSError, ImportError):
        return os.environ.get("ENGRAMSCOPE_AUTHOR") or getpass.getuser()
    return "analyst"


@dataclass(frozen=True)
class Fetched:
    """More of a large database, read to fit the graph that was loaded at the time."""

    base: RatedGraph
    part: subgraph.Part
    shortfall: str


class Workspace:
    """One open memory: a store, the author of what is written to it, and the graph last loaded from it.

    A correction takes two calls. `preview` reads the evidence and plans a step, and `commit` writes that
    step. The window, the command line and the MCP server all correct in this way.

    Any thread may read. Loading, `take_in` and `commit` replace `rated`, so only one may run at a time.
    """

    def __init__(self, store: MemoryStore, author: str | None = None) -> None:
        self.store = store
        self.author = author or default_author()
        self._rated: RatedGraph | None = None
        self.coverage: Coverage | None = None
        """Set while `rated` is only part of the database."""

    @classmethod
    def open(
        cls, target: Target, *, read_only: bool = False, author: str | None = None, tenant: str | None = None
    ) -> Self:
        """With no `tenant`, a database that has several shows them all."""
        native = open_store(target, read_only=read_only)
        try:
            return cls(through_engine(native, tenant), author)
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
        """The graph as last loaded, with our own corrections since."""
        return self._rated or self.load()

    def load(self, progress: Progress = silent) -> RatedGraph:
        """Everything, however large."""
        with self.store.reading() as reader:
            graph = load_graph(reader, progress)
        progress("Rating", None)
        self._rated, self.coverage = RatedGraph.of(graph), None
        return self._rated

    def is_too_large(self) -> bool:
        limit = load_limit()
        with self.store.reading() as reader:
            return reader.count()[0] > limit

    def load_part(self, choice: choices.Choice, progress: Progress = silent) -> RatedGraph:
        """The chosen nodes, and all that they are rated from."""
        with self.store.reading() as reader:
            total, chosen = reader.count()[0], choice(reader, progress)
            graph = subgraph.read_part(reader, chosen.handles, progress=progress).graph()
        progress("Rating", None)
        self._rated, self.coverage = RatedGraph.of(graph), Coverage(total, chosen.shortfall)
        return self._rated

    def refresh(self, progress: Progress = silent) -> RatedGraph:
        """Read again what is loaded. A part also gains the disputes and memories that are new."""
        if self.coverage is None:
            return self.load(progress)
        return self.load_part(choices.to_start_with(load_limit(), self.rated.graph.rows.keys()), progress)

    def fetch(self, choice: choices.Choice, progress: Progress = silent) -> Fetched:
        base = self.rated
        with self.store.reading() as reader:
            chosen = choice(reader, progress)
            part = subgraph.read_part(reader, chosen.handles, base.graph.rows.keys(), progress)
        return Fetched(base, part, chosen.shortfall)

    def take_in(self, fetched: Fetched) -> RatedGraph | None:
        """Join a fetched part to the loaded graph, and return the result.

        If the graph has changed since the fetch, joining could hide a correction. It then returns None, and
        the caller fetches again.
        """
        if fetched.base is not self._rated:
            return None
        if any(node.key not in fetched.base.graph.rows for node in fetched.part.nodes):
            self._join(fetched.part)
        return self._rated

    def nodes(self, keys: Collection[str]) -> dict[str, Node]:
        """These nodes with all their properties, freshly read."""
        with self.store.reading() as reader:
            return read_nodes(reader, keys)

    def links(self, keys: Collection[str], type_: LinkType) -> list[Link]:
        with self.store.reading() as reader:
            return read_links(reader, keys, type_)

    def survivals(self, keys: Collection[str] | None = None) -> list[Leftover]:
        """The passages in which forgotten claims, or those among these, may still reach the agent."""
        with self.store.reading() as reader:
            return reader.leftovers(keys)

    def dump(self, progress: Progress = silent) -> Iterator[str]:
        """The engine's own records, of every tenant."""
        with self.store.native.reading() as reader:
            yield from dump_lines(reader, progress)

    def journal(self, keys: Collection[str] | None = None) -> Journal:
        """The whole history, or that of these nodes."""
        with self.store.reading() as reader:
            return Journal(reader.entries(keys))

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
        """Plan the requests as one step, from evidence read just now. Nothing is written."""
        plan = Plan(requests, self.engine)
        copies = self._copies(plan, progress).of(plan)
        evidence = self._evidence(plan, [copies], progress)
        preview = plan.preview(evidence, self.author, copies, skip_rejected=skip_rejected, progress=progress)
        return self._with_restatements(self._with_forecast(preview), progress)

    def preview_each(
        self, alternatives: Sequence[Sequence[CorrectionRequest]], progress: Progress = silent
    ) -> list[Preview]:
        """Plan several steps, of which one will be chosen, from a single reading of the evidence."""
        every = Plan([request for requests in alternatives for request in requests])
        plans, found = (
            [Plan(requests, self.engine) for requests in alternatives],
            self._copies(every, progress),
        )
        copies = [found.of(plan) for plan in plans]
        evidence = self._evidence(every, copies, progress)
        previews = (
            plan.preview(evidence, self.author, each, progress=progress)
            for plan, each in zip(plans, copies, strict=True)
        )
        return [self._with_restatements(self._with_forecast(preview), progress) for preview in previews]

    def preview_undo(
        self, entry: int | str | None = None, reason: str = "", progress: Progress = silent
    ) -> Preview:
        """Plan to undo the named step, or the latest that still stands."""
        return self._preview_reversal(UNDO, entry, reason, progress)

    def preview_redo(
        self, entry: int | str | None = None, reason: str = "", progress: Progress = silent
    ) -> Preview:
        return self._preview_reversal(REDO, entry, reason, progress)

    def commit(self, preview: Preview, progress: Progress = silent) -> Receipt:
        """Write exactly what was previewed, then read it back. Raises Stale if its evidence has changed."""
        changes = preview.changeset.changes
        if not changes and preview.changeset.step is None:
            raise UserError(
                next((r.message for r in preview.refusals if r.message), "There is nothing to change.")
            )
        if all(node.is_own_record for node in preview.changeset.evidence.nodes.values()):
            self.store.check_unattached_step()
        entry = commit(self.store, preview.changeset, progress)
        if self._rated:
            self._rated = with_step(self._rated, changes, preview.outcome, is_part=bool(self.coverage))
        try:
            with self.store.reading() as reader:
                if self.coverage:
                    self._follow_beyond_the_part(reader, preview)
                found = differences(reader, changes, preview.outcome)
                found += reader.native_differences(entry)
                return Receipt(entry, found)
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

    def _copies(self, plan: Plan, progress: Progress) -> ClaimCopies:
        def whole() -> Graph | None:
            is_part = self.coverage or (self._rated is None and self.is_too_large())
            return None if is_part else self._up_to_date(progress, SEARCHED_PROPERTIES)

        return ClaimCopies(self.store, plan.claims_with_copies, whole, progress)

    def _evidence(
        self, plan: Plan, copies: Sequence[Mapping[str, list[str]]], progress: Progress
    ) -> Evidence:
        scope = plan.scope
        scope = replace(
            scope, targets=scope.targets.union(*(keys for each in copies for keys in each.values()))
        )
        with self.store.reading() as reader:
            if plan.bears_on_succession:
                evidence = evidence_with_succession(reader, scope, progress)
            else:
                evidence = StoredEvidence(reader, scope, progress).evidence
        return self._with_surroundings(evidence, progress)

    def _preview_reversal(
        self, action: str, entry: int | str | None, reason: str, progress: Progress
    ) -> Preview:
        with self.store.reading() as reader:
            preview = plan_reversal(reader, action, entry, self.author, reason, progress)
            undoes_enforcing = action == UNDO and any(
                each.sequence == preview.changeset.step and each.action == ENFORCE
                for each in reader.entries()
            )
        evidence = self._with_surroundings(preview.changeset.evidence, progress)
        caveat = _ENFORCED_AGAIN if undoes_enforcing else ""
        changeset = replace(preview.changeset, evidence=evidence)
        preview = replace(preview, changeset=changeset, caveat=caveat)
        return self._with_restatements(self._with_forecast(preview), progress)

    def _with_surroundings(self, evidence: Evidence, progress: Progress) -> Evidence:
        if not any(key.startswith(record_key(ORIGIN_GRADE, "")) for key in evidence.scope.targets):
            return evidence
        return replace(evidence, surroundings=self._up_to_date(progress))

    def _subjects_of(self, step: ChangeSet) -> dict[str, list[str]]:
        written = (step.evidence.nodes.get(change.key) for change in step.changes.nodes)
        claims = [node.key for node in written if node and node.family is Family.CLAIM]
        return subject_names(self.store, self._rated.graph if self._rated else None, claims)

    def _with_forecast(self, preview: Preview) -> Preview:
        """A step that the engine turns out to have no terms for is refused as a whole."""
        changeset = preview.changeset
        preview = replace(preview, subjects=self._subjects_of(changeset))
        try:
            forecast = self.store.forecast(changeset.changes)
        except Rejected as rejection:
            if not preview.results:
                raise
            refusal = {"status": "rejected", "error_code": rejection.code, "message": str(rejection)}
            results = [result.model_copy(update=refusal) for result in preview.results]
            return Preview(replace(changeset, changes=Changes()), changeset.evidence, results)
        return replace(preview, changeset=replace(changeset, forecast=forecast))

    def _with_restatements(self, preview: Preview, progress: Progress) -> Preview:
        """Of a database too large to load, only the evidence and what is loaded are searched."""
        changes = preview.changeset.changes
        if not (forgotten := newly_forgotten(changes)):
            return preview
        if self._rated is None and self.is_too_large():
            graph = preview.outcome.graph()
        else:
            graph = self._up_to_date(progress, SEARCHED_PROPERTIES)
        restatements = {
            each.id: each for each in restatements_of(graph, changes, preview.outcome, self._rated)
        }
        for each in self._restatements_in_notes(preview.outcome, forgotten):
            restatements.setdefault(each.id, each)
        for node in preview.changeset.forecast.kin:
            restatements[node.key] = Restatement(
                id=node.key, kind=str(node.kind), text=node.text, can_withhold=True
            )
        return replace(preview, restatements=list(restatements.values()))

    def _restatements_in_notes(self, after: Evidence, keys: list[str]) -> Iterator[Restatement]:
        """Notes are not loaded with the graph, but the journal has each as its step's reason."""
        forgotten = Phrases(after.nodes[key].text for key in keys)
        quoting = (entry for entry in self.journal().entries if forgotten.are_in(entry.reason))
        noted = {key for entry in quoting for key in self.changes(entry).keys} - after.nodes.keys()
        return restatements_in_notes([*after.nodes.values(), *self.nodes(noted).values()], forgotten)

    def _up_to_date(self, progress: Progress, names: Sequence[str] = NODE_PROPERTIES) -> Graph:
        """The loaded graph, or a fresh one if others have written. Unlike `load`, any thread may call it."""
        rated = self._rated
        with self.store.reading() as reader:
            if rated and (self.coverage or rated.graph.size == reader.count()):
                return rated.graph
            return load_graph(reader, progress, names)

    def _follow_beyond_the_part(self, reader: MemoryReader, preview: Preview) -> None:
        """Bring in what a step changed, and any evidence that the loaded nodes have gained."""
        loaded, after = self.rated.graph.rows, preview.outcome
        changed = [key for key in preview.changeset.changes.keys if key in after.nodes and key not in loaded]
        seeds = {*changed[:MOST_CHANGED_BROUGHT_IN], *subgraph.missing_grounds(after.links, loaded)}
        if seeds:
            self._join(subgraph.read_part(reader, subgraph.handles_of(reader, seeds), loaded.keys()))
        self.coverage = self.coverage and replace(self.coverage, total=reader.count()[0])

    def _join(self, part: subgraph.Part) -> None:
        self._rated = RatedGraph.of(
            self.rated.graph.patched([*part.nodes, *part.records], part.links, (), ())
        )
