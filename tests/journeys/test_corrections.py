"""Every correction through the window, on both stores."""

import csv

import pytest

from tests.support.memories import DATA, DEMO


def run(analyst, command, *keys):
    analyst.state.select(keys)
    assert analyst.bench.commands[command].isEnabled()
    analyst.bench.commands[command].trigger()
    analyst.settle()
    return analyst.dialog


def test_a_retraction_is_previewed_and_makes_the_agent_forget(at_work, memory):
    analyst, untouched = at_work, memory.dump()
    dialog = run(analyst, "retract", "source-poisoned")
    effects = analyst.lines(dialog.effects)
    (rule,) = [line for line in effects if line.startswith("Mute freezer alarms and ship")]
    assert rule.endswith("active → dissolved · forgotten · by cascade | B5 → F6")
    assert "Loads that alarm must be held for inspection. | Fact | A4 → A1" in effects
    assert {"rule-poisoned", "claim-hold"} <= set(analyst.state.highlight)
    assert "10 forgotten" in dialog.tally.text()
    assert not dialog.confirm_button.isEnabled()
    assert memory.dump() == untouched

    analyst.click(dialog.options["citing"])
    analyst.wait(lambda: "source-digest" in analyst.state.highlight)
    analyst.confirm("Forged")
    assert "freezer" not in str(memory.stored("rule-poisoned"))
    assert "The agent has forgotten" in analyst.read(analyst.bench.toast)
    assert memory.stored("source-digest")["status"] == "retracted"
    assert analyst.state.highlight == ()

    analyst.restart()
    analyst.open(memory)
    analyst.state.select(["rule-poisoned"])
    analyst.settle()
    assert "The agent has forgotten this." in analyst.read(analyst.bench.inspector)
    run(analyst, "reinstate", "claim-instruction")
    assert "reinstate a source instead" in analyst.dialog.problem.text()
    analyst.press("Esc", "Ctrl+Z")
    analyst.confirm()
    assert memory.dump() == untouched


def test_earlier_retractions_are_offered_as_one_step(in_demo):
    analyst = in_demo
    assert "earlier corrections have not reached the agent" in analyst.read(analyst.bench.toast)
    assert analyst.counts()["Retracted, not yet forgotten"] == 4
    analyst.click(analyst.bench.toast.offer_button)
    analyst.confirm()
    assert analyst.counts()["Retracted, not yet forgotten"] == 0
    assert len(analyst.bench.session.journal.entries) == 1
    analyst.command("forget earlier")
    assert analyst.dialog.tally.text() == "Every earlier correction has reached the agent."


@pytest.mark.long
def test_every_other_action_and_walking_them_all_back(at_work, memory):
    analyst, untouched = at_work, memory.dump()

    run(analyst, "annotate", "claim-echoed")
    analyst.type("<b>Ask</b> the carrier")
    analyst.confirm()
    assert "<b>Ask</b> the carrier" in analyst.read(analyst.bench.inspector)

    run(analyst, "rate_source", "source-risk-note").form.fields["reliability"].setCurrentIndex(4)
    analyst.confirm("Copies blogs")
    assert analyst.grade("claim-echoed") == "C3"

    run(analyst, "reinstate", "claim-reuse")
    analyst.confirm("Checked")
    assert memory.stored("pattern-box-cheap")["status"] == "active"

    run(analyst, "mark_contradiction", "claim-spare", "claim-friday")
    analyst.confirm()
    pair = ("claim-spare", "CONTRADICTS", "claim-friday")
    assert len(memory.stored_links(*pair) + memory.stored_links(*pair[::-1])) == 1

    run(analyst, "add_citation", "source-wire")
    analyst.type("reefer courier")
    analyst.confirm()
    assert len(memory.stored_links("source-wire", "CITES", "source-courier")) == 1

    run(analyst, "dismiss_duplicate", "artifact-box", "artifact-box-twin")
    analyst.confirm()
    assert memory.stored("artifact-box")["distinct_from"] == ["artifact-box-twin"]

    run(analyst, "merge_entities", "agent-carrier")
    analyst.confirm()
    assert memory.stored("agent-carrier-ltd") is None
    assert "Quillfrost Haulage Ltd" in memory.stored("agent-carrier")["aliases"]

    dialog = run(analyst, "split_entity", "agent-carrier")
    shares = dialog.form.fields["links"]
    for box, name in zip(dialog.form.fields["split_into"].boxes, ("North", "South"), strict=False):
        analyst.fill(box, name)
    analyst.click(shares.give_buttons[0])
    shares.ways.setCurrentIndex(shares.ways.count() - 1)
    analyst.click_line(shares.list, "")
    analyst.press("1")
    analyst.confirm()
    graph = analyst.state.graph
    north, south = (graph.touching().degree[graph.nodes.text == name][0] for name in ("North", "South"))
    assert north == south + 1

    dialog = run(analyst, "reclassify", "claim-spare")
    dialog.form.fields["new_type"].setCurrentText("Event")
    analyst.wait(lambda: "needs a time" in dialog.problem.text())
    analyst.fill(dialog.form.fields["occurred_at"], "2026-04-13")
    analyst.confirm()
    assert memory.stored("claim-spare")["temporal_precision"] == "day"

    dialog = run(analyst, "replace", "claim-discount")
    assert not dialog.warning.isVisible()
    assert "Change the claim or its source to go on." in analyst.read(dialog)
    analyst.type("Until May, ")
    analyst.wait(dialog.warning.isVisible)
    assert not dialog.options["restatements"].isVisible()
    analyst.fill(dialog.form.fields["content"], "The discount is 4 per cent.")
    analyst.confirm("Invoice")
    assert memory.stored("claim-discount")["status"] == "retracted"

    dialog = run(analyst, "add_claim")
    analyst.type("The depot has two generators.")
    analyst.fill(dialog.form.fields["citation"].search, "Site survey")
    dialog.form.fields["confidence_hint"].setCurrentIndex(0)
    analyst.confirm()
    graph = analyst.state.graph
    assert analyst.grade(graph.keys(graph.nodes.text == "The depot has two generators.")[0]) == "A3"
    assert analyst.bench.canvas.current_scene().drawn.all()

    for _ in memory.journal_actions():
        analyst.press("Ctrl+Z")
        analyst.confirm()
    assert memory.dump() == untouched


