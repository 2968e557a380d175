"""OpenAI's chat completions, which Ollama and llama.cpp speak too."""

from collections.abc import Sequence
from typing import Any

import openai
from openai.types.chat import ChatCompletion

from engramscope.llm.providers.contract import Message, Reply, Usage
from engramscope.llm.providers.endpoint import Endpoint


class OpenAIProvider:
    def __init__(self, endpoint: Endpoint) -> None:
        self._endpoint, self.capabilities, self.model = endpoint, endpoint.capabilities, endpoint.model

    async def complete(self, messages: Sequence[Message], most_tokens: int) -> Reply:
        endpoint = self._endpoint
        # OpenAI's own reasoning models refuse the two settings that every other server expects.
        request: dict[str, Any] = (
            {"max_completion_tokens": most_tokens}
            if endpoint.is_vendors_own
            else {"max_tokens": most_tokens, "temperature": 0}
        )
        request |= {"model": self.model, "messages": [message.model_dump() for message in messages]}
        client = openai.AsyncOpenAI(
            **endpoint.client_options,
            http_client=openai.DefaultAsyncHttpxClient(follow_redirects=False),
        )
        try:
            async with client:
                return _reply_of(await client.chat.completions.create(**request))
        except openai.APITimeoutError:
            raise endpoint.timed_out() from None
        except openai.APIConnectionError:
            raise endpoint.unreachable() from None
        except openai.APIStatusError as error:
            raise endpoint.refused(error.status_code, error.body) from None
        except (AttributeError, IndexError, TypeError, ValueError):
            # The SDK hands on whatever came with status 200, unchecked.
            raise endpoint.not_understood() from None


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
