"""Where a memory is published, and how code that is not async reaches it."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Self, TypeVar

from pydantic import SecretStr

from engramscope.agents.cognee.items import checked_publisher, hashed, usual_publisher
from engramscope.agents.cognee.server import Server, checked_dataset_name
from engramscope.agents.cognee.wire import SearchHit, SearchType
from engramscope.engines.protocol import MemoryStore
from engramscope.memory.progress import Progress, silent
from engramscope.memory.wording import encodable
from engramscope.profile.folders import data_folder
from engramscope.workspace.coroutines import wait_for

if TYPE_CHECKING:
    from engramscope.agents.cognee.client import CogneeClient

T = TypeVar("T")


@dataclass(frozen=True)
class Destination:
    server: Server
    dataset: str
    publisher: str
    """The name that tells this memory's items from those of another."""

    @classmethod
    def of(cls, store: MemoryStore, url: str, dataset: str, publisher: str | None = None) -> Self:
        publisher = checked_publisher(publisher or usual_publisher(store))
        return cls(Server.at(url), checked_dataset_name(dataset), publisher)

    def ledger_path(self, store: MemoryStore) -> Path:
        name = hashed(repr((store.address, self.server.url, self.dataset, self.publisher)))
        return data_folder() / f"cognee-{name}.json"


def with_client(
    server: Server,
    work: Callable[["CogneeClient", Progress], Awaitable[T]],
    progress: Progress,
    key: SecretStr | None = None,
) -> T:
    """Blocks until the work is done. It can be cancelled even while the server keeps it waiting."""
    # The HTTP library takes a while to import, and most runs have no need of it.
    from engramscope.agents.cognee.client import CogneeClient

    latest: tuple[str, float | None] = (f"Asking {server.name}", None)

    def report(stage: str, fraction: float | None) -> None:
        nonlocal latest
        latest = stage, fraction
        progress(stage, fraction)

    async def connected(key: SecretStr | None) -> T:
        async with CogneeClient(server.url, key) as client:
            return await work(client, report)

    return wait_for(connected(key or server.key()), lambda: progress(*latest))


def search_dataset(
    server: Server,
    dataset: str,
    query: str,
    search_type: SearchType = SearchType.CHUNKS,
    top_k: int = 10,
    progress: Progress = silent,
) -> list[SearchHit]:
    checked_dataset_name(dataset)
    query = encodable(query)
    return with_client(
        server,
        lambda client, _: client.search(query, dataset, search_type=search_type, top_k=top_k),
        progress,
    )
