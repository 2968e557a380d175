"""Against the reference memory server. Only `make test-engines` runs this."""

import anyio
from mcp import Client, StdioServerParameters

from tests.support.memory_files import MemoryFile
from tests.support.neo4j_server import BUILD

SERVER = BUILD / "server-memory/node_modules/@modelcontextprotocol/server-memory/dist/index.js"


async def story(client, path):
    async def call(tool, **arguments):
        result = await client.call_tool(tool, arguments)
        assert not result.is_error, result
        return result.structured_content

    async def observations():
        return {each["name"]: each["observations"] for each in (await call("read_graph"))["entities"]}

    ledger = ["Is hosted in Tarn", "Holds a platinum certificate", "Sends invoices"]
    await call(
        "create_entities",
        entities=[
            {"name": "LedgerOne", "entityType": "product", "observations": ledger},
            {"name": "Vexmoor", "entityType": "company", "observations": ["Audits software"]},
        ],
    )
    await call("create_relations", relations=[{"from": "Vexmoor", "to": "LedgerOne", "relationType": "owns"}])
    assert (await call("search_nodes", query="platinum"))["entities"]

    memory = MemoryFile(path)
    steps = [
        memory.do("retract", "LedgerOne: Holds a platinum certificate"),
        memory.do("retract", "Vexmoor owns LedgerOne"),
        memory.do("contest", "Vexmoor: Audits software"),
        memory.do("rename_entity", "Vexmoor", name="Vexmoor Ltd"),
    ]
    assert memory.save().corrections == 4
    assert await call("search_nodes", query="platinum") == {"entities": [], "relations": []}
    assert (await call("read_graph"))["relations"] == []

    await call("add_observations", observations=[{"entityName": "Vexmoor Ltd", "contents": ["Is in Marrow"]}])
    assert await observations() == {
        "LedgerOne": ["Is hosted in Tarn", "Sends invoices"],
        "Vexmoor Ltd": ["[CONTESTED] Audits software", "Is in Marrow"],
    }
    assert memory.take_in().nodes == 1
    assert not memory.save().written

    for step in steps:
        memory.undo(step.sequence)
    memory.save()
    assert await observations() == {"LedgerOne": ledger, "Vexmoor": ["Audits software", "Is in Marrow"]}
    assert (await call("search_nodes", query="platinum"))["relations"] == [
        {"from": "Vexmoor", "to": "LedgerOne", "relationType": "owns"}
    ]


def test_the_running_server_forgets_what_is_retracted_and_recalls_it_after_an_undo(tmp_path):
    path = tmp_path / "memory.jsonl"
    server = StdioServerParameters(command="node", args=[str(SERVER)], env={"MEMORY_FILE_PATH": str(path)})

    async def run():
        async with Client(server) as client:
            await story(client, path)

    anyio.run(run)
