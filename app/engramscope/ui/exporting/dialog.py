"""The Export dialog, which previews the pages of an Obsidian vault and then writes them."""

import re
from collections import Counter
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from PySide6.QtCore import QLocale, QUrl
from PySide6.QtGui import QDesktopServices, QGuiApplication, QTextDocument, QTextOption
from PySide6.QtWidgets import QLayout, QLineEdit, QSpinBox, QTextBrowser, QWidget
from shiboken6 import isValid

from engramscope.memory.errors import UserError
from engramscope.memory.progress import Progress
from engramscope.memory.values import as_text
from engramscope.memory.wording import counted
from engramscope.ui.exporting.write_up import WriteUpBar
from engramscope.ui.session.session import Session
from engramscope.ui.theme import ThemeWatch
from engramscope.ui.widgets.activity import Activity
from engramscope.ui.widgets.basics import (
    button,
    captioned,
    checkbox,
    default_button,
    label,
    named,
    paragraph,
    row,
    say,
    set_role,
)
from engramscope.ui.widgets.dialogs import WritingDialog, choose_folder, list_and_detail
from engramscope.ui.widgets.dropdown import Dropdown
from engramscope.ui.widgets.lists import Line, LineList
from engramscope.wiki import ExportOptions, ExportPlan, ExportResult, write_export
from engramscope.wiki.markdown import and_more, inert
from engramscope.wiki.plan import PlannedPage
from engramscope.wiki.scrubbing import EXPOSED
from engramscope.workspace.exports.vault import plan_from_part, plan_vault

_STATES_BY_INTEREST = ("kept", "changed", "new", "unchanged")
_WIKILINK = re.compile(r"(?<!\\)\[\[(?:[^\]|]*\|)?([^\]]*)\]\]")
_CALLOUT = re.compile(r"^> \[!\w+\][+-]? ?(.*)$", re.MULTILINE)
_LONGEST = 40_000


