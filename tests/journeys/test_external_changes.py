"""The agent goes on writing while the window is open."""

import pytest

from engramscope.memory.errors import UserError
from engramscope.memory.times import now
from engramscope.ui.session import external_changes
from tests.support.correcting import do, request
from tests.support.engines import engine_sets, key_of, native, opened
from tests.support.sketch import Sketch

FALSEHOOD = "The well water is safe to drink."


@pytest.fixture(autouse=True)
def _look_often(analyst, monkeypatch):
    monkeypatch.setattr(external_changes, "LOOK_MILLISECONDS", 50)
    monkeypatch.setattr(external_changes, "_LONGEST_REST_MILLISECONDS", 50)


def with_a_retraction(memory, analyst):
    workspace = Sketch().source("rumour").claim("well", "rumour", content=FALSEHOOD).into(memory)
    do(workspace, "retract", "well", withhold=True)
    analyst.open(memory)
    return analyst.bench.status.news


def heard_again(content):
    return Sketch().source("rumour").claim("again", "rumour", content=content, created_at=now().text)


def test_what_comes_back_is_noticed_and_one_click_enforces_the_retraction(memory, analyst):
    news = with_a_retraction(memory, analyst)
    assert analyst.read(news) == ""
    heard = heard_again(FALSEHOOD.upper()).source("chat")
    heard.claim("bell", "chat", content="The bell is cracked.").into(memory)
    analyst.wait(news.enforce_button.isVisible)
    analyst.settle()
    assert "2 new claims" in analyst.read(news)
    assert analyst.bench.review.items.line(0).heading == "Back after a correction · 1"

    analyst.click(news.enforce_button)
    analyst.confirm()
    assert analyst.state.graph.nodes.withheld[analyst.state.graph.rows["again"]]
    assert memory.stored("bell")["status"] == "active"
    assert not news.enforce_button.isVisible()
    analyst.click(news.show_button)
    assert analyst.state.selection == ("again", "bell")
    assert analyst.read(news) == ""
    analyst.press("Ctrl+Shift+E")
    assert not analyst.dialog.confirm_button.isEnabled()
    assert analyst.dialog.tally.text().startswith("There is nothing to enforce")
    assert not analyst.dialog.problem.isVisible()


@pytest.mark.parametrize(("key", "status"), [("9", "retracted"), ("0", "active")])
def test_one_key_settles_a_claim_that_has_come_back(case_file, analyst, key, status):
    news = with_a_retraction(case_file, analyst)
    heard_again(FALSEHOOD).into(case_file)
    analyst.wait(news.enforce_button.isVisible)
    analyst.settle()
    analyst.press("J")
    assert "Has a retracted claim come back?" in analyst.read(analyst.bench.disputes)
    analyst.decide(key)
    stored = case_file.stored("again")
    assert (stored["status"], stored["content"] == "") == (status, status == "retracted")
    assert analyst.counts()["Back after a correction"] == 0


def test_a_colleagues_correction_shows_by_itself(case_file, analyst, monkeypatch):
    colleague = Sketch().source("rumour").claim("bell").into(case_file)
    colleague.author = "colleague"
    analyst.open(case_file)
    session, news = analyst.bench.session, analyst.bench.status.news
    do(colleague, "rate_source", "rumour", reliability="E")
    # The analyst's first step, written before the next poll, must not hide the colleague's.
    session.commit(session.workspace.preview([request("contest", "bell")]), lambda _: None)
    analyst.wait(lambda: analyst.grade("rumour") == "E")
    assert analyst.read(news) == "1 step by others"

    def fail(progress):
        raise UserError("The file is locked.")

    monkeypatch.setattr(session.workspace.loaded, "refresh", fail)
    do(colleague, "rate_source", "rumour", reliability="D")
    analyst.wait(news.refresh_button.isVisible)


def test_a_large_memory_is_only_refreshed_when_asked(case_file, analyst, monkeypatch):
    monkeypatch.setattr(external_changes, "MOST_REFRESHED_UNASKED", 1)
    news = with_a_retraction(case_file, analyst)
    Sketch().claim("bell").into(case_file)
    analyst.wait(lambda: analyst.read(news) == "1 new")
    assert (news.refresh_button.isVisible(), len(analyst.state.graph)) == (True, 2)
    analyst.click(news.refresh_button)
    assert analyst.read(news) == "1 new claim"


def test_the_dialog_offers_to_retract_what_repeats_the_words(case_file, analyst):
    sketch = Sketch().source("rumour").claim("well", "rumour", content=FALSEHOOD).claim("other", "rumour")
    sketch.derived("pattern", "well", "other", content=f"Again and again: {FALSEHOOD}").into(case_file)
    analyst.open(case_file)
    analyst.state.select(["well"])
    analyst.press("R")
    dialog = analyst.dialog
    analyst.wait(dialog.options["restatements"].isVisible)
    assert "words in the Pattern" in analyst.read(dialog)
    analyst.click(dialog.options["restatements"])
    analyst.confirm("Tested")
    assert "safe to drink" not in case_file.stored("pattern")["content"]


def test_a_conclusion_that_has_come_back_is_weighed_too(case_file, analyst):
    sketch = Sketch().source("log").claim("ground", "log").derived("rule", "ground", content=FALSEHOOD)
    do(sketch.into(case_file), "retract", "rule")
    Sketch().claim("new-ground").derived("again", "new-ground", content=FALSEHOOD).into(case_file)
    analyst.open(case_file)
    analyst.press("J")
    analyst.decide("9")
    assert case_file.stored("again")["status"] == case_file.stored("rule")["status"] != "active"


def test_a_correction_that_the_engine_overwrites_is_noticed_though_no_count_changes(case_file, analyst):
    workspace = opened(case_file, "Graphiti")
    fact = native(workspace, uuid=key_of(workspace, "platinum"))
    do(workspace, "contest", fact["uuid"])
    analyst.open(case_file)
    news = analyst.bench.status.news
    engine_sets(workspace, {"uuid": fact["uuid"]}, fact=fact["fact"])
    analyst.wait(news.enforce_button.isVisible)
    analyst.settle()
    assert "The agent has gone against your corrections" in analyst.read(news)
    assert analyst.counts()["Back after a correction"] == 1
    analyst.click(news.enforce_button)
    analyst.confirm()
    assert native(workspace, uuid=fact["uuid"])["fact"].startswith("[CONTESTED]")
    assert analyst.counts()["Back after a correction"] == 0
