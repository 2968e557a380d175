"""Takes text that has since been withheld or erased out of the files that an export does not rewrite."""

import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import TypeVar

from engramscope.analysis.disputes import all_disputes
from engramscope.analysis.redaction import Redaction
from engramscope.memory.erased import PLACEHOLDER, Digests
from engramscope.memory.graph import Graph
from engramscope.wiki.markdown import WIKILINK, from_inert
from engramscope.wiki.names import FreeNames, folded, link_name
from engramscope.wiki.page_file import (
    Generated,
    PageFile,
    body_is_intact,
    body_seal,
    parse_page,
    without_erased_quotes,
)
from engramscope.wiki.page_paths import PagePaths
from engramscope.wiki.pages.write_up import Citation, write_ups_in
from engramscope.wiki.plan import PlannedFile
from engramscope.wiki.scope import dispute_id
from engramscope.wiki.vault import Vault

_NOTES = "Notes on an erased page"
File = TypeVar("File", bound=PlannedFile)
EXPOSED = "withheld or erased text"
"""These words are in the note on every file that could not be cleaned."""
_STILL_HOLDS = f"It still holds {EXPOSED}; take that out by hand, or delete the page."
_UNREADABLE = f"It cannot be read ({{}}), so it may still hold {EXPOSED}; see to that and export again."
_TAKEN_OUT = "Withheld text was taken out of it."
_LINK_OR_COMMENT = re.compile(r"(\[\[[^\[\]\n]+\]\]|%% engramscope:.*? %%)")


def without_erased(vault: Vault, graph: Graph, erased: Digests) -> tuple[Vault, dict[str, PageFile]]:
    """Sets apart the pages whose node, dispute or cited claim was erased. An export deletes no others."""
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
        if page.id in drafted or (page.id not in living and page.is_touched_by(erased))
    }
    return replace(vault, pages={path: page for path, page in vault.pages.items() if path not in gone}), gone


class Scrubber:
    """Cleans the text that exports wrote. From the user's own text on a page it takes only erased words."""

    def __init__(
        self,
        vault: Vault,
        page_paths: PagePaths,
        redaction: Redaction,
        erased: Digests,
        gone: Mapping[str, PageFile],
    ) -> None:
        """`gone` has, by path, the pages that are deleted for an erasure."""
        self._vault, self._redaction, self._erased, self._gone = vault, redaction, erased, gone
        self._gone_names = {folded(link_name(path)) for path in gone}
        self._links = page_paths.links
        self._moves = {old: new for new, old in page_paths.moved_from.items()}
        self._renamed = {folded(link_name(old)): new for old, new in self._moves.items()}

    def kept(self, item: File) -> File:
        """Cleans a planned page or canvas, in which the user's kept edit may hold withheld or erased text."""
        if self._erased and item.found and (page := parse_page(item.text)) and page.generated:
            item = replace(item, text=self._with_notes(page, page.yaml, page.generated))
        if not item.note or not (self._redaction or self._moves or self._erased):
            return item
        if item.path.suffix == ".canvas":
            return replace(item, text=self._canvas(item.text))
        page = parse_page(item.text)
        text = self._page(page) if page else item.text
        remark = _STILL_HOLDS if self._holds(text, page) else _TAKEN_OUT if text != item.text else ""
        return replace(item, text=text, note=f"{item.note} {remark}".strip())

    def others(self, planned: set[str]) -> Iterator[PlannedFile]:
        """Cleans other exports' files, copies and the pages of lost nodes, and reports unreadable files."""
        if not (self._redaction or self._moves or self._erased):
            return
        vault, planned = self._vault, planned | self._moves.keys()
        for path, page in vault.pages.items():
            if path not in planned:
                text = self._page(page)
                note = _STILL_HOLDS if self._holds(f"{link_name(path)}\n{text}", page) else ""
                if note or text != page.text:
                    yield PlannedFile(
                        path=vault.seen_from_folder(path), text=text, found=page.text, note=note
                    )
        for path, old in vault.canvases.items():
            if path not in planned and (text := self._canvas(old)) != old:
                yield PlannedFile(path=vault.seen_from_folder(path), text=text, found=old)
        for path, cause in vault.unreadable.items():
            note = _UNREADABLE.format(cause)
            yield PlannedFile(path=vault.seen_from_folder(path), text="", found="", note=note)

    def deletions(self) -> Iterator[PlannedFile]:
        """Deletes the erased pages. The user's notes on one move to a file whose name gives nothing away."""
        names = FreeNames(self._vault.paths)
        for path, page in self._gone.items():
            old, notes = self._vault.seen_from_folder(path), page.above + page.below
            if notes.strip():
                new = old.with_name(names.take(_NOTES, ".md"))
                yield PlannedFile(path=new, text=self._erased.scrub(notes), found=page.text, moved_from=old)
            else:
                yield PlannedFile(path=old, text="", found=page.text)

    def _about(self, page: PageFile | None) -> list[int]:
        return list(self._redaction.rated.graph.rows_of([page.id] if page and page.id else []))

    def _holds(self, text: str, page: PageFile | None = None) -> bool:
        plain = from_inert(text)
        is_withheld = self._redaction.without_quotations(plain, self._about(page)) != plain
        return is_withheld or bool(self._erased.spans(plain))

    def _page(self, page: PageFile) -> str:
        old = page.generated
        if old is None or page.is_from_later_release:
            return page.text
        pieces = _LINK_OR_COMMENT.split(without_erased_quotes(old.text, self._erased))
        body = "".join(self._piece(piece, self._about(page)) for piece in pieces)
        new = replace(old, text=body)
        if body != old.text and body_is_intact(old.text, old.body_seal, self._links):
            new = replace(new, body_seal=body_seal(body, self._links))
        yaml = WIKILINK.sub(self._link, page.yaml)
        return self._with_notes(page, yaml, new)

    def _with_notes(self, page: PageFile, yaml: str, generated: Generated) -> str:
        above, below = map(self._erased.scrub, (page.above, page.below))
        return f"{page.opening}{yaml}{page.closing}{above}{generated}{below}"

    def _piece(self, piece: str, about: list[int]) -> str:
        if _LINK_OR_COMMENT.fullmatch(piece):
            return WIKILINK.sub(self._link, piece)
        lines = (self._redaction.without_quotations(line, about) for line in piece.split("\n"))
        return "\n".join(map(self._without_erased, lines))

    def _without_erased(self, line: str) -> str:
        """Replaces erased words, or the whole line if Markdown's escapes keep them from being matched."""
        line = self._erased.scrub(line)
        return PLACEHOLDER if self._erased.spans(from_inert(line)) else line

    def _link(self, link: re.Match[str]) -> str:
        target, label = link[1], link[2] or ""
        if folded(link_name(target)) in self._gone_names:
            return PLACEHOLDER
        if moved := self._renamed.get(folded(link_name(target))):
            return f"[[{self._links.target(moved)}]]"
        return f"[[{target}]]" if self._holds(label) else link[0]

    def _canvas(self, text: str) -> str:
        for old, new in {**self._moves, **dict.fromkeys(self._gone, PLACEHOLDER)}.items():
            text = text.replace(json.dumps(old, ensure_ascii=False), json.dumps(new, ensure_ascii=False))
        return text
