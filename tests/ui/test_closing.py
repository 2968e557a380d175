"""Closing in the middle of things. The `analyst` fixture fails a test that leaves a thread behind."""

import threading
import time

import frontmatter
import pytest

from engramscope.review.outcomes import for_side
from engramscope.ui.exporting import dialog
from tests.support.analyst import background_threads
from tests.support.correcting import request
from tests.support.memories import DEMO


def test_closing_during_a_load(analyst):
    analyst.window.open_demo()
    assert not analyst.window.is_at_rest
    analyst.restart()
    assert analyst.bench is None


def test_closing_during_a_layout(in_demo):
    in_demo.bench.commands["lay_out"].trigger()
    assert in_demo.bench.session.arrangement.is_arranging
    in_demo.restart()
    in_demo.window.resume()
    in_demo.settle()
    assert in_demo.bench.canvas.current_scene().drawn.all()


def test_closing_waits_for_a_write_and_leaves_it_whole_or_undone(case_file, analyst):
    case_file.fill(DEMO)
    analyst.open(case_file)
    analyst.press("J")
    view, gate = analyst.bench.disputes, threading.Event()
    analyst.wait(lambda: view.has_been_seen)
    analyst.bench.session.tasks.write(lambda _: gate.wait(60), lambda _: None)
    view.settle(for_side(1))
    analyst.window.close()
    assert analyst.window.isVisible()
    gate.set()
    analyst.wait(analyst.window.isHidden)
    is_written = case_file.stored("claim-reads-high")["status"] == "retracted"
    assert len(case_file.journal_actions()) == is_written


@pytest.mark.parametrize("with_a_write_behind", [False, True])
def test_closing_does_not_wait_for_a_refresh_that_hangs(case_file, analyst, monkeypatch, with_a_write_behind):
    case_file.fill(DEMO)
    analyst.open(case_file)
    session, gate = analyst.bench.session, threading.Event()
    monkeypatch.setattr(session.workspace.loaded, "refresh", lambda _: gate.wait(120) and session.state.rated)
    session.refresh()
    if with_a_write_behind:
        session.commit(session.workspace.preview([request("contest", "claim-reads-high")]), lambda _: None)
    try:
        analyst.window.close()
        analyst.wait(analyst.window.isHidden)
        assert background_threads()
    finally:
        gate.set()
    assert case_file.journal_actions() == []


def test_closing_a_memory_gives_the_keys_to_the_start_screen(in_demo):
    in_demo.press("J", "Ctrl+W")
    assert in_demo.bench is None
    in_demo.press("Return")
    assert in_demo.bench is not None


def test_closing_during_an_export_leaves_only_whole_pages(in_demo, tmp_path, monkeypatch):
    halfway, write = threading.Event(), dialog.write_export

    def stalling(plan, progress):
        def report(stage, fraction):
            while len(list(tmp_path.rglob("*.md"))) > 3:
                halfway.set()
                progress(stage, fraction)
                time.sleep(0.01)

        return write(plan, report)

    monkeypatch.setattr(dialog, "write_export", stalling)
    in_demo.press("Ctrl+E")
    in_demo.fill(in_demo.dialog.vault, str(tmp_path))
    in_demo.wait(in_demo.dialog.export_button.isEnabled)
    in_demo.dialog.export_button.click()
    in_demo.wait(halfway.is_set)
    in_demo.window.close()
    in_demo.wait(in_demo.window.isHidden)
    pages = [frontmatter.load(path) for path in tmp_path.rglob("*.md")]
    assert 3 < len(pages) < 100
    assert all(page["title"] and page.content for page in pages)
