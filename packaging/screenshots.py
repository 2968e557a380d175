"""Takes the screenshots in the docs from the demo. Run it with `make screenshots`."""

import os
import sys
import tempfile
from pathlib import Path

from PySide6.QtWidgets import QApplication

from benchmarks.screen import opened, pause, settle
from engramscope.analysis.dossiers import subjects
from engramscope.ui.panels.recall import RecallView
from engramscope.ui.review.panel import ReviewPanel
from engramscope.ui.shell.window import Window
from engramscope.workspace.files.imports import demo_case_file


def save(window: Window, path: Path) -> None:
    pause(0.3)
    settle(window)
    # From the screen, so that dialogs are in the picture.
    area = window.geometry()
    window.screen().grabWindow(0, area.x(), area.y(), area.width(), area.height()).save(str(path))


def take_screenshots(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    with opened(demo_case_file()) as (window, bench):
        state, commands = bench.session.state, bench.commands
        recall, review = bench.part(RecallView), bench.part(ReviewPanel)
        settle(window)
        bench.toast.hide()
        save(window, folder / "graph.png")
        state.go_to("source-poisoned")
        commands["retract"].trigger()
        save(window, folder / "preview.png")
        if dialog := QApplication.activeModalWidget():
            dialog.close()
        commands["next_item"].trigger()
        save(window, folder / "dispute.png")
        commands["recall"].trigger()
        recall.question.setText("How wrong can the T4 probes be?")
        recall.ask()
        save(window, folder / "recall.png")
        review.choose("changes")
        review.items.step(0)
        review.items.step(1)
        save(window, folder / "finding.png")
        state.select([state.graph.key(subjects(state.graph)[0].row)])
        commands["open_dossier"].trigger()
        save(window, folder / "dossier.png")
        window.commands["theme_dark"].trigger()
        state.go_to("claim-echoed")
        commands["provenance"].trigger()
        save(window, folder / "provenance.png")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home:
        os.environ["ENGRAMSCOPE_HOME"] = home
        QApplication([])
        take_screenshots(Path(sys.argv[1]))
