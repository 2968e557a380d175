"""Exporting from the window, editing the vault, and exporting again."""

import threading
from urllib.parse import unquote

import frontmatter
import pytest
from PySide6.QtCore import QObject, Qt, QUrl, Slot
from PySide6.QtGui import QDesktopServices
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from engramscope.wiki import check_vault


def pages_in(vault):
    return {frontmatter.load(path).get("memory_id"): path for path in vault.rglob("*.md")}


def plan(analyst, vault=None, scope=None):
    analyst.press("Ctrl+E")
    dialog = analyst.dialog
    if vault:
        analyst.fill(dialog.vault, str(vault))
    if scope:
        dialog.scope.setCurrentIndex(dialog.scope.findText(scope, Qt.MatchFlag.MatchStartsWith))
    analyst.wait(dialog.export_button.isEnabled)
    return dialog


def export(analyst):
    analyst.click(analyst.dialog.export_button)
    said = analyst.dialog.summary.text()
    analyst.click_button(analyst.dialog, "Close")
    return said


def test_a_dossier_is_exported_edited_and_exported_again(at_work, tmp_path):
    analyst, vault = at_work, tmp_path / "vault"
    analyst.state.select(["agent-carrier-ltd"])
    dialog = plan(analyst, vault)
    dialog.hops.setValue(1)
    analyst.wait(dialog.export_button.isEnabled)
    analyst.click_line(dialog.pages, "about to go bankrupt")
    assert "do not corroborate it" in dialog.page.toPlainText()
    assert all(line.endswith("new") for line in analyst.lines(dialog.pages))
    export(analyst)

    pages = pages_in(vault)
    moved = pages["claim-echoed"].rename(vault / "The rumour.md")
    moved.write_text(moved.read_text("utf-8") + "\nI rang them: not true.\n", "utf-8")
    dossier = pages["agent-carrier-ltd"]
    dossier.write_text(dossier.read_text("utf-8").replace("bankrupt", "bust"), "utf-8")

    analyst.state.select(["claim-echoed"])
    analyst.press("R")
    analyst.confirm("Denied by the carrier")
    analyst.state.select(["agent-carrier-ltd"])
    dialog = plan(analyst)
    assert "The rumour.md | changed" in "\n".join(analyst.lines(dialog.pages))
    assert analyst.lines(dialog.pages)[1].endswith("kept")
    analyst.click_line(dialog.pages, "| kept")
    assert "Quillfrost Haulage Ltd" in dialog.page.toPlainText().splitlines()[1]
    assert "1 page keeps your edits" in export(analyst)

    rumour = frontmatter.load(moved)
    assert rumour["status"] == "retracted"
    assert "I rang them: not true." in rumour.content
    assert "Denied by the carrier" in rumour.content
    assert "bust" in dossier.read_text("utf-8")


def test_pages_of_merged_and_split_entities_say_what_became_of_them(in_demo, tmp_path):
    analyst, vault = in_demo, tmp_path / "vault"
    plan(analyst, vault, "Everything")
    export(analyst)
    analyst.state.select(["agent-carrier", "agent-carrier-ltd"])
    analyst.press("M")
    analyst.confirm()
    analyst.state.select(["agent-carrier"])
    analyst.bench.commands["split_entity"].trigger()
    analyst.settle()
    for box, name in zip(analyst.dialog.form.fields["split_into"].boxes, ("North", "South"), strict=False):
        analyst.fill(box, f"Quillfrost {name}")
    analyst.confirm()

    plan(analyst, scope="Everything")
    export(analyst)
    pages = pages_in(vault)
    assert "split" in pages["agent-carrier"].read_text("utf-8")
    for gone in ("agent-carrier", "agent-carrier-ltd"):
        assert "[[Quillfrost North" in pages[gone].read_text("utf-8")
    assert check_vault(vault) == []


