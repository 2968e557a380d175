"""Graphs that are recognised only so that they can be refused by name."""

from collections.abc import Callable, Collection
from typing import NoReturn

from engramscope.engines.protocol import Engine, MemoryStore, Sample
from engramscope.memory.errors import UserError
from engramscope.memory.progress import Progress, silent


class Unsupported(Engine):
    def __init__(self, name: str, sign: Callable[[Sample], bool]) -> None:
        self.name, self._sign = name, sign

    def recognises(self, sample: Sample) -> bool:
        return self._sign(sample)

    def why_not(self, action: str) -> str:
        return f"engramscope cannot correct a graph of {self.name} yet."


class UnsupportedStore(MemoryStore):
    """Such a graph can be opened for a dump or a snapshot, but has no canonical form."""

    def reading(self) -> NoReturn:
        raise UserError(
            f"{self.name} holds a graph of {self.engine.name}, which engramscope cannot read or write yet; "
            "nothing in it was changed."
        )

    def writing(self, *, journalled: bool = False, progress: Progress = silent) -> NoReturn:
        self.reading()

    def other_texts(self, keys: Collection[str], *, is_all: bool) -> NoReturn:
        self.reading()


def _is_cognee(sample: Sample) -> bool:
    return bool(sample.nodes("__Node__"))


def _is_graphrag(sample: Sample) -> bool:
    return bool(sample.nodes("__KGBuilder__") or sample.links("FROM_CHUNK"))


def _is_mem0(sample: Sample) -> bool:
    return any(node.keys() == {"name", "user_id"} for node in sample.nodes("", "name", "user_id", "id"))


def _is_langchain(sample: Sample) -> bool:
    """With its default options LangChain leaves no sign, and its graph is then merely unknown."""
    has_documents = any(len(node) == 2 for node in sample.nodes("Document", "id", "text"))
    return (has_documents and bool(sample.links("MENTIONS"))) or any(sample.nodes("__Entity__", "id"))


UNSUPPORTED = (
    Unsupported("Cognee", _is_cognee),
    Unsupported("neo4j-graphrag", _is_graphrag),
    Unsupported("mem0", _is_mem0),
    Unsupported("LangChain", _is_langchain),
)
