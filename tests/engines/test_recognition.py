import json

import pytest

from engramscope.cli.main import main
from engramscope.memory.errors import UserError
from engramscope.workspace.connecting.targets import check_connection, resolve
from tests.support.correcting import is_one_sentence, request
from tests.support.engines import ENGINES, key_of, native, opened
from tests.support.memories import DATA, DEMO


def node(number, labels, **properties):
    return {"type": "node", "id": str(number), "labels": labels, "properties": properties}


def link(label):
    return {"type": "relationship", "id": "0", "label": label, "start": {"id": "0"}, "end": {"id": "1"}}


OTHERS = {
    "Cognee": [node(0, ["__Node__", "Entity"], id="a", name="tea")],
    "LangChain": [node(0, ["Document"], id="d", text="Al."), node(1, ["Person"], id="Al"), link("MENTIONS")],
    "neo4j-graphrag": [
        node(0, ["__Entity__"], name="Al"),
        node(1, ["Chunk"], text="Al."),
        link("FROM_CHUNK"),
    ],
    "mem0": [
        json.loads(line) for line in (DATA / "engines" / "mem0-written.jsonl").read_text("utf-8").splitlines()
    ],
}


def fill(memory, records):
    path = memory.folder / "graph.jsonl"
    path.write_text("\n".join(map(json.dumps, records)), "utf-8")
    return memory.fill(path)


@pytest.fixture
def run(capsys):
    def run(*words):
        with pytest.raises(SystemExit) as stop:
            main(list(map(str, words)))
        out, err = capsys.readouterr()
        return out if stop.value.code == 0 else f"Failed: {err}"

    return run


@pytest.mark.parametrize("name", OTHERS, ids=["cognee", "langchain", "graphrag", "mem0"])
def test_another_engines_graph_is_named_and_neither_read_nor_written(memory, name):
    assert name in fill(memory, OTHERS[name]).warnings[0]
    before, workspace = memory.dump(), memory.open()
    adding = request("add_claim", "", content="The depot is shut.")
    for attempt in (workspace.load, lambda: workspace.correct([adding]), lambda: memory.fill(DEMO)):
        with pytest.raises(UserError, match=f"a graph of {name}") as refused:
            attempt()
        assert is_one_sentence(str(refused.value))
    assert memory.dump() == before


def test_nothing_is_written_into_a_database_that_is_not_understood(neo4j):
    neo4j.server.run("CREATE (:Movie {title: 'Up'}), (:Movie), (:Memory {id: '1', text: 'Seen twice'})")
    before = neo4j.dump()
    with pytest.raises(UserError, match="does not know, mostly labelled Movie"):
        neo4j.fill(DEMO)
    with pytest.raises(UserError, match="does not know, mostly labelled Movie"):
        neo4j.open().correct([request("add_claim", "", content="The depot is shut.")])
    assert neo4j.dump() == before


@pytest.mark.clears_plans
def test_an_empty_database_that_an_engine_has_set_up_takes_only_its_dump(neo4j):
    neo4j.server.run("CREATE FULLTEXT INDEX edge_name_and_fact FOR ()-[e:RELATES_TO]-() ON EACH [e.fact]")
    try:
        with pytest.raises(UserError, match="is set up for Graphiti"):
            neo4j.fill(DEMO)
        assert neo4j.fill(ENGINES["Graphiti"]).warnings == []
        report = check_connection(resolve(neo4j.target))
        assert report.is_memory
        assert "holds a Graphiti memory" in report.text
    finally:
        neo4j.server.run("DROP INDEX edge_name_and_fact")


def test_a_dump_gets_the_types_of_time_that_its_engine_needs(case_file):
    assert native(opened(case_file, "Graphiti"), name="CERTIFIED_BY")["valid_at"].type == "DateTime"
    case_file.clear()
    until = "2030-01-01T00:00:00+00:00"
    fill(case_file, [node(0, ["Fact"], id="f", subject="a", predicate="b", object="c", valid_until=until)])
    assert native(case_file.open(), id="f")["valid_until"] == until


def test_a_browser_export_of_observations_opens_as_claims(run, tmp_path):
    case = tmp_path / "case.engram"
    assert (
        run("import", case, DATA / "engines" / "mcp-neo4j-memory-browser.json")
        == "Added 1 record and 0 links.\n"
    )
    assert [each["text"] for each in json.loads(run("list", case, "--kind", "claim", "--json"))] == [
        "Runs on port 8080"
    ]


def test_observations_added_to_an_engramcp_memory_get_a_warning(case_file):
    case_file.fill(DEMO)
    (warning,) = case_file.fill(DATA / "engines" / "mcp-neo4j-memory-browser.json").warnings
    assert "not an EngraMCP memory" in warning


@pytest.mark.slow
def test_the_commands_work_on_one_tenant(run, case_file, tmp_path):
    claim, target = key_of(opened(case_file, "Graphiti"), "platinum"), case_file.target
    ops = ("--tenant", "ops")
    assert "Brindle" in run("list", target)
    assert "Brindle" not in run("list", target, *ops)
    assert "give --tenant with “lab” or “ops”" in run("mcp", target)
    assert "vendor brochure" in run("why", target, claim, *ops)
    assert "asset register" in run("origins", target, *ops)
    assert "Tarn" in run("review", target, "retired", *ops)
    assert "must make and embed" in run("correct", target, claim, "replace", *ops)
    payload = json.dumps({"reason": "No such thing", "withhold": True})
    details = json.loads(run("correct", target, claim, "retract", "--payload", payload, *ops))["details"]
    assert (details["verified"], details["warning"]) == (True, "Graphiti will no longer return this claim.")
    assert "nothing to undo" in run("undo", target, "--tenant", "lab")
    for words in (("scan",), ("report", tmp_path / "report.html"), ("export", tmp_path / "vault")):
        assert not run(words[0], target, *words[1:], *ops).startswith("Failed")
    written = "".join(
        path.read_text("utf-8") for path in (tmp_path / "report.html", *tmp_path.glob("vault/**/*.md"))
    )
    assert "PostRelay" in written
    assert "platinum" not in written
    assert "Brindle" not in written
    case_file.clear()
    case_file.fill(DEMO)
    assert "holds no EngraMCP tenants" in run("list", target, *ops)


def test_a_memory_that_was_imported_among_observations_still_opens_as_engramcps(case_file):
    entities = [node(f"e{number}", ["Memory"], name=f"E{number}", observations=[]) for number in range(60)]
    fill(case_file, entities + [json.loads(line) for line in DEMO.read_text("utf-8").splitlines()])
    assert case_file.open().engine.name == "EngraMCP"
