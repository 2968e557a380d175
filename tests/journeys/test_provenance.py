"""Following chains in the Provenance view."""

import pytest

from tests.support.sketch import Sketch


def layers(analyst):
    drawing = analyst.bench.provenance.drawing
    graph = drawing.rated.graph
    return [{box.folded or graph.key(box.row) for box in layer} for layer in drawing.diagram.layers]


def test_a_rule_is_traced_to_its_weakest_step_and_echoes_are_grouped(at_work):
    analyst, view = at_work, at_work.bench.provenance
    analyst.press("P")
    assert "Nothing is selected" in analyst.read(view)
    analyst.state.select(["rule-poisoned"])
    analyst.settle()
    assert layers(analyst)[:2] == [{"rule-poisoned"}, {"concept-noise"}]
    assert layers(analyst)[-1] == {"source-poisoned"}
    assert "one agent, ops-agent" in analyst.read(view)
    assert "weakest step is “T4 probes can be wrong by up to 6 °C.”" in analyst.read(view)
    analyst.press("Right")
    assert analyst.state.selection == ("concept-noise",)
    assert layers(analyst)[0] == {"rule-poisoned"}

    analyst.state.select(["claim-echoed"])
    analyst.settle()
    assert "3 sources, 1 independent" in analyst.read(view)
    assert layers(analyst)[-1] == {"source-echo-root"}
    analyst.press("O")
    assert layers(analyst) == [{"claim-echoed"}, {"pattern-distress"}]


def test_causes_and_order_in_time_can_be_followed_both_ways(in_demo):
    for start, words, reached in (
        ("claim-warming", "what caused it", "claim-battery"),
        ("claim-battery", "what it led to", "claim-alarm"),
        ("claim-move", "what came before", "claim-alarm"),
        ("claim-storm", "what came after", "claim-generator"),
    ):
        in_demo.state.select([start])
        in_demo.command(words)
        assert layers(in_demo)[0] == {start}
        assert reached in layers(in_demo)[-1]


@pytest.mark.long
def test_a_fan_of_thousands_is_folded_and_a_cycle_is_closed(analyst, tmp_path):
    sketch = Sketch().source("hub").source("a").source("b").claim("looped", "a")
    sketch.link("a", "CITES", "b").link("b", "CITES", "a")
    for number in range(5000):
        sketch.claim(f"claim{number}", "hub")
    analyst.window.open(sketch.write(tmp_path))
    analyst.wait(lambda: analyst.bench)
    # The diagram needs no layout, so the test does not wait for one.
    analyst.bench.session.tasks.drop_all()
    analyst.state.select(["hub"])
    assert analyst.window.isActiveWindow(), "A widget with no parent was shown"
    analyst.press("P")
    assert "5,000 in this chain" in analyst.read(analyst.bench.provenance)
    assert 4994 in layers(analyst)[1]
    analyst.press("Right", *["Down"] * 6, "Return")
    assert 4970 in layers(analyst)[1]
    drawing = analyst.bench.provenance.drawing
    assert drawing.current in drawing.diagram.layers[1]
    assert analyst.state.current == drawing.current.row

    analyst.state.select(["looped"])
    analyst.settle()
    assert layers(analyst) == [{"looped"}, {"a"}, {"b"}]
    assert "closes a cycle" in analyst.read(analyst.bench.provenance)
