"""One model on one server."""

from dataclasses import dataclass
from urllib.parse import urlsplit

from pydantic import SecretStr

from engramscope.profile.network import is_on_this_computer


@dataclass(frozen=True)
class Endpoint:
    provider: str
    model: str
    address: str
    max_context: int
    """The tokens that the question and the reply may take together."""
    is_vendors_own: bool = False
    takes_environment: bool = False
    """Whether this is the server that the vendor's environment variables are meant for."""
    key: SecretStr | None = None
    timeout: float = 600
    """The seconds allowed for a reply. A local model on a processor can take minutes."""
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
