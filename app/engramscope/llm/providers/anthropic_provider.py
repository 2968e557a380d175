"""Anthropic's Messages API."""

from collections.abc import Sequence
from typing import Any

import anthropic

from engramscope.llm.providers.contract import Message, Reply, Usage
from engramscope.llm.providers.endpoint import Endpoint
from engramscope.profile.network import http_options


class AnthropicProvider:
    def __init__(self, endpoint: Endpoint) -> None:
        self._endpoint, self.capabilities, self.model = endpoint, endpoint.capabilities, endpoint.model

    async def complete(self, messages: Sequence[Message], most_tokens: int) -> Reply:
        endpoint = self._endpoint
        turns = [message.model_dump() for message in messages if message.role != "system"]
        request: dict[str, Any] = {"model": self.model, "max_tokens": most_tokens, "messages": turns}
        if system := [message.content for message in messages if message.role == "system"]:
            request["system"] = "\n\n".join(system)

        async def confine(sent: Any) -> None:
            endpoint.confine(sent.headers, client.auth_headers)

        client = anthropic.AsyncAnthropic(
            **endpoint.client_options,
            # A redirect would carry the key to wherever it points.
            http_client=anthropic.DefaultAsyncHttpxClient(
                follow_redirects=False, event_hooks={"request": [confine]}, **http_options(endpoint.address)
            ),
        )
        try:
            async with client:
                return _reply_of(await client.messages.create(**request))
        except anthropic.APITimeoutError:
            raise endpoint.timed_out() from None
        except anthropic.APIConnectionError:
            raise endpoint.unreachable() from None
        except anthropic.APIStatusError as error:
            raise endpoint.refused(error.status_code, error.body) from None
        except (AttributeError, TypeError, ValueError):
            # The SDK hands on whatever came with status 200, unchecked.
            raise endpoint.not_understood() from None


def _reply_of(message: anthropic.types.Message) -> Reply:
    text = "".join(block.text for block in message.content if block.type == "text")
    usage = Usage(int(message.usage.input_tokens), int(message.usage.output_tokens))
    if message.stop_reason == "refusal":
        return Reply(text, usage, "refused")
    is_cut = message.stop_reason in ("max_tokens", "model_context_window_exceeded")
    return Reply(text, usage, "cut short" if is_cut else "complete")
