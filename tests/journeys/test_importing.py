"""Files come in by the File menu and by drag and drop."""

import threading

import pytest
from PySide6.QtCore import QMimeData, QPoint, Qt, QUrl
from PySide6.QtGui import QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QApplication, QMenu

from engramscope.ui.importing import file_router
from tests.support.analyst import LEFT, NO_KEY
from tests.support.correcting import statuses
from tests.support.sketch import Sketch, small_memory
from tests.support.workbooks import xlsx

# Older releases of Qt have only this constructor.
pytestmark = pytest.mark.filterwarnings("ignore:.*QDragEnterEvent:DeprecationWarning")


@pytest.fixture
def table(tmp_path):
    path = tmp_path / "findings.csv"
    path.write_text("Finding;Source;Rating;Date\n<b>Backups</b> run nightly;Runbook;b-2;03/04/2026\n")
    return path


@pytest.fixture
def in_small_memory(analyst, case_file):
    case_file.fill(small_memory().write(case_file.folder))
    analyst.open(case_file)
    return analyst


def drop(analyst, *paths):
    """On the middle of the window, so that Qt decides which widget gets it."""
    content = QMimeData()
    content.setUrls([QUrl.fromLocalFile(path) for path in paths])
    actions = Qt.DropAction.CopyAction | Qt.DropAction.MoveAction
    for kind in (QDragEnterEvent, QDropEvent):
        event = kind(QPoint(700, 300), actions, content, LEFT, NO_KEY)
        QApplication.sendEvent(analyst.window.windowHandle(), event)
        assert analyst.window.drop_zone.isVisible() is (kind is QDragEnterEvent)
    analyst.settle()


def choose(analyst, box, text):
    box.setCurrentText(text)
    box.activated.emit(box.currentIndex())
    analyst.settle()


def test_a_dropped_table_opens_once_its_questions_are_answered(analyst, table):
    drop(analyst, table)
    dialog = analyst.dialog
    assert "choose the column that holds the claims" in dialog.problem.text()
    choose(analyst, dialog.fields["claim"], "Finding")
    assert "could be day first or month first; choose the date order" in dialog.problem.text()
    assert not dialog.confirm_button.isEnabled()
    choose(analyst, dialog.date_order, "Month first")
    cells = [dialog.understood.item(0, place).text() for place in range(4)]
    assert cells == ["<b>Backups</b> run nightly", "Runbook", "B2", "4 Mar 2026"]
    assert dialog.summary.text() == "1 claim and 1 source"
    analyst.click(dialog.confirm_button)
    graph = analyst.state.graph
    assert analyst.grade(graph.keys(graph.nodes.text == cells[0])[0]) == "B2"


def test_a_table_can_be_given_its_encoding(analyst, tmp_path):
    path = tmp_path / "claims.csv"
    path.write_bytes("claim,source\nŁódź is served by Kraków,Log\n".encode("cp1250"))
    drop(analyst, path)
    assert "choose another encoding" in analyst.read(analyst.dialog)
    choose(analyst, analyst.dialog.encoding, "Central European")
    assert analyst.dialog.understood.item(0, 0).text() == "Łódź is served by Kraków"


def test_a_drop_on_a_memory_asks_first_and_reports_afterwards(in_small_memory, case_file):
    analyst = in_small_memory
    path = Sketch().claim("new").claim("a", content="Something else").write(case_file.folder)
    drop(analyst, path)
    assert case_file.stored("new") is None
    analyst.click_button(analyst.dialog, "Import")
    report = analyst.read(analyst.dialog)
    assert "Added 1 record and 0 links." in report
    assert "The id “a” (“Something else”) is already there with other content" in report
    assert "new" in analyst.state.graph.rows
    assert case_file.stored("a")["content"] == "Claim a"
    analyst.click_button(analyst.dialog, "Close")
    assert analyst.bench.session.journal.next_to_undo().summary.startswith("Import 1 record")


def test_a_cancelled_import_adds_nothing(in_small_memory, case_file, monkeypatch):
    analyst, reached, go_on = in_small_memory, threading.Event(), threading.Event()
    before, add_files = case_file.dump(), file_router.add_files

    def held_at_the_end(store, files, progress, *more):
        def report(stage, fraction):
            if stage == "Saving":
                reached.set()
                go_on.wait(30)
            progress(stage, fraction)

        return add_files(store, files, report, *more)

    monkeypatch.setattr(file_router, "add_files", held_at_the_end)
    analyst.window.file_router.add([Sketch().claim("new").write(case_file.folder)])
    analyst.wait(reached.is_set)
    tasks = analyst.bench.session.tasks
    tasks.cancel(tasks.shown)
    go_on.set()
    analyst.settle()
    assert analyst.bench.toast.message.text() == "Cancelled; nothing was changed."
    assert case_file.dump() == before


