"""Validates the exported pages in a vault. The user's own notes are not checked."""

import re
from collections.abc import Iterator, Mapping
from datetime import date
from pathlib import Path
from typing import Any

import yaml
from pydantic import BaseModel, ValidationError

from engramscope.memory.errors import UserError
from engramscope.memory.progress import Progress, in_batches, silent
from engramscope.wiki.binder import BROKEN_MARKERS, LATER_RELEASE
from engramscope.wiki.contract import WikiFrontmatter
from engramscope.wiki.names import Links
from engramscope.wiki.page_file import FORMAT_PROPERTY, PageFile
from engramscope.wiki.vault import read_vault

_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
_TAG = re.compile(r"#?(?!\d+$)[^\s#,]+")
_SHAPES = {
    **dict.fromkeys(("kind", "rating", "status"), (str, "text")),
    **dict.fromkeys(("tags", "aliases", "claim_ids"), (list, "a list")),
    **dict.fromkeys(("occurred", "learned"), (date, "a date, as YYYY-MM-DD")),
    FORMAT_PROPERTY: (int, "a whole number"),
}

_Problem = tuple[str, str]
"""A problem is the name of a property or a part of the page, and what is wrong with it."""


class VaultProblem(BaseModel, frozen=True):
    file: str
    """The path is relative to the folder that was checked."""
    key: str
    """The key is a property's name, `frontmatter` or `body`."""
    problem: str


def check_vault(vault: Path, progress: Progress = silent) -> list[VaultProblem]:
    """Checks the pages in this folder. Their links may lead anywhere in the vault around it."""
    found = read_vault(vault, progress)
    if not found.folder.is_dir():
        raise UserError(f"{vault} does not exist; give the folder that you exported to.")
    paths = [path for path in found.pages if (found.root / path).is_relative_to(found.folder)]
    problems = [
        VaultProblem(
            file=found.seen_from_folder(path).as_posix(), key="body", problem=f"It cannot be read ({cause})."
        )
        for path, cause in found.unreadable.items()
        if path.endswith(".md") and (found.root / path).is_relative_to(found.folder)
    ]
    if not paths and not problems:
        raise UserError(f"{vault} holds no exported page; give the folder that you exported to.")
    links = Links(found.paths)
    memories = {page.memory for page in found.pages.values()}
    originals_of = {memory: found.pages_by_id(memory) for memory in memories}
    for batch in in_batches(paths, "Checking pages", progress, 200):
        for path in batch:
            page, file = found.pages[path], found.seen_from_folder(path).as_posix()
            wrong = list(_page_problems(page, links))
            originals = originals_of[page.memory]
            if page.id and originals[page.id] != path:
                wrong.append(
                    ("memory_id", f"{originals[page.id]} has the same id, and only that page is refreshed.")
                )
            problems += [VaultProblem(file=file, key=key, problem=problem) for key, problem in wrong]
    return problems


def _page_problems(page: PageFile, links: Links) -> Iterator[_Problem]:
    if page.is_from_later_release:
        yield FORMAT_PROPERTY, LATER_RELEASE
        return
    try:
        properties = yaml.load(page.yaml, _LOADER)
    except (yaml.YAMLError, ValueError, RecursionError):
        properties = None
    if isinstance(properties, dict):
        yield from _contract_problems(properties)
        yield from _property_problems(properties, links)
        if page.id is None:
            yield "memory_id", "It is missing, so exports no longer recognise this page."
    else:
        yield "frontmatter", "It is not valid YAML." if page.yaml else "It is missing."
    if page.generated is None:
        yield "body", BROKEN_MARKERS
    else:  # A link to a note yet to be written is ordinary in the user's own paragraphs.
        yield from _link_problems("body", page.generated.text, links)


def _contract_problems(properties: Mapping[Any, Any]) -> Iterator[_Problem]:
    try:
        WikiFrontmatter.model_validate({str(name): value for name, value in properties.items()})
    except ValidationError as error:
        for detail in error.errors():
            problem = "It is missing" if detail["type"] == "missing" else detail["msg"]
            yield str(detail["loc"][0]), problem.replace("Value error,", "It").replace("Input", "It") + "."


def _property_problems(properties: Mapping[Any, Any], links: Links) -> Iterator[_Problem]:
    for name, value in properties.items():
        items = value if isinstance(value, list) else [value]
        if name in _SHAPES and value is not None and not isinstance(value, _SHAPES[name][0]):
            yield name, f"It should be {_SHAPES[name][1]}."
        elif any(isinstance(item, dict | list) for item in items):
            yield str(name), "It is nested, and Obsidian's properties are flat; a link needs quotes."
        elif name == "tags" and value:
            bad = [tag for tag in items if not _TAG.fullmatch(str(tag))]
            yield from (
                (name, f"“{tag}” is no tag: a tag has no spaces and is not all digits.") for tag in bad
            )
        elif name == "sources":
            yield from _link_problems(
                name, "\n".join(item for item in map(str, items) if item.startswith("[[")), links
            )


def _link_problems(key: str, text: str, links: Links) -> Iterator[_Problem]:
    for target in dict.fromkeys(links.dangling(text)):
        yield key, f"The link to “{target}” leads to no file."
