from engramscope.memory.vocabulary import Family
from tests.support.engines import ENGINES, engine_sets, key_of, native, native_text

PARAPHRASE = "Vexmoor gave it their <b>top</b> seal. Lunch is at noon."


def test_a_tenant_is_picked_in_the_status_line_and_remembered(analyst, case_file):
    case_file.fill(ENGINES["Graphiti"])
    analyst.open(case_file)
    status = analyst.bench.status
    assert (status.engine.text(), status.tenant.text()) == ("Graphiti", "All tenants ▾")
    everything = len(analyst.state.graph)
    analyst.press("U")
    for subjects in (analyst.bench.subjects.list, analyst.bench.inspector.overview.subjects):
        assert {"LedgerOne · lab | 1", "Brindle Labs | 2"} <= set(analyst.lines(subjects))

    next(each for each in status.tenant.menu().actions() if "lab" in each.text()).trigger()
    analyst.wait(lambda: len(analyst.state.graph) < everything)
    analyst.settle()
    assert set(analyst.state.graph.nodes.tenant) == {"lab"}
    analyst.restart()
    analyst.open(case_file)
    assert analyst.bench.status.tenant.text() == "Tenant: lab ▾"


def test_a_dump_opens_with_a_short_notice_that_only_a_copy_is_changed(analyst):
    analyst.window.open(ENGINES["Graphiti"])
    analyst.settle()
    notice = analyst.bench.toast.message
    assert "go to a copy" in notice.text()
    assert notice.text().count(".") <= 3
    assert len(notice.text()) < 130
    assert analyst.bench.session.workspace.store.name in analyst.bench.status.database.toolTip()


def test_what_the_engine_retired_is_restored_with_one_key(analyst, case_file):
    case_file.fill(ENGINES["Graphiti"])
    analyst.open(case_file)
    workspace = case_file.open()
    tarn = key_of(workspace, "Tarn")

    analyst.press("J")
    assert "Is this really outdated?" in analyst.read(analyst.bench.disputes)
    assert "Marrow" in analyst.read(analyst.bench.disputes)
    analyst.decide("1")
    assert not analyst.state.graph.superseded.any()
    assert not {"invalid_at", "expired_at"} & native(workspace, uuid=tarn).keys()


def test_a_paraphrase_is_shown_in_the_preview_and_edited_there_or_later(analyst, case_file):
    case_file.fill(ENGINES["Graphiti"])
    workspace = case_file.open()
    platinum = key_of(workspace, "platinum")
    engine_sets(workspace, {"name": "note 4"}, content=PARAPHRASE)
    engine_sets(workspace, {"name": "Vexmoor Audit"}, summary="They audit LedgerOne, and rate it highly.")
    analyst.open(case_file)
    inspector = analyst.bench.inspector

    analyst.state.select([key_of(workspace, "Quillon Freight runs")])
    analyst.settle()
    assert "Billing at Quillon Freight is done with LedgerOne." in analyst.read(inspector)
    assert not analyst.bench.commands["replace"].isEnabled()
    assert not analyst.window.commands["import"].isEnabled()

    analyst.state.select([platinum])
    analyst.settle()
    analyst.press("R")
    editor = analyst.dialog.leftovers
    analyst.wait(editor.isVisible)
    assert "may still say the same" in analyst.dialog.warning.text()
    listed = analyst.lines(analyst.dialog.effects)
    assert "Fact about LedgerOne and Vexmoor Audit" in listed[0]
    assert "may survive in other words" in listed[0]
    assert any(line.startswith("Summary of “LedgerOne” | Passage · loses") for line in listed)
    editor.choice.setCurrentIndex(editor.choice.findText("Episode “note 4”"))
    assert editor.text.toPlainText() == PARAPHRASE
    editor.text.setPlainText("Lunch is at noon.")
    analyst.wait(lambda: "1 passage" in analyst.dialog.warning.text())
    analyst.confirm("No such certificate")
    assert native(workspace, name="note 4")["content"] == "Lunch is at noon."
    assert "rate it highly" in native_text(workspace)
    assert "partly forgotten" in analyst.read(inspector)

    analyst.click_button(inspector, "Edit…")
    analyst.wait(analyst.dialog.leftovers.isVisible)
    analyst.click(analyst.dialog.leftovers.blank_button)
    analyst.wait(lambda: "no longer" in analyst.dialog.warning.text())
    analyst.confirm()
    assert native(workspace, name="Vexmoor Audit")["summary"] == ""
    assert "partly forgotten" not in analyst.read(inspector)

    analyst.state.select([key_of(workspace, "note 4", Family.SOURCE)])
    analyst.settle()
    assert "Lunch is at noon." in analyst.read(inspector)
