"""Composes the entry page of an export: what it holds, what needs attention, and where to read on."""

from collections import Counter

import numpy as np

from engramscope.memory.rating import CREDIBILITY_WORDS, LETTERS, RELIABILITY_WORDS
from engramscope.memory.vocabulary import Family, Status
from engramscope.memory.wording import counted
from engramscope.wiki.contract import PageType
from engramscope.wiki.markdown import as_title, blocks, section, table
from engramscope.wiki.pages.comparison import dispute_links
from engramscope.wiki.pages.site import PageDraft, Site, tags
from engramscope.wiki.scope import EXPORT_PREFIX, WRITE_UP_PREFIX


def synthesis_page(site: Site, name: str, views: str) -> PageDraft:
    """`views` is a sentence that links to the canvas and the Base."""
    graph, exported = site.graph, site.scope.exported
    live = {
        family: np.flatnonzero(exported & graph.is_a(family) & ~graph.retired).tolist() for family in Family
    }
    is_contested = (graph.nodes.status == Status.CONTESTED.value) & ~graph.superseded
    contested = np.flatnonzero(exported & is_contested).tolist()
    past = np.flatnonzero(exported & graph.superseded & ~graph.withdrawn).tolist()
    withdrawn = np.flatnonzero(exported & graph.withdrawn).tolist()
    derived = sorted(site.best_first(live[Family.DERIVED]), key=lambda row: -int(graph.nodes.kind[row]))
    entities = sorted(live[Family.ENTITY], key=lambda row: (graph.text(row).casefold(), graph.key(row)))
    apart = [row for row in live[Family.CLAIM] if not site.scope.with_subject[row]]
    write_up = site.link(WRITE_UP_PREFIX + name, "a write-up")
    body = blocks(
        f"{summary(site)} {views}".strip(),
        write_up and f"A language model has drafted {write_up} of this export.",
        section("Open disputes", dispute_links(site, _own_disputes(site, is_open=True))),
        section("Contested", site.listing(site.best_first(contested))),
        section(
            "What the agent has concluded",
            site.listing(derived, lambda row: f"{graph.kind(row)}: {site.entry(row)}"),
        ),
        section("Who and what", site.listing(entities)),
        section("Ratings at a glance", _matrix(site, live[Family.CLAIM] + live[Family.DERIVED])),
        section(
            "Claims about no subject" if site.scope.with_subject.any() else "Claims", *_claims(site, apart)
        ),
        section("Sources", site.listing(site.best_first(live[Family.SOURCE]))),
        section("Closed disputes", dispute_links(site, _own_disputes(site, is_open=False))),
        section("Superseded", site.listing(site.best_first(past))),
        section("Retracted", site.listing(site.best_first(withdrawn))),
        section("Other records", site.listing(site.best_first(live[Family.UNKNOWN]))),
    )
    sources = site.source_links(live[Family.SOURCE])
    return PageDraft(
        EXPORT_PREFIX + name,
        PageType.SYNTHESIS,
        as_title(name),
        sources,
        {"kind": "Export", "tags": tags("export")},
        body,
    )


def summary(site: Site) -> str:
    held = site.graph.counted(np.flatnonzero(site.scope.exported))
    sentences = [f"This export holds {held or 'nothing'} from an agent's memory."]
    if still_open := len(_own_disputes(site, is_open=True)):
        sentences.append(f"{counted(still_open, 'dispute is', 'disputes are')} open.")
    if site.scope.left_out:
        sentences.append(
            f"{counted(site.scope.left_out, 'retracted item is', 'retracted items are')} left out."
        )
    return " ".join(sentences)


def _own_disputes(site: Site, *, is_open: bool) -> list[str]:
    disputes, exported = site.scope.disputes.items(), site.scope.exported
    return [key for key, each in disputes if each.is_open == is_open and exported[list(each.claims)].any()]


def _matrix(site: Site, rows: list[int]) -> str:
    if not rows:
        return ""
    ratings = site.rated.ratings
    counts = Counter(zip(ratings.letter[rows].tolist(), ratings.digit[rows].tolist(), strict=True))
    lines = (
        [f"**{letter}** {words}", *(f"{counts[grade, digit] or '·'}" for digit in range(1, 7))]
        for grade, (letter, words) in enumerate(zip(LETTERS, RELIABILITY_WORDS, strict=True), 1)
    )
    return blocks(
        "The letter says how reliable the source is, and the digit how credible the claim is.",
        table(["Source", *(f"{digit} {words}" for digit, words in enumerate(CREDIBILITY_WORDS, 1))], lines),
    )


def _claims(site: Site, claims: list[int]) -> list[str]:
    by_digit: dict[int, list[int]] = {}
    for row in site.best_first(claims):
        by_digit.setdefault(int(site.rated.ratings.digit[row]), []).append(row)
    return [
        section(CREDIBILITY_WORDS[digit - 1].capitalize(), site.listing(rows), level=3)
        for digit, rows in by_digit.items()
    ]
