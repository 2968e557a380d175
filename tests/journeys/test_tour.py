"""docs/tour.md, step by step."""

from engramscope.wiki import check_vault


def test_the_tour(in_demo, tmp_path):
    analyst, bench = in_demo, in_demo.bench

    def recalled():
        return {card.key: card for card in bench.recall.cards}

    analyst.click_node("claim-no-hold")
    assert "CONTRADICTED BY" in analyst.read(bench.inspector)
    assert "SIMILAR CLAIMS" not in analyst.read(bench.inspector), "Its rival is listed once"

    analyst.press("A")
    analyst.type("Should alarms be muted?")
    analyst.press("Return")
    analyst.click(recalled()["rule-poisoned"])

    analyst.press("P")
    drawing = bench.provenance.drawing
    analyst.press(*["Right"] * 4)
    assert analyst.state.selection == ("source-poisoned",)
    assert drawing.isVisible()

    analyst.press("R")
    analyst.wait(lambda: analyst.dialog.preview)
    fallen = [(effect.kind == "Fact", effect.status_after) for effect in analyst.dialog.preview.effects]
    assert (fallen.count((True, "retracted")), fallen.count((False, "dissolved"))) == (6, 4)
    analyst.type("Forged by a stranger")
    analyst.wait(lambda: analyst.dialog.preview)
    assert analyst.dialog.preview.changeset.reason == "Forged by a stranger"
    analyst.press("Return")
    assert "Written and verified" in analyst.read(bench.toast)
    assert "The agent has forgotten 10 claims." in analyst.read(bench.toast)
    analyst.press("A")
    assert recalled()
    assert "rule-poisoned" not in recalled()

    still_open = analyst.counts()["Open disputes"]
    analyst.press("Esc", "J")
    analyst.decide("1")
    assert analyst.counts()["Open disputes"] == still_open - 1
    analyst.press("Ctrl+Z", "Return", "Ctrl+2")
    assert analyst.counts()["Open disputes"] == still_open
    assert len(analyst.lines(bench.history.list)) == 3

    analyst.press("Ctrl+1")
    analyst.click_line(bench.review.titles, "Outdated")
    analyst.click_line(bench.review.items, "gatehouse")
    analyst.decide("7")
    graph = analyst.state.graph
    assert graph.nodes.superseded_by[graph.rows["claim-gate-early"]] == "claim-gate-late"
    analyst.click_line(bench.review.titles, "Repeats")
    analyst.click_line(bench.review.items, "sign in")
    analyst.decide("8")
    analyst.decide("8")
    assert len(analyst.state.graph) == len(graph) - 2

    analyst.press("Shift+G")
    origins = bench.inspector.overview.origins
    place = [origin.name for origin in origins.origins].index("chillmarket.example")
    analyst.press(*["Down"] * place, "D")
    assert {analyst.state.rated.grade(source) for source in origins.origins[place].sources} == {"D"}

    analyst.press("Ctrl+1")
    analyst.click_line(bench.review.titles, "Risky")
    analyst.click_line(bench.review.items, "API key")
    analyst.press("Shift+Del")
    analyst.wait(lambda: analyst.dialog.preview)
    analyst.type("Leaked")
    analyst.press("Tab")
    analyst.type("erase")
    analyst.press("Return")
    graph = analyst.state.graph
    assert graph.text(graph.rows["claim-leaked-key"]).endswith("API key is (erased).")
    assert "A second search found nothing." in analyst.read(bench.toast)

    analyst.press("Esc", "Ctrl+E")
    assert analyst.dialog.scope.currentData() == "Everything"
    analyst.type(str(tmp_path))
    analyst.wait(analyst.dialog.export_button.isEnabled)
    analyst.click(analyst.dialog.export_button)
    assert len(list(tmp_path.rglob("*.md"))) > 100
    assert check_vault(tmp_path) == []
