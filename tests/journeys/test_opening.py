"""The start screen, and what each mistake there is answered with."""

import os
import subprocess
import sys

import pytest
from PySide6.QtGui import QImage

from engramscope import __version__
from engramscope.profile.folders import config_folder
from tests.support.memories import DATA, DEMO
from tests.support.neo4j_server import free_port


def test_the_demo_is_a_copy_that_keeps_corrections_until_it_is_reset(in_demo):
    analyst, shipped = in_demo, DEMO.read_bytes()
    analyst.click_node("claim-echoed")
    analyst.press("C")
    analyst.confirm("A rumour")
    analyst.restart()
    analyst.click_line(analyst.window.start.recent, "Demo")
    assert analyst.grade("claim-echoed") == "B4"

    analyst.window.commands["reset_demo"].trigger()
    analyst.click(analyst.dialog.agree_button)
    assert analyst.grade("claim-echoed") == "B3"
    assert analyst.bench.session.journal.entries == []
    assert DEMO.read_bytes() == shipped


def test_what_engramcp_writes_opens_as_a_copy_and_reads_well(analyst):
    analyst.window.open(DATA / "engram-written.jsonl")
    analyst.settle()
    assert "never changed" in analyst.read(analyst.bench.toast)
    graph = analyst.state.graph
    analyst.click_node(graph.keys(graph.nodes.text == "Checkout was down for 42 minutes.")[0])
    page = analyst.read(analyst.bench.inspector)
    # One agent said it twice, which confirms nothing.
    assert "Fairly reliable, possibly true" in page
    assert "ops-agent, 25 Dec 2026 05:11:20 UTC" in page


def test_mistakes_in_connecting_are_named_and_can_be_put_right(neo4j, analyst):
    server = neo4j.server
    analyst.connect(f"bolt://127.0.0.1:{free_port()}", server.user, server.password)
    assert "Nothing is listening" in analyst.dialog.problem.text()
    analyst.connect(server.uri, server.user, "not the password")
    assert "rejected the password" in analyst.dialog.problem.text()
    analyst.connect(server.uri, server.user, server.password)
    assert "is empty" in analyst.dialog.problem.text()
    assert server.run("MATCH (n) RETURN n") == []

    neo4j.fill(DEMO)
    analyst.connect(server.uri, server.user, server.password)
    assert analyst.dialog is None
    assert f"Neo4j: 127.0.0.1:{server.port}" in analyst.read(analyst.bench.status)
    assert server.password not in (config_folder() / "settings.json").read_text("utf-8")


@pytest.mark.parametrize("name", ["notes.txt", "notes.engram"])
def test_a_file_that_is_no_graph_is_refused_untouched(analyst, tmp_path, name):
    path = tmp_path / name
    path.write_text("Buy milk.\n")
    analyst.window.open(path)
    analyst.settle()
    assert analyst.bench is None
    assert analyst.window.start.problem.text().startswith(f"{name} is not a ")
    assert path.read_text("utf-8") == "Buy milk.\n"


@pytest.mark.long
def test_screenshot_saves_the_settled_window(tmp_path):
    picture = tmp_path / "window.png"
    command = [sys.executable, "-m", "engramscope", "--demo", "--screenshot", str(picture)]
    subprocess.run(command, check=True, env={**os.environ, "QT_QPA_PLATFORM": "offscreen"}, timeout=120)
    image = QImage(str(picture))
    middle = {image.pixelColor(x, y).name() for x in range(500, 940, 2) for y in range(140, 660, 2)}
    assert {"#2f6fc4", "#c9362f", "#ecd06f"} <= middle


def test_about_names_the_version(in_demo):
    in_demo.command("about")
    assert f"engramscope {__version__}" in in_demo.read(in_demo.dialog)