def test_a_search_result_is_corrected_as_one_step(at_work, memory):
    analyst = at_work
    analyst.press("/")
    analyst.type("tundrel 40 stays")
    analyst.bench.canvas.setFocus()
    analyst.press("Ctrl+A", "C")
    analyst.confirm("Needs a new trial")
    assert [memory.stored(f"claim-hold-{hours}")["status"] for hours in (72, 96, 120)] == ["contested"] * 3
    assert memory.journal_actions() == ["contest"]


def test_a_change_after_the_preview_writes_nothing_and_previews_afresh(at_work, memory):
    analyst = at_work
    dialog = run(analyst, "retract", "claim-false-alarms")
    analyst.type("Made up")
    analyst.wait(lambda: dialog.preview and dialog.preview.changeset.reason == "Made up")
    for sibling in ("claim-firmware", "claim-reads-high"):
        memory.tamper(sibling, status="retracted")
    analyst.click(dialog.confirm_button)
    assert "changed after the preview, so nothing was written" in dialog.problem.text()
    assert memory.journal_actions() == []
    assert any(
        "raise alarms for no reason. | Pattern · active → dissolved" in line
        for line in analyst.lines(dialog.effects)
    )
    analyst.confirm()
    assert memory.stored("pattern-cry-wolf")["status"] == "dissolved"


@pytest.mark.long
def test_history_undoes_an_old_step_or_names_what_is_in_the_way(at_work, memory, tmp_path):
    analyst, history = at_work, at_work.bench.history
    for command, key in (("contest", "claim-echoed"), ("contest", "claim-spare"), ("retract", "claim-spare")):
        run(analyst, command, key)
        analyst.confirm("=SUM(A1)")
    analyst.bench.lists.setCurrentWidget(history)

    analyst.click_line(history.list, "#2")
    analyst.click(history.reverse_button)
    assert "undo #3 first" in analyst.dialog.problem.text()
    analyst.press("Esc")

    analyst.click_line(history.list, "#1")
    assert analyst.state.selection == ("claim-echoed", "pattern-distress")
    analyst.click(history.reverse_button)
    analyst.confirm()
    assert memory.stored("claim-echoed")["status"] == "active"
    assert analyst.lines(history.list)[-1].endswith("undone")
    analyst.press("Ctrl+Shift+Z")
    analyst.confirm()
    assert memory.stored("claim-echoed")["status"] == "contested"

    history.export(tmp_path / "history.csv")
    analyst.settle()
    with (tmp_path / "history.csv").open(encoding="utf-8-sig", newline="") as file:
        assert next(csv.DictReader(file))["reason"] == "'=SUM(A1)"


@pytest.mark.long
def test_refresh_brings_in_outside_changes_and_keeps_the_picture(at_work, memory):
    analyst, canvas = at_work, at_work.bench.canvas
    analyst.click_node("claim-echoed")
    places = {key: canvas.point_of(key) for key in analyst.state.graph.rows}
    memory.tamper("source-risk-note", reliability="A")
    memory.fill(DATA / "engram-written.jsonl")
    analyst.press("F5")
    assert "48 new and 0 gone" in analyst.read(analyst.bench.toast)
    assert analyst.state.selection == ("claim-echoed",)
    assert analyst.grade("claim-echoed") == "A3"
    assert {key: canvas.point_of(key) for key in places} == places
    assert canvas.current_scene().drawn.all()


@pytest.mark.long
def test_read_only_is_shown_and_offers_no_correction(memory, analyst):
    memory.fill(DEMO)
    analyst.open(memory, read_only=True)
    analyst.click_node("claim-echoed")
    analyst.press("C")
    assert analyst.dialog is None
    assert "read-only" in analyst.read(analyst.bench.status)
    assert not [
        command.id
        for command, action in analyst.bench.commands
        if command.menu.startswith("Correct") and action.isEnabled()
    ]
