"""Composes the page of a dispute: its sides, their evidence and the verdict."""

from collections.abc import Sequence
from itertools import combinations, islice

import numpy as np

from engramscope.analysis.disputes import Dispute
from engramscope.analysis.sides import best_rated_first
from engramscope.memory.graph import Graph
from engramscope.memory.times import show_day
from engramscope.memory.vocabulary import LinkType
from engramscope.memory.wording import listed, one_line, quoted
from engramscope.wiki.contract import PageType
from engramscope.wiki.markdown import (
    and_more,
    as_title,
    blocks,
    bullets,
    callout,
    flat,
    inert,
    quotation,
    section,
    table,
)
from engramscope.wiki.pages.sections import source_chains, status_callout, verdict
from engramscope.wiki.pages.site import MOST_LINKED, MOST_PLAIN, PageDraft, Site, tags

_MOST_SIDES = 50
_MOST_PAIRS = 100


def _oldest_first(graph: Graph, dispute: Dispute) -> list[int]:
    """Orders the sides by age and not by rating, so that titles and closed disputes stay the same."""
    learned = np.nan_to_num(graph.nodes.learned[list(dispute.claims)], nan=np.inf)
    return [dispute.claims[at] for at in np.argsort(learned, kind="stable")]


def dispute_title(graph: Graph, dispute: Dispute) -> str:
    """A dispute is named after its oldest claim that is not retracted."""
    subject = min(_oldest_first(graph, dispute), key=lambda row: bool(graph.withdrawn[row]))
    return as_title(f"Dispute over “{one_line(flat(graph.text(subject)).removesuffix('.'), 84)}”")


def dispute_links(site: Site, page_ids: Sequence[str]) -> str:
    titles = {key: dispute_title(site.graph, site.scope.disputes[key]) for key in page_ids[:MOST_LINKED]}
    links = (site.titled_link(key, title) for key, title in titles.items())
    return blocks(bullets(links), and_more(len(page_ids) - MOST_LINKED))


def comparison_page(site: Site, page_id: str, dispute: Dispute) -> PageDraft:
    suggestion = site.adviser.suggest(dispute) if dispute.is_open else None
    sides, state = _oldest_first(site.graph, dispute), "open" if dispute.is_open else "closed"
    opening = callout("note", "Closed dispute", "No contradiction between these claims is still open.")
    if suggestion:
        sides = sorted(best_rated_first(site.rated, dispute), key=suggestion.place)
        opening = blocks(
            callout("question", "Open dispute", suggestion.judgement),
            site.quoting(
                bullets(inert(site.remark(reason)) for reason in suggestion.reasons),
                site.sources_behind([suggestion.winner, suggestion.runner_up]),
            ),
        )
    sides, more = sides[:_MOST_SIDES], len(sides[_MOST_SIDES:])
    measures = (_measures(site, number, row) for number, row in enumerate(sides, 1))
    subjects = listed([site.mention(row) for row in site.subjects_of(sides)[:MOST_PLAIN]])
    body = blocks(
        opening,
        site.quoting(table(["Side", "Says", "Rating", "Sources", "Independent", "Learned"], measures), sides),
        f"And {more:,} more sides." if more else "",
        subjects and f"It concerns {subjects}.",
        section("Verdict", _verdicts(site, sides)),
        *(_side(site, number, row) for number, row in enumerate(sides, 1)),
    )
    return PageDraft(
        page_id,
        PageType.COMPARISON,
        dispute_title(site.graph, dispute),
        site.source_links(site.sources_behind(sides)),
        {
            "kind": "Dispute",
            "status": state,
            "claim_ids": site.graph.keys(sides),
            "tags": tags("dispute", state),
        },
        body,
    )


def _measures(site: Site, number: int, row: int) -> list[str]:
    ratings, rating = site.rated.ratings, site.rated.rating(row)
    return [
        str(number),
        site.with_status(row, inert(quoted(site.graph.text(row)))),
        f"**{rating}** {rating.words}" if rating else "–",
        f"{ratings.sources[row]:,}",
        f"{ratings.independent[row]:,}",
        show_day(site.graph.nodes.learned[row]) or "–",
    ]


def _side(site: Site, number: int, row: int) -> str:
    own_page = site.link(site.keys[row], "The claim's page")
    sources = site.sources_of(row)
    return section(
        f"Side {number}",
        status_callout(site, row),
        quotation(site.graph.text(row)),
        "It rests on:" if sources else "",
        source_chains(site, sources, site.base(row).sources if site.graph.kind(row).depth else 0),
        own_page and f"{own_page} explains the rating.",
    )


def _verdicts(site: Site, sides: list[int]) -> str:
    older = {row: set(site.linked(row, LinkType.CONTRADICTS)) for row in sides}
    lines = (
        f"Side {first} against side {second}: "
        + verdict(site, one, other, (f"side {first}", f"side {second}"))
        for (first, one), (second, other) in combinations(enumerate(sides, 1), 2)
        if other in older[one] or one in older[other]
    )
    return bullets(islice(lines, _MOST_PAIRS))
