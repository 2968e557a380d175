"""Composes an entity's dossier, which lists each claim about it once, latest first, as the window does."""

from collections import Counter

from engramscope.analysis.dossiers import (
    FINDING_TITLES,
    SUPERSEDED,
    Dossier,
    dossier,
    kind_word,
    show_moment,
)
from engramscope.memory.mint import given_type
from engramscope.memory.times import day_of
from engramscope.memory.values import as_list
from engramscope.memory.vocabulary import ENTITY_LINKS, LinkType
from engramscope.memory.wording import counted, listed
from engramscope.wiki.contract import PageType
from engramscope.wiki.markdown import and_more, as_title, blocks, bullets, inert, section
from engramscope.wiki.pages.comparison import dispute_links
from engramscope.wiki.pages.sections import connections, facts, labelled, notes_and_history, troubles
from engramscope.wiki.pages.site import (
    HOLDS_CLAIMS,
    MOST_LINKED,
    MOST_SCANNED,
    PageDraft,
    Site,
    node_title,
    tags,
)

_MOST_CLAIMS = 2000
_MOST_IN_A_FINDING = 4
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
    kind, merged = kind_word(graph.kind(row)), len(as_list(get("merged_from_ids")))
    found = dossier(graph, row)
    claims = found.claims.tolist()
    cited = Counter(source for claim in claims for source in site.own_sources(claim))
    sources = sorted(site.best_first(cited), key=lambda source: -cited[source])
    chief = [link for source in sources if (link := site.link(site.keys[source]))][:_CHIEF_SOURCES]
    is_holder = site.scope.holders[row] and any(
        not site.paged[claim] and (site.scope.exported[claim] or not site.withdrawn[claim])
        for claim in claims
    )
    # A source that stands behind every claim, and alone, is named once for the whole page.
    has_one_source = list(cited.values()) == [len(claims)]
    body = blocks(
        facts(
            f"**{inert(graph.text(row)) or title}**",
            f"{kind} ({inert(_TYPE_WORDS.get(type_, type_))})" if type_ else kind,
            labelled("also known as", listed(aliases)),
            labelled("reference", site.remark(get("ref"))),
            f"merged with {counted(merged, 'duplicate')}" if merged else "",
        ),
        f"{found.summary}.{troubles(site, claims)}",
        section("Open disputes", _open_disputes(site, claims)),
        *(
            _claims(site, found, heading, in_full=is_holder, with_sources=not has_one_source)
            for heading in found.sections
        ),
        section("Findings", _findings(site, claims)),
        connections(site, row, _OWN_SECTIONS),
        notes_and_history(site, row, claims),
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
            "tags": tags("entity", HOLDS_CLAIMS if is_holder else None),
        },
        body,
    )


def _open_disputes(site: Site, claims: list[int]) -> str:
    page_ids = dict.fromkeys(site.dispute_of[claim] for claim in claims if claim in site.dispute_of)
    return dispute_links(site, [key for key in page_ids if site.scope.disputes[key].is_open])


def _claims(site: Site, found: Dossier, heading: str, *, in_full: bool, with_sources: bool) -> str:
    concerning = set(site.linked(found.entity, LinkType.CONCERNS, outgoing=False))
    # Where all the claims have the same day, the summary gives it.
    is_dated = not in_full or len({show_moment(site.graph, claim) for claim in found.claims.tolist()}) > 1

    def line(claim: int) -> str:
        day = show_moment(site.graph, claim) if is_dated else ""
        role = "" if claim in concerning else found.role(claim)
        remark = site.successor(claim) if heading == SUPERSEDED else ""
        context = []
        if in_full and not site.paged[claim]:
            entry = site.with_standing(claim, site.quote(claim, inert(site.graph.text(claim))))
            context = [
                _dispute(site, claim),
                _other_subjects(site, claim, found.entity),
                _sourcing(site, claim) if with_sources else "",
            ]
        else:
            entry = site.entry(claim)
        parts = [f"{day}: {entry}" if day else entry, role, remark and f"by {remark}", *context]
        return " — ".join(filter(None, parts))

    rows = found.sections[heading][::-1].tolist()
    return section(heading, site.listing(rows, line, most=None if in_full else _MOST_CLAIMS))


def _dispute(site: Site, claim: int) -> str:
    """Links to the claim's dispute, which explains the lowered rating of a claim that has no page."""
    page_id = site.dispute_of.get(claim)
    if page_id is None:
        return ""
    return site.link(page_id, "open dispute" if site.scope.disputes[page_id].is_open else "closed dispute")


def _other_subjects(site: Site, claim: int, entity: int) -> str:
    others = [row for row in site.subjects_of([claim]) if row != entity]
    return f"see {', '.join(map(site.mention, others))}" if others else ""


def _sourcing(site: Site, claim: int) -> str:
    sources = site.best_first(site.sources_of(claim))
    return f"from {', '.join(map(site.entry, sources))}" if sources else "*unsourced*"


def _dated(site: Site, claim: int) -> str:
    day = show_moment(site.graph, claim)
    return f"{site.mention(claim)} ({day})" if day else site.mention(claim)


def _findings(site: Site, claims: list[int]) -> str:
    if site.findings is None:
        return f"Not sought, since the exported dossiers hold more than {MOST_SCANNED:,} claims."
    kinds = list(FINDING_TITLES)
    found = sorted(
        {finding for claim in claims for finding in site.findings.get(claim, ())},
        key=lambda finding: (kinds.index(finding.kind), -finding.score, finding.ids),
    )
    lines = []
    for finding in found[:MOST_LINKED]:
        named = [_dated(site, site.graph.rows[key]) for key in finding.ids[:_MOST_IN_A_FINDING]]
        rest = len(finding.ids) - len(named)
        line = f"{FINDING_TITLES[finding.kind]}: {' · '.join(named)}" + (
            f" and {rest:,} more" if rest else ""
        )
        lines.append(f"{line} (found by {inert(finding.found_by)})" if finding.found_by else line)
    return blocks(
        "These are suggestions: some are false, and other faults are missed." if found else "",
        bullets(lines),
        and_more(len(found) - len(lines)),
    )
