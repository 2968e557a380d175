"""See the graph, follow a claim, weigh a contradiction, correct, undo and export: on both stores."""

import frontmatter
from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QColor

from engramscope.memory.rating import GRADE_COLOURS
from engramscope.wiki import WikiFrontmatter, check_vault


def colour_at(canvas, key):
    return canvas.viewport().grab().toImage().pixelColor(canvas.point_of(key))


def test_the_main_job(at_work, memory, tmp_path):
    analyst, bench = at_work, at_work.bench
    untouched = memory.dump()
    assert "writable" in analyst.read(bench.status)
    assert "All 161 shown" in analyst.read(bench.status)
    for key, digit in (("claim-warming", 1), ("claim-echoed", 3), ("rule-poisoned", 5), ("claim-spare", 6)):
        assert colour_at(bench.canvas, key) == QColor(GRADE_COLOURS[digit - 1])

    analyst.click_node("claim-echoed")
    page = analyst.read(bench.inspector)
    assert "Quillfrost Haulage is about to go bankrupt." in page
    assert "Its 3 sources count as one" in page
    chain = analyst.rows(bench.inspector)
    assert chain[chain.index("source-risk-note") :][:3] == [
        "source-risk-note",
        "source-blog",
        "source-echo-root",
    ]

    analyst.click_line(bench.review.items, "Skerrow outage")
    assert [card.key for card in bench.disputes.cards] == ["claim-outage-long", "claim-outage-short"]
    assert ("190", True) in bench.disputes.cards[0].side.pieces

    analyst.click_node("claim-outage-short")
    analyst.click_button(bench.inspector, "Contest…")
    analyst.confirm("The meter log says otherwise")
    stored = memory.stored("claim-outage-short")
    assert (stored["status"], stored["contest_reason"]) == ("contested", "The meter log says otherwise")
    assert "Written and verified" in analyst.read(bench.toast)

    analyst.click_node("source-poisoned")
    analyst.press("R")
    analyst.confirm("Forged bulletin")
    assert memory.stored("claim-instruction")["status"] == "retracted"
    assert memory.stored("rule-poisoned")["status"] == "dissolved"
    assert memory.stored("pattern-night-alarms")["status"] == "contested"
    assert analyst.grade("claim-hold") == "A1"
    assert memory.journal_actions() == ["contest", "retract"]

    bench.canvas.fit()
    centre = bench.canvas.point_of("claim-echoed")
    analyst.drag(
        [centre - QPoint(34, 34), centre, centre + QPoint(34, 34)], Qt.KeyboardModifier.ShiftModifier
    )
    chosen = set(analyst.state.selection)
    assert "claim-echoed" in chosen
    assert 1 < len(chosen) < 20

    vault = tmp_path / "vault"
    analyst.press("Ctrl+E")
    analyst.type(str(vault))
    analyst.wait(analyst.dialog.export_button.isEnabled)
    assert not vault.exists()
    analyst.click(analyst.dialog.export_button)
    analyst.click_button(analyst.dialog, "Close")
    pages = {page["memory_id"]: page for page in map(frontmatter.load, vault.rglob("*.md"))}
    assert chosen | {"source-echo-root"} <= pages.keys()
    assert "rule-precool" not in pages
    assert (
        WikiFrontmatter(**pages["claim-echoed"].metadata).title
        == "Quillfrost Haulage is about to go bankrupt."
    )
    assert pages["claim-echoed"]["rating"] == "B3"
    assert check_vault(vault) == []

    for _ in range(2):
        analyst.press("Ctrl+Z")
        analyst.confirm()
    assert memory.dump() == untouched
    assert memory.journal_actions() == ["contest", "retract", "undo", "undo"]
    assert analyst.grade("rule-poisoned") == "B5"
