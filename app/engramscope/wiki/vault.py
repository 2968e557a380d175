"""Reads a vault: where its root is, which names are taken, and which files came from an export."""

import os
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from engramscope.atomic_files import is_temporary
from engramscope.memory.errors import UserError
from engramscope.memory.progress import Progress, in_batches
from engramscope.wiki.names import file_stem, link_name
from engramscope.wiki.page_file import PageFile, parse_page

SETTINGS_FOLDER = ".obsidian"
GRAPH_SETTINGS = f"{SETTINGS_FOLDER}/graph.json"


@dataclass
class Vault:
    """Paths held as text are relative to `root`, with forward slashes, as Obsidian spells them."""

    root: Path
    folder: Path
    """New pages go in this folder, which is the root or a folder below it."""
    paths: list[str] = field(default_factory=list)
    pages: dict[str, PageFile] = field(default_factory=dict)
    canvases: dict[str, str] = field(default_factory=dict)
    bases: dict[str, str] = field(default_factory=dict)
    temporary_files: list[str] = field(default_factory=list)
    """An export that was killed left these behind."""
    unreadable: dict[str, str] = field(default_factory=dict)
    """This gives, by path, why a file or folder that may hold exported text cannot be read."""

    def pages_by_id(self, memory: str | None = None) -> dict[str, str]:
        """Maps page ids to paths, for one memory or for all. Among copies, the likeliest original wins."""
        found: dict[str, str] = {}
        for path, page in self.pages.items():
            if page.id is not None and memory in (None, page.memory):
                found[page.id] = min(found[page.id], path, key=self._copy_rank) if page.id in found else path
        return found

    def _copy_rank(self, path: str) -> tuple[bool, bool, int, int, str]:
        page, name = self.pages[path], link_name(path)
        in_own_folder = path.rpartition("/")[0].endswith(
            ("entities", "synthesis", f"{page.get_text('type')}s")
        )
        is_renamed = name != file_stem(page.get_text("title"))
        return not page.memory, is_renamed, len(name), not in_own_folder, path

    def subfolder(self, name: str) -> str:
        """Returns the path of a folder for new files. The folder may not exist yet."""
        # Two folders that differ only by case would be one on Windows and macOS.
        spellings = sorted(self.folder.glob("".join(f"[{letter}{letter.upper()}]" for letter in name)))
        place = spellings[-1] if spellings else self.folder / name
        if place.is_symlink():
            raise UserError(f"{place} is a link, which could lead out of the vault; make it a real folder.")
        if place.exists() and not place.is_dir():
            raise UserError(f"{place} is a file where the export needs a folder; rename or move it.")
        return place.relative_to(self.root).as_posix()

    def seen_from_folder(self, path: str) -> Path:
        return Path(path if self.folder == self.root else os.path.relpath(self.root / path, self.folder))


def read_vault(folder: Path, progress: Progress) -> Vault:
    try:
        folder = Path(os.path.realpath(folder.expanduser()))
        nearest = next(place for place in (folder, *folder.parents) if os.path.lexists(place))
        if not nearest.is_dir():
            raise UserError(f"{nearest} is not a folder; choose a folder for the vault.")
        vault = Vault(_root_of(folder), folder)
        files = sorted(_walk(vault, progress)) if vault.root.is_dir() else []
        for batch in in_batches(files, "Reading the vault", progress, 200):
            for path, is_regular in batch:
                _take_in(vault, path, is_regular)
    except (OSError, ValueError) as error:
        place, reason = getattr(error, "filename", None) or folder, getattr(error, "strerror", None) or error
        raise UserError(f"{place} cannot be read ({reason}); check the path and its permissions.") from error
    return vault


def unopened_root(folder: Path) -> Path | None:
    """Returns the vault's root if Obsidian has never opened it, as its lack of other settings files shows."""
    root = _root_of(folder)
    is_opened = any(file != root / GRAPH_SETTINGS for file in (root / SETTINGS_FOLDER).glob("*.json"))
    return None if is_opened else root


def _root_of(folder: Path) -> Path:
    for place in (folder, *folder.parents):
        if (place / SETTINGS_FOLDER).is_dir():
            return place
        if place.name.startswith("."):  # A vault further up would not see into it.
            break
    return folder


def _walk(vault: Vault, progress: Progress) -> Iterator[tuple[str, bool]]:
    """Yields each file that Obsidian would see, and whether it is a regular one. It follows no link."""
    waiting = [""]
    while waiting:
        progress("Reading the vault", None)
        prefix = waiting.pop()
        try:
            entries = list(os.scandir(vault.root / prefix))
        except PermissionError as error:
            if not prefix:
                raise
            # This is no failure, since it may be a folder such as lost+found.
            vault.unreadable[prefix.removesuffix("/")] = str(error.strerror)
            continue
        for entry in entries:
            if entry.name.startswith(".") and not is_temporary(entry.name):
                continue
            is_folder = entry.is_dir(follow_symlinks=False)
            if is_folder:
                waiting.append(f"{prefix}{entry.name}/")
            if not is_folder or "." in entry.name:  # A folder called “Plan.md” takes that name too.
                yield prefix + entry.name, entry.is_file(follow_symlinks=False)


def _take_in(vault: Vault, path: str, is_regular: bool) -> None:
    if is_temporary(link_name(path)):
        vault.temporary_files.append(path)
        return
    vault.paths.append(path)
    if not is_regular or not path.endswith((".md", ".canvas", ".base")):
        return
    try:
        # Line ends and stray bytes are left as they are, so that writing the text back changes nothing.
        text = (vault.root / path).read_bytes().decode(errors="surrogateescape")
    except FileNotFoundError:
        return
    except PermissionError as error:  # Its name stays taken, so it cannot be overwritten.
        vault.unreadable[path] = str(error.strerror)
        return
    if "engramscope" not in text:
        if "\0".join("engramscope") in text:
            vault.unreadable[path] = "it is saved as UTF-16, not UTF-8"
        return
    if path.endswith(".canvas"):
        vault.canvases[path] = text
    elif path.endswith(".base"):
        vault.bases[path] = text
    elif page := parse_page(text):
        vault.pages[path] = page
