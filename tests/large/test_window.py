"""Working in the window on a database above the limit."""

import pytest

from engramscope.workspace.loaded import LIMIT_VARIABLE
from tests.support.sketch import small_memory


@pytest.fixture
def in_a_part(memory, analyst, monkeypatch):
    monkeypatch.setenv(LIMIT_VARIABLE, "5")
    sketch = small_memory().source("log", "B").claim("hidden", "log", content="The Zürich depot floods")
    sketch.claim("beside", "log").derived("lesson", "hidden").link("hidden", "CONCERNS", "manual")
    sketch.claim("newest", created_at="2026-09-01T00:00:00Z").into(memory)
    analyst.open(memory)
    return analyst


def test_what_is_not_loaded_is_found_selected_and_retracted(in_a_part, memory):
    analyst, bench = in_a_part, in_a_part.bench
    assert "10 of 16 records loaded" in analyst.read(bench.status)
    assert "only the loaded part" in analyst.read(bench.review)

    analyst.fill(bench.search, "zurich")
    assert analyst.state.graph.keys(analyst.state.shown) == ["hidden"]
    assert analyst.grade("hidden") == "B3"
    assert "lesson" not in analyst.state.graph.rows

    analyst.press("Return")
    assert analyst.state.selection == ("hidden",)
    assert analyst.grade("lesson") == "B4"
    assert "14 of 16 records loaded" in analyst.read(bench.status)

    bench.commands["retract"].trigger()
    analyst.settle()
    analyst.confirm("It is on a hill")
    assert memory.stored("lesson")["status"] == "dissolved"
    assert analyst.grade("lesson") == "F6"

    bench.commands["refresh"].trigger()
    analyst.settle()
    assert "14 of 16 records loaded" in analyst.read(bench.status)


@pytest.mark.parametrize("memory", ["case_file"], indirect=True)
def test_an_export_brings_in_what_its_pages_need(in_a_part, tmp_path):
    analyst = in_a_part
    analyst.fill(analyst.bench.search, "zurich")
    analyst.press("Return", "Ctrl+E")
    analyst.fill(analyst.dialog.vault, str(tmp_path / "vault"))
    analyst.wait(analyst.dialog.export_button.isEnabled)
    analyst.click(analyst.dialog.export_button)
    assert "beside" not in analyst.state.graph.rows
    (page,) = (tmp_path / "vault").rglob("Source log.md")
    assert "2 claims name it as a source" in page.read_text("utf-8")


@pytest.mark.parametrize("memory", ["neo4j"], indirect=True)
@pytest.mark.clears_plans
def test_a_slow_search_offers_an_index_which_is_made_only_on_agreement(in_a_part, monkeypatch):
    analyst, bench = in_a_part, in_a_part.bench
    index = bench.session.workspace.store.native.search_index
    monkeypatch.setattr("engramscope.ui.session.fetcher.SLOW_SEARCH_SECONDS", 0)
    analyst.fill(bench.search, "beside")
    analyst.click_button(bench.toast, "Speed it up…")
    assert "changes no record" in analyst.read(analyst.dialog)
    assert index.state() == "absent"
    analyst.click_button(analyst.dialog, "Create")
    assert index.state() == "ready"
    analyst.fill(bench.search, "zurich")
    assert analyst.state.graph.keys(analyst.state.shown) == ["hidden"]

    analyst.command("search index")
    analyst.click_button(analyst.dialog, "Remove")
    assert index.state() == "absent"
