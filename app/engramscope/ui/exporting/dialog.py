"""The export dialog: choose what goes to the vault, see the plan, then write it."""

from collections import Counter
from pathlib import Path

import numpy as np
from PySide6.QtCore import QLocale, Qt, QTimer, QUrl
from PySide6.QtGui import QDesktopServices, QGuiApplication
from PySide6.QtWidgets import QGridLayout, QLineEdit, QSpinBox, QWidget
from shiboken6 import isValid

from engramscope.memory.errors import UserError
from engramscope.memory.progress import Progress
from engramscope.memory.wording import counted
from engramscope.ui.exporting.write_up import WriteUpBar
from engramscope.ui.session.scopes import possible_scopes
from engramscope.ui.session.session import Session
from engramscope.ui.widgets.activity import Activity
from engramscope.ui.widgets.basics import (
    button,
    checkbox,
    column,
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
from engramscope.ui.widgets.page_preview import PagePreview
from engramscope.wiki import ExportOptions, ExportPlan, ExportResult, write_export
from engramscope.wiki.plan import PlannedPage
from engramscope.wiki.scrubbing import STILL_HOLDS
from engramscope.workspace.exports.vault import plan_from_part, plan_vault

_TYPING_MILLISECONDS = 250
_STATES_BY_INTEREST = ("kept", "changed", "new", "unchanged")


class ExportDialog(WritingDialog):
    def __init__(self, session: Session, parent: QWidget) -> None:
        super().__init__("Export to Obsidian", session.tasks, parent)
        self._session, self._state = session, session.state
        self._plan: ExportPlan | None = None
        self._listed: list[PlannedPage] = []
        self.exported: ExportResult | None = None
        self.scope = named(Dropdown(), "What to export")
        self._scopes = possible_scopes(session)
        for title, rows in self._scopes.items():
            self.scope.addItem(f"{title} ({len(rows):,})", title)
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
        self.pages = LineList("Pages")
        self.page = PagePreview()
        self.summary, self.problem = paragraph(role="strong"), paragraph(role="error", selectable=True)
        self.export_button = button("Export", self._write, "primary")
        self.export_button.setDefault(True)
        self.open_button = button("Open in Obsidian", self._open_in_obsidian, "primary")
        self.advice = paragraph(selectable=True)
        self.add_vault_button = button("Add as a vault…", self._open_vault_manager, "primary")
        self._close_button = button("Cancel", self.reject)
        self._typing = QTimer(self, singleShot=True, interval=_TYPING_MILLISECONDS)
        self._lay_out()
        self._connect()
        self._make_plan()

    def _lay_out(self) -> None:
        grid = QGridLayout()
        self.lang.setFixedWidth(60)
        browse = button(
            "Choose…",
            lambda: choose_folder(self, "Choose a vault", lambda path: self.vault.setText(str(path))),
        )
        lines = {
            "Export": row(self.scope, self.hops, self.by_subject, None),
            "With": row(self.provenance, self.contradictions, self.retracted, None, spacing=16),
            "To": row(self.vault, browse),
            "Name": row(self.name, label("Language", "muted"), self.lang),
        }
        for place, (title, line) in enumerate(lines.items()):
            grid.addWidget(label(title, "muted"), place, 0)
            grid.addLayout(line, place, 1)
        caption = label("Model", "muted")
        grid.addWidget(caption, len(lines), 0, Qt.AlignmentFlag.AlignTop)
        grid.addWidget(self.write_up, len(lines), 1)
        panes = list_and_detail(self.pages, self.page, [340, 560])
        buttons = row(
            Activity(self._session.tasks, can_cancel=False),
            None,
            self._close_button,
            self.export_button,
            self.add_vault_button,
            self.open_button,
        )
        layout = column(
            label("Export to Obsidian", "headline"),
            grid,
            self.summary,
            panes,
            self.advice,
            self.problem,
            buttons,
            spacing=9,
            margins=16,
        )
        layout.setStretchFactor(panes, 1)
        self.setLayout(layout)
        caption.setMinimumHeight(self.export_button.sizeHint().height())
        self.resize(940, 670)
        self.vault.setFocus()

    def _connect(self) -> None:
        self._typing.timeout.connect(self._make_plan)
        for field in (self.vault, self.name):
            field.textChanged.connect(self._edited)
        self.lang.textChanged.connect(self._selection_edited)
        for option in (self.provenance, self.contradictions, self.retracted):
            option.toggled.connect(self._selection_edited)
        self.by_subject.toggled.connect(self._edited)
        self.scope.currentIndexChanged.connect(self._selection_edited)
        self.hops.valueChanged.connect(self._selection_edited)
        self.pages.moved_to.connect(self._show_page)
        self.write_up.changed.connect(self._make_plan)
        self.write_up.busy_changed.connect(self._update_buttons)
        self.finished.connect(self._stop_planning)
        self.finished.connect(lambda: self.write_up.drop())

    def _stop_planning(self) -> None:
        self._typing.stop()
        self._session.tasks.drop("export")

    def _selection_edited(self) -> None:
        self.write_up.drop("The draft was dropped, because what is exported has changed.")
        self._edited()

    def _edited(self) -> None:
        self._stop_planning()
        self._forget_plan()
        self._typing.start()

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

    def _make_plan(self) -> None:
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
            if session.workspace.coverage:
                keys, wanted = rated.graph.keys(rows), ExportOptions(**options)
                return plan_from_part(session.workspace, keys, depth, Path(vault), wanted, progress, draft)
            chosen = np.flatnonzero(rated.graph.touching().reach(rows, depth))
            on_screen = None if np.isnan(positions).any() else positions
            return plan_vault(
                session.workspace,
                rated,
                chosen,
                Path(vault),
                ExportOptions(**options),
                positions=on_screen,
                write_up=draft,
                progress=progress,
            )

        session.tasks.read("export", work, self._show_plan, self._refuse, "Planning the export")

    def _show_plan(self, plan: ExportPlan) -> None:
        first = plan.pages.index(plan.drafted_page) if self.write_up.draft else 0
        self._plan = plan
        pages = self._listed = [*plan.pages[: first + 1], *sorted(plan.pages[first + 1 :], key=_interest)]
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
        self.pages.fill(0, lambda _: Line(""), advice)
        self.page.clear()

    def _refuse(self, error: UserError) -> None:
        self._show_nothing("")
        say(self.problem, str(error))

    def _write(self) -> None:
        if (plan := self._plan) and not self.writing:
            self.writing = self._session.tasks.write(
                lambda progress: write_export(plan, progress),
                self._written,
                self._not_written,
                "Writing pages",
            )
            self._update_buttons()

    def _written(self, result: ExportResult) -> None:
        if not isValid(self):  # It was closed when the export was past stopping.
            self._session.told.emit(f"Exported {counted(result.written, 'page')}.")
            return
        self.writing, self.exported = None, result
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
        exposed = [kept for kept in result.kept_files if STILL_HOLDS in kept.reason]
        say(self.problem, " ".join(f"{kept.file}: {STILL_HOLDS}" for kept in exposed[:3]))
        self._close_button.setText("Close")
        self._close_button.setFocus()
        self._session.remember(
            vault=self.vault.text().strip(),
            export_name=self.name.text(),
            lang=self.lang.text(),
            export_by_subject=self.by_subject.isChecked(),
        )

    def _not_written(self, error: UserError) -> None:
        if not isValid(self):
            self._session.tasks.failed.emit(error)
            return
        self.writing = None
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


def _interest(page: PlannedPage) -> tuple[bool, int]:
    """The few pages that need a look must not be lost among the unchanged."""
    return not page.problems, _STATES_BY_INTEREST.index(page.state)


def _system_language() -> str:
    """The analyst's own language is the likeliest for their agent's memory."""
    code = QLocale.system().name().partition("_")[0]
    return code if len(code) == 2 else "en"
