"""Plans an export. It reads the vault, and writes nothing."""

import json
import os
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

import numpy as np
import yaml
from numpy.typing import NDArray

from engramscope.analysis.rated import RatedGraph
from engramscope.analysis.redaction import Redaction
from engramscope.memory.columns import Rows
from engramscope.memory.erased import Digests
from engramscope.memory.errors import UserError
from engramscope.memory.progress import Progress, in_batches, silent
from engramscope.memory.rating import GRADE_COLOURS
from engramscope.memory.vocabulary import Family
from engramscope.memory.wording import listed
from engramscope.wiki import canvas
from engramscope.wiki.binder import Binder, is_replaceable
from engramscope.wiki.contract import Analysis, SuggestedPage
from engramscope.wiki.markdown import flat
from engramscope.wiki.ownership import address_mark, new_memory_name, node_mark, own_part
from engramscope.wiki.page_paths import BASE_ID, CANVAS_PREFIX, PagePaths
from engramscope.wiki.pages.claim import claim_page
from engramscope.wiki.pages.comparison import comparison_page
from engramscope.wiki.pages.entity import entity_page
from engramscope.wiki.pages.replaced import replaced_page, superseded_page
from engramscope.wiki.pages.site import HOLDS_CLAIMS, TAG, PageDraft, Site
from engramscope.wiki.pages.source import source_page
from engramscope.wiki.pages.synthesis import summary, synthesis_page
from engramscope.wiki.pages.write_up import (
    WriteUp,
    material_of,
    refuse_bad_citations,
    write_up_page,
    write_ups_in,
)
from engramscope.wiki.plan import ExportPlan, PlannedFile, PlannedPage
from engramscope.wiki.request import Archive, ExportOptions
from engramscope.wiki.scope import DISPUTE_PREFIX, WRITE_UP_PREFIX, find_scope
from engramscope.wiki.scrubbing import Scrubber, without_erased
from engramscope.wiki.vault import GRAPH_SETTINGS, SETTINGS_FOLDER, Vault, read_vault

_COMPOSERS = {int(Family.ENTITY): entity_page, int(Family.SOURCE): source_page}
_MOST_TOPICS = 5
_EDITED_CANVAS = "You changed this canvas; delete it to get a new one."
_CLAIM_FILTER = f'file.hasTag("{TAG}/claim", "{TAG}/derived")'
_WITHDRAWN_COLOUR = "#55585e"
_OTHER_COLOURS = {"dispute": "#b455b6", "entity": "#4f9d7e", "source": "#8a7660"}
_RATIONALES = {
    "new": "Not in the vault yet.",
    "changed": "Out of date in the vault.",
    "unchanged": "Up to date in the vault.",
}