def test_one_page_for_each_subject_is_chosen_in_the_dialog_and_remembered(in_demo, tmp_path):
    dialog = plan(in_demo, tmp_path / "vault")
    dialog.by_subject.click()
    in_demo.wait(dialog.export_button.isEnabled)
    export(in_demo)
    pages = pages_in(tmp_path / "vault")
    assert "claim-echoed" not in pages
    assert "about to go bankrupt" in pages["agent-carrier-ltd"].read_text("utf-8")
    assert check_vault(tmp_path / "vault") == []
    assert plan(in_demo).by_subject.isChecked()
    in_demo.click_button(in_demo.dialog, "Cancel")


def test_a_filter_and_a_saved_view_can_be_exported(in_demo, tmp_path):
    analyst = in_demo
    analyst.state.change_filters(search="tundrel 40 stays")
    analyst.bench.navigator.save_view("Hold times")
    analyst.state.change_filters(search="dry ice contract ends")
    for scope, wanted, unwanted in (
        ("What is shown", "claim-renewal", "claim-hold-72"),
        ("The saved view", "claim-hold-72", "claim-renewal"),
    ):
        plan(analyst, tmp_path / scope, scope)
        export(analyst)
        assert wanted in pages_in(tmp_path / scope)
        assert unwanted not in pages_in(tmp_path / scope)


def test_open_in_obsidian_says_what_to_do_until_the_folder_is_a_vault(in_demo, tmp_path):
    class Obsidian(QObject):
        @Slot(QUrl)
        def visit(self, url):
            self.address = url.toString(QUrl.ComponentFormattingOption.FullyEncoded)

    analyst, obsidian = in_demo, Obsidian()
    QDesktopServices.setUrlHandler("obsidian", obsidian, "visit")
    dialog = plan(analyst, vault := tmp_path / "my vault")
    analyst.click(dialog.export_button)
    assert f"“Open folder as vault” and pick {vault}" in analyst.read(dialog)
    analyst.click(dialog.add_vault_button)
    assert obsidian.address == "obsidian://choose-vault"
    assert QApplication.clipboard().text() == str(vault)
    analyst.click_button(dialog, "Close")

    (vault / ".obsidian/app.json").write_text("{}")
    dialog = plan(analyst)
    analyst.click(dialog.export_button)
    assert not dialog.add_vault_button.isVisible()
    assert "Open folder as vault" not in analyst.read(dialog)
    analyst.click(dialog.open_button)
    QDesktopServices.unsetUrlHandler("obsidian")
    assert unquote(obsidian.address) == f"obsidian://open?path={vault / 'synthesis/Memory.md'}"


def close_by_the_title_bar(window):
    """Qt does not even deliver this while a modal dialog is open."""
    assert QApplication.activeModalWidget() is None
    window.windowHandle().close()


def test_the_window_behind_an_export_takes_no_input(in_demo, tmp_path):
    plan(in_demo, tmp_path)
    window, table = in_demo.window, in_demo.bench.table
    window.activateWindow()
    in_demo.wait(window.isActiveWindow)
    QTest.keyClick(window.windowHandle(), Qt.Key.Key_T)
    assert not table.isVisible()
    in_demo.click_button(in_demo.dialog, "Cancel")
    QTest.keyClick(window.windowHandle(), Qt.Key.Key_T)
    assert table.isVisible()


@pytest.mark.parametrize("close", [lambda _: QApplication.closeAllWindows(), close_by_the_title_bar])
def test_one_close_is_enough_during_an_export(in_demo, tmp_path, close):
    dialog, gate = plan(in_demo, tmp_path), threading.Event()
    in_demo.bench.session.tasks.write(lambda _: gate.wait(60), lambda _: None)
    dialog.export_button.click()
    close(in_demo.window)
    gate.set()
    in_demo.wait(in_demo.window.isHidden)
    assert (in_demo.dialog, pages_in(tmp_path)) == (None, {})


def test_a_vault_that_cannot_be_used_is_explained_in_place(in_demo, tmp_path):
    (tmp_path / "file").write_text("mine")
    in_demo.press("Ctrl+E")
    in_demo.type(str(tmp_path / "file"))
    in_demo.wait(in_demo.dialog.problem.isVisible)
    assert "folder" in in_demo.dialog.problem.text()
    assert not in_demo.dialog.export_button.isEnabled()
