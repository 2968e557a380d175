"""Chooses what goes to a vault, and gives the wiki what it needs from the store."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from engramscope.analysis.filters import Filters
from engramscope.analysis.rated import RatedGraph
from engramscope.corrections.changes import NodeChange
from engramscope.engines.protocol import MemoryReader
from engramscope.findings.finding import Finding
from engramscope.memory.columns import Mask, Rows
from engramscope.memory.progress import Progress, silent
from engramscope.memory.records import Link, Node
from engramscope.memory.sameness import SUBJECT_LINKS
from engramscope.memory.times import epoch
from engramscope.memory.values import as_list, as_text
from engramscope.memory.vocabulary import Family, LinkType
from engramscope.operations import subgraph
from engramscope.review.check import UnderReview
from engramscope.review.checks.junk import Junk
from engramscope.stores.protocol import Handle
from engramscope.wiki import ExportOptions, ExportPlan, HistoryLine, Successor, WriteUp, plan_export
from engramscope.wiki.pages.write_up import write_ups_in
from engramscope.wiki.scope import NOT_NODES
from engramscope.wiki.vault import read_vault
from engramscope.workspace.contents import row_of
from engramscope.workspace.large import TO_ENTITIES
from engramscope.workspace.model_scan.answers import joined, stored_findings
from engramscope.workspace.workspace import Workspace

_MOST_QUOTED = 100
_MARKS_OF_A_SUCCESSOR = ("merged_from_ids", "split_from")


def chosen_rows(rated: RatedGraph, ids: Sequence[str], depth: int, filters: Filters) -> Rows:
    """Returns the named nodes and their neighbours that pass the filters or, with no ids, all that pass."""
    if filters.source is not None:
        # A mistyped id must not pass for a source on which nothing rests.
        row_of(rated, filters.source)
    passing, near = filters.mask(rated), rated.graph.touching()
    if not ids:
        return np.flatnonzero(near.reach(np.flatnonzero(passing), depth))
    named = [row_of(rated, key) for key in ids]
    return np.flatnonzero(near.reach(named, depth) & passing | rated.graph.mask(named))


def plan_vault(
    workspace: Workspace,
    rated: RatedGraph,
    rows: Rows,
    vault: Path,
    options: ExportOptions,
    *,
    positions: NDArray[np.float32] | None = None,
    write_up: WriteUp | None = None,
    progress: Progress = silent,
) -> ExportPlan:
    return plan_export(
        rated,
        rows,
        StoreArchive(workspace, rated),
        vault,
        options,
        positions=positions,
        write_up=write_up,
        progress=progress,
        address=workspace.store.address,
    )


class StoreArchive:
    def __init__(self, workspace: Workspace, rated: RatedGraph) -> None:
        self._workspace, self._rated = workspace, rated
        self._graph, self.former_texts = rated.graph, workspace.former_texts
        self._nodes: dict[str, Node] = {}

    def nodes(self, keys: Sequence[str]) -> Mapping[str, Node]:
        if unread := [key for key in keys if key not in self._nodes]:
            self._nodes |= self._workspace.nodes(unread)
        return {key: self._nodes[key] for key in keys if key in self._nodes}

    def contradictions(self, keys: Sequence[str]) -> Sequence[Link]:
        return self._workspace.links(keys, LinkType.CONTRADICTS)

    def history(self, keys: Sequence[str]) -> Mapping[str, Sequence[HistoryLine]]:
        lines = defaultdict(list)
        for entry in self._workspace.journal(keys).entries:
            changes = self._workspace.changes(entry)
            about = changes.keys if len(changes.keys) <= _MOST_QUOTED else ()
            line = HistoryLine(epoch(entry.at), entry.author, entry.summary, entry.reason, keys=about)
            former = {change.key: text for change in changes.nodes if (text := _former_text(change))}
            for key in changes.keys:
                lines[key].append(replace(line, former_text=former[key]) if key in former else line)
        return lines

    def findings(self, scanned: list[Finding], among: Mask) -> list[Finding]:
        by_rules = scanned + Junk().find(UnderReview(self._rated), among)
        return joined(stored_findings(self._workspace.store.address, self._graph), by_rules)

    def successors(self, keys: Sequence[str]) -> Mapping[str, Successor]:
        if not keys:
            return {}
        # EngraMCP's own merges are known only from the survivor; ours are in the journal as well.
        found = _successors(self.nodes(self._graph.keys(self._graph.is_a(Family.ENTITY))).values())
        journal = self._workspace.journal(keys)
        for entry in journal.entries:
            if entry.step == entry.sequence and not journal.is_undone(entry):
                written = self._workspace.changes(entry).nodes
                found |= _successors(Node(change.key, frozenset(), change.after or {}) for change in written)
        return {key: found[key] for key in keys if key in found}


def _former_text(change: NodeChange) -> str:
    before = change.before or {}
    return change.node.text if change.after is None else as_text(before.get("content") or before.get("name"))


def _successors(entities: Iterable[Node]) -> dict[str, Successor]:
    found, parts = {}, defaultdict(list)
    for entity in sorted(entities, key=lambda entity: entity.key):
        for old in as_list(entity.properties.get("merged_from_ids")):
            found[str(old)] = Successor("merged", (entity.key,))
        if whole := entity.properties.get("split_from"):
            parts[str(whole)].append(entity.key)
    return found | {whole: Successor("split", tuple(new)) for whole, new in parts.items()}


def plan_from_part(
    workspace: Workspace,
    keys: Collection[str],
    depth: int,
    vault: Path,
    options: ExportOptions,
    progress: Progress,
    write_up: WriteUp | None = None,
) -> ExportPlan:
    """Plans an export from the needed part of a large database. The pages equal those made from all of it."""
    rated = read_for_export(workspace, keys, depth, vault, progress, by_subject=options.by_subject)
    rows = np.flatnonzero(rated.graph.touching().reach(rated.graph.rows_of(keys), depth))
    return plan_vault(workspace, rated, rows, vault, options, write_up=write_up, progress=progress)


def read_for_export(
    workspace: Workspace,
    keys: Collection[str],
    depth: int,
    vault: Path,
    progress: Progress,
    *,
    by_subject: bool = False,
) -> RatedGraph:
    """Reads all that the pages need, with no cap, since a page lists or counts every neighbour."""
    found = read_vault(vault, progress)
    cited = [citation.key for write_up in write_ups_in(found).values() for citation in write_up.citations]
    in_vault = [key for key in dict.fromkeys([*found.pages_by_id(), *cited]) if not key.startswith(NOT_NODES)]
    with workspace.store.reading() as reader:
        chosen = frontier = subgraph.handles_of(reader, keys)
        for _ in range(depth):
            progress("Reading the neighbours", None)
            frontier = set(subgraph.neighbours(reader, frontier)) - chosen
            chosen = chosen | frontier
        paged = subgraph.reach(
            reader, chosen | _nodes_to_refresh(reader, in_vault), subgraph.DOWNWARDS, progress
        )
        if by_subject:
            paged = list({*paged, *subgraph.step(reader, paged, TO_ENTITIES)})
        near = subgraph.neighbours(reader, paged)
        withheld = reader.having("withheld_content")
        disputes = reader.link_tables(LinkType.CONTRADICTS.spellings)
        sides = {side for table in disputes for side in (*table.starts, *table.ends)}
        mentioned = {
            # A dispute's suggested winner goes by how its sources fared in every other dispute.
            *sides,
            *near,
            # A subject's page and a dispute's name the subjects of the claims that they hold.
            *subgraph.step(reader, {*near, *sides}, TO_ENTITIES),
            # A reason or a note on any page may quote these. Their subjects tell them from other claims.
            *withheld,
            *reader.neighbours(withheld, "out", [type_.name for type_ in SUBJECT_LINKS]),
            *subgraph.reach(reader, paged, subgraph.TO_CONCLUSIONS, progress),
        }
        return RatedGraph.of(subgraph.read_part(reader, mentioned, progress=progress).graph())


def _nodes_to_refresh(reader: MemoryReader, in_vault: list[str]) -> set[Handle]:
    """Finds the nodes that already have pages and, if some are gone, their possible successors."""
    found = subgraph.handles_of(reader, in_vault)
    if len(found) != len(in_vault):
        found.update(handle for name in _MARKS_OF_A_SUCCESSOR for handle in reader.having(name))
    return found
