"""The dossier of an agent or artifact: each claim about it once, in time order, as in the window."""

import math
from collections import Counter

from engramscope.analysis.dossiers import SUPERSEDED, Dossier, dossier, kind_word
from engramscope.memory.mint import given_type
from engramscope.memory.values import as_list
from engramscope.memory.vocabulary import ENTITY_LINKS, LinkType
from engramscope.memory.wording import counted, listed
from engramscope.wiki.contract import PageType
from engramscope.wiki.markdown import as_title, blocks, bullets, day_of, inert, section, show_day
from engramscope.wiki.pages.comparison import dispute_title
from engramscope.wiki.pages.draft import PageDraft, tags
from engramscope.wiki.pages.sections import connections, facts, labelled, record, troubles
from engramscope.wiki.pages.site import MOST_LINKED, Site, node_title

_MOST_CLAIMS = 2000
_CHIEF_SOURCES = 3
"""Obsidian shows the properties first, so a long `sources` would push the claims off the screen."""
_OWN_SECTIONS = frozenset((type_, type_ is LinkType.PARTICIPATED_IN) for type_ in ENTITY_LINKS)
_TYPE_WORDS = {"ai_agent": "AI agent", "physical_object": "physical object"}


def entity_page(site: Site, row: int) -> PageDraft:
    graph, get = site.graph, site.stored(row).get
    title, type_ = node_title(graph.text(row)), given_type(site.stored(row))
    aliases = [
        alias for alias in dict.fromkeys(map(as_title, graph.nodes.aliases[row])) if alias and alias != title
    ]
    merged = len(as_list(get("merged_from_ids")))
    found = dossier(graph, row)
    claims = found.claims.tolist()
    cited = Counter(source for claim in claims for source in site.own_sources(claim))
    sources = sorted(cited, key=lambda source: (-cited[source], site.keys[source]))
    chief = [link for source in sources if (link := site.link(site.keys[source]))][:_CHIEF_SOURCES]
    body = blocks(
        facts(
            f"**{inert(graph.text(row)) or title}**",
            f"{graph.kind(row)} ({inert(_TYPE_WORDS.get(type_, type_))})"
            if type_
            else kind_word(graph.kind(row)),
            labelled("also known as", listed(aliases)),
            labelled("reference", site.remark(get("ref"))),
            f"merged with {counted(merged, 'duplicate')}" if merged else "",
        ),
        f"{found.summary}.{troubles(site, claims)}",
        section("Open disputes", _open_disputes(site, claims)),
        *(_claims(site, found, heading) for heading in found.sections),
        connections(site, row, _OWN_SECTIONS),
        record(site, row, claims),
        section(
            "Sources",
            site.listing(sources, lambda source: f"{site.entry(source)}: {counted(cited[source], 'claim')}"),
        ),
    )
    return PageDraft(
        site.keys[row],
        PageType.ENTITY,
        title,
        chief,
        {
            "kind": str(graph.kind(row)),
            "aliases": aliases,
            "learned": day_of(graph.nodes.learned[row]),
            "tags": tags("entity"),
        },
        body,
    )


def _open_disputes(site: Site, claims: list[int]) -> str:
    page_ids = dict.fromkeys(site.dispute_of[claim] for claim in claims if claim in site.dispute_of)
    disputes = [(key, site.scope.disputes[key]) for key in page_ids if site.scope.disputes[key].is_open]
    return bullets(
        site.titled_link(key, dispute_title(site.graph, each)) for key, each in disputes[:MOST_LINKED]
    )


def _claims(site: Site, found: Dossier, heading: str) -> str:
    concerning = set(site.linked(found.entity, LinkType.CONCERNS, outgoing=False))

    def line(claim: int) -> str:
        day, role = _day(site, claim), "" if claim in concerning else found.role(claim)
        remark = site.successor(claim) if heading == SUPERSEDED else ""
        entry = f"{day}: {site.entry(claim)}" if day else site.entry(claim)
        return " — ".join(filter(None, [entry, role, remark and f"by {remark}"]))

    return section(heading, site.listing(found.sections[heading].tolist(), line, most=_MOST_CLAIMS))


def _day(site: Site, claim: int) -> str:
    nodes = site.graph.nodes
    if math.isnan(nodes.occurred[claim]):
        return show_day(nodes.learned[claim])
    # Only for a claim with a page is it known how exact the date is.
    precision = site.stored(claim).get("temporal_precision") if site.paged[claim] else "approximate"
    return show_day(nodes.occurred[claim], precision)
