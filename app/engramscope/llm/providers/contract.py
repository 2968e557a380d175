"""Holds what the providers share: the call through a vendor's SDK, its reply, and the error messages."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from types import ModuleType
from typing import Any, Literal
from urllib.parse import urlsplit

from pydantic import SecretStr

from engramscope.memory.errors import UserError
from engramscope.memory.wording import one_line
from engramscope.profile.network import http_options, is_on_this_computer

_NEEDED_HEADERS = {
    *("host", "accept", "accept-encoding", "content-type", "content-length"),
    *("user-agent", "anthropic-version"),
}


@dataclass(frozen=True)
class Endpoint:
    provider: str
    model: str
    address: str
    max_context: int
    """The question and the reply may take this many tokens together."""
    is_vendors_own: bool = False
    takes_environment: bool = False
    """This is true for the server that the vendor's environment variables are meant for."""
    key: SecretStr | None = None
    timeout: float = 600
    """A reply may take this many seconds. A local model without a GPU can need minutes."""
    retries: int = 2

    @property
    def host(self) -> str:
        return urlsplit(self.address).netloc.rpartition("@")[2]

    @property
    def whereabouts(self) -> str:
        if not is_on_this_computer(self.address):
            return "over the network"
        # Ollama hands a model such as gpt-oss:120b-cloud or glm-4.6:cloud on to its own service.
        if self.model.lower().endswith(("-cloud", ":cloud")):
            return "and from there over the network to Ollama's cloud"
        return "on this computer"

    def __str__(self) -> str:
        return f"{self.model} at {self.host}"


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
    sdk: ModuleType
    """Both vendors' SDKs name their options, their HTTP client and their errors alike."""
    client_type: type

    def __init__(self, endpoint: Endpoint) -> None:
        self.endpoint, self.model = endpoint, endpoint.model

    async def complete(self, instructions: str, material: str, most_tokens: int) -> Reply:
        """Asks for one plain reply, with no streaming and no tools. A failure is a UserError."""
        endpoint, client = self.endpoint, self._client()
        host, seconds = endpoint.host, endpoint.timeout
        try:
            async with client:
                return await self._ask(client, instructions, material, most_tokens)
        except self.sdk.APITimeoutError:
            fault = f"{endpoint} did not answer within {seconds:g} seconds; try a smaller model or text."
        except self.sdk.APIConnectionError:
            fault = f"Could not reach {host}; check the address, and that the server is running."
        except self.sdk.APIStatusError as error:
            fault = self._refusal(error.status_code, _message_in(error.body))
        except (AttributeError, IndexError, TypeError, ValueError):
            # The SDK hands on whatever came with status 200, unchecked.
            fault = f"{host} did not answer as an {endpoint.provider} server does; check the address."
        raise UserError(fault)

    @abstractmethod
    async def _ask(self, client: Any, instructions: str, material: str, most_tokens: int) -> Reply: ...

    def _client(self) -> Any:
        endpoint = self.endpoint

        async def strip_headers(request: Any) -> None:
            """Removes headers that the SDK took from the environment, if they are for another server."""
            if not endpoint.takes_environment:
                for name in set(request.headers) - _NEEDED_HEADERS:
                    del request.headers[name]
                request.headers.update(client.auth_headers)

        client = self.client_type(
            # An SDK that is given no key finds one of its own, which may be another server's.
            api_key=endpoint.key.get_secret_value() if endpoint.key else "none",
            base_url=endpoint.address,
            timeout=endpoint.timeout,
            max_retries=endpoint.retries,
            # A redirect would carry the key to wherever it points.
            http_client=self.sdk.DefaultAsyncHttpxClient(
                follow_redirects=False,
                event_hooks={"request": [strip_headers]},
                **http_options(endpoint.address),
            ),
        )
        return client

    def _refusal(self, status: int, detail: str) -> str:
        host, key = self.endpoint.host, self.endpoint.key
        if status in (401, 403):
            return f"{host} did not accept the API key; set one that is valid there."
        if status == 404:
            return f"{host} has no model {self.model} at that address; check both."
        if status == 429:
            return f"{host} says that a rate limit or quota is used up; try again later."
        if key:
            detail = detail.replace(key.get_secret_value(), "…")
        said = f" ({one_line(detail, 200).rstrip('.')})" if detail else ""
        remedy = "try again later" if status >= 500 else "check the address, the model and its context size"
        return f"{host} answered {status}{said}; {remedy}."


def _message_in(body: object) -> str:
    if isinstance(body, dict):
        return _message_in(body.get("message") or body.get("error") or body.get("detail"))
    return body if isinstance(body, str) else ""
