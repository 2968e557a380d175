"""From what a user typed to an open store."""

import os
from pathlib import Path

from pydantic import SecretStr

from engramscope.stores.casefile.store import CaseFile
from engramscope.stores.connection import Connection
from engramscope.stores.protocol import Store

Target = str | Path | Connection
"""A Neo4j address or the path of a case file."""


def resolve(target: Target) -> Path | Connection:
    """A server's credentials come from the environment unless a Connection gives them."""
    if not isinstance(target, str):
        return target
    if "://" not in target:
        return Path(target).expanduser()
    password = os.environ.get("NEO4J_PASSWORD")
    return Connection(
        uri=target,
        user=os.environ.get("NEO4J_USERNAME") or ("neo4j" if password else None),
        password=SecretStr(password) if password else None,
        database=os.environ.get("NEO4J_DATABASE") or None,
    )


def open_store(target: Target, *, read_only: bool = False) -> Store:
    found = resolve(target)
    if isinstance(found, Path):
        return CaseFile(found, read_only=read_only)
    # The driver takes a while to import, and a case file has no need of it.
    from engramscope.stores.neo4j.store import Neo4jStore

    return Neo4jStore(found, read_only=read_only)
