"""APOC's containers, Neo4j Browser's rows and the MCP memory server's file."""

import json

import pytest

from engramscope.memory.errors import UserError
from tests.support.reading import SAMPLES, Read

FACT, SOURCE, LINK = map(json.loads, SAMPLES["apoc.jsonl"].splitlines())
(ROW,) = json.loads(SAMPLES["browser.json"])
CONTAINERS = {
    "array": [FACT, SOURCE, LINK],
    "arrays": {"nodes": [FACT, SOURCE], "rels": [LINK]},
    "maps": {"nodes": {"0": FACT, "1": SOURCE}, "rels": {"0": LINK}},
    "links first": {"rels": [LINK], "nodes": [FACT, SOURCE]},
    "query": {"n": FACT, "p": {"length": 1, "rels": [LINK], "nodes": [FACT, SOURCE]}},
}


@pytest.mark.parametrize("indent", [None, 2])
@pytest.mark.parametrize("name", CONTAINERS)
def test_every_container_gives_the_same_graph(tmp_path, monkeypatch, name, indent):
    expected = Read(tmp_path, SAMPLES["apoc.jsonl"]).graph
    monkeypatch.setattr("engramscope.importers.text._CHUNK", 7)
    read = Read(tmp_path, json.dumps(CONTAINERS[name], indent=indent, ensure_ascii=False))
    assert (read.graph, read.warnings) == (expected, [])


def test_a_damaged_node_is_refused_rather_than_left_out(tmp_path):
    content = json.dumps({"nodes": [{**FACT, "type": "Node"}, SOURCE], "rels": []}, indent=1)
    with pytest.raises(UserError, match=r"Line 3 .* no `type` of node"):
        Read(tmp_path, content)


def test_browser_nodes_repeat_and_a_path_keeps_its_links_direction(tmp_path):
    backwards = {"segments": [{"start": ROW["m"], "relationship": ROW["r"], "end": ROW["n"]}], "length": 1}
    read = Read(tmp_path, json.dumps([{"p": backwards, "count": 2}, ROW]))
    assert [link.route for link in read.links] == [("0", "SOURCED_FROM", "1")]
    assert len(read.records) == 3
    assert read.node("Café opens")["created_at"] == "2026-04-13T09:00:00Z"
    assert "“count”" in read.warnings[0]


def test_browser_strings_may_hold_raw_line_breaks(tmp_path):
    read = Read(tmp_path, SAMPLES["browser.json"].replace(b" opens", b"\nopens"))
    assert read.nodes["0"].properties["content"] == "Café\nopens"


def test_a_browser_node_that_changes_between_rows_is_refused(tmp_path):
    with pytest.raises(UserError, match="node 0 was already given, with other content"):
        Read(tmp_path, json.dumps([ROW, {"n": {**ROW["n"], "labels": []}}]))


def test_observations_and_relations_become_claims_from_the_file_at_f(tmp_path):
    dangling = b'{"type":"relation","from":"Acme","to":"Nobody","relationType":"owes"}'
    read = Read(tmp_path, SAMPLES["memory-server.jsonl"] + dangling)
    assert read.routes("CONCERNS") == [
        ("José: Speaks Spanish", "José"),
        ("José: Likes tea", "José"),
        ("José works at Acme", "José"),
        ("José works at Acme", "Acme"),
        ("Acme owes Nobody", "Acme"),
    ]
    assert [source for _, source in read.routes("SOURCED_FROM")] == ["input"] * 4
    assert (read.node("input")["reliability"], read.node("José")["type"]) == ("F", "person")
    assert "“Nobody”, for which it has no entity" in read.warnings[0]
