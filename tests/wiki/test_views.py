import json
from itertools import combinations

import numpy as np
import pytest
import yaml

from engramscope.memory.rating import GRADE_COLOURS
from engramscope.wiki import canvas
from tests.wiki.memories import edit, page

CANVAS = "synthesis/Memory.canvas"


def drawn(vault):
    return json.loads((vault / CANVAS).read_text("utf-8"))


def test_the_canvas_has_the_arrangement_and_the_rating_colours(exported):
    cards = {card["file"]: card for card in drawn(exported)["nodes"] if card["type"] == "file"}
    assert all((exported / file).is_file() for file in cards)
    in_a_row = ["blog", "depot", "forum", "habit", "log", "nightly", "outage", "weekly"]
    left_to_right = sorted(cards, key=lambda file: cards[file]["x"])
    assert [file.split("/")[1][:-3] for file in left_to_right] == [
        page(exported, key)["title"].rstrip(".") for key in in_a_row
    ]
    assert cards["concepts/Backups run weekly.md"]["color"] == GRADE_COLOURS[4]
    assert cards["sources/Backup log.md"]["color"] == GRADE_COLOURS[1]
    assert "color" not in cards["entities/Skerrow depot.md"]
    edges, ids = drawn(exported)["edges"], {card["id"] for card in cards.values()}
    assert all({edge["fromNode"], edge["toNode"]} <= ids for edge in edges)
    assert [edge["label"] for edge in edges if "color" in edge] == ["contradicts"]


@pytest.mark.parametrize(
    "positions",
    [None, np.zeros((8, 2), np.float32), np.full((8, 2), np.nan, np.float32), np.eye(8, 2, dtype=np.float32)],
    ids=["laid out", "all in one spot", "not numbers", "crowded"],
)
def test_cards_never_overlap(memory, vault, positions):
    memory.export(vault, positions=positions)
    cards = drawn(vault)["nodes"]
    assert len(cards) == 9
    for one, other in combinations(cards, 2):
        assert abs(one["x"] - other["x"]) >= one["width"] or abs(one["y"] - other["y"]) >= one["height"]


def test_a_large_export_draws_its_best_connected_nodes_and_says_so(memory, vault, monkeypatch):
    monkeypatch.setattr(canvas, "MOST_CARDS", 1)
    memory.export(vault)
    assert drawn(vault)["nodes"][1]["file"] == "concepts/Backups run nightly.md"
    assert "best connected" in page(vault, "engramscope:export:Memory").content


def test_a_canvas_is_refreshed_unless_the_user_has_changed_it(memory, exported):
    saved = drawn(exported)
    saved["nodes"].reverse()
    saved["edges"][0]["fromSide"] = "left"
    (exported / CANVAS).write_text(json.dumps(saved, indent=1), "utf-8")
    memory.set("log", reliability="A")
    assert memory.export(exported).kept_files == []
    assert drawn(exported) != saved
    edit(exported / CANVAS, '"width":360', '"width":500')
    memory.set("log", reliability="C")
    assert [kept.file for kept in memory.export(exported).kept_files] == [CANVAS]
    assert drawn(exported)["nodes"][0]["width"] == 500


def test_the_base_lists_claims_and_then_belongs_to_the_user(memory, exported):
    file = exported / "synthesis" / "Claims.base"
    base = yaml.safe_load(file.read_text("utf-8"))
    assert [view["groupBy"]["property"] for view in base["views"]] == ["rating", "status"]
    assert page(exported, "nightly")["tags"][0] in base["filters"]["and"][0]
    edit(file, "By rating", "Mine")
    file.rename(exported / "Table.base")
    memory.export(exported)
    assert [found.name for found in exported.rglob("*.base")] == ["Table.base"]
    assert "Mine" in (exported / "Table.base").read_text("utf-8")


def test_graph_colours_match_the_pages_tags(exported):
    groups = json.loads((exported / ".obsidian" / "graph.json").read_text("utf-8"))["colorGroups"]
    queries = {f"tag:#{tag}" for tag in page(exported, "weekly")["tags"]}
    colour = next(group["color"] for group in groups if group["query"] in queries)
    assert colour == {"a": 1, "rgb": int(GRADE_COLOURS[4][1:], 16)}
