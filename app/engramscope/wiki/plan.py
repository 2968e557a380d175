"""Describes the files that an export will write, before any is written."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from engramscope.wiki.contract import Analysis, WikiPage
from engramscope.wiki.pages.write_up import WriteUpMaterial

State = Literal["new", "changed", "unchanged", "kept"]


@dataclass(frozen=True, slots=True, kw_only=True)
class PlannedFile:
    path: Path
    """The path is relative to the export's folder, so it starts with `..` elsewhere in the vault."""
    text: str
    """This is the file's whole new text. If it is empty and `found` is not, the file is deleted."""
    found: str | None = None
    """This is the file's text when the plan was made, or None if there was no file."""
    note: str = ""
    """The note says which edit of the user's is kept, and how to refresh it. Other parts may still change."""
    moved_from: Path | None = None
    """This is the file's present path, if it has to be renamed."""

    @property
    def state(self) -> State:
        if self.note:
            return "kept"
        if self.moved_from:
            return "changed"
        return "new" if self.found is None else "unchanged" if self.found == self.text else "changed"


@dataclass(frozen=True, slots=True, kw_only=True)
class PlannedPage(PlannedFile):
    page: WikiPage
    """This is the page as generated, without the user's additions."""
    preview: str
    """The preview is the page's Markdown without the marker lines."""
    problems: tuple[str, ...] = ()


@dataclass(frozen=True)
class ExportPlan:
    folder: Path
    analysis: Analysis
    pages: tuple[PlannedPage, ...]
    """The entry page comes first, and then a newly drafted write-up."""
    extras: tuple[PlannedFile, ...]
    """These are the canvas, a missing Base or graph colours, and other files to clean or delete."""
    temporary_files: tuple[Path, ...]
    """An export that was killed left these behind. They are deleted."""
    write_up_material: WriteUpMaterial

    @property
    def drafted_page(self) -> PlannedPage:
        """Returns the write-up's page. The plan must have been made with a write-up."""
        return self.pages[1]
