"""Correct ▸ Erase, in the real window."""

import time

from PySide6.QtTest import QTest

from engramscope.memory.vocabulary import Family
from engramscope.profile.settings import View
from engramscope.ui.correcting import erasing
from tests.support.engines import engine_sets, keys_of, native
from tests.support.sketch import Sketch
from tests.workspace.test_erasing import PERSON, own_files, planted, stored_text


def test_a_person_is_erased_with_a_passage_that_says_it_in_other_words(analyst, case_file):
    workspace = planted(case_file, "Graphiti")
    people = keys_of(workspace, PERSON, Family.ENTITY)
    episode = native(workspace, uuid=keys_of(workspace, PERSON)[0])["episodes"][0]
    engine_sets(workspace, {"uuid": episode}, content="Good morning. The tall Belgian sells them diesel.")
    analyst.open(case_file)
    analyst.bench.session.remember(saved_views={f"About {PERSON}": View()})
    analyst.state.select(people)

    analyst.press("Shift+Del")
    dialog = analyst.dialog
    analyst.wait(lambda: dialog.preview)
    assert "2 subjects" in dialog.summary.text()
    assert analyst.lines(dialog.places)[0] == f"{PERSON} | Removed subject"
    dialog.places.set_current(dialog.places.count - 1)
    dialog.places.step(0)
    assert "Belgian" in dialog.passage.toPlainText()
    dialog.passage.setPlainText("Good morning.")
    analyst.wait(lambda: dialog.preview)
    assert not dialog.erase_button.isEnabled()
    analyst.fill(dialog.confirmation, "erase")
    analyst.press("Return")

    assert "A second search found nothing." in analyst.read(analyst.bench.toast)
    assert analyst.state.graph.rows.keys().isdisjoint(people)
    assert not analyst.bench.commands["undo"].isEnabled()
    analyst.restart()
    assert "Qarsten" not in stored_text(case_file) + own_files()
    assert "Belgian" not in stored_text(case_file)


def test_a_long_search_shows_its_progress_and_is_stopped_by_cancel(analyst, case_file, monkeypatch):
    stopped = []

    def search_for_ever(store, request, progress):
        try:
            while True:
                progress("Reading the passages", 0.5)
                time.sleep(0.01)
        finally:
            stopped.append(True)

    monkeypatch.setattr(erasing, "plan_erasure", search_for_ever)
    Sketch().claim("a").into(case_file)
    analyst.open(case_file)
    analyst.press("Shift+Del")
    QTest.keyClicks(analyst.dialog.text, "tide")
    analyst.wait(lambda: "Reading the passages…" in analyst.read(analyst.dialog))
    analyst.click(analyst.dialog.cancel_button)
    analyst.wait(lambda: stopped)
