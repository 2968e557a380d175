"""Bringing an exported page up to date without losing anything that the user wrote."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from pydantic import ValidationError

from engramscope.memory.wording import listed
from engramscope.wiki.contract import WikiFrontmatter
from engramscope.wiki.links import Links
from engramscope.wiki.page_file import Generated, PageFile
from engramscope.wiki.properties import Property, UnreadablePropertiesError, as_read, edited
from engramscope.wiki.seal import SHARED_LISTS, WrittenProperties, body_is_intact, squeezed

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


@dataclass(frozen=True, slots=True)
class Refreshed:
    text: str
    kept_because: str = ""


def refresh(old: PageFile, properties: Mapping[str, Property], new: Generated, links: Links) -> Refreshed:
    if old.is_from_later_release:
        return Refreshed(old.text, LATER_RELEASE)
    fate = _ENDINGS.get(str(properties.get("status")))
    ending = f" It has since been {fate}." if fate else ""
    if old.generated is None:
        return Refreshed(old.text, BROKEN_MARKERS + ending)
    try:
        refreshed = _merge(old, old.generated, properties, new, links)
    except (UnreadablePropertiesError, ValidationError):
        refreshed = Refreshed(old.text, BROKEN_PROPERTIES)
    return Refreshed(refreshed.text, refreshed.kept_because and refreshed.kept_because + ending)


def is_replaceable(old: PageFile, links: Links) -> bool:
    """Whether the generated part can be written anew without losing anything of the user's."""
    found = old.generated
    if found is None or old.properties is None or old.is_from_later_release:
        return False
    return not found.text.strip() or body_is_intact(found.text, found.body_seal, links)


def _merge(
    old: PageFile, found: Generated, properties: Mapping[str, Property], new: Generated, links: Links
) -> Refreshed:
    if old.properties is None:
        raise UnreadablePropertiesError
    changes, theirs = _property_changes(
        old.properties, properties, WrittenProperties(found.property_seal, links)
    )
    above = _ANY_NOTICE.sub("", old.above)
    note = _edited_properties_note(theirs)
    is_current = squeezed(found.text) == squeezed(new.text)
    if is_current or not found.text.strip() or body_is_intact(found.text, found.body_seal, links):
        if is_current and not changes and above == old.above:
            return Refreshed(old.text, note)
        generated = replace(new, text=new.text.replace("\n", old.newline))
    else:
        # The user's edit stays, but it must not go on presenting a retracted claim as live.
        note, fate = f"{EDITED} {note}".strip(), _ENDINGS.get(str(properties.get("status")))
        notice = _NOTICE.format(fate) if fate else ""
        is_up_to_date = (notice in old.above) if notice else (above == old.above)
        if is_up_to_date and not any(name.startswith(_REMEMBERED_TEXTS) for name in changes):
            return Refreshed(old.text, note)
        above += notice and notice + old.newline * 2
        generated = replace(found, property_seal=new.property_seal)
    WikiFrontmatter.model_validate({**old.properties, **changes})
    yaml = edited(old.yaml.replace("\r\n", "\n"), changes).replace("\n", old.newline)
    return Refreshed(f"{old.opening}{yaml}{old.closing}{above}{generated}{old.below}", note)


def _edited_properties_note(names: list[str]) -> str:
    if not names:
        return ""
    return f"Your own value for {listed(names)} was kept; delete the property to get the generated one back."


def _property_changes(
    found: Mapping[str, Any], wanted: Mapping[str, Property], written: WrittenProperties
) -> tuple[dict[str, Property | None], list[str]]:
    """What to set or remove, and the generated properties to which the user has given another value."""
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
    """A list of tags or aliases, which Obsidian once also accepted as one line. None for anything else."""
    if not value:
        return []
    if isinstance(value, str):
        return value.replace(",", " ").split() if name == "tags" else [value]
    return value if isinstance(value, list) and all(isinstance(item, str) for item in value) else None
