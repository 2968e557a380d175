"""Gives each page a file: the one that it had before, wherever that is now, or a new one."""

import re

from engramscope.analysis.redaction import Redaction
from engramscope.memory.erased import Digests
from engramscope.memory.vocabulary import Family
from engramscope.wiki.canvas import is_canvas_of
from engramscope.wiki.contract import PageType
from engramscope.wiki.markdown import as_title
from engramscope.wiki.names import FreeNames, Links, file_stem, link_name
from engramscope.wiki.page_file import PageFile
from engramscope.wiki.pages.comparison import dispute_title
from engramscope.wiki.pages.replaced import former_title
from engramscope.wiki.pages.site import TAG, node_title
from engramscope.wiki.pages.write_up import write_up_title
from engramscope.wiki.scope import DISPUTE_PREFIX, EXPORT_PREFIX, WRITE_UP_PREFIX, PageScope
from engramscope.wiki.vault import Vault

CANVAS_PREFIX, BASE_ID = "engramscope:canvas:", "engramscope:base"
_BASE_STEM = "Claims"
_NUMBER = re.compile(r" \(\d+\)$")
_PAGE_TYPES = {Family.ENTITY: PageType.ENTITY, Family.SOURCE: PageType.SOURCE}


class PagePaths:
    """Names are given in a fixed order, so an interrupted export gives the same ones when run again."""

    def __init__(
        self,
        vault: Vault,
        redaction: Redaction,
        scope: PageScope,
        name: str,
        erased: Digests,
        *,
        has_write_up: bool,
    ) -> None:
        graph = redaction.rated.graph
        self._vault, self._redaction, self._erased = vault, redaction, erased
        self._names = FreeNames(vault.paths)
        self._folders: dict[PageType, str] = {}
        self._first_names: dict[str, str] = {}
        self.paths = vault.pages_by_id()
        """This maps page ids to paths. The canvas and the Base have ids too, so links follow renames."""
        self.moved_from: dict[str, str] = {}
        """This maps the new path of each page that has to be renamed to its old path."""
        self._place_overview(name)
        # Entities choose first: their names are the ones that people type in links.
        rows, is_entity = scope.paged.nonzero()[0].tolist(), graph.is_a(Family.ENTITY)
        for row in sorted(rows, key=lambda row: (not is_entity[row], graph.key(row))):
            type_ = _PAGE_TYPES.get(graph.family(row), PageType.CONCEPT)
            self._place(graph.key(row), type_, node_title(graph.text(row)))
        for page_id, dispute in scope.disputes.items():
            self._place(page_id, PageType.COMPARISON, dispute_title(graph, dispute))
        for page_id in vault.pages_by_id():
            if page_id in scope.successors or (
                page_id.startswith(DISPUTE_PREFIX) and page_id not in scope.disputes
            ):
                title = former_title(
                    vault.pages[self.paths[page_id]], redaction, scope.successors.get(page_id)
                )
                self._rename_if_need_be(page_id, file_stem(title))
        write_ups = [page_id for page_id in self.paths if page_id.startswith(WRITE_UP_PREFIX)]
        for page_id in dict.fromkeys(write_ups + [WRITE_UP_PREFIX + name] * has_write_up):
            self._place(page_id, PageType.SYNTHESIS, write_up_title(page_id))
        left = set(self.moved_from.values())
        self.links = Links([path for path in vault.paths if path not in left], self.paths, self._first_names)

    def targets(self) -> dict[str, str]:
        return {
            page_id: target for page_id, path in self.paths.items() if (target := self.links.target(path))
        }

    def old_page(self, page_id: str) -> PageFile | None:
        path = self.paths[page_id]
        return self._vault.pages.get(self.moved_from.get(path, path))

    def _place_overview(self, name: str) -> None:
        canvases = [path for path, text in self._vault.canvases.items() if is_canvas_of(text, name)]
        bases = [path for path, text in self._vault.bases.items() if f"{TAG}/claim" in text]
        for file_id, found in ((CANVAS_PREFIX + name, canvases), (BASE_ID, bases)):
            if found:  # A copy has a longer name than its original.
                self.paths[file_id] = min(found, key=lambda path: len(link_name(path)))
        self._place(EXPORT_PREFIX + name, PageType.SYNTHESIS, as_title(name))
        self._place(CANVAS_PREFIX + name, PageType.SYNTHESIS, as_title(name), ".canvas")
        self._place(BASE_ID, PageType.SYNTHESIS, _BASE_STEM, ".base")

    def _place(self, page_id: str, type_: PageType, title: str, extension: str = ".md") -> None:
        stem = file_stem(title)
        if page_id in self.paths:
            self._first_names[page_id] = link_name(stem + extension)
            if type_ is not PageType.SYNTHESIS:
                self._rename_if_need_be(page_id, stem)
            return
        if type_ not in self._folders:
            self._folders[type_] = self._vault.subfolder(type_.folder)
        self.paths[page_id] = f"{self._folders[type_]}/{self._names.take(stem, extension)}"

    def _rename_if_need_be(self, page_id: str, stem: str) -> None:
        """Renames a page whose name shows withheld or erased text, or hides text that is withheld no more."""
        path = self.paths[page_id]
        page = self._vault.pages[path]
        name, old_title = _NUMBER.sub("", link_name(path)), page.get_text("title")
        if stem in (name, link_name(path)):
            return
        is_from_title = name == file_stem(old_title)
        is_stand_in = is_from_title and "withheld" in name.lower() and "withheld" not in stem.lower()
        # A name has lost some of its title's characters, so the title may show what the name alone does not.
        gives_away = any(
            self._redaction.remark(text) != text for text in (name, old_title if is_from_title else "")
        )
        is_erased = self._erased.spans(name) or (is_from_title and page.is_touched_by(self._erased))
        if is_stand_in or gives_away or is_erased:
            self.paths[page_id] = path.removesuffix(path.rpartition("/")[2]) + self._names.take(stem, ".md")
            self.moved_from[self.paths[page_id]] = path
            self._first_names[page_id] = link_name(path)
