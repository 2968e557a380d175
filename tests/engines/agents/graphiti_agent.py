"""The real Graphiti, with a scripted model that reads one given fact out of each episode."""

import ast
import asyncio
import re
from datetime import UTC, datetime

from graphiti_core import Graphiti
from graphiti_core.cross_encoder.client import CrossEncoderClient
from graphiti_core.edges import EntityEdge
from graphiti_core.embedder.client import EmbedderClient
from graphiti_core.llm_client.client import LLMClient
from graphiti_core.nodes import CommunityNode, EntityNode, EpisodeType
from graphiti_core.search import search_config_recipes
from graphiti_core.search.search_config import SearchConfig
from graphiti_core.search.search_helpers import search_results_to_context_string
from talk import PASSWORD, URI, USER, embed, serve

GROUP = "ops"
RECIPES = {name: each for name, each in vars(search_config_recipes).items() if isinstance(each, SearchConfig)}


class Model(LLMClient):
    def __init__(self):
        super().__init__(None)
        self.told = {}
        self.is_asked, self.may_answer = asyncio.Event(), asyncio.Event()
        self.may_answer.set()

    async def _generate_response(self, messages, response_model=None, *arguments, **options):
        told, prompt = self.told, messages[-1].content
        if response_model.__name__ == "EdgeDuplicate":
            # By now Graphiti has read the entities and the facts that it will write back.
            self.is_asked.set()
            await self.may_answer.wait()
        ends = [told["subject"], told["object"]]
        edge = dict(zip(("source_entity_name", "target_entity_name"), ends, strict=True))
        edge |= {"relation_type": told["relation"], "fact": told["fact"], "valid_at": told["at"].isoformat()}
        listed = [ast.literal_eval(each) for each in re.findall(r"\{'idx': \d+, 'fact': .*?\}", prompt)]
        resolutions = [{"id": n, "name": name, "duplicate_candidate_id": -1} for n, name in enumerate(ends)]
        return {
            "ExtractedEntities": {"extracted_entities": [{"name": n, "entity_type_id": 0} for n in ends]},
            "ExtractedEdges": {"edges": [edge]},
            "NodeResolutions": {"entity_resolutions": resolutions},
            "EdgeDuplicate": {
                "duplicate_facts": [each["idx"] for each in listed if each["fact"] == told["restates"]][:1],
                "contradicted_facts": [each["idx"] for each in listed if each["fact"] == told["retires"]],
            },
            "SummarizedEntities": {"summaries": []},
            "Summary": {
                "summary": " ".join(dict.fromkeys(re.findall(r"[A-Z][\w ]+\.", summaries_in(prompt))))
            },
            "SummaryDescription": {"description": "Some firms and systems"},
        }[response_model.__name__]


def summaries_in(prompt):
    return " ".join(re.findall(r'"summary": "(.*?)"', prompt)).replace("\\n", " ")


class Embedder(EmbedderClient):
    async def create(self, input_data):
        return embed(input_data if isinstance(input_data, str) else " ".join(input_data))

    async def create_batch(self, input_data_list):
        return list(map(embed, input_data_list))


class Ranker(CrossEncoderClient):
    async def rank(self, query, passages):
        return [(passage, 1.0) for passage in passages]


class Agent:
    def __init__(self):
        self.model = Model()
        self.graphiti = Graphiti(URI, USER, PASSWORD, self.model, Embedder(), Ranker())

    async def start(self):
        await self.graphiti.build_indices_and_constraints()
        await self.graphiti.driver.execute_query("CALL db.awaitIndexes()")

    async def hear(self, text, subject, relation, object, month, fact=None, retires=None, restates=None):
        at = datetime(2026, month, 1, tzinfo=UTC)
        self.model.told = {"subject": subject, "relation": relation, "object": object, "at": at}
        self.model.told |= {"fact": fact or text, "retires": retires, "restates": restates}
        await self.graphiti.add_episode(f"note {month}", text, "ops log", at, EpisodeType.text, GROUP)

    async def start_hearing(self, **heard):
        """Returns while the model is thinking, or when the episode turns out to need no model."""
        self.model.is_asked.clear()
        self.model.may_answer.clear()
        self.hearing = asyncio.create_task(self.hear(**heard))
        self.hearing.add_done_callback(lambda _: self.model.is_asked.set())
        await self.model.is_asked.wait()

    async def finish_hearing(self):
        self.model.may_answer.set()
        await self.hearing

    async def reflect(self):
        await self.graphiti.build_communities([GROUP])

    async def recall(self, query):
        graphiti, driver = self.graphiti, self.graphiti.driver
        entities = await EntityNode.get_by_group_ids(driver, [GROUP])
        found = {
            "search": await graphiti.search(query, group_ids=[GROUP]),
            "search without a group": await graphiti.search(query),
            "retrieve_episodes": await graphiti.retrieve_episodes(datetime.now(UTC), 100, [GROUP]),
            "entities": entities,
            "facts": await EntityEdge.get_by_group_ids(driver, [GROUP]),
            "communities": await CommunityNode.get_by_group_ids(driver, [GROUP]),
            "context": search_results_to_context_string(await graphiti.search_(query, group_ids=[GROUP])),
        }
        origins = [entity.uuid for entity in entities]
        for name, recipe in RECIPES.items():
            found[name] = await graphiti.search_(query, recipe, [GROUP], origins[0], origins)
        return {path: str(answer) for path, answer in found.items()}


async def main():
    await serve(Agent())


asyncio.run(main())
