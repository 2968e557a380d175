"""Says where a memory is: in a file, or on a Neo4j server."""

from pathlib import Path
from typing import NamedTuple


class Location(NamedTuple):
    address: str
    """This is a file's path or a server's URI, as the settings keep it. It holds no secret."""

    @property
    def is_server(self) -> bool:
        return "://" in self.address

    @property
    def path(self) -> Path | None:
        return None if self.is_server else Path(self.address)
