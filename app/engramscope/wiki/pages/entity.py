"""The dossier of an agent or artifact: what the memory holds about it, by rating and by time."""

import math

from engramscope.memory.rating import CREDIBILITY_WORDS
from engramscope.memory.values import as_list, as_text
from engramscope.memory.vocabulary import Family, LinkType
from engramscope.memory.wording import counted, listed
from engramscope.wiki.contract import PageType
from engramscope.wiki.markdown import as_title, blocks, day_of, inert, section, show_day
from engramscope.wiki.pages.draft import PageDraft, tags
from engramscope.wiki.pages.sections import connections, facts, labelled, record, troubles
from engramscope.wiki.pages.site import Site, node_title

_ROLES = {
    (LinkType.CONCERNS, False): "",
    (LinkType.DECIDED_BY, False): "its decision",
    (LinkType.OBSERVED_BY, False): "its observation",
    (LinkType.PARTICIPATED_IN, True): "took part",
    (LinkType.MENTIONS, False): "mentioned",
}
_TYPE_WORDS = {"ai_agent": "AI agent", "physical_object": "physical object"}


def entity_page(site: Site, row: int) -> PageDraft:
    graph, get = site.graph, site.stored(row).get
    title, type_ = node_title(graph.text(row)), as_text(get("type"))
    aliases = [
        alias for alias in dict.fromkeys(map(as_title, graph.nodes.aliases[row])) if alias and alias != title
    ]
    merged = len(as_list(get("merged_from_ids")))
    roles = _roles(site, row)
    sources = site.sources_behind(list(roles))
    body = blocks(
        facts(
            f"**{inert(graph.text(row)) or title}**",
            str(graph.kind(row)) + (type_ and f" ({inert(_TYPE_WORDS.get(type_, type_))})"),
            labelled("also known as", listed(aliases)),
            labelled("reference", get("ref")),
            f"merged with {counted(merged, 'duplicate')}" if merged else "",
        ),
        _overview(site, list(roles), len(sources)),
        _by_rating(site, roles),
        _timeline(site, list(roles)),
        connections(site, row, _ROLES),
        record(site, row),
    )
    return PageDraft(
        site.keys[row],
        PageType.ENTITY,
        title,
        site.source_links(sources),
        {
            "kind": str(graph.kind(row)),
            "aliases": aliases,
            "learned": day_of(graph.nodes.learned[row]),
            "tags": tags("entity"),
        },
        body,
    )


def _roles(site: Site, row: int) -> dict[int, str]:
    """The claims about the entity, each with the part that the entity has in it."""
    roles: dict[int, str] = {}
    for (type_, outgoing), role in _ROLES.items():
        for claim in site.linked(row, type_, outgoing=outgoing):
            roles.setdefault(claim, role)
    return roles


def _overview(site: Site, claims: list[int], sources: int) -> str:
    if not claims:
        return "The memory holds no claim about it."
    basis = f"from {counted(sources, 'source')}" if sources else "with no source"
    return f"The memory holds {counted(len(claims), 'claim')} about it, {basis}.{troubles(site, claims)}"


def _by_rating(site: Site, roles: dict[int, str]) -> str:
    def line(claim: int) -> str:
        return site.entry(claim) + (roles[claim] and f" — {roles[claim]}")

    groups: dict[str, list[int]] = {}
    for claim in site.best_first(roles):
        is_rated = site.families[claim] in (Family.CLAIM, Family.DERIVED)
        heading = CREDIBILITY_WORDS[site.rated.ratings.digit[claim] - 1] if is_rated else "not rated"
        groups.setdefault("retracted" if site.withdrawn[claim] else heading, []).append(claim)
    parts = (section(words.capitalize(), site.listing(rows, line), level=3) for words, rows in groups.items())
    return section("Claims by rating", *parts)


def _timeline(site: Site, claims: list[int]) -> str:
    nodes = site.graph.nodes

    def moment(claim: int) -> float:
        return float(nodes.learned[claim] if math.isnan(nodes.occurred[claim]) else nodes.occurred[claim])

    def line(claim: int) -> str:
        if math.isnan(nodes.occurred[claim]):
            return f"{show_day(moment(claim))} (learned): {site.entry(claim)}"
        return f"{show_day(moment(claim), site.stored(claim).get('temporal_precision'))}: {site.entry(claim)}"

    # Only for claims with a page is it known how exact the date is.
    dated = [claim for claim in claims if site.paged[claim] and not math.isnan(moment(claim))]
    dated.sort(key=lambda claim: (moment(claim), site.keys[claim]))
    return section("Timeline", site.listing(dated, line))
