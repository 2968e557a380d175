"""Turns the target that a user typed into an open store, or into a report of what is there."""

import os
import re
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from pydantic import SecretStr

from engramscope.engines.recognition import describe
from engramscope.stores.casefile.store import CaseFile
from engramscope.stores.connection import AURA_DOMAIN, DEFAULT_USER, Connection
from engramscope.stores.location import Location
from engramscope.stores.protocol import Store
from engramscope.workspace.connecting.saved import completed_from_saved, with_saved_password

Target = str | Path | Connection
"""A target is a Neo4j address or the path of a case file."""
_BARE_HOST = re.compile(rf"localhost|\d+(\.\d+){{3}}|[\w-]+{re.escape(AURA_DOMAIN)}|[\w.-]{{2,}}:\d+")


def resolve(target: Target) -> Path | Connection:
    """Turns a string into a path or a connection, whose login comes from the environment or a saved one.

    A saved password is left for `open_store` to fetch, because the keyring can block.
    """
    if not isinstance(target, str):
        return target
    if not Location(target).is_server and (not _BARE_HOST.fullmatch(target) or Path(target).exists()):
        return Path(target).expanduser()
    password, ca_file = os.environ.get("NEO4J_PASSWORD"), os.environ.get("ENGRAMSCOPE_CA_FILE")
    given = Connection(
        uri=target,
        user=os.environ.get("NEO4J_USERNAME") or None,
        password=SecretStr(password) if password else None,
        database=os.environ.get("NEO4J_DATABASE") or None,
        ca_file=Path(ca_file).expanduser() if ca_file else None,
    )
    found = completed_from_saved(given)
    return found.model_copy(update={"user": found.user or (DEFAULT_USER if password else None)})


def open_store(target: Target, *, read_only: bool = False) -> Store:
    """Opens the native store, on which `Workspace.open` puts the engine."""
    found = resolve(target)
    if isinstance(found, Path):
        return CaseFile(found, read_only=read_only)
    # The driver takes a while to import, and a case file has no need of it.
    from engramscope.stores.neo4j.store import Neo4jStore

    return Neo4jStore(with_saved_password(found), read_only=read_only)


def list_databases(connection: Connection) -> list[str]:
    from engramscope.stores.neo4j.server import database_names

    return database_names(with_saved_password(connection))


@dataclass(frozen=True)
class ConnectionReport:
    text: str
    nodes: int
    is_memory: bool
    is_read_only: bool


def check_connection(connection: Connection) -> ConnectionReport:
    with closing(open_store(connection)) as store:
        holds, nodes, is_memory = describe(store)
    text = f"The connection works. {store.name} {holds}. {store.why_read_only}".strip()
    return ConnectionReport(text, nodes, is_memory, store.read_only)
