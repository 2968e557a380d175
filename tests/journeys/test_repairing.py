from tests.support.engines import ENGINES, engine_sets, native, native_state


def test_a_lost_property_is_listed_and_repaired_from_the_list(analyst, case_file):
    case_file.fill(ENGINES["Graphiti"])
    workspace = case_file.open()
    whole = native_state(workspace)
    engine_sets(workspace, {"name": "note 4"}, entity_edges=None)
    analyst.open(case_file)
    review = analyst.bench.review
    analyst.wait(lambda: review.can_repair)
    analyst.settle()

    analyst.command("review data problems")
    analyst.settle()
    assert "Has lost `entity_edges`" in review.items.line(review.items.current).text
    analyst.click_button(review, "Repair…")
    analyst.wait(lambda: "can read 1 record again" in analyst.dialog.warning.text())
    analyst.confirm()
    assert native_state(workspace) == whole
    analyst.wait(lambda: not review.can_repair)

    analyst.press("Ctrl+Z")
    analyst.confirm()
    assert "entity_edges" not in native(workspace, name="note 4")
    analyst.wait(lambda: review.can_repair)
