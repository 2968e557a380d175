"""Drives the real window through the main tasks, to show that an installation is complete."""

import importlib
import pkgutil
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from zipfile import ZipFile

import numpy as np
from PySide6.QtCore import QEventLoop, QTimer
from PySide6.QtWidgets import QApplication

import engramscope
from engramscope.bundled import resource
from engramscope.layout import arrange
from engramscope.layout.multilevel import LARGEST_UNCOMPILED
from engramscope.memory.errors import UserError
from engramscope.memory.own_records import RECORD_LABEL
from engramscope.memory.times import show_time
from engramscope.memory.wording import counted
from engramscope.ui.canvas.raster import render
from engramscope.ui.canvas.view import Canvas
from engramscope.ui.correcting.dialog import CorrectionDialog
from engramscope.ui.exporting.commands import save_report
from engramscope.ui.exporting.dialog import ExportDialog
from engramscope.ui.shell.bug_report import BugReporter
from engramscope.ui.shell.window import Window
from engramscope.ui.shell.workbench import Workbench
from engramscope.ui.theme import icon, theme
from engramscope.wiki import check_vault
from engramscope.workspace.files.imports import import_files
from engramscope.workspace.workspace import Workspace

_PATIENCE_SECONDS = 120
_OPTIONAL_PACKAGES = ("openai", "anthropic")


