"""Asks a model through Anthropic's Messages API."""

import anthropic

from engramscope.llm.providers.contract import Provider, Reply, Usage


class AnthropicProvider(Provider):
    sdk = anthropic
    client_type = anthropic.AsyncAnthropic

    async def _ask(
        self, client: anthropic.AsyncAnthropic, instructions: str, material: str, most_tokens: int
    ) -> Reply:
        message = await client.messages.create(
            model=self.model,
            max_tokens=most_tokens,
            system=instructions,
            messages=[{"role": "user", "content": material}],
        )
        text = "".join(block.text for block in message.content if block.type == "text")
        usage = Usage(int(message.usage.input_tokens), int(message.usage.output_tokens))
        if message.stop_reason == "refusal":
            return Reply(text, usage, "refused")
        is_cut = message.stop_reason in ("max_tokens", "model_context_window_exceeded")
        return Reply(text, usage, "cut short" if is_cut else "complete")
