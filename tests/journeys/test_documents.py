from PySide6.QtWidgets import QCheckBox, QComboBox

from engramscope.profile.folders import config_folder
from tests.support.model_server import SILENCE
from tests.support.report import EXTRACTION, REPORT, audited_memory


def test_a_model_is_set_up_and_a_report_is_reviewed_and_added(analyst, case_file, model_server, keyring):
    audited_memory().into(case_file)
    analyst.open(case_file)
    model_server.will_say(EXTRACTION)
    analyst.press("Ctrl+Shift+N")
    dialog = analyst.dialog
    dialog.text.setPlainText(REPORT)
    analyst.fill(dialog.form.fields["name"], "Audit")
    assert not dialog.go_button.isEnabled()

    analyst.click(dialog.model.link)
    for field, text in (("address", model_server.address()), ("name", "tiny"), ("key", "sk-secret")):
        analyst.fill(getattr(analyst.dialog, field), text)
    analyst.press("Return")
    assert f"The text will be sent to tiny at 127.0.0.1:{model_server.server_port}" in analyst.read(dialog)
    assert "sk-secret" not in (config_folder() / "settings.json").read_text("utf-8")
    assert model_server.heard == []

    analyst.click(dialog.go_button)
    assert model_server.heard[0].headers["authorization"] == "Bearer sk-secret"
    assert "5 claims; 2 are flagged and left unticked (100 tokens in, 20 out)" in analyst.read(dialog)
    analyst.click(dialog.back_button)
    analyst.click(dialog.go_button)
    assert len(model_server.heard) == 1

    _, tapes, event, invented, _ = (dialog.proposals.cards[each] for each in dialog.review.claims)
    assert "The <b>tapes</b> are encrypted.\n" in analyst.read(invented)
    assert not invented.findChild(QCheckBox).isChecked()
    assert "Similar claim 1: The vault holds 300 tapes" in analyst.read(tapes)
    tapes.findChild(QComboBox).setCurrentText("Add as contradicting similar claim 1")
    analyst.click(dialog.proposals.cards[dialog.review.relations[0]].findChild(QCheckBox))
    analyst.click(event.findChild(QCheckBox))
    assert case_file.journal_actions() == []
    analyst.click(dialog.go_button)
    analyst.confirm()
    (entry,) = analyst.bench.session.journal.entries
    assert entry.summary == "Add 1 claim, 1 further source, 1 contradiction, 1 subject and 1 link"
    assert analyst.counts()["Open disputes"] == 1


def test_a_dropped_document_waits_to_be_sent_and_a_slow_model_is_cancelled(
    analyst, case_file, model_server, tmp_path
):
    audited_memory().into(case_file)
    analyst.open(case_file)
    model_server.set_up()
    model_server.will_say(SILENCE)
    (tmp_path / "audit.txt").write_text(REPORT, "utf-8")
    analyst.window.file_router.drop([tmp_path / "audit.txt"])
    analyst.settle()
    dialog, tasks = analyst.dialog, analyst.bench.session.tasks
    assert (dialog.form.values["name"], model_server.heard) == ("audit.txt", [])

    dialog.go_button.click()
    analyst.wait(lambda: model_server.heard)
    tasks.cancel(tasks.shown)
    analyst.settle()
    assert "Cancelled" in analyst.read(dialog)
    assert (dialog.text.toPlainText(), dialog.go_button.isEnabled()) == (REPORT, True)


def test_escape_and_the_title_bar_ask_before_they_drop_the_text(in_demo):
    analyst = in_demo
    analyst.press("Ctrl+Shift+N", "Esc")
    assert analyst.dialog is None
    analyst.press("Ctrl+Shift+N")
    analyst.type("A long report")
    analyst.dialog.windowHandle().close()
    analyst.settle()
    analyst.click_button(analyst.dialog, "Go back")
    assert analyst.dialog.text.toPlainText() == "A long report"
    analyst.press("Esc")
    analyst.click_button(analyst.dialog, "Discard")
    assert analyst.dialog is None