class ExportDialog(WritingDialog):
    def __init__(self, session: Session, parent: QWidget) -> None:
        super().__init__("Export to Obsidian", session.tasks, parent)
        self._session, self._state = session, session.state
        self._plan: ExportPlan | None = None
        self._listed: list[PlannedPage] = []
        self.exported: ExportResult | None = None
        self._scopes = session.scopes()
        scopes = [(f"{title} ({len(rows):,})", title) for title, rows in self._scopes.items()]
        self.scope = Dropdown("What to export", scopes)
        self.hops = named(QSpinBox(maximum=10, prefix="plus neighbours to a depth of "), "Depth")
        self.hops.setSpecialValueText("without neighbours")
        self.vault = named(
            QLineEdit(session.settings.vault, placeholderText="A vault, or a folder in one"), "Vault"
        )
        self.name = named(QLineEdit(session.settings.export_name), "Name")
        self.lang = named(QLineEdit(session.settings.lang or _system_language()), "Language")
        self.provenance = checkbox("Provenance", checked=True)
        self.contradictions = checkbox("The other side of contradictions", checked=True)
        self.retracted = checkbox("Retracted claims and withheld text")
        self.by_subject = checkbox("One page for each subject", checked=session.settings.export_by_subject)
        self.write_up = WriteUpBar(session.tasks)
        self.pages, self.page = LineList("Pages", role="boxed"), PagePreview()
        self.summary, self.advice = paragraph(role="strong"), paragraph(selectable=True)
        self.export_button = default_button("Export", self._write)
        self.open_button = button("Open in Obsidian", self._open_in_obsidian, "primary")
        self.add_vault_button = button("Add as a vault…", self._open_vault_manager, "primary")
        self._arrange()
        self._connect()
        self.plan()

    def _arrange(self) -> None:
        self.lang.setFixedWidth(60)
        browse = button(
            "Choose…",
            lambda: choose_folder(self, "Choose a vault", lambda path: self.vault.setText(str(path))),
        )
        lines: dict[str, QWidget | QLayout] = {
            "Export": row(self.scope, self.hops, self.by_subject, None),
            "With": row(self.provenance, self.contradictions, self.retracted, None, spacing=16),
            "To": row(self.vault, browse),
            "Name": row(self.name, label("Language", "muted"), self.lang),
            "Model": self.write_up,
        }
        panes = list_and_detail(self.pages, self.page, [340, 560])
        self.lay_out(
            *(captioned(lines), self.summary, panes, self.advice, self.problem),
            beside=[Activity(self._tasks, can_cancel=False)],
            buttons=[self.export_button, self.add_vault_button, self.open_button],
            grow=panes,
        )
        self.resize(940, 670)
        self.vault.setFocus()

    def _connect(self) -> None:
        for field in (self.vault, self.name):
            field.textChanged.connect(self._edited)
        self.lang.textChanged.connect(self._selection_edited)
        for option in (self.provenance, self.contradictions, self.retracted):
            option.toggled.connect(self._selection_edited)
        self.by_subject.toggled.connect(self._edited)
        self.scope.currentIndexChanged.connect(self._selection_edited)
        self.hops.valueChanged.connect(self._selection_edited)
        self.pages.moved_to.connect(self._show_page)
        self.write_up.changed.connect(self.plan)
        self.write_up.busy_changed.connect(self._update_buttons)
        self.finished.connect(lambda: self.write_up.drop())

    def _selection_edited(self) -> None:
        self.write_up.drop("The draft was dropped, because what is exported has changed.")
        self._edited()

    def _edited(self) -> None:
        self._forget_plan()
        self.plan_after_typing()

    def _forget_plan(self) -> None:
        self._plan = None
        self._update_buttons()
        self.export_button.show()
        for each in (self.open_button, self.add_vault_button, self.advice, self.problem):
            each.hide()

    def _update_buttons(self) -> None:
        plan = None if self.writing else self._plan
        is_valid = plan is not None and not any(page.problems for page in plan.pages)
        self.export_button.setEnabled(is_valid and not self.write_up.is_busy)
        self.write_up.offer(plan)
        self.write_up.setEnabled(not self.writing)

    def plan(self) -> None:
        self._forget_plan()
        is_all = len(self._scopes[self.scope.currentData()]) == len(self._state.today.graph)
        self.hops.setVisible(not is_all or self._session.workspace.coverage is not None)
        vault = self.vault.text().strip()
        if not vault:
            self._show_nothing("Choose a vault to see the pages before they are written.")
            return
        session, rated, depth = self._session, self._state.today, self.hops.value()
        rows, positions = self._scopes[self.scope.currentData()], session.arrangement.of_today().positions
        options = {
            name: getattr(self, name).isChecked()
            for name in ("provenance", "contradictions", "retracted", "by_subject")
        }
        options |= {"name": self.name.text(), "lang": self.lang.text()}
        draft = self.write_up.draft

        def work(progress: Progress) -> ExportPlan:
            workspace, folder, wanted = session.workspace, Path(vault), ExportOptions(**options)
            if workspace.coverage:
                keys = rated.graph.keys(rows)
                return plan_from_part(workspace, keys, depth, folder, wanted, progress, draft)
            chosen = np.flatnonzero(rated.graph.touching().reach(rows, depth))
            placed = None if np.isnan(positions).any() else positions
            return plan_vault(
                workspace, rated, chosen, folder, wanted, positions=placed, write_up=draft, progress=progress
            )

        self.read(work, self._show_plan, "Planning the export")

    def _show_plan(self, plan: ExportPlan) -> None:
        first = plan.pages.index(plan.drafted_page) if self.write_up.draft else 0
        self._plan = plan
        pages = self._listed = [
            *plan.pages[: first + 1],
            *sorted(plan.pages[first + 1 :], key=_listing_order),
        ]
        states = Counter(page.state for page in pages)
        counts = ", ".join(f"{count:,} {state}" for state, count in states.items())
        invalid = [page for page in pages if page.problems]
        say(
            self.summary,
            f"{counted(len(pages), 'page')}: {counts}. "
            + (f"{len(invalid):,} not valid." if invalid else "All are valid.")
            + (" Your edits to a kept page stay as they are." if "kept" in states else ""),
        )
        say(self.problem, f"{invalid[0].path}: {invalid[0].problems[0]}" if invalid else "")

        def line(place: int) -> Line:
            page = pages[place]
            aside = "not valid" if page.problems else page.state
            return Line(
                page.page.title, page.path.as_posix(), aside=aside, is_faded=page.state == "unchanged"
            )

        self.pages.fill(len(pages), line, current=first)
        self._show_page(first)
        self._update_buttons()

    def _show_page(self, place: int) -> None:
        if self._plan:
            self.page.show_page(self._listed[place])

    def _show_nothing(self, advice: str) -> None:
        self.summary.hide()
        self.pages.show_advice(advice)
        self.page.clear()

    def show_failure(self, error: UserError) -> None:
        self._show_nothing("")
        say(self.problem, str(error))

    def _write(self) -> None:
        if (plan := self._plan) and not self.writing:
            self.write(partial(write_export, plan), self._written, self._not_written, "Writing pages")
            self._update_buttons()

    def _written(self, result: ExportResult) -> None:
        if not isValid(self):  # The dialog was closed after it was too late to cancel the export.
            self._session.told.emit(f"Exported {counted(result.written, 'page')}.")
            return
        self.exported = result
        self.write_up.drop("The write-up was exported.")
        self._update_buttons()
        kept = f" {counted(result.kept, 'page keeps', 'pages keep')} your edits." if result.kept else ""
        say(
            self.summary,
            f"Exported: {counted(result.written, 'page')} written, {result.unchanged:,} unchanged.{kept}",
        )
        self.export_button.hide()
        self.open_button.show()
        self.add_vault_button.setVisible(bool(result.advice))
        set_role(self.open_button, "" if result.advice else "primary")
        say(self.advice, result.advice)
        exposed = [f"{kept.file}: {kept.reason}" for kept in result.kept_files if EXPOSED in kept.reason]
        say(self.problem, " ".join([*exposed[:3], and_more(len(exposed) - 3)]).strip())
        self.cancel_button.setText("Close")
        self.cancel_button.setFocus()
        self._session.remember(
            vault=self.vault.text().strip(),
            export_name=self.name.text(),
            lang=self.lang.text(),
            export_by_subject=self.by_subject.isChecked(),
        )

    def _not_written(self, error: UserError) -> None:
        say(self.problem, str(error))
        self._update_buttons()

    def _open_in_obsidian(self) -> None:
        if self.exported and not QDesktopServices.openUrl(
            QUrl.fromEncoded(self.exported.obsidian_url.encode())
        ):
            say(self.problem, f"Obsidian did not answer; open {self.exported.entry_page} in it yourself.")

    def _open_vault_manager(self) -> None:
        if self.exported:
            QGuiApplication.clipboard().setText(str(self.exported.unopened_vault))
            say(self.advice, f"{self.exported.advice} (the path is on the clipboard).")
            if not QDesktopServices.openUrl(QUrl("obsidian://choose-vault")):
                say(self.problem, "Obsidian did not answer; start it yourself.")

    def work_at_risk(self) -> str:
        has_draft = (self.write_up.draft or self.write_up.is_busy) and not self.writing
        return "The model's write-up has not been exported, and will be lost." if has_draft else ""


