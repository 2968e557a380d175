"""Publishing from the window, asking the dataset, and publishing a correction."""

import threading

import pytest
from PySide6.QtCore import QEvent
from PySide6.QtWidgets import QApplication

from engramscope.profile.folders import config_folder
from tests.support.fake_cognee import KEY
from tests.support.sketch import Sketch


@pytest.fixture
def opened(analyst, case_file):
    sketch = Sketch().source("log", "A").source("blog", "E")
    sketch.claim("nightly", "log", content="Backups run nightly")
    sketch.claim("never", "blog", content="Backups <b>never</b> run")
    case_file.fill(sketch.write(case_file.folder))
    analyst.open(case_file)
    return analyst


def name_the_dataset(analyst, cognee):
    analyst.press("Ctrl+Shift+P")
    analyst.fill(analyst.dialog.form.url, cognee.url)
    analyst.fill(analyst.dialog.form.dataset, "notes")
    return analyst.dialog


def states(analyst):
    return [line.rpartition(" | ")[2] for line in analyst.lines(analyst.dialog.claims)]


def test_publish_retract_and_publish_again(opened, cognee, keyring, monkeypatch):
    monkeypatch.delenv("COGNEE_API_KEY")
    analyst = opened
    dialog = name_the_dataset(analyst, cognee)
    analyst.click_line(dialog.claims, "never")
    assert "Sources: Source blog (E)." in dialog.text.toPlainText()
    analyst.fill(dialog.form.key, "wrong")
    assert cognee.requests == []
    analyst.press("Return")
    assert "refused the key" in dialog.problem.text()
    assert keyring.passwords == {}

    analyst.fill(dialog.form.key, KEY)
    analyst.press("Return", "Return")
    assert f"at {cognee.url}: 2 to add" in dialog.summary.text()
    assert {request.method for request in cognee.requests} == {"GET"}
    analyst.click(dialog.publish_button)
    assert states(analyst) == ["added, verified"] * 2
    analyst.click_button(dialog, "Close")
    assert list(keyring.passwords.values()) == [KEY]
    assert threading.main_thread() not in keyring.threads
    assert KEY not in (config_folder() / "settings.json").read_text("utf-8")

    analyst.state.select(["never"])
    analyst.press("R")
    analyst.confirm("The log shows otherwise")
    analyst.press("Ctrl+Shift+P", "Return")
    assert states(analyst) == ["remove", "keep"]
    analyst.dialog.form.scope.setCurrentIndex(analyst.dialog.form.scope.count() - 1)
    assert not analyst.dialog.publish_button.isVisible()
    analyst.click(analyst.dialog.compare_button)
    analyst.click(analyst.dialog.publish_button)
    assert states(analyst) == ["removed", "unchanged, verified"]
    assert cognee.claims() == ["Backups run nightly"]


def test_the_window_goes_on_while_cognee_works_and_can_stop_waiting(opened, cognee):
    cognee.scripted["POST /cognify"] = [lambda reply: cognee.closing.wait() and reply]
    analyst = opened
    dialog = name_the_dataset(analyst, cognee)
    dialog.form.least.setCurrentText("At least C3")
    analyst.click(dialog.compare_button)
    dialog.publish_button.click()
    analyst.wait(lambda: cognee.sent("POST /cognify"))
    analyst.click_button(dialog, "Stop")
    assert "Cancelled part-way" in dialog.problem.text()
    assert (states(analyst), cognee.claims()) == (["added"], ["Backups run nightly"])


def test_closing_stops_a_publication_and_the_window_says_how_far_it_got(opened, cognee):
    cognee.scripted["POST /cognify"] = [lambda reply: cognee.closing.wait() and reply]
    dialog = name_the_dataset(opened, cognee)
    opened.click(dialog.compare_button)
    dialog.publish_button.click()
    opened.wait(lambda: cognee.sent("POST /cognify"))
    dialog.close()
    QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    opened.settle()
    assert "Cancelled part-way" in opened.bench.toast.message.text()
