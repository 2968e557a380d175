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


BILLING = {"name": "Billing", "entityType": "service", "observations": ["Runs on port 8080"]}
USES = {"from": "Billing", "to": "Billing", "relationType": "calls"}
PLAIN = [{"type": "entity", **BILLING}, {"type": "relation", **USES}]
FORKS = {
    "marker": [{"type": "_aim", "source": "a fork"}, *PLAIN],
    "version line": [{"version": 2, "created": "long ago"}, *PLAIN],
    "version first": [{"version": "1.0", "entities": [BILLING], "relations": [USES]}],
    "metadata first": [{"metadata": {"by": "a fork"}, "relations": [USES], "entities": [BILLING]}],
    "in a graph": [{"graph": {"entities": [BILLING], "relations": [USES]}}],
    "by name": [
        {
            "entities": {"Billing": {"type": "service", "observations": ["Runs on port 8080"]}},
            "relations": [USES],
        }
    ],
    "nodes and edges": [
        {"nodes": [BILLING], "edges": [{"source": "Billing", "target": "Billing", "type": "calls"}]}
    ],
    "in data": [{"type": "entity", "data": BILLING}, {"type": "relation", "data": USES}],
    "other keys": [
        {
            "_type": "entity",
            "Name": "Billing",
            "entity_type": "service",
            "observations": [{"content": "Runs on port 8080"}],
        },
        {"_type": "relation", "source": "Billing", "target": "Billing", "relation_type": "calls"},
    ],
}


def lines(records):
    return "\n".join(map(json.dumps, records))


@pytest.mark.parametrize("name", FORKS)
def test_a_fork_gives_the_graph_of_the_reference_server(tmp_path, name):
    assert Read(tmp_path, lines(FORKS[name])).graph == Read(tmp_path, lines(PLAIN)).graph


def test_times_and_authors_are_kept(tmp_path):
    own = {"text": "Moved", "timestamp": 1746978845000, "author": "ops"}
    entity = {**BILLING, "observations": ["Runs", own], "created_at": "2025-03-24", "createdBy": "planner"}
    read = Read(tmp_path, lines([entity, {**USES, "createdAt": "03/04/2026"}]))
    assert [read.node(f"Billing: {text}")["ingested_at"] for text in ("Runs", "Moved")] == [
        "2025-03-24T00:00:00Z",
        "2025-05-11T15:54:05Z",
    ]
    sources = [read.nodes[link.end] for link in read.links if link.label == "SOURCED_FROM"]
    assert [source.properties.get("agent_id") for source in sources] == ["planner", "ops", None]
    assert read.warnings == ["The time “03/04/2026” in input is unclear, and was left out."]


ROWS = [
    {"claim": "It rains", "source": "Log; Radar", "rating": "B2", "entities": ["Leeds, UK"], "id": 1},
    {"claim": "It is dry", "source": "Blog", "date": "2026-04-13", "contradicts": [1]},
]
LISTS = {
    "array": json.dumps(ROWS, indent=1),
    "lines": lines(ROWS),
    "copied from a chat": f"```json\n{json.dumps(ROWS)}\n```",
    "keys in another order": lines(
        dict(sorted(row.items(), key=lambda item: item[0] != "entities")) for row in ROWS
    ),
    "wrapped": json.dumps({"user": "ops", "export": ROWS}),
    "mem0's": json.dumps(
        {
            "results": [{"memory": row["claim"], "metadata": {**row, "claim": None}} for row in ROWS],
            "relations": [{"source": "a", "relationship": "knows", "target": "b"}],
        }
    ),
}


@pytest.mark.parametrize("name", LISTS)
def test_a_flat_list_is_a_table(tmp_path, name):
    table = """claim,source,rating,entities,id,date,contradicts
It rains,Log; Radar,B2,"Leeds, UK;",1,,
It is dry,Blog,,,,2026-04-13,1"""
    assert Read(tmp_path, LISTS[name]).graph == Read(tmp_path, table).graph


def test_a_lists_keys_can_be_mapped(tmp_path):
    content = json.dumps([{"finding": "It rains"}])
    with pytest.raises(UserError, match="--column claim="):
        Read(tmp_path, content)
    assert Read(tmp_path, content, columns={"claim": "finding"}).routes("SOURCED_FROM") == [
        ("It rains", "input")
    ]


GOOD = [{**BILLING, "name": name} for name in "ABC"]
DAMAGED = {
    "a cut-off last line": (lines(GOOD)[:-9], "AB", "Line 3"),
    "a cut-off middle line": (f"{lines(GOOD[:2])[:-9]}\n{lines(GOOD[2:])}", "AC", "Line 2"),
    "a line that is no JSON": (lines(GOOD).replace("\n", "\n<<<<<<< HEAD\n", 1), "ABC", "Line 2"),
    "no name": (lines([GOOD[0], {"type": "entity"}, GOOD[2]]), "AC", "Line 2"),
    "a cut-off array": (json.dumps({"entities": GOOD})[:-9], "AB", "The rest of the file"),
    "inside an array": (json.dumps(GOOD, indent=1).replace('"B"', "B"), "AC", "from line 9 to line 15"),
    "a cut-off character": (f'{lines(GOOD[:2])}\n{{"name": "é é'.encode()[:-1], "AB", "Line 3"),
}


@pytest.mark.parametrize("name", DAMAGED)
def test_a_bad_record_stops_all_unless_it_may_be_skipped(tmp_path, name):
    content, kept, words = DAMAGED[name]
    with pytest.raises(UserError, match="--skip-bad-records"):
        Read(tmp_path, content)
    read = Read(tmp_path, content, skip_bad_records=True)
    assert "".join(entity for _, entity in read.routes("CONCERNS")) == kept
    assert words in read.skipped[-1]


def test_a_forks_metadata_and_deletions_are_read(tmp_path):
    about = {"createdAt": 1747000000000000, "author": {"name": "Dana"}}
    entity = {"name": "A", "observations": ["x", {"text": "y", "deleted": True}], "metadata": about}
    read = Read(tmp_path, json.dumps(entity))
    assert read.node("A: x")["ingested_at"] == "2025-05-11T21:46:40Z"
    assert [read.node(text)["status"] for text in ("A: x", "A: y")] == ["active", "retracted"]
    assert read.node("input")["agent_id"] == "Dana"


def test_memories_under_their_ids_are_a_list(tmp_path):
    found = {"a": {"memory": "x", "sources": [{"title": "Log"}]}, "b": {"memory": "y", "sources": ["Log"]}}
    assert Read(tmp_path, json.dumps(found)).routes("SOURCED_FROM") == [("x", "Log"), ("y", "Log")]