def _listing_order(page: PlannedPage) -> tuple[bool, int]:
    """Sorts invalid and changed pages first, so that they are not lost among the unchanged."""
    return not page.problems, _STATES_BY_INTEREST.index(page.state)


def _system_language() -> str:
    """Returns the system's language code, which is the best guess at the language of the memory."""
    code = QLocale.system().name().partition("_")[0]
    return code if len(code) == 2 else "en"


class PagePreview(QTextBrowser):
    """Shows a planned page roughly as Obsidian will."""

    def __init__(self) -> None:
        super().__init__(openLinks=False)
        self.setAccessibleName("The page")
        self.document().setDocumentMargin(14)
        # Otherwise a table squeezes its columns until the words break.
        self.setWordWrapMode(QTextOption.WrapMode.WordWrap)
        self._markdown = ""
        set_role(self, "card")
        ThemeWatch(self, self._recolour)

    def show_page(self, planned: PlannedPage) -> None:
        remarks = [f"> **{inert(remark)}**" for remark in (planned.note, *planned.problems) if remark]
        properties = planned.page.frontmatter.model_dump(mode="json", exclude_none=True)
        # Nothing that a model wrote may reach the vault unseen.
        shown = planned.preview if "written_by" in properties else planned.preview[:_LONGEST]
        body = _CALLOUT.sub(r"> **\1**\n>", _WIKILINK.sub(r"[\1](#)", shown))
        listing = [f"- {name}: {inert(as_text(value)[:300])}" for name, value in properties.items()]
        title = f"## {inert(planned.page.title)}"
        self._markdown = "\n\n".join([*remarks, title, body, "---", "**Properties**", "\n".join(listing)])
        self._render()

    def _recolour(self) -> None:
        if not self.document().isEmpty():
            place = self.verticalScrollBar().value()
            self._render()
            self.verticalScrollBar().setValue(place)

    def _render(self) -> None:
        features = QTextDocument.MarkdownFeature
        self.document().setMarkdown(self._markdown, features.MarkdownDialectGitHub | features.MarkdownNoHTML)

    def loadResource(self, kind: int, name: QUrl | str) -> Any:
        """Loads nothing, so that a page cannot make the preview read a file or fetch an address."""
        return None
