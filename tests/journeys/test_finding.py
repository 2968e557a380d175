"""Search, filters, the table and the timeline."""

from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest

from tests.support.sketch import Sketch


def listed(analyst):
    listing = analyst.bench.table.listing
    return listing.rated.graph.keys(listing.nodes)


def choose(analyst, name, text):
    choice = analyst.bench.filter_bar.choices[name]
    choice.setCurrentIndex(choice.findText(text, Qt.MatchFlag.MatchStartsWith))
    choice.activated.emit(choice.currentIndex())
    analyst.settle()


def test_search_is_blind_to_case_and_accents_and_reads_cjk(memory, analyst):
    sketch = (
        Sketch().claim("cafe", content="Le CAFÉ est fermé.").claim("tokyo", content="東京の倉庫は満杯です")
    )
    sketch.entity("firm-17", name="Acme", aliases=["Roadrunner Supplies"]).into(memory)
    analyst.open(memory)
    for words, key in (
        ("ferme cafe", "cafe"),
        ("倉庫", "tokyo"),
        ("roadrun", "firm-17"),
        ("firm-17", "firm-17"),
    ):
        analyst.bench.search.setText(words)
        assert analyst.shown() == {key}
    assert "1 of 3 shown · 2 hidden" in analyst.read(analyst.bench.status)
    analyst.press("/", "Return")
    assert analyst.state.selection == ("firm-17",)
    analyst.press("Esc", "Esc")
    assert "All 3 shown" in analyst.read(analyst.bench.status)


def test_each_filter_narrows_the_graph_and_the_table_alike(in_demo):
    analyst = in_demo
    analyst.press("T", "Shift+F")
    for name, text, inside, outside in (
        ("kinds", "Rule", "rule-poisoned", "concept-noise"),
        ("statuses", "Retracted", "claim-price-high", "claim-price"),
        ("agent", "ops-agent", "claim-instruction", "claim-price"),
        ("source", "Nivara service bulletin", "rule-poisoned", "rule-precool"),
        ("run", "consolidation-20260320", None, "claim-echoed"),
    ):
        choose(analyst, name, text)
        assert set(listed(analyst)) == analyst.shown() != set()
        assert inside is None or inside in analyst.shown()
        assert outside not in analyst.shown()
        analyst.press("Shift+A")
        assert analyst.bench.filter_bar.choices[name].currentIndex() == 0


def test_the_table_sorts_and_shares_the_selection(in_demo):
    analyst, bench = in_demo, in_demo.bench
    analyst.press("/")
    analyst.type("tundrel stays cold")
    analyst.command("sort text")
    assert listed(analyst) == ["claim-hold-120", "claim-hold-72", "claim-hold-96"]
    analyst.command("sort text")
    assert listed(analyst)[0] == "claim-hold-96"
    analyst.press("/", "Down", "Shift+Down")
    assert set(analyst.state.selection) == {"claim-hold-96", "claim-hold-72"}
    analyst.state.select(["claim-hold-120"])
    assert [index.row() for index in bench.table.selectionModel().selectedRows()] == [2]
    analyst.press("Return")
    assert bench.canvas.hasFocus()


def test_the_timeline_filters_by_either_time(in_demo):
    analyst, timeline = in_demo, in_demo.bench.timeline
    analyst.press("Shift+T")
    assert timeline.counts.sum() == 103
    analyst.press("Down")
    assert analyst.state.filters.time == "occurred"
    assert "have no such date" in analyst.read(timeline)
    plot = timeline.plot.viewport()
    QTest.mousePress(plot, Qt.MouseButton.LeftButton, pos=QPoint(3, 20))
    for x in (100, 200, 300):
        QTest.mouseMove(plot, QPoint(x, 20), 30)
    QTest.mouseRelease(plot, Qt.MouseButton.LeftButton, pos=QPoint(300, 20))
    assert "claim-warming" in analyst.shown()
    assert "claim-shipped" not in analyst.shown()
    analyst.click_button(timeline, "Any time")
    assert len(analyst.shown()) == 161
