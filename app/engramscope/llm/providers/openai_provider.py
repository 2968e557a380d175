"""Asks a model through OpenAI's chat completions API, which Ollama and llama.cpp offer too."""

from typing import Any

import openai
from openai.types.chat import ChatCompletion

from engramscope.llm.providers.contract import Endpoint, Provider, Reply, Usage


class OpenAIProvider(Provider):
    sdk = openai
    client_type = openai.AsyncOpenAI

    def __init__(self, endpoint: Endpoint) -> None:
        super().__init__(endpoint)
        # Reasoning models refuse two settings that other models expect. Outside OpenAI a model may go by
        # any name, so only its refusal tells which kind it is.
        self._refused = {"max_tokens", "temperature"} if endpoint.is_vendors_own else set()

    async def _ask(
        self, client: openai.AsyncOpenAI, instructions: str, material: str, most_tokens: int
    ) -> Reply:
        """Asks again without a setting that the model refuses, and leaves it out from then on."""
        messages = [{"role": "system", "content": instructions}, {"role": "user", "content": material}]
        request: dict[str, Any] = {"model": self.model, "messages": messages}
        request["max_completion_tokens" if "max_tokens" in self._refused else "max_tokens"] = most_tokens
        if "temperature" not in self._refused:
            request["temperature"] = 0
        try:
            return _reply_of(await client.chat.completions.create(**request))
        except (openai.BadRequestError, openai.UnprocessableEntityError) as error:
            named = {
                name for name in ("max_tokens", "temperature") if name in request and name in str(error.body)
            }
            if not named:
                raise
            self._refused |= named
        return await self._ask(client, instructions, material, most_tokens)


def _reply_of(completion: ChatCompletion) -> Reply:
    choice, counts = completion.choices[0], completion.usage
    usage = Usage()
    if counts:
        # Gateways such as OpenRouter add the cost.
        cost = getattr(counts, "cost", None)
        tokens = int(counts.prompt_tokens or 0), int(counts.completion_tokens or 0)
        usage = Usage(*tokens, cost if isinstance(cost, int | float) else None)
    if choice.message.refusal or choice.finish_reason == "content_filter":
        return Reply(str(choice.message.refusal or ""), usage, "refused")
    is_cut = choice.finish_reason == "length"
    return Reply(str(choice.message.content or ""), usage, "cut short" if is_cut else "complete")
