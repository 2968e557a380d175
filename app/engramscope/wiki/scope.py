"""Decides which nodes and disputes get a page."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

import numpy as np

from engramscope.analysis.disputes import Dispute, all_disputes
from engramscope.analysis.dossiers import subject_links
from engramscope.analysis.provenance import grounds
from engramscope.memory.columns import Mask, Rows
from engramscope.memory.errors import UserError
from engramscope.memory.graph import Graph
from engramscope.memory.vocabulary import Family, LinkType
from engramscope.wiki.page_file import digest
from engramscope.wiki.request import Archive, ExportOptions, Successor

DISPUTE_PREFIX, EXPORT_PREFIX = "engramscope:dispute:", "engramscope:export:"
WRITE_UP_PREFIX = "engramscope:write-up:"
NOT_NODES = (DISPUTE_PREFIX, EXPORT_PREFIX, WRITE_UP_PREFIX)


@dataclass(frozen=True)
class PageScope:
    exported: Mask
    """These nodes are in this export, so its entry page and canvas show them."""
    paged: Mask
    """These nodes have their pages written, whether they are from this export or an earlier one."""
    with_subject: Mask
    """These exported claims are written on their subjects' pages, and get no new page of their own."""
    holders: Mask
    """The pages of these subjects hold their claims in full."""
    left_out: int
    """This many of the chosen nodes are not exported, because they are retracted or withheld."""
    disputes: dict[str, Dispute]
    successors: Mapping[str, Successor]
    """This says, by page id, what replaced each node that was merged or split."""


def find_scope(
    graph: Graph,
    chosen: Rows,
    in_vault: Collection[str],
    earlier_holders: Collection[str],
    archive: Archive,
    options: ExportOptions,
) -> PageScope:
    picked = graph.mask(chosen)
    if not picked.any():
        raise UserError("There is nothing to export; select something.")
    allowed = np.ones(len(graph), bool) if options.retracted else ~graph.withdrawn & ~graph.nodes.withheld
    exported = picked & allowed
    # The walk stops at what is left out, so that a retracted claim does not bring its sources along.
    if options.provenance:
        exported = grounds(graph).reach(np.flatnonzero(exported), among=allowed)
    if options.contradictions:
        exported = graph.touching(LinkType.CONTRADICTS).reach(np.flatnonzero(exported)) & allowed
    if options.contradictions and options.provenance:
        exported = grounds(graph).reach(np.flatnonzero(exported), among=allowed)
    holders, with_subject = graph.mask(graph.rows_of(earlier_holders)), graph.mask([])
    if options.by_subject:
        about, claims = subject_links(graph), exported & graph.is_a(Family.CLAIM)
        subjects = (exported | about.reach(np.flatnonzero(claims), 1)) & graph.is_a(Family.ENTITY) & allowed
        with_subject = claims & about.reach(np.flatnonzero(subjects), 1)
        exported, holders = exported | subjects, holders | subjects

    gone = [key for key in in_vault if key not in graph.rows and not key.startswith(NOT_NODES)]
    successors = _successors(graph, gone, archive)
    heirs = [key for successor in successors.values() for key in successor.keys]
    paged = exported & ~with_subject | graph.mask(graph.rows_of([*in_vault, *heirs]))
    written = paged | exported
    if not (picked & written).any():
        raise UserError(
            "Everything selected is retracted; include retracted claims, or select something else."
        )
    disputes = {}
    for dispute in all_disputes(graph):
        sides, page_id = list(dispute.claims), dispute_id(graph, dispute)
        if (
            page_id in in_vault
            or written[sides].sum() > 1
            or (options.contradictions and exported[sides].any())
        ):
            disputes[page_id] = dispute
    return PageScope(
        exported, paged, with_subject, holders, int((picked & ~allowed).sum()), disputes, successors
    )


def dispute_id(graph: Graph, dispute: Dispute) -> str:
    return DISPUTE_PREFIX + digest("\n".join(graph.keys(dispute.claims)), 16)


def _successors(graph: Graph, gone: list[str], archive: Archive) -> dict[str, Successor]:
    """Finds the existing nodes that replaced each missing one, through any number of merges and splits."""
    known: dict[str, Successor] = {}
    asked, waiting = set(gone), gone
    while waiting:
        found = archive.successors(waiting)
        known.update(found)
        waiting = sorted(
            {key for step in found.values() for key in step.keys if key not in graph.rows} - asked
        )
        asked.update(waiting)
    return {key: Successor(known[key].how, _heirs(graph, key, known)) for key in gone if key in known}


def _heirs(graph: Graph, key: str, known: Mapping[str, Successor]) -> tuple[str, ...]:
    line = [key]
    for ancestor in line:
        if ancestor in known:
            line += [heir for heir in known[ancestor].keys if heir not in line]
    return tuple(heir for heir in line if heir in graph.rows)