def test_a_read_only_memory_gives_way_to_what_is_dropped(analyst, case_file):
    case_file.fill(small_memory().write(case_file.folder))
    analyst.open(case_file, read_only=True)
    assert not analyst.window.commands["import"].isEnabled()
    drop(analyst, Sketch().claim("new").link("new", "SUPPORTS", "nobody").write(case_file.folder))
    assert list(analyst.state.graph.rows) == ["new"]
    analyst.click(analyst.bench.toast.offer_button)
    assert "“nobody”, which is not in the file" in analyst.read(analyst.dialog)


def test_what_cannot_be_opened_is_answered_in_place(analyst, table, tmp_path):
    notes = tmp_path / "notes.txt"
    notes.write_text("Buy milk.\n")
    drop(analyst, notes)
    assert "notes.txt is not a graph or a claims table" in analyst.window.start.problem.text()
    drop(analyst, table, Sketch().claim("a").write(tmp_path))
    assert "one file can be opened at a time" in analyst.window.start.problem.text()


@pytest.mark.long
def test_a_file_that_has_grown_is_brought_into_its_corrected_copy(analyst, tmp_path):
    path = tmp_path / "R&D.csv"
    path.write_text("id,claim,source\na,It rains,Log\nb,It snows,Log\n")
    analyst.window.open(path)
    analyst.settle()
    assert analyst.window.windowTitle() == "R&D.csv – engramscope"
    assert analyst.bench.status.database.text() == "Copy of R&D.csv"
    analyst.click_node("b")
    analyst.press("R")
    analyst.confirm("Wrong")
    analyst.press("Ctrl+W")
    path.write_text(path.read_text("utf-8") + "c,It hails,Log\n", "utf-8")

    (recent,) = [
        menu for menu in analyst.window.menuBar().findChildren(QMenu) if menu.title() == "Open recent"
    ][-1:]
    recent.aboutToShow.emit()
    assert recent.actions()[0].text().startswith("R&&D.csv")
    recent.actions()[0].trigger()
    analyst.settle()
    assert "R&D.csv has changed" in analyst.read(analyst.dialog)
    analyst.click_button(analyst.dialog, "Bring in what is new")
    assert "Added 1 record and 1 link." in analyst.read(analyst.dialog)
    analyst.click_button(analyst.dialog, "Close")
    assert "c" in analyst.state.graph.rows
    analyst.window.open(path)
    analyst.settle()
    assert (analyst.dialog, statuses(analyst.bench.session.workspace)) == (None, {"b": "retracted"})


def test_a_workbooks_sheet_is_chosen_and_its_bad_row_skipped(analyst, tmp_path):
    path = tmp_path / "claims.xlsx"
    rows = [["claim", "source", "reliability"], ["It snows", "Log", "C"], ["It hails", "Log", "Z"]]
    path.write_bytes(xlsx({"Q1": [["claim"], ["It rains"]], "Q2": rows}))
    drop(analyst, path)
    dialog = analyst.dialog
    assert "choose the sheet" in dialog.problem.text()
    choose(analyst, dialog.sheet, "Q2")
    assert dialog.skipping.isVisible()
    dialog.skipping.click()
    analyst.settle()
    assert "Row 3 of claims.xlsx" in analyst.read(dialog.notes)
    assert [dialog.understood.item(0, place).text() for place in range(3)] == ["It snows", "Log", "C3"]
    analyst.click(dialog.confirm_button)
    assert sorted(analyst.state.graph.nodes.text) == ["It snows", "Log"]


def test_a_graph_with_a_cut_off_line_can_be_opened_without_it(analyst, tmp_path):
    path = Sketch().claim("a").claim("b").write(tmp_path)
    path.write_bytes(path.read_bytes()[:-20])
    drop(analyst, path)
    assert "Line 2" in analyst.read(analyst.dialog)
    analyst.click_button(analyst.dialog, "Skip bad records")
    assert list(analyst.state.graph.rows) == ["a"]