class SelfTest:
    def __init__(self, window: Window, reporter: BugReporter, folder: Path) -> None:
        self._window, self._reporter, self._folder = window, reporter, folder

    def steps(self) -> Iterator[str]:
        """Runs the steps and yields a sentence about each. A step that fails raises UserError."""
        self._window.open_demo()
        self._wait("open the demo")
        bench = self._window.bench
        if bench is None:
            raise UserError(f"The self-test could not open the demo: {self._window.start.problem.text()}")
        yield f"Opened the demo, with {counted(len(bench.session.state.graph), 'record')}."
        yield self._themes_and_icons()
        yield from self._corrections(bench)
        yield self._scan(bench)
        yield self._report(bench)
        yield self._export(bench)
        yield self._kernels(bench)
        yield self._workbook()
        yield self._other_engine()
        yield _load_everything()

    def _themes_and_icons(self) -> str:
        grounds = set()
        for name in ("dark", "light"):
            self._window.commands[f"theme_{name}"].trigger()
            self._wait(f"apply the {name} theme")
            grounds.add(theme().canvas)
        _require(len(grounds) == 2, "change the theme")
        for picture in (icon("engramscope").pixmap(32).toImage(), icon("refresh").pixmap(32).toImage()):
            _require(
                not picture.isNull() and np.frombuffer(picture.constBits(), np.uint8).any(), "draw its icons"
            )
        return "Drew both themes and the icons."

    def _corrections(self, bench: Workbench) -> Iterator[str]:
        workspace, state = bench.session.workspace, bench.session.state
        before = list(workspace.dump())
        state.go_to("source-poisoned")
        self._confirm(bench, "retract")
        _require(
            state.graph.withdrawn[state.graph.rows["rule-poisoned"]], "dissolve what rested on the source"
        )
        _require(state.graph.nodes.forgotten[state.graph.rows["rule-poisoned"]], "make the agent forget")
        yield "Retracted the poisoned source, and all that rested on it."
        self._confirm(bench, "undo")
        _require(list(workspace.dump()) == before, "restore the graph by undoing")
        yield "Undid that, and found the graph as it was."

    def _confirm(self, bench: Workbench, command: str) -> None:
        bench.commands[command].trigger()
        dialog = QApplication.activeModalWidget()
        assert isinstance(dialog, CorrectionDialog)
        dialog.form.fields["reason"].setProperty("text", "Self-test")
        self._wait(f"preview the {command}", lambda: dialog.preview)
        dialog.confirm_button.click()
        self._wait(f"write the {command}")

    def _scan(self, bench: Workbench) -> str:
        scan = bench.session.scan
        self._wait("scan", lambda: scan.is_complete)
        _require(scan.finding_of(["claim-built", "claim-built-later"]), "find a conflict that nobody linked")
        return f"Scanned the demo, and had {counted(len(scan.findings), 'finding')}."

    def _report(self, bench: Workbench) -> str:
        page = self._folder / "audit.html"
        save_report(bench, page, None, include_withheld=False)
        self._wait("write the audit report")
        _require(page.exists() and "Self-test" in page.read_text("utf-8"), "report its own correction")
        return "Wrote an audit report."

    def _workbook(self) -> str:
        book, case = self._folder / "claims.ods", self._folder / "workbook.engram"
        with ZipFile(book, "w") as archive:
            archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
            archive.writestr("META-INF/manifest.xml", "<manifest/>")
            archive.write(resource("self-test/sheet.xml"), "content.xml")
        import_files(case, [book])
        with Workspace.open(case) as workspace:
            graph = workspace.rated.graph
        days = [show_time(seconds) for seconds in graph.nodes.learned[graph.beliefs]]
        _require(days == ["13 Apr 2026 09:00 UTC"], "read a workbook's claim and its date")
        return "Imported a workbook."

    def _other_engine(self) -> str:
        case = self._folder / "graphiti.engram"
        import_files(case, [resource("self-test/graphiti.jsonl")])
        self._window.open(case)
        self._wait("open a graph of Graphiti")
        bench = self._window.bench
        assert bench is not None
        workspace, state = bench.session.workspace, bench.session.state
        _require(workspace.engine.name == "Graphiti" and "ferry" in state.graph.rows, "read Graphiti's fact")

        def is_told() -> bool:
            return any("ferry sails" in line and RECORD_LABEL not in line for line in workspace.dump())

        _require(is_told(), "find that fact in Graphiti's graph")
        state.go_to("ferry")
        self._confirm(bench, "retract")
        _require(not is_told(), "make Graphiti forget that fact")
        return "Opened a graph of Graphiti, and corrected it in place."

    def _export(self, bench: Workbench) -> str:
        vault = self._folder / "vault"
        vault.mkdir()
        bench.session.state.select(())
        dialog = ExportDialog(bench.session, bench)
        dialog.open()
        dialog.vault.setText(str(vault))
        self._wait("plan the export", dialog.export_button.isEnabled)
        dialog.export_button.click()
        self._wait("export")
        dialog.reject()
        pages = len(list(vault.rglob("*.md")))
        _require(pages > 1 and not check_vault(vault), "export valid pages")
        return f"Exported {counted(pages, 'valid page')}."

    def _kernels(self, bench: Workbench) -> str:
        """Runs the compiled layout and drawing kernels, which the demo is too small to use."""
        ring = np.arange(LARGEST_UNCOMPILED + 1, dtype=np.int32)
        _require(np.isfinite(arrange(len(ring), ring, np.roll(ring, 1))).all(), "lay out a large graph")
        frame = render(bench.part(Canvas).current_scene(), bench.part(Canvas).camera.viewport, 1)
        _require(len(frame.nodes), "rasterise")
        return "Compiled and ran the kernels for large graphs."

    def _wait(self, doing: str, also: Callable[[], object] = lambda: True) -> None:
        deadline, tick = time.monotonic() + _PATIENCE_SECONDS, QTimer(interval=10)
        tick.start()
        while True:
            QApplication.processEvents(QEventLoop.ProcessEventsFlag.WaitForMoreEvents)
            if self._reporter.bugs:
                raise UserError(
                    f"The self-test could not {doing}: {self._reporter.bugs[0].details.splitlines()[-1]}"
                )
            if self._window.is_at_rest and also():
                return
            _require(time.monotonic() < deadline, f"{doing} in time")


def _load_everything() -> str:
    """Imports every module, since a bundle could lack one that is imported only on first use."""
    names = [found.name for found in pkgutil.walk_packages(engramscope.__path__, "engramscope.")]
    lacking = []
    for name in names:
        try:
            name.endswith("__main__") or importlib.import_module(name)
        except ModuleNotFoundError as error:
            _require(error.name in _OPTIONAL_PACKAGES, f"import {error.name}")
            lacking.append(f" The optional {error.name} package is not installed.")
    return f"Imported the program's modules.{''.join(lacking)}"


def _require(condition: object, doing: str) -> None:
    if not condition:
        raise UserError(f"The self-test could not {doing}; install engramscope again.")