def plan_export(
    rated: RatedGraph,
    chosen: Rows,
    archive: Archive,
    vault: Path,
    options: ExportOptions,
    *,
    positions: NDArray[np.float32] | None = None,
    write_up: WriteUp | None = None,
    progress: Progress = silent,
    address: str = "",
) -> ExportPlan:
    """`positions` has an x and a y for every node of the graph; without it the canvas is laid out afresh.

    `address` is where the memory is kept. It helps to recognise the memory's pages after outside edits.
    """
    whole = read_vault(vault, progress)
    progress("Gathering the evidence", None)
    erased = Digests(rated.graph.records.values())
    found, memory = own_part(whole, rated.graph, archive, address, erased)
    found, gone = without_erased(found, rated.graph, erased)
    redaction = Redaction(rated, archive.former_texts(), include_withheld=options.retracted)
    rated = redaction.rated
    holders = [page.id for page in found.pages.values() if page.id and f"{TAG}/{HOLDS_CLAIMS}" in page.yaml]
    scope = find_scope(rated.graph, chosen, found.pages_by_id(), holders, archive, options)
    page_paths = PagePaths(found, redaction, scope, options.name, erased, has_write_up=write_up is not None)
    site = Site(redaction, scope, archive, page_paths.targets(), progress)
    marks = {key: node_mark(node) for key, node in site.nodes.items()}
    binder = Binder(found, page_paths, memory or new_memory_name(whole, marks.values()), marks)
    cards = canvas.card_rows(rated.graph, scope.exported & ~scope.with_subject)
    entry = synthesis_page(site, options.name, _views_sentence(site, options, len(cards)))
    pages = [binder.entry_page(site.with_quotes(entry), options.lang, address_mark(address))]
    write_up_id, earlier = WRITE_UP_PREFIX + options.name, write_ups_in(found)
    obstacle = _write_up_obstacle(found, page_paths, write_up_id)
    if write_up:
        if obstacle:
            raise UserError(obstacle)
        refuse_bad_citations(site, write_up)
        earlier.pop(write_up_id, None)
        pages.append(binder.page(site.with_quotes(write_up_page(site, write_up_id, write_up)), options.lang))
    rewritten = _earlier_write_ups(site, earlier, found, page_paths)
    for draft, is_exported in chain(rewritten, _drafts(site, found, progress)):
        old = page_paths.old_page(draft.id)
        # A page that only another export holds stays in that export's language.
        earlier_lang = old.get_text("lang") if old and not is_exported else ""
        lang = earlier_lang if len(earlier_lang) > 1 else options.lang
        pages.append(binder.page(site.with_quotes(draft), lang))
    progress("Arranging the canvas", None)
    drawn = canvas.canvas_text(rated, cards, page_paths.paths, positions, options.name)
    scrubber = Scrubber(found, page_paths, redaction, erased, gone)
    pages = list(map(scrubber.kept, pages))
    extras = list(map(scrubber.kept, _extras(found, page_paths, drawn, options)))
    extras += scrubber.others({*binder.paths, page_paths.paths[CANVAS_PREFIX + options.name]})
    extras += scrubber.deletions()
    return ExportPlan(
        found.folder,
        _analysis(site, pages, options, write_up),
        tuple(pages),
        tuple(extras),
        tuple(found.root / path for path in found.temporary_files),
        material_of(site, obstacle),
    )


def _write_up_obstacle(vault: Vault, page_paths: PagePaths, page_id: str) -> str:
    path = page_paths.paths.get(page_id, "")
    if path not in vault.pages or is_replaceable(vault.pages[path], page_paths.links):
        return ""
    return (
        f"A new write-up would replace your edits to {vault.seen_from_folder(path).as_posix()}; "
        "move that page out of the vault, or give this export another name."
    )


def _earlier_write_ups(
    site: Site, write_ups: dict[str, WriteUp], vault: Vault, page_paths: PagePaths
) -> Iterator[tuple[PageDraft, bool]]:
    """Refreshes every write-up of this memory, so that none goes on citing a retracted claim unremarked."""
    for page_id, write_up in write_ups.items():
        if any(citation.key in site.graph.rows for citation in write_up.citations):
            is_edited = not is_replaceable(vault.pages[page_paths.paths[page_id]], page_paths.links)
            yield write_up_page(site, page_id, write_up, is_edited=is_edited), False


def _drafts(site: Site, vault: Vault, progress: Progress) -> Iterator[tuple[PageDraft, bool]]:
    """Drafts the pages of nodes and disputes, each with whether it belongs to this export."""
    scope = site.scope
    rows = sorted(np.flatnonzero(scope.paged).tolist(), key=lambda row: (site.families[row], site.keys[row]))
    for batch in in_batches(rows, "Composing pages", progress, 200):
        for row in batch:
            yield _COMPOSERS.get(site.families[row], claim_page)(site, row), bool(scope.exported[row])
    for disputes in in_batches(list(scope.disputes.items()), "Comparing disputes", progress, 200):
        for page_id, dispute in disputes:
            yield comparison_page(site, page_id, dispute), bool(scope.exported[list(dispute.claims)].any())
    for page_id, path in vault.pages_by_id().items():
        if page_id in scope.successors:
            yield replaced_page(site, page_id, vault.pages[path], scope.successors[page_id]), False
        elif page_id.startswith(DISPUTE_PREFIX) and page_id not in scope.disputes:
            draft = superseded_page(site, page_id, vault.pages[path])
            if draft:
                yield draft, False


