"""Making a file of a draft: its properties and seals, merged with what the user has added to the old one."""

from collections.abc import Mapping

from engramscope.wiki.contract import WikiFrontmatter, WikiPage
from engramscope.wiki.markdown import flat
from engramscope.wiki.page_file import Generated, new_page_text
from engramscope.wiki.page_paths import PagePaths
from engramscope.wiki.pages.draft import PageDraft
from engramscope.wiki.plan import PlannedPage
from engramscope.wiki.properties import Property
from engramscope.wiki.quotes import QUOTES
from engramscope.wiki.refresh import refresh
from engramscope.wiki.scope import WRITE_UP_PREFIX
from engramscope.wiki.seal import (
    FORMAT,
    FORMAT_PROPERTY,
    MARK_PROPERTY,
    MEMORY_PROPERTY,
    body_seal,
    property_seal,
)
from engramscope.wiki.vault import Vault
from engramscope.wiki.write_up import without_marks


class Binder:
    def __init__(self, vault: Vault, page_paths: PagePaths, memory: str, marks: Mapping[str, str]) -> None:
        """`memory` is the name that the pages share, and `marks` has one for each node's page."""
        self._vault, self._page_paths, self._memory, self._marks = vault, page_paths, memory, marks
        self.paths: set[str] = set()
        """These are the paths of the pages that have been planned so far."""

    def entry_page(self, draft: PageDraft, lang: str, mark: str) -> PlannedPage:
        """A new address alone is no reason to rewrite the entry page."""
        as_before = self.page(draft, lang)
        return as_before if as_before.state == "unchanged" else self.page(draft, lang, mark)

    def page(self, draft: PageDraft, lang: str, mark: str = "") -> PlannedPage:
        page_paths, links = self._page_paths, self._page_paths.links
        path, old = page_paths.paths[draft.id], page_paths.old_page(draft.id)
        self.paths.add(path)
        mark = mark or self._marks.get(draft.id) or (old.get_text(MARK_PROPERTY) if old else "")
        properties, body = self._properties(draft, lang, mark), draft.markdown
        generated = Generated(body_seal(body, links), f"\n\n{body}\n\n", property_seal(properties, links))
        frontmatter = WikiFrontmatter.model_validate(properties)
        page = WikiPage(title=draft.title, type=draft.type, content=str(generated), frontmatter=frontmatter)
        refreshed = refresh(old, properties, generated, links) if old else None
        dangling = links.dangling("\n".join([body, *draft.sources]))
        old_path = page_paths.moved_from.get(path)
        shown = QUOTES.sub("", body) if "engramscope:quotes" in body else body
        return PlannedPage(
            path=self._vault.seen_from_folder(path),
            text=refreshed.text if refreshed else new_page_text(properties, page.content),
            found=old.text if old else None,
            note=refreshed.kept_because if refreshed else "",
            moved_from=self._vault.seen_from_folder(old_path) if old_path else None,
            page=page,
            preview=without_marks(shown) if draft.id.startswith(WRITE_UP_PREFIX) else shown,
            problems=tuple(f"The link to “{target}” leads to no file." for target in dangling),
        )

    def _properties(self, draft: PageDraft, lang: str, mark: str) -> dict[str, Property]:
        properties: dict[str, Property | None] = {
            "title": draft.title,
            "type": draft.type.value,
            **draft.details,
            "sources": draft.sources or [f"memory:{flat(draft.id)}"],
            "lang": lang,
            "memory_id": draft.id,
            MEMORY_PROPERTY: self._memory,
            MARK_PROPERTY: mark,
            FORMAT_PROPERTY: FORMAT,
        }
        return {name: value for name, value in properties.items() if value}
