"""What every provider offers."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Literal

from engramscope.llm.providers.endpoint import Endpoint


@dataclass(frozen=True)
class Usage:
    input_tokens: int = 0
    output_tokens: int = 0
    total_cost_usd: float | None = None
    """The cost is known only if the server tells it. Prices change, so none is built in."""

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


class Provider(ABC):
    def __init__(self, endpoint: Endpoint) -> None:
        self.endpoint, self.model = endpoint, endpoint.model

    @abstractmethod
    async def complete(self, instructions: str, material: str, most_tokens: int) -> Reply:
        """Asks for one plain reply, with no streaming and no tools. A failure is a UserError."""
