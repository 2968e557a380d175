"""The real neo4j-agent-memory, with a scripted extractor that reads a given relation from each message."""

import asyncio

from neo4j_agent_memory import MemoryClient, MemorySettings
from neo4j_agent_memory.extraction.base import ExtractedEntity, ExtractedRelation, ExtractionResult
from talk import DIMENSIONS, PASSWORD, URI, USER, embed, serve

SESSION = USER_NAME = "ops"


class Embedder:
    dimensions = DIMENSIONS

    async def embed(self, text):
        return embed(text)

    async def embed_batch(self, texts):
        return list(map(embed, texts))


class Extractor:
    ends = ()

    async def extract(self, text, **options):
        entities = [
            ExtractedEntity(name=name, type="ORGANIZATION", context=text, start_pos=max(text.find(name), 0))
            for name in self.ends
        ]
        relation = ExtractedRelation(source=self.ends[0], target=self.ends[1], relation_type="RELATED_TO")
        return ExtractionResult(entities=entities, relations=[relation], source_text=text)


class Agent:
    def __init__(self, client, extractor):
        self.client, self.extractor = client, extractor
        self.names = set()

    async def start(self):
        """Connecting has set up its indexes."""

    async def hear(self, text, subject, relation, object, month, fact=None, retires=None):
        self.extractor.ends = subject, object
        self.names |= {subject, object}
        await self.client.short_term.add_message(SESSION, "user", text, user_identifier=USER_NAME)
        await self.client.long_term.add_fact(subject, relation, object)

    async def prefer(self, text, user=USER_NAME):
        await self.client.long_term.add_preference("billing", text, user_identifier=user)

    async def say(self, text, user):
        await self.client.short_term.add_message(
            user, "user", text, user_identifier=user, extract_entities=False
        )

    async def reason(self, task, finding, user):
        reasoning = self.client.reasoning
        trace = await reasoning.start_trace(user, task, user_identifier=user)
        step = await reasoning.add_step(trace.id, thought=f"Look it up. {finding}", observation=finding)
        await reasoning.record_tool_call(step.id, "search", {"for": task}, result={"hits": [finding]})
        await reasoning.complete_trace(trace.id, outcome=f"Done. {finding}", success=True)

    async def merge(self, old, new):
        entities = [await self.client.long_term.get_entity_by_name(name) for name in (old, new)]
        await self.client.long_term.merge_duplicate_entities(*(entity.id for entity in entities))

    async def recall_for(self, user, query):
        reasoning = self.client.reasoning
        preferences = await self.client.long_term.get_preferences_for(user)
        traces = await reasoning.list_traces(session_id=user)
        return {
            "preferences": sorted([each.preference, str(each.id)] for each in preferences),
            "messages": [
                each.content for each in (await self.client.short_term.get_conversation(user)).messages
            ],
            "traces": str([await reasoning.get_trace(trace.id) for trace in traces]),
            "get_context": await self.client.get_context(query, session_id=user),
        }

    async def reflect(self):
        """It derives nothing."""

    async def recall(self, query):
        long, short = self.client.long_term, self.client.short_term
        entities = list(filter(None, [await long.get_entity_by_name(name) for name in sorted(self.names)]))
        found = {
            "search_facts": await long.search_facts(query, threshold=0),
            "get_facts_about": [await long.get_facts_about(name) for name in self.names],
            "search_entities": await long.search_entities(query, threshold=0),
            "get_related_entities": [await long.get_related_entities(entity) for entity in entities],
            "search_preferences": await long.search_preferences(query, threshold=0),
            "get_preferences_for": await long.get_preferences_for(USER_NAME),
            "search_messages": await short.search_messages(query, threshold=0),
            "get_conversation": await short.get_conversation(SESSION),
            "get_context": await self.client.get_context(query, session_id=SESSION),
            "get_graph": await self.client.get_graph(),
        }
        return {path: str(answer) for path, answer in found.items()}


async def main():
    settings = MemorySettings(
        neo4j={"uri": URI, "username": USER, "password": PASSWORD}, embedding={"dimensions": DIMENSIONS}
    )
    extractor = Extractor()
    async with MemoryClient(settings, embedder=Embedder(), extractor=extractor) as client:
        await serve(Agent(client, extractor))


asyncio.run(main())
