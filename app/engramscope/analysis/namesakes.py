"""Splits one entity's claims into groups that keep different company, as the claims of namesakes do.

A claim's company is the other entities that it is about, and those that its sources mostly speak of. The
commonest companion starts a group, and each next one joins the group that holds most of its claims, or
starts another. Unlike connected components, this is not undone by one claim that bridges two groups.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
import scipy  # It loads `sparse` on first use, so a launch does not wait for that.

from engramscope.analysis.dossiers import claims_about, subject_links
from engramscope.memory.adjacency import Adjacency
from engramscope.memory.columns import Rows
from engramscope.memory.graph import Graph
from engramscope.memory.vocabulary import LinkType
from engramscope.memory.wording import listed, one_line

LEAST_IN_A_GROUP, _LEAST_GROUPED = 10, 0.8
"""Groups are taken for namesakes only where sizeable ones hold most of the claims."""
_NEARLY_ALL = 0.9
"""A companion or source that has more than this share of the claims does not tell them apart."""
_MAIN_SHARE = 0.2
"""A subject is a source's company if it has this share of the source's mentions of other subjects."""
_SMALLEST_GROUP, _SMALLEST_SHARE = 2, 0.03
_MOST_SHARED = 0.25
"""Two groups are joined when this share of the smaller comes from the sources of the larger."""
_NO_GROUP = -1


class ClaimGroup(NamedTuple):
    companion: int
    """The companion is the entity that most sets the group apart."""
    claims: Rows


def proposed_groups(graph: Graph, entity: int) -> list[ClaimGroup]:
    """Groups the entity's claims, largest group first, or returns [] if they do not divide.

    Some claims may be in no group.
    """
    claims = claims_about(graph, entity)
    sourcing = _matrix(graph.outgoing(LinkType.SOURCED_FROM), claims)
    sources = np.flatnonzero(_useful_counts(sourcing, 1))
    sourcing = sourcing[:, sources]
    company = _matrix(subject_links(graph), claims) + sourcing @ _main_subjects(graph, sources, entity)
    groups = _by_companion(company, max(_SMALLEST_GROUP, _SMALLEST_SHARE * len(claims)))
    _join_by_source(groups, sourcing)
    found = [ClaimGroup(each, claims[groups == each]) for each in set(groups.tolist()) - {_NO_GROUP}]
    found.sort(key=lambda group: (-len(group.claims), graph.text(group.companion)))
    return found if len(found) > 1 else []


def namesakes(graph: Graph, entity: int) -> list[ClaimGroup]:
    """Returns the entity's groups of claims if they are distinct enough to report unasked, or else []."""
    groups = [group for group in proposed_groups(graph, entity) if len(group.claims) >= LEAST_IN_A_GROUP]
    grouped = sum(len(group.claims) for group in groups)
    return groups if len(groups) > 1 and grouped >= _LEAST_GROUPED * len(claims_about(graph, entity)) else []


def company_in_words(graph: Graph, groups: list[ClaimGroup]) -> str:
    company = listed([f"{one_line(graph.text(each), 30)} ({len(claims):,})" for each, claims in groups[:5]])
    return f"This may be {len(groups)} subjects with one name. Its claims keep separate company: {company}."


def _matrix(links: Adjacency, rows: Rows) -> scipy.sparse.csr_array:
    """Builds a sparse matrix with one line for each of `rows`, which is 1 at that node's neighbours."""
    near, far = links.pairs(rows)
    return scipy.sparse.csr_array((np.ones(len(near)), (near, far)), (len(rows), len(links.degree))).sign()


def _useful_counts(matrix: scipy.sparse.csr_array, least: float) -> np.ndarray:
    """Counts the claims in each column, but gives 0 for fewer than `least` and for nearly all."""
    counts = matrix.sign().sum(axis=0)
    return np.where((counts >= least) & (counts <= _NEARLY_ALL * matrix.shape[0]), counts, 0)


def _main_subjects(graph: Graph, sources: Rows, entity: int) -> scipy.sparse.csr_array:
    said = graph.incoming(LinkType.SOURCED_FROM)
    claims = said.step(sources)
    counts = (_matrix(said, sources)[:, claims] @ _matrix(subject_links(graph), claims)).tocoo()
    shares = np.where(counts.col == entity, 0, counts.data)
    totals = np.bincount(counts.row, shares, len(sources))
    is_main = (shares > 0) & (shares >= _MAIN_SHARE * totals[counts.row])
    return scipy.sparse.csr_array((shares[is_main], (counts.row[is_main], counts.col[is_main])), counts.shape)


def _by_companion(company: scipy.sparse.csr_array, least: float) -> Rows:
    """Returns each claim's group, which goes by the row of the companion that started it."""
    groups = np.full(company.shape[0], _NO_GROUP)
    sizes, columns = _useful_counts(company, least), company.tocsc()
    for companion in np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes)].tolist():
        claims = columns.indices[columns.indptr[companion] : columns.indptr[companion + 1]]
        free = claims[groups[claims] == _NO_GROUP]
        if 2 * len(free) <= len(claims):
            taken = groups[claims]
            groups[free] = np.bincount(taken[taken != _NO_GROUP]).argmax()
        elif len(free) >= least:
            groups[free] = companion
    return groups


def _join_by_source(groups: Rows, sourcing: scipy.sparse.csr_array) -> None:
    """Merges groups that share sources, as one person's topics do. Ungrouped claims follow their source."""
    names, sizes = np.unique(groups[groups != _NO_GROUP], return_counts=True)
    in_order = names[np.argsort(-sizes, kind="stable")].tolist()
    for place, larger in enumerate(in_order):
        shares_a_source = sourcing @ (sourcing.T @ (groups == larger)) > 0
        for smaller in in_order[place + 1 :]:
            members = groups == smaller
            if members.any() and shares_a_source[members].mean() >= _MOST_SHARED:
                groups[members] = larger
        groups[shares_a_source & (groups == _NO_GROUP)] = larger