def _views_sentence(site: Site, options: ExportOptions, card_count: int) -> str:
    drawing = site.link(CANVAS_PREFIX + options.name, "the canvas")
    base = "" if options.by_subject else site.link(BASE_ID, "the table of claims")
    is_whole = card_count == (site.scope.exported & ~site.scope.with_subject).sum()
    part = "it" if is_whole else f"its {card_count:,} best connected records"
    offers = list(filter(None, [drawing and f"see {part} on {drawing}", base and f"sort and filter {base}"]))
    return f"You can also {listed(offers, 'or')}." if offers else ""


def _extras(vault: Vault, page_paths: PagePaths, drawn: str, options: ExportOptions) -> Iterator[PlannedFile]:
    name = options.name
    path = page_paths.paths[CANVAS_PREFIX + name]
    old = vault.canvases.get(path)
    note = _EDITED_CANVAS if old and not canvas.is_intact(old, name) else ""
    text = old if old and (note or canvas.shows_the_same(old, drawn)) else drawn
    yield PlannedFile(path=vault.seen_from_folder(path), text=text, found=old, note=note)
    # The Base is a table of claims' pages, and would be all but empty without them.
    if not options.by_subject and page_paths.paths[BASE_ID] not in vault.bases:
        yield PlannedFile(path=vault.seen_from_folder(page_paths.paths[BASE_ID]), text=_base_text())
    settings = vault.root / SETTINGS_FOLDER
    is_usable = not os.path.lexists(settings) or (settings.is_dir() and not settings.is_symlink())
    if is_usable and not os.path.lexists(vault.root / GRAPH_SETTINGS):
        yield PlannedFile(path=vault.seen_from_folder(GRAPH_SETTINGS), text=_graph_settings_text())


def _analysis(
    site: Site, pages: list[PlannedPage], options: ExportOptions, write_up: WriteUp | None
) -> Analysis:
    graph = site.graph
    entities = np.flatnonzero(site.scope.exported & graph.is_a(Family.ENTITY)).tolist()
    entities.sort(key=lambda row: (-int(graph.touching().degree[row]), graph.key(row)))
    names = [flat(graph.text(row)) for row in entities]
    drafted_topics = write_up.topics if write_up else ()
    return Analysis(
        topics=list(dict.fromkeys(drafted_topics or [options.name, *names[:_MOST_TOPICS]])),
        entities=names,
        language=options.lang,
        suggested_pages=[
            SuggestedPage(
                title=item.page.title, type=item.page.type, rationale=item.note or _RATIONALES[item.state]
            )
            for item in pages
        ],
        summary=" ".join(item.text for item in write_up.summary) if write_up else summary(site),
    )


def _base_text() -> str:
    """The Base, like the graph colours, is written once and then belongs to the user."""
    views = [
        {
            "type": "table",
            "name": f"By {name}",
            "groupBy": {"property": name, "direction": "ASC"},
            "order": ["file.name", "rating", "status", "kind", "learned", "sources"],
        }
        for name in ("rating", "status")
    ]
    return yaml.safe_dump({"filters": {"and": [_CLAIM_FILTER]}, "views": views}, sort_keys=False)


def _graph_settings_text() -> str:
    # The first group that matches gives a page its colour.
    colours = {
        **dict.fromkeys(("retracted", "dissolved", "superseded", "merged"), _WITHDRAWN_COLOUR),
        **{f"credibility-{digit}": colour for digit, colour in enumerate(GRADE_COLOURS, 1)},
        **_OTHER_COLOURS,
    }
    groups = [
        {"query": f"tag:#{TAG}/{name}", "color": {"a": 1, "rgb": int(colour[1:], 16)}}
        for name, colour in colours.items()
    ]
    return json.dumps({"colorGroups": groups}, indent=2) + "\n"
