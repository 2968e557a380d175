"""One model on one server, and how its failures are worded."""

from collections.abc import Mapping, MutableMapping
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit

from pydantic import SecretStr

from engramscope.memory.errors import UserError
from engramscope.memory.wording import one_line
from engramscope.profile.network import is_on_this_computer

_NEEDED_HEADERS = {
    "host",
    "accept",
    "accept-encoding",
    "content-type",
    "content-length",
    "user-agent",
    "anthropic-version",
}


@dataclass(frozen=True)
class Endpoint:
    provider: str
    model: str
    address: str
    max_context: int
    """The tokens that the question and the reply may take together."""
    is_vendors_own: bool = False
    is_environments: bool = False
    """Whether this is the server that the vendor's environment variables are meant for."""
    key: SecretStr | None = None
    timeout: float = 600
    """A local model on a processor can take minutes, so this many seconds are allowed."""
    retries: int = 2

    @property
    def host(self) -> str:
        return urlsplit(self.address).netloc.rpartition("@")[2]

    @property
    def is_local(self) -> bool:
        return is_on_this_computer(self.address) and not self.is_passed_on

    @property
    def is_passed_on(self) -> bool:
        """Ollama hands a model such as gpt-oss:120b-cloud or glm-4.6:cloud on to its own service."""
        return self.model.lower().endswith(("-cloud", ":cloud"))

    @property
    def whereabouts(self) -> str:
        if is_on_this_computer(self.address) and self.is_passed_on:
            return "and from there over the network to Ollama's cloud"
        return "on this computer" if self.is_local else "over the network"

    @property
    def credential(self) -> str:
        """An SDK that is given no key finds one of its own, which may be another server's."""
        return self.key.get_secret_value() if self.key else "none"

    @property
    def client_options(self) -> dict[str, Any]:
        """Both vendors' SDKs take these by the same names."""
        patience = {"timeout": self.timeout, "max_retries": self.retries}
        return {"api_key": self.credential, "base_url": self.address, **patience}

    def confine(self, headers: MutableMapping[str, str], login: Mapping[str, str]) -> None:
        """Take out of a request what the environment meant for another server.

        The SDKs add custom headers, an organisation and a project from there, and cannot be told not to.
        """
        if not self.is_environments:
            for name in set(headers) - _NEEDED_HEADERS:
                del headers[name]
            headers.update(login)

    def __str__(self) -> str:
        return f"{self.model} at {self.host}"

    def unreachable(self) -> UserError:
        return UserError(f"Could not reach {self.host}; check the address, and that the server is running.")

    def timed_out(self) -> UserError:
        return UserError(
            f"{self} did not answer within {self.timeout:g} seconds; try a smaller model or text."
        )

    def not_understood(self) -> UserError:
        return UserError(f"{self.host} did not answer as an {self.provider} server does; check the address.")

    def refused(self, status: int, body: object) -> UserError:
        if status in (401, 403):
            return UserError(f"{self.host} did not accept the API key; set one that is valid there.")
        if status == 404:
            return UserError(f"{self.host} has no model {self.model} at that address; check both.")
        if status == 429:
            return UserError(f"{self.host} says that a rate limit or quota is used up; try again later.")
        detail = _message_in(body)
        if self.key:
            detail = detail.replace(self.credential, "…")
        said = f" ({one_line(detail, 200).rstrip('.')})" if detail else ""
        remedy = "try again later" if status >= 500 else "check the address, the model and its context size"
        return UserError(f"{self.host} answered {status}{said}; {remedy}.")


def _message_in(body: object) -> str:
    if isinstance(body, dict):
        return _message_in(body.get("message") or body.get("error") or body.get("detail"))
    return body if isinstance(body, str) else ""
