"""Composes the page of a claim or a derived node: what it says, how far to trust it, and why."""

import re

from engramscope.analysis.reasons import rating_reasons
from engramscope.memory.cells import own_cells
from engramscope.memory.secrets import masked_value
from engramscope.memory.times import day_of, epoch, show_day
from engramscope.memory.vocabulary import Family, Kind, LinkType
from engramscope.wiki.contract import PageType
from engramscope.wiki.markdown import and_more, as_title, blocks, bullets, inert, quotation, section
from engramscope.wiki.pages.sections import (
    connections,
    facts,
    labelled,
    notes_and_history,
    source_chains,
    status_callout,
    verdict,
)
from engramscope.wiki.pages.site import MOST_PLAIN, PageDraft, Site, node_title, tags

_OWN_SECTIONS = frozenset(
    [
        (LinkType.SOURCED_FROM, True),
        (LinkType.DERIVED_FROM, True),
        (LinkType.CONTRADICTS, True),
        (LinkType.CONTRADICTS, False),
    ]
)
_FAMILY_TAGS = {Family.CLAIM: "claim", Family.DERIVED: "derived"}


def claim_page(site: Site, row: int) -> PageDraft:
    graph, rating = site.graph, site.rated.rating(row)
    kind, status, sources = graph.kind(row), graph.standing(row), site.sources_of(row)
    cells = _cells(site, row)
    rivals = {far for way in (True, False) for far in site.linked(row, LinkType.CONTRADICTS, outgoing=way)}
    named = [*rivals, *sources]
    if kind.depth and (worst := site.base(row).worst_source) is not None:
        named.append(worst)
    reasons = site.quoting(bullets(map(inert, rating_reasons(site.rated, row))), named)
    body = blocks(
        status_callout(site, row),
        quotation(graph.text(row)),
        _facts(site, row, kind),
        facts(*(labelled(f"*{inert(heading)}*", cell) for heading, cell in cells.items())),
        section(f"Rated {rating}: {rating.words}", reasons) if rating else "",
        _evidence(site, row, sources),
        _contradictions(site, row, site.best_first(rivals)),
        connections(site, row, _OWN_SECTIONS),
        notes_and_history(site, row),
    )
    return PageDraft(
        site.keys[row],
        PageType.CONCEPT,
        node_title(graph.text(row)),
        site.source_links(sources),
        {
            "kind": str(kind),
            "rating": str(rating) if rating else None,
            "status": status,
            "occurred": day_of(graph.nodes.occurred[row]),
            "learned": day_of(graph.nodes.learned[row]),
            "valid_until": day_of(graph.nodes.valid_until[row]),
            **{_property_name(heading): as_title(cell) for heading, cell in cells.items()},
            "tags": tags(
                _FAMILY_TAGS.get(kind.family, "other"),
                status,
                f"credibility-{rating.credibility}" if rating else None,
            ),
        },
        body,
    )


def _cells(site: Site, row: int) -> dict[str, str]:
    """Returns the user's own columns, or none for a withheld claim, since they may paraphrase it."""
    if site.redaction.withheld[row]:
        return {}
    cells = own_cells(site.stored(row))
    return {heading: site.remark(masked_value(heading, cell), row) for heading, cell in cells.items()}


def _property_name(heading: str) -> str:
    """The prefix keeps a column called `status` or `tags` from being taken for that property."""
    return "column_" + re.sub(r"\W+", "_", heading.lower()).strip("_")


def _facts(site: Site, row: int, kind: Kind) -> str:
    nodes, get = site.graph.nodes, site.stored(row).get
    precision = nodes.precision[row]
    occurred = show_day(nodes.occurred[row], precision)
    until = show_day(epoch(get("occurred_until")), precision)
    if occurred and until and until != occurred:
        occurred += f" to {until}"
    return facts(
        "Record of an unknown kind" if kind is Kind.UNKNOWN else str(kind),
        labelled("observed" if kind is Kind.OBSERVATION else "happened", occurred),
        labelled("derived" if kind.depth else "learned", show_day(nodes.learned[row])),
        "forgotten" if nodes.forgotten[row] else "",
    )


def _evidence(site: Site, row: int, sources: list[int]) -> str:
    below = site.linked(row, LinkType.DERIVED_FROM)
    if not below:
        return section("Evidence", source_chains(site, sources))
    return section(
        "Evidence",
        section("Derived from", site.listing(site.best_first(below)), level=3),
        section("Sources underneath", source_chains(site, sources, site.base(row).sources), level=3),
    )


def _contradictions(site: Site, row: int, rivals: list[int]) -> str:
    if not rivals:
        return ""
    comparison = site.link(site.dispute_of.get(row, ""), "the sides compared")
    return section(
        "Contradictions",
        bullets(f"{site.entry(rival)} — {verdict(site, row, rival)}" for rival in rivals[:MOST_PLAIN]),
        and_more(len(rivals) - MOST_PLAIN),
        comparison and f"See {comparison}.",
    )
