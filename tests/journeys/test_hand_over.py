"""Sending a colleague the audit report, and the table."""

import csv

from PySide6.QtWidgets import QFileDialog

from engramscope.ui.exporting.commands import save_report


def save_as(analyst, path):
    assert isinstance(analyst.dialog, QFileDialog)
    analyst.dialog.setDirectory(str(path.parent))
    analyst.fill(analyst.dialog.focusWidget(), path.name)
    analyst.press("Return")


def test_the_report_tells_of_a_correction_just_made(at_work, tmp_path):
    at_work.state.select(["claim-echoed"])
    at_work.press("R")
    at_work.confirm("Denied by the carrier")
    at_work.command("audit report")
    at_work.press("Return")
    save_as(at_work, tmp_path / "audit")
    assert at_work.bench.toast.message.text() == f"The audit report is {tmp_path / 'audit.html'}."
    page = (tmp_path / "audit.html").read_text("utf-8")
    assert all(text in page for text in ("Denied by the carrier", "The cold store was built in 2014."))


def test_the_report_on_a_table_bears_the_name_of_the_table_and_not_of_its_copy(analyst, tmp_path):
    (tmp_path / "notes.csv").write_text("claim,source\nThe gate is red.,Log\n")
    analyst.window.open(tmp_path / "notes.csv")
    analyst.settle()
    analyst.command("audit report")
    analyst.press("Return")
    save_as(analyst, tmp_path / "audit")
    assert "<h1><bdi>notes.csv</bdi></h1>" in (tmp_path / "audit.html").read_text("utf-8")


def test_the_table_is_exported_as_it_is_filtered_and_sorted(in_demo, tmp_path):
    table = in_demo.bench.table
    in_demo.state.change_filters(search="tundrel")
    in_demo.bench.turn_to(table)
    table.sort_by("Rating")
    in_demo.command("export the table")
    save_as(in_demo, tmp_path / "claims.csv")
    with (tmp_path / "claims.csv").open(encoding="utf-8-sig", newline="") as file:
        saved = [row["id"] for row in csv.DictReader(file)]
    on_screen = in_demo.state.graph.keys(table.listing.nodes)
    assert saved == [key for key in on_screen if key.startswith("claim-")] != sorted(saved)
    assert "conclusion" in in_demo.bench.toast.message.text()

    # Closing waits for every file that is still being saved.
    (tmp_path / "claims.csv").unlink()
    in_demo.bench.history.export(tmp_path / "history.csv")
    assert in_demo.bench.session.tasks.is_writing
    in_demo.settle()
    for command in ("export_table", "snapshot"):
        in_demo.bench.commands.run(command)
        in_demo.dialog.setDirectory(str(tmp_path))
        in_demo.dialog.accept()
        assert in_demo.bench.session.tasks.is_writing
    save_report(in_demo.bench, tmp_path / "audit.html", None, include_withheld=False)
    in_demo.window.close()
    in_demo.wait(in_demo.window.isHidden)
    names = {path.name for path in tmp_path.glob("*.*")}
    assert names == {"snapshot.engram", "claims.csv", "audit.html", "history.csv"}
