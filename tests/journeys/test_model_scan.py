"""Having a model read the memory, from the review lists."""

from engramscope.ui.llm.scan import SENDING
from engramscope.workspace.model_scan.batches import Room
from engramscope.workspace.model_scan.scan import ModelScan
from engramscope.workspace.model_scan.task import Report
from tests.support.model_server import SILENCE
from tests.support.projects import PLAN_IS_DONE, finding, project


def test_a_scan_is_announced_can_be_stopped_and_fills_the_lists(case_file, analyst, model_server):
    project().into(case_file)
    model_server.set_up()
    model_server.will_say(SILENCE, {"findings": [PLAN_IS_DONE]})
    analyst.open(case_file)
    bench, tasks = analyst.bench, analyst.bench.session.tasks

    analyst.click_button(bench.review, "Scan with a model…")
    assert "That is 5 claims" in analyst.read(analyst.dialog)
    assert not model_server.heard
    analyst.dialog.send_button.click()
    analyst.wait(lambda: model_server.heard)
    assert tasks.shown.stage == "tiny is reading"
    tasks.cancel(tasks.shown)
    assert not tasks.is_reading(SENDING)

    analyst.click_button(bench.review, "Scan with a model…")
    analyst.click(analyst.dialog.send_button)
    assert analyst.counts()["Possible changes"] == 1
    analyst.click_button(bench.review, "Scan with a model…")
    assert "nothing to send" in analyst.read(analyst.dialog)


def test_an_agents_findings_appear_while_the_window_is_open(case_file, analyst):
    workspace = project().contradiction("pour", "toll").into(case_file)
    analyst.open(case_file)
    scan = ModelScan(workspace.store, workspace.load(), "scout")
    changes = [finding("outdated", [line], by=[4], reason=f"Task {line} is done.") for line in (1, 2)]
    scan.take(scan.batches(Room(9000, 100))[0], Report(findings=changes))
    analyst.wait(lambda: any(each.found_by == "scout" for each in analyst.bench.session.scan.findings))
    analyst.click_line(analyst.bench.inspector.overview.subjects, "Plan")
    lines = analyst.lines(analyst.bench.subjects.page.claims)
    assert any("Dig the footings | Possible change" in line for line in lines), lines

    # The two changes are one item, which keeps its question when its view is left and shown again.
    analyst.command("review changes")
    analyst.press("V", "D")
    assert len(analyst.state.selection) == 3
    assert "Are these 2 claims outdated?" in analyst.read(analyst.bench.disputes)
    # On reopening, the dispute that one of them is in shows only until the scan has found the item.
    analyst.press("Ctrl+W")
    analyst.open(case_file)
    assert "Are these 2 claims outdated?" in analyst.read(analyst.bench.disputes)
