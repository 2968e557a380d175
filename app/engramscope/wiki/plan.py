"""An export as it will be, before anything is written."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from engramscope.wiki.contract import Analysis, WikiPage
from engramscope.wiki.write_up import WriteUpMaterial

State = Literal["new", "changed", "unchanged", "kept"]


@dataclass(frozen=True, slots=True, kw_only=True)
class PlannedFile:
    path: Path
    """The path is relative to the export's folder, so it starts with `..` elsewhere in the vault."""
    text: str
    """The whole file as it will be. With none, the file is deleted."""
    found: str | None = None
    """The file as it was when the plan was made."""
    note: str = ""
    """Which edit of the user's is kept, and how to have it refreshed. The rest may still change."""
    moved_from: Path | None = None
    """Where the file is now, if its name has to change because it holds withheld text."""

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
    """The page as generated, without the user's additions."""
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
    """The canvas, the Base and graph colours if the vault lacks them, and files that lose withheld text."""
    temporary_files: tuple[Path, ...]
    """Temporary files of an export that was killed."""
    write_up_material: WriteUpMaterial

    @property
    def drafted_page(self) -> PlannedPage:
        """This is the write-up's page, if the plan was made with a write-up."""
        return self.pages[1]
