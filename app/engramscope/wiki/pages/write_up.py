"""A model's write-up. Its words stay as drafted; its citations show each claim as it stands now."""

from collections import defaultdict
from collections.abc import Container
from dataclasses import replace

import numpy as np

from engramscope.memory.columns import Mask
from engramscope.memory.errors import UserError
from engramscope.memory.graph import Graph
from engramscope.memory.quotations import PLACEHOLDER
from engramscope.memory.vocabulary import Status
from engramscope.memory.wording import counted
from engramscope.wiki.contract import PageType
from engramscope.wiki.markdown import as_title, blocks, bullets, callout, flat, inert, section
from engramscope.wiki.pages.draft import PageDraft, tags
from engramscope.wiki.pages.site import Site
from engramscope.wiki.scope import WRITE_UP_PREFIX
from engramscope.wiki.write_up import (
    CitableClaim,
    Citation,
    CitedParagraph,
    WriteUp,
    WriteUpMaterial,
    head_mark,
    marked_text,
)

MOST_CLAIMS = 1000


def write_up_title(page_id: str) -> str:
    return as_title(f"{page_id.removeprefix(WRITE_UP_PREFIX)} write-up")


def write_up_page(site: Site, page_id: str, write_up: WriteUp, *, is_edited: bool = False) -> PageDraft:
    disputed, write_up = open_rivals(site.graph), _redacted(site, write_up)
    is_outdated = any(_fate(site, citation) for citation in write_up.citations)
    body = blocks(
        callout(
            "warning",
            "Written by a language model",
            f"{inert(write_up.model)} drafted this from {_coverage(write_up)}. "
            "It can misstate what it cites, so check each paragraph against the claims below it.",
        ),
        head_mark(write_up),
        # The user's words are read back with the model's, and must not pass for what an export wrote.
        "*This page has been edited since.*" if is_edited else "",
        f"**Topics:** {' · '.join(map(inert, write_up.topics))}" if write_up.topics else "",
        section("Summary", *(_cited(site, item, disputed, is_summary=True) for item in write_up.summary)),
        section("In detail", *(_cited(site, item, disputed) for item in write_up.paragraphs)),
    )
    rows = site.graph.rows_of(citation.key for citation in write_up.citations).tolist()
    sources = {source for row in rows for source in site.sources_of(row) if not site.withdrawn[source]}
    status = "outdated" if is_outdated else None
    return PageDraft(
        page_id,
        PageType.SYNTHESIS,
        write_up_title(page_id),
        site.source_links(sources),
        {
            "kind": "Write-up",
            "written_by": "language model",
            "model": as_title(write_up.model),
            "status": status,
            "tags": tags("write-up", status),
        },
        body,
    )


def _redacted(site: Site, write_up: WriteUp) -> WriteUp:
    """A paragraph says in other words what it cites, so one that cites withheld text goes whole."""

    def redacted(paragraph: CitedParagraph) -> CitedParagraph:
        cited = site.graph.rows_of(citation.key for citation in paragraph.citations)
        gives_away = site.redaction.altered[cited].any()
        return replace(paragraph, text=PLACEHOLDER if gives_away else site.remark(paragraph.text))

    return replace(
        write_up,
        topics=tuple(map(site.remark, write_up.topics)),
        summary=tuple(map(redacted, write_up.summary)),
        paragraphs=tuple(map(redacted, write_up.paragraphs)),
    )


def _coverage(write_up: WriteUp) -> str:
    claims = f"{counted(write_up.claims_total, 'claim')} that the export then held"
    part = f"{write_up.claims_read:,} of " if write_up.claims_read < write_up.claims_total else ""
    order = ", taking the best rated first" if part else ""
    parts = f", read in {len(write_up.summary)} separate parts" if len(write_up.summary) > 1 else ""
    return f"{part}the {claims}{order}{parts}"


def _cited(
    site: Site, paragraph: CitedParagraph, disputed: Container[int], *, is_summary: bool = False
) -> str:
    fate = next(filter(None, (_fate(site, citation) for citation in paragraph.citations)), "")
    warning = f"The next paragraph cites a claim that has since been {fate}. Do not rely on it."
    return blocks(
        callout("danger", "Out of date", warning) if fate else "",
        marked_text(paragraph, is_summary=is_summary),
        bullets(_entry(site, citation, disputed) for citation in paragraph.citations),
    )


def _fate(site: Site, citation: Citation) -> str:
    """Says what has become of a cited claim. It is empty while the claim stands as the model read it."""
    row = site.graph.rows.get(citation.key)
    if row is None:
        return "removed"
    if site.graph.retired[row]:
        return site.graph.standing(row)
    return "" if citation == citation_of(site.graph, row) else "reworded"


def _entry(site: Site, citation: Citation, disputed: Container[int]) -> str:
    row = site.graph.rows.get(citation.key)
    if row is None:
        return f"{site.link(citation.key) or 'A claim'} (**removed**)"
    # An agent may record a contradiction without changing either side's status.
    is_unmarked = row in disputed and site.graph.status(row) is Status.ACTIVE
    return f"{site.entry(row)} (*contested*)" if is_unmarked else site.entry(row)


def material_of(site: Site, obstacle: str) -> WriteUpMaterial:
    """Lists the claims of an export that a model may read and cite."""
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
    rivals = defaultdict[int, set[int]](set)
    for start, end in graph.pairs(graph.open_contradictions):
        rivals[start].add(end)
        rivals[end].add(start)
    return rivals


def _citable(site: Site) -> Mask:
    return site.scope.exported & site.graph.beliefs & ~site.redaction.altered
