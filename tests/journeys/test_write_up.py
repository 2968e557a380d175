"""Asking a model for a write-up in the export dialog."""

import frontmatter

from engramscope.wiki import check_vault
from tests.journeys.test_export import export, plan
from tests.llm.test_write_up import reply
from tests.support.model_server import SILENCE


def test_the_draft_that_is_previewed_is_the_one_written(in_demo, model_server, tmp_path):
    analyst, vault = in_demo, tmp_path / "vault"
    model_server.set_up()
    model_server.will_say(reply(1, text="A first draft."), reply(1, text="Hold <b>times</b> differ."), "No.")
    analyst.state.select(["claim-hold-72"])
    dialog = plan(analyst, vault)
    bar = dialog.write_up
    assert "will be sent to tiny" in analyst.read(bar)
    assert model_server.heard == []
    analyst.click(bar.draft_button)
    assert "A first draft." in dialog.page.toPlainText()

    dialog.hops.setValue(1)
    analyst.wait(dialog.export_button.isEnabled)
    assert "dropped" in bar.outcome.text()
    assert not any("write-up" in line for line in analyst.lines(dialog.pages))

    analyst.click(bar.draft_button)
    dialog.name.setText("Coolers")
    analyst.wait(dialog.export_button.isEnabled)
    assert "Hold <b>times</b> differ." in dialog.page.toPlainText()
    assert "%%" not in dialog.page.toPlainText()
    assert "200 tokens in, 40 out" in bar.outcome.text()
    assert not vault.exists()
    export(analyst)
    assert (
        "Hold &lt;b>times&lt;/b> differ." in frontmatter.load(vault / "synthesis/Coolers write-up.md").content
    )
    assert (len(model_server.heard), check_vault(vault)) == (2, [])


def test_no_model_a_stop_and_a_bad_draft_all_leave_the_plain_export(in_demo, model_server, tmp_path):
    analyst, vault = in_demo, tmp_path / "vault"
    analyst.state.select(["claim-hold-72"])
    dialog = plan(analyst, vault)
    assert not dialog.write_up.draft_button.isEnabled()
    assert "none is set up" in analyst.read(dialog)
    analyst.click_button(dialog, "Cancel")

    model_server.set_up()
    model_server.will_say(SILENCE, reply(99))
    dialog = plan(analyst, vault)
    bar = dialog.write_up
    bar.draft_button.click()
    analyst.wait(lambda: model_server.heard)
    assert not dialog.export_button.isEnabled()
    analyst.click(bar.stop_button)
    assert bar.outcome.text() == "Stopped."
    analyst.click(bar.draft_button)
    assert "cites claim 99" in bar.problem.text()
    export(analyst)
    assert [file.name for file in (vault / "synthesis").glob("*.md")] == ["Memory.md"]


def test_escape_asks_before_it_drops_a_draft(in_demo, model_server, tmp_path):
    analyst = in_demo
    model_server.set_up()
    model_server.will_say(reply(1, text="A first draft."))
    analyst.state.select(["claim-hold-72"])
    dialog = plan(analyst, tmp_path / "vault")
    analyst.click(dialog.write_up.draft_button)
    analyst.press("Esc")
    assert "has not been exported" in analyst.read(analyst.dialog)
    analyst.press("Esc")
    assert "A first draft." in analyst.dialog.page.toPlainText()
    analyst.click(dialog.export_button)
    analyst.press("Esc")
    assert analyst.dialog is None
