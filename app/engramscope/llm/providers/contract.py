"""What every provider offers."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, Protocol

from pydantic import BaseModel


class Message(BaseModel, frozen=True):
    role: Literal["user", "assistant", "system"]
    content: str


@dataclass(frozen=True)
class ProviderCapabilities:
    name: str
    mode: Literal["local", "api", "cli"]
    supports_tools: bool
    supports_agentic_loop: bool
    max_context: int
    """In tokens, for the question and the reply together."""


@dataclass(frozen=True)
class Usage:
    input_tokens: int = 0
    output_tokens: int = 0
    total_cost_usd: float | None = None
    """None where the server does not say. Prices change, so none is built in."""

    def __add__(self, other: "Usage") -> "Usage":
        costs = [cost for cost in (self.total_cost_usd, other.total_cost_usd) if cost is not None]
        return Usage(
            self.input_tokens + other.input_tokens,
            self.output_tokens + other.output_tokens,
            sum(costs) if costs else None,
        )

    def __str__(self) -> str:
        if not self.input_tokens and not self.output_tokens:
            return "no usage reported"
        cost = f", ${self.total_cost_usd:.4f}" if self.total_cost_usd else ""
        return f"{self.input_tokens:,} tokens in, {self.output_tokens:,} out{cost}"


@dataclass(frozen=True)
class Reply:
    text: str
    usage: Usage
    ending: Literal["complete", "cut short", "refused"] = "complete"


class Provider(Protocol):
    @property
    def capabilities(self) -> ProviderCapabilities: ...

    @property
    def model(self) -> str: ...

    async def complete(self, messages: Sequence[Message], most_tokens: int) -> Reply:
        """One plain reply, with no streaming and no tools. A failure is a UserError."""
