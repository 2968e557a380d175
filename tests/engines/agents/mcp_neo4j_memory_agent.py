"""The real mcp-neo4j-memory, through its own MCP tools."""

import asyncio

from fastmcp import Client
from mcp_neo4j_memory.neo4j_memory import Neo4jMemory
from mcp_neo4j_memory.server import create_mcp_server
from neo4j import AsyncGraphDatabase
from talk import PASSWORD, URI, USER, serve


class Agent:
    def __init__(self, memory, client):
        self.memory, self.client = memory, client

    async def call(self, tool, **arguments):
        return await self.client.call_tool(tool, arguments)

    async def start(self):
        await self.memory.create_fulltext_index()
        await self.memory.driver.execute_query("CALL db.awaitIndexes()")

    async def hear(self, text, subject, relation, object, month, fact=None, retires=None):
        known = {entity.name for entity in (await self.memory.read_graph()).entities}
        new = [{"name": name, "type": "thing", "observations": []} for name in {subject, object} - known]
        await self.call("create_entities", entities=new)
        await self.call(
            "add_observations", observations=[{"entityName": subject, "observations": [fact or text]}]
        )
        await self.call(
            "create_relations", relations=[{"source": subject, "target": object, "relationType": relation}]
        )

    async def reflect(self):
        """It derives nothing."""

    async def recall(self, query):
        names = [entity.name for entity in (await self.memory.read_graph()).entities]
        found = {
            "read_graph": await self.call("read_graph"),
            "search_memories": await self.call("search_memories", query=query),
            "find_memories_by_name": await self.call("find_memories_by_name", names=names),
        }
        return {path: str(answer.content) for path, answer in found.items()}


async def main():
    async with AsyncGraphDatabase.driver(URI, auth=(USER, PASSWORD)) as driver:
        memory = Neo4jMemory(driver)
        async with Client(create_mcp_server(memory)) as client:
            await serve(Agent(memory, client))


asyncio.run(main())
