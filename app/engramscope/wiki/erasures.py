"""The pages that an erasure has left without a subject. They are the only ones that an export deletes."""

from collections.abc import Iterator
from dataclasses import replace

from engramscope.analysis.disputes import all_disputes
from engramscope.memory.erased import Digests
from engramscope.memory.graph import Graph
from engramscope.memory.values import as_list
from engramscope.wiki.names import FreeNames
from engramscope.wiki.page_file import PageFile
from engramscope.wiki.plan import PlannedFile
from engramscope.wiki.scope import dispute_id
from engramscope.wiki.vault import Vault
from engramscope.wiki.write_up import Citation, write_ups_in

_NOTES = "Notes on an erased page"


def is_touched(page: PageFile, erased: Digests) -> bool:
    """Whether an erasure removed or reworded its node, or a side of its dispute."""
    keys = [page.id or "", *as_list((page.properties or {}).get("claim_ids"))]
    return any(erased.touched(str(key)) for key in keys)


def without_erased(vault: Vault, graph: Graph, erased: Digests) -> tuple[Vault, dict[str, PageFile]]:
    """The vault without those pages, and the pages by their paths."""
    if not erased:
        return vault, {}

    def is_outdated(cited: Citation) -> bool:
        row = graph.rows.get(cited.key)
        return erased.touched(cited.key) and (row is None or cited != Citation.of(cited.key, graph.text(row)))

    living = {*graph.rows, *(dispute_id(graph, dispute) for dispute in all_disputes(graph))}
    # A write-up says in a model's own words what its claims said.
    drafted = {key for key, each in write_ups_in(vault).items() if any(map(is_outdated, each.citations))}
    gone = {
        path: page
        for path, page in vault.pages.items()
        if page.id in drafted or (page.id not in living and is_touched(page, erased))
    }
    return replace(vault, pages={path: page for path, page in vault.pages.items() if path not in gone}), gone


def deletions(vault: Vault, gone: dict[str, PageFile], erased: Digests) -> Iterator[PlannedFile]:
    """What the user wrote on such a page stays, under a name that tells nothing."""
    names = FreeNames(vault.paths)
    for path, page in gone.items():
        old = vault.seen_from_folder(path)
        if (page.above + page.below).strip():
            new = old.with_name(names.take(_NOTES, ".md"))
            yield PlannedFile(
                path=new, text=erased.scrub(page.above + page.below), found=page.text, moved_from=old
            )
        else:
            yield PlannedFile(path=old, text="", found=page.text)
