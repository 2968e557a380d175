"""Anthropic's Messages API."""

from typing import Any

import anthropic

from engramscope.llm.providers.contract import Provider, Reply, Usage
from engramscope.profile.network import http_options


class AnthropicProvider(Provider):
    async def complete(self, instructions: str, material: str, most_tokens: int) -> Reply:
        endpoint = self.endpoint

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
                message = await client.messages.create(
                    model=self.model,
                    max_tokens=most_tokens,
                    system=instructions,
                    messages=[{"role": "user", "content": material}],
                )
                return _reply_of(message)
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
