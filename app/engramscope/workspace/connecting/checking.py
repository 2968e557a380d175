"""Tries a connection without loading anything, and says what is at its other end."""

from contextlib import closing
from dataclasses import dataclass

from engramscope.memory.wording import counted
from engramscope.stores.connection import Connection
from engramscope.workspace.connecting.other_graphs import SAMPLE, survey
from engramscope.workspace.targets import open_store


@dataclass(frozen=True)
class Finding:
    text: str
    nodes: int
    is_memory: bool
    is_read_only: bool


def check_connection(connection: Connection) -> Finding:
    with closing(open_store(connection)) as store:
        with store.reading() as reader:
            nodes = reader.count()[0]
        found = survey(store)
    if not nodes:
        holds = "is empty"
    elif found.is_memory:
        holds = f"holds a memory of {counted(nodes, 'node')}"
    else:
        among = f" among the first {SAMPLE:,}" if nodes > SAMPLE else ""
        holds = f"holds {counted(nodes, 'node')}, {found}, but no EngraMCP memory{among}"
    text = f"The connection works. {store.name} {holds}. {store.why_read_only}".strip()
    return Finding(text, nodes, found.is_memory, store.read_only)
