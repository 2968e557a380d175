"""Turns a page's draft into its file, keeping whatever the user wrote in the old file."""

import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

from pydantic import ValidationError

from engramscope.memory.wording import listed
from engramscope.wiki.contract import WikiFrontmatter, WikiPage
from engramscope.wiki.markdown import flat
from engramscope.wiki.names import Links
from engramscope.wiki.page_file import (
    FORMAT,
    FORMAT_PROPERTY,
    MARK_PROPERTY,
    MEMORY_PROPERTY,
    QUOTES,
    SHARED_LISTS,
    Generated,
    PageFile,
    WrittenProperties,
    body_is_intact,
    body_seal,
    new_page_text,
    property_seal,
    squeezed,
)
from engramscope.wiki.page_paths import PagePaths
from engramscope.wiki.pages.site import PageDraft
from engramscope.wiki.pages.write_up import without_marks
from engramscope.wiki.plan import PlannedPage
from engramscope.wiki.properties import Property, UnreadablePropertiesError, as_read, edited
from engramscope.wiki.scope import WRITE_UP_PREFIX
from engramscope.wiki.vault import Vault

LATER_RELEASE = "A later release of engramscope wrote this page; upgrade to refresh it."
BROKEN_PROPERTIES = "Its properties are not valid, or not one to a line; repair them to have it refreshed."
BROKEN_MARKERS = (
    "Its engramscope:begin and engramscope:end lines are missing or repeated; "
    "restore them, or move the page out of the vault to get a new one."
)
EDITED = (
    "You edited the generated part; to have it refreshed, move your text below the engramscope:end line "
    "and delete everything between the two markers."
)
_OWN_VALUE = "Your own value for {} was kept; delete the property to get the generated one back."
_ENDINGS = {
    **{status: status for status in ("retracted", "dissolved", "superseded", "merged", "split")},
    "outdated": "undermined by a change to a claim that it cites",
}
_REMEMBERED_TEXTS = ("title", "aliases", "column_")
"""These properties are refreshed even on an edited page, since their old words may be withheld or erased."""
_NOTICE = "> [!danger] This has since been {}. The edited text below is out of date."
_ANY_NOTICE = re.compile(
    "|".join(re.escape(_NOTICE.format(end)) + r"(?:\r?\n){1,2}" for end in _ENDINGS.values())
)


class Binder:
    def __init__(self, vault: Vault, page_paths: PagePaths, memory: str, marks: Mapping[str, str]) -> None:
        """`memory` is the name that this memory's pages share. `marks` has each node's mark, by key."""
        self._vault, self._page_paths, self._memory, self._marks = vault, page_paths, memory, marks
        self.paths: set[str] = set()

    def entry_page(self, draft: PageDraft, lang: str, mark: str) -> PlannedPage:
        """Plans the entry page. It is not rewritten if only the mark of the memory's address has changed."""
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
        if old:
            text, note = _refreshed(old, properties, generated, links)
        else:
            text, note = new_page_text(properties, page.content), ""
        dangling = links.dangling("\n".join([body, *draft.sources]))
        old_path = page_paths.moved_from.get(path)
        shown = QUOTES.sub("", body) if "engramscope:quotes" in body else body
        return PlannedPage(
            path=self._vault.seen_from_folder(path),
            text=text,
            found=old.text if old else None,
            note=note,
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


def _refreshed(
    old: PageFile, properties: Mapping[str, Property], new: Generated, links: Links
) -> tuple[str, str]:
    """Returns the page's new text, and a note on whatever was kept as the user left it."""
    if old.is_from_later_release:
        return old.text, LATER_RELEASE
    fate = _ENDINGS.get(str(properties.get("status")), "")
    text, note = old.text, BROKEN_MARKERS if old.generated is None else BROKEN_PROPERTIES
    if old.generated is not None:
        with suppress(UnreadablePropertiesError, ValidationError):
            text, note = _merge(old, old.generated, properties, new, links, fate)
    return text, f"{note} It has since been {fate}." if note and fate else note


def is_replaceable(old: PageFile, links: Links) -> bool:
    """Tells whether the generated part can be rewritten without losing anything that the user wrote."""
    found = old.generated
    if found is None or old.properties is None or old.is_from_later_release:
        return False
    return not found.text.strip() or body_is_intact(found.text, found.body_seal, links)


def _merge(
    old: PageFile,
    found: Generated,
    properties: Mapping[str, Property],
    new: Generated,
    links: Links,
    fate: str,
) -> tuple[str, str]:
    if old.properties is None:
        raise UnreadablePropertiesError
    changes, theirs = _property_changes(
        old.properties, properties, WrittenProperties(found.property_seal, links)
    )
    above = _ANY_NOTICE.sub("", old.above)
    note = _OWN_VALUE.format(listed(theirs)) if theirs else ""
    is_current = squeezed(found.text) == squeezed(new.text)
    if is_current or not found.text.strip() or body_is_intact(found.text, found.body_seal, links):
        if is_current and not changes and above == old.above:
            return old.text, note
        generated = replace(new, text=new.text.replace("\n", old.newline))
    else:
        # The user's edit stays, but it must not go on presenting a retracted claim as live.
        note = f"{EDITED} {note}".strip()
        notice = _NOTICE.format(fate) if fate else ""
        is_up_to_date = (notice in old.above) if notice else (above == old.above)
        if is_up_to_date and not any(name.startswith(_REMEMBERED_TEXTS) for name in changes):
            return old.text, note
        above += notice and notice + old.newline * 2
        generated = replace(found, property_seal=new.property_seal)
    WikiFrontmatter.model_validate({**old.properties, **changes})
    yaml = edited(old.yaml.replace("\r\n", "\n"), changes).replace("\n", old.newline)
    return f"{old.opening}{yaml}{old.closing}{above}{generated}{old.below}", note


def _property_changes(
    found: Mapping[str, Any], wanted: Mapping[str, Property], written: WrittenProperties
) -> tuple[dict[str, Property | None], list[str]]:
    """Returns the properties to set or remove, and the names of those that the user has overridden."""
    changes: dict[str, Property | None] = {}
    theirs = []
    for name in {**wanted, **found}:
        old, new = found.get(name), wanted.get(name)
        if new is not None and old == as_read(new):
            continue
        if name in SHARED_LISTS and (items := _items(name, old)) is not None:
            ours = new if isinstance(new, list) else []
            merged = [
                *ours,
                *(item for item in items if item not in ours and not written.include(name, item)),
            ]
            if set(merged) != set(items):
                changes[name] = merged or None
        elif written.include(name, old) or (new is not None and not old):
            changes[name] = new
        elif new is not None:
            theirs.append(name)
    return changes, theirs


def _items(name: str, value: object) -> list[str] | None:
    """Reads tags or aliases from a list, or from Obsidian's older one-line form. Returns None otherwise."""
    if not value:
        return []
    if isinstance(value, str):
        return value.replace(",", " ").split() if name == "tags" else [value]
    return value if isinstance(value, list) and all(isinstance(item, str) for item in value) else None
