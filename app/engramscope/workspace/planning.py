"""Makes previews: reads a step's evidence, plans it, and adds what the agent would see afterwards."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from engramscope.corrections.changes import Changes, ChangeSet
from engramscope.corrections.evidence import Evidence
from engramscope.corrections.plan import Plan
from engramscope.corrections.preview import Preview
from engramscope.corrections.requests import CorrectionRequest, Rejected
from engramscope.corrections.restatements import (
    Restatement,
    newly_forgotten,
    restatements_in_notes,
    restatements_of,
)
from engramscope.engines.keys import KeyedNodes
from engramscope.engines.protocol import MemoryReader, MemoryStore
from engramscope.memory.graph import Graph
from engramscope.memory.journal import Journal
from engramscope.memory.own_records import ERASED, ORIGIN_GRADE, record_key
from engramscope.memory.progress import Progress
from engramscope.memory.quotations import Phrases
from engramscope.memory.values import as_text
from engramscope.memory.vocabulary import Family, LinkType
from engramscope.operations.departures import former_texts
from engramscope.operations.evidence import StoredEvidence, evidence_with_succession
from engramscope.operations.load import read_nodes
from engramscope.operations.undo import changes_of, plan_reversal
from engramscope.stores.selection import SEARCHED_PROPERTIES
from engramscope.workspace.claim_copies import ClaimCopies
from engramscope.workspace.loaded import LoadedGraph


class Planner:
    """Plans steps, and writes nothing. A workspace makes a new planner for each preview."""

    def __init__(self, store: MemoryStore, loaded: LoadedGraph, author: str, progress: Progress) -> None:
        self._store, self._loaded, self._author, self._progress = store, loaded, author, progress
        self._journal: Journal | None = None
        with store.reading() as reader:
            self._erasures = len(reader.own_records(ERASED))

    def previews(
        self, alternatives: Sequence[Sequence[CorrectionRequest]], *, skip_rejected: bool = False
    ) -> list[Preview]:
        """Plans each list of requests as a step of its own, from one reading of the evidence."""
        steps = [list(map(self._with_existing_parts, requests)) for requests in alternatives]
        plans = [Plan(requests, self._store.engine) for requests in steps]
        every = plans[0] if len(plans) == 1 else Plan([request for step in steps for request in step])
        found = ClaimCopies(
            self._store, every.claims_with_copies, self._whole, self._journal_of, self._progress
        )
        copies = [found.of(plan) for plan in plans]
        evidence = self._evidence(every, copies)
        previews = (
            plan.preview(evidence, self._author, each, skip_rejected=skip_rejected, progress=self._progress)
            for plan, each in zip(plans, copies, strict=True)
        )
        return [self._with_restatements(self._with_forecast(preview)) for preview in previews]

    def _journal_of(self, reader: MemoryReader) -> Journal:
        """Reads the journal only once, since each key press in a dialog asks for a preview."""
        self._journal = self._journal or Journal(reader.entries())
        return self._journal

    def _whole(self) -> Graph | None:
        """Returns the whole memory as it is now, unless it is too large to load."""
        loaded = self._loaded
        is_part = loaded.coverage or (loaded.rated_if_loaded is None and loaded.is_too_large())
        return None if is_part else loaded.up_to_date(self._progress, SEARCHED_PROPERTIES)

    def _with_existing_parts(self, request: CorrectionRequest) -> CorrectionRequest:
        """Adds to a split's payload the entities of its tenant that already have one of the new names."""
        payload, key = request.payload or {}, request.target_id
        names = payload.get("split_into")
        if request.action != "split_entity" or not isinstance(names, list) or "existing" in payload:
            return request
        wanted = {name.strip(): name for name in names if isinstance(name, str)}
        graph = self._whole()
        with self._store.reading() as reader:
            if graph is None:
                named = reader.nodes(reader.having("name"), ["id", "name"])
                found = [(as_text(n.properties.get("id")), as_text(n.properties.get("name"))) for n in named]
            else:
                entities = graph.is_a(Family.ENTITY)
                found = list(zip(graph.keys(entities), graph.nodes.text[entities].tolist(), strict=True))
            nodes = read_nodes(reader, {key, *(each for each, name in found if name in wanted)})
        if (target := nodes.get(key)) is None:
            return request
        wanted.pop(target.text, None)
        alike = (node for _, node in sorted(nodes.items()) if node.family is Family.ENTITY)
        existing = {wanted[n.text]: n.key for n in alike if n.text in wanted and n.tenant == target.tenant}
        return request.model_copy(update={"payload": {**payload, "existing": existing}})

    def _evidence(self, plan: Plan, copies: Sequence[Mapping[str, list[str]]]) -> Evidence:
        copied = (keys for each in copies for keys in each.values())
        scope = replace(plan.scope, targets=plan.scope.targets.union(*copied))
        with self._store.reading() as reader:
            if plan.bears_on_succession:
                evidence = evidence_with_succession(reader, scope, self._progress)
            else:
                evidence = StoredEvidence(reader, scope, self._progress).evidence
        return self._with_surroundings(evidence)

    def preview_reversal(self, action: str, entry: int | str | None, reason: str) -> Preview:
        with self._store.reading() as reader:
            preview = plan_reversal(reader, action, entry, self._author, reason, self._progress)
        evidence = self._with_surroundings(preview.changeset.evidence)
        preview = replace(preview, changeset=replace(preview.changeset, evidence=evidence))
        return self._with_restatements(self._with_forecast(preview))

    def _with_surroundings(self, evidence: Evidence) -> Evidence:
        """Adds the graph if the step rates an origin, whose grade affects sources that no link leads to."""
        if not any(key.startswith(record_key(ORIGIN_GRADE, "")) for key in evidence.scope.targets):
            return evidence
        return replace(evidence, surroundings=self._loaded.up_to_date(self._progress))

    def _subjects_of(self, step: ChangeSet) -> dict[str, list[str]]:
        """Names each changed claim's subjects. Only the claims that are not loaded are read."""
        written = (step.evidence.nodes.get(change.key) for change in step.changes.nodes)
        claims = [node.key for node in written if node and node.family is Family.CLAIM]
        names: defaultdict[str, set[str]] = defaultdict(set)
        # A part of a database may have a claim without its subjects.
        if (rated := self._loaded.rated_if_loaded) and not self._loaded.coverage:
            graph, concerns = rated.graph, rated.graph.outgoing(LinkType.CONCERNS)
            for row in graph.rows_of(claims).tolist():
                names[graph.key(row)].update(map(graph.text, concerns[row]))
        if unknown := [key for key in claims if key not in names]:
            with self._store.reading() as reader:
                keyed = KeyedNodes(reader)
                stored = reader.links(keyed.resolve(unknown), "out", LinkType.CONCERNS.spellings)
                for link in keyed.links(stored).values():
                    names[link.start].add(keyed.nodes[keyed.handles[link.end]].text)
        return {key: sorted(found) for key, found in names.items() if found}

    def _with_forecast(self, preview: Preview) -> Preview:
        """Adds what the engine would store. If it cannot store the step, the whole step is refused."""
        changeset = replace(preview.changeset, erasures=self._erasures)
        preview = replace(preview, subjects=self._subjects_of(changeset))
        try:
            forecast = self._store.forecast(changeset.changes)
        except Rejected as rejection:
            if not preview.results:
                raise
            refusal = {"status": "rejected", "error_code": rejection.code, "message": str(rejection)}
            results = [result.model_copy(update=refusal) for result in preview.results]
            return Preview(replace(changeset, changes=Changes()), changeset.evidence, results)
        return replace(preview, changeset=replace(changeset, forecast=forecast))

    def _with_restatements(self, preview: Preview) -> Preview:
        """Adds the nodes that will go on repeating the forgotten words.

        In a database too large to load, only the evidence and what is loaded are searched.
        """
        changes = preview.changeset.changes
        if not (forgotten := newly_forgotten(changes)):
            return preview
        if self._loaded.rated_if_loaded is None and self._loaded.is_too_large():
            graph = preview.outcome.graph()
        else:
            graph = self._loaded.up_to_date(self._progress, SEARCHED_PROPERTIES)
        with self._store.reading() as reader:
            former = former_texts(reader, self._journal_of(reader), planned=changes)
        texts = [
            text for key in forgotten for text in (preview.outcome.nodes[key].text, *former.get(key, ()))
        ]
        found = restatements_of(graph, changes, preview.outcome, texts, self._loaded.rated_if_loaded)
        restatements = {each.id: each for each in found}
        for each in self._restatements_in_notes(preview.outcome, Phrases(texts)):
            restatements.setdefault(each.id, each)
        for node in preview.changeset.forecast.kin:
            restatements[node.key] = Restatement(
                id=node.key, kind=str(node.kind), text=node.text, can_withhold=True
            )
        return replace(preview, restatements=list(restatements.values()))

    def _restatements_in_notes(self, after: Evidence, forgotten: Phrases) -> Iterator[Restatement]:
        """Finds notes that quote forgotten words. The graph lacks notes, but each is a step's reason."""
        with self._store.reading() as reader:
            quoting = (entry for entry in self._journal_of(reader).entries if forgotten.are_in(entry.reason))
            noted = {key for entry in quoting for key in changes_of(reader, entry).keys} - after.nodes.keys()
            return restatements_in_notes(
                [*after.nodes.values(), *read_nodes(reader, noted).values()], forgotten
            )
