"""Which claims of an export a model may read and cite."""

from collections import defaultdict

import numpy as np

from engramscope.memory.columns import Mask
from engramscope.memory.errors import UserError
from engramscope.memory.graph import Graph
from engramscope.memory.vocabulary import Status
from engramscope.wiki.markdown import flat
from engramscope.wiki.pages.site import Site
from engramscope.wiki.write_up import CitableClaim, Citation, WriteUp, WriteUpMaterial

MOST_CLAIMS = 1000


def material_of(site: Site, obstacle: str) -> WriteUpMaterial:
    graph, citable = site.graph, _citable(site)
    rivals = open_rivals(graph)
    ordered: dict[int, None] = {}
    for row in site.best_first(np.flatnonzero(citable).tolist())[:MOST_CLAIMS]:
        if row not in ordered:
            ordered |= dict.fromkeys([row, *site.best_first(far for far in rivals[row] if citable[far])])
    claims = (
        CitableClaim(
            citation_of(graph, row),
            flat(graph.text(row)),
            site.rated.grade(row) or "",
            graph.status(row) is Status.CONTESTED or bool(rivals[row]),
            tuple(sorted(site.keys[far] for far in rivals[row] if citable[far])),
        )
        for row in list(ordered)[:MOST_CLAIMS]
    )
    return WriteUpMaterial(tuple(claims), int(citable.sum()), obstacle)


def refuse_bad_citations(site: Site, write_up: WriteUp) -> None:
    """The memory may have changed while the model was writing."""
    graph, citable = site.graph, _citable(site)
    if not write_up.summary or not all(item.citations for item in (*write_up.summary, *write_up.paragraphs)):
        raise UserError("Part of the write-up cites no claim; draft it again.")
    for citation in write_up.citations:
        row = graph.rows.get(citation.key)
        if row is None or not citable[row] or citation != citation_of(graph, row):
            raise UserError("The write-up cites a claim that has changed or left the export; draft it again.")


def citation_of(graph: Graph, row: int) -> Citation:
    return Citation.of(graph.key(row), graph.text(row))


def open_rivals(graph: Graph) -> defaultdict[int, set[int]]:
    rivals, links = defaultdict[int, set[int]](set), graph.open_contradictions
    for start, end in zip(graph.links.start[links].tolist(), graph.links.end[links].tolist(), strict=True):
        rivals[start].add(end)
        rivals[end].add(start)
    return rivals


def _citable(site: Site) -> Mask:
    return site.scope.exported & site.graph.beliefs & ~site.redaction.altered
