"""Composes the page of a source: how reliable it is, what it asserts and what it cites."""

from engramscope.memory.rating import RELIABILITY_WORDS
from engramscope.memory.times import day_of, show_day
from engramscope.memory.values import as_text
from engramscope.memory.vocabulary import LinkType
from engramscope.memory.wording import counted
from engramscope.wiki.contract import PageType
from engramscope.wiki.markdown import blocks, inert, quotation, section
from engramscope.wiki.pages.sections import (
    connections,
    facts,
    labelled,
    notes_and_history,
    source_chains,
    status_callout,
    troubles,
)
from engramscope.wiki.pages.site import PageDraft, Site, node_title, tags

_OWN_SECTIONS = frozenset([(LinkType.SOURCED_FROM, False), (LinkType.CITES, True), (LinkType.CITES, False)])


def source_page(site: Site, row: int) -> PageDraft:
    graph, get = site.graph, site.stored(row).get
    letter, status = site.rated.grade(row), graph.status(row)
    cited = site.linked(row, LinkType.CITES)
    citing = site.linked(row, LinkType.CITES, outgoing=False)
    reason = inert(site.remark(get("reliability_reason")))
    body = blocks(
        status_callout(site, row),
        quotation(graph.text(row)),
        facts(
            "Source" + labelled(" of type", as_text(get("type")).replace("_", " ")),
            labelled("reference", site.remark(get("ref"))),
            labelled("recorded by", get("agent_id")),
            labelled("learned", show_day(graph.nodes.learned[row])),
        ),
        f"**Rated {letter}: {RELIABILITY_WORDS[site.rated.ratings.letter[row] - 1]}.** {reason}".rstrip(),
        section("What it asserts", _assertions(site, row)),
        section("What it cites", source_chains(site, cited) if cited else "Nothing: it is a root."),
        section("Cited by", site.listing(site.best_first(citing))),
        connections(site, row, _OWN_SECTIONS),
        notes_and_history(site, row),
    )
    return PageDraft(
        site.keys[row],
        PageType.SOURCE,
        node_title(graph.text(row)),
        site.source_links(cited),
        {
            "kind": str(graph.kind(row)),
            "rating": letter,
            "status": status.word,
            "learned": day_of(graph.nodes.learned[row]),
            "tags": tags("source", status.word),
        },
        body,
    )


def _assertions(site: Site, row: int) -> str:
    claims = site.linked(row, LinkType.SOURCED_FROM, outgoing=False)
    if not claims:
        return "No claim names it as a source."
    count = f"{counted(len(claims), 'claim names', 'claims name')} it as a source.{troubles(site, claims)}"
    return blocks(count, site.listing(site.best_first(claims)))
