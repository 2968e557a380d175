"""Composes pages whose node or dispute no longer exists. They stay, and point to what took its place."""

from engramscope.analysis.redaction import Redaction
from engramscope.wiki.contract import PageType
from engramscope.wiki.markdown import blocks, bullets, callout
from engramscope.wiki.page_file import PageFile
from engramscope.wiki.pages.site import PageDraft, Site, node_title, tags
from engramscope.wiki.request import Successor


def former_title(old: PageFile, redaction: Redaction, successor: Successor | None = None) -> str:
    """Returns the old page's title without withheld text. A copy of a withheld claim gets a stand-in."""
    heirs = redaction.rated.graph.rows_of(successor.keys if successor else ())
    if redaction.withheld[heirs].any():
        return "Copy of a withheld claim"
    return node_title(redaction.without_quotations(old.get_text("title")))


def replaced_page(site: Site, page_id: str, old: PageFile, successor: Successor) -> PageDraft:
    heirs = bullets(site.entry(site.graph.rows[key]) for key in successor.keys)
    if old.get_text("type") == PageType.CONCEPT:
        type_, tag, heading = PageType.CONCEPT, "copy", "Its sources and links now belong to:"
        fate = "This claim was a copy, and was merged into another that says the same."
    else:
        type_, tag, heading = PageType.ENTITY, "entity", "Its claims now belong to:"
        became = "merged into another" if successor.how == "merged" else "split up"
        fate = f"This subject was {became}, and is no longer in the memory."
    body = blocks(callout("info", successor.how.title(), fate), heirs and f"{heading}\n\n{heirs}")
    return PageDraft(
        page_id,
        type_,
        former_title(old, site.redaction, successor),
        [],
        {"kind": old.get_text("kind"), "status": successor.how, "tags": tags(tag, successor.how)},
        body,
    )


def superseded_page(site: Site, page_id: str, old: PageFile) -> PageDraft | None:
    """Drafts the page of a dispute that gained or lost a side. Returns None if all its claims are missing."""
    keys = old.claim_ids
    claims = site.graph.rows_of(keys).tolist()
    if not claims:
        return None
    current = bullets(map(site.link, dict.fromkeys(site.dispute_of.get(row, "") for row in claims)))
    change = (
        "The sides of this dispute have changed." if current else "These claims are no longer in dispute."
    )
    body = blocks(
        callout("info", "Superseded", change),
        current and f"It continues in:\n\n{current}",
        "It was between:",
        bullets(map(site.entry, claims)),
    )
    return PageDraft(
        page_id,
        PageType.COMPARISON,
        former_title(old, site.redaction),
        site.source_links(site.sources_behind(claims)),
        {"kind": "Dispute", "status": "superseded", "claim_ids": keys, "tags": tags("dispute", "superseded")},
        body,
    )
