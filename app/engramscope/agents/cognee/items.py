"""Turns claims into Cognee items. An item's name and last line tell any computer which memory sent it."""

import hashlib
import json
import re
from collections.abc import Collection
from dataclasses import dataclass
from typing import NamedTuple, Self

from engramscope.agents.cognee.wire import as_stored
from engramscope.agents.recall.answer import read_answer
from engramscope.agents.recall.contract import GetMemoryInput, MemoryEntry
from engramscope.engines.protocol import MemoryStore
from engramscope.memory.errors import UserError
from engramscope.memory.progress import Progress, in_batches
from engramscope.memory.quotations import Phrases
from engramscope.memory.wording import one_line
from engramscope.operations.departures import forgotten_texts

ITEM_FORMAT = 1
_MARK = f"engramscope{ITEM_FORMAT}"
_PUBLISHER = r"[a-z0-9][a-z0-9-]{0,59}"
_NAME = re.compile(rf"{_MARK}_({_PUBLISHER})_([0-9a-f]{{16}})_([0-9a-f]{{16}})_([0-9a-f]{{16}})(?:\.txt)?")
_TEXT = re.compile(
    rf'(.*)\n\n(\w+, rated ([A-F][1-6])[^\n]*\n[^\n]*)\n\[{_MARK} ({_PUBLISHER}) ("[^\n]*")\]\s*', re.DOTALL
)
_EVERYTHING = GetMemoryInput(query="*", max_depth=1, include_contradictions=False)
_CLAIMS_PER_READ = 500
_READING = "Reading the claims"


class Name(NamedTuple):
    publisher: str
    key_hash: str
    claim_hash: str
    text_hash: str

    @classmethod
    def parse(cls, name: str) -> Self | None:
        found = _NAME.fullmatch(name)
        return cls(*found.groups()) if found else None

    def __str__(self) -> str:
        return "_".join((_MARK, *self))


@dataclass(frozen=True)
class Item:
    publisher: str
    key: str
    claim: str
    rating: str
    grounds: str
    """The claim's kind, rating and status are on one line, and its sources on the next."""

    @classmethod
    def of(cls, memory: MemoryEntry, publisher: str) -> Self:
        status = ", contested" if memory.properties.get("status") == "contested" else ""
        # The sources are sorted, so that the text does not depend on the order of nodes in the store.
        sources = sorted(
            (each.reliability, each.citation or each.ref or each.type) for each in memory.sources
        )
        cited = "; ".join(f"{one_line(name, 200)} ({letter})" for letter, name in sources) or "none"
        rating = memory.confidence or "F6"
        grounds = f"{memory.type}, rated {rating} on the NATO scale (A1 is best){status}.\nSources: {cited}."
        return cls(publisher, memory.id, as_stored(memory.content), rating, as_stored(grounds))

    @classmethod
    def parse(cls, text: str) -> Self | None:
        if not (found := _TEXT.fullmatch(text)):
            return None
        claim, grounds, rating, publisher, key = found.groups()
        try:
            return cls(publisher, json.loads(key), claim, rating, grounds)
        except ValueError:
            return None

    @property
    def text(self) -> str:
        # Cognee gives identical texts one id, so the last line also keeps two claims from sharing an item.
        return f"{self.claim}\n\n{self.grounds}\n[{_MARK} {self.publisher} {json.dumps(self.key)}]"

    @property
    def name(self) -> Name:
        return Name(self.publisher, hashed(self.key), hashed(self.claim), hashed(self.text))


class Fallen(NamedTuple):
    claim: str
    reason: str


class Claims(NamedTuple):
    standing: dict[str, Item]
    fallen: dict[str, Fallen]
    """These claims are in the memory, but may not be published."""

    def has(self, key: str, name: Name) -> bool:
        """Tells whether the named item was made from a claim in this memory. Ids alone can coincide."""
        found = self.standing.get(key) or self.fallen.get(key)
        return found is not None and hashed(found.claim) == name.claim_hash


def read_claims(store: MemoryStore, keys: Collection[str], publisher: str, progress: Progress) -> Claims:
    """Reads the claims afresh by the rules of get_memory, so no retracted or forgotten one is published."""
    standing, fallen = dict[str, Item](), dict[str, Fallen]()
    with store.reading() as reader:
        forgotten = Phrases(forgotten_texts(reader))
        for batch in in_batches(sorted(keys), _READING, progress, _CLAIMS_PER_READ):
            answer = read_answer(reader, batch, _EVERYTHING, forgotten, lambda *_: progress(_READING, None))
            standing |= {
                told.id: Item.of(told, publisher) for told in answer.memories() if told.content.strip()
            }
            graph = answer.rated.graph
            for row in graph.rows_of(key for key in batch if key not in standing).tolist():
                reason = graph.standing(row) if graph.retired[row] else "withheld, or without text"
                fallen[graph.key(row)] = Fallen(as_stored(graph.text(row)), reason)
    return Claims(standing, fallen)


def usual_publisher(store: MemoryStore) -> str:
    # The default database is the same one whether or not it was named.
    words = re.findall("[a-z0-9]+", store.name.lower().removesuffix(".engram").removesuffix("/neo4j"))
    name = "-".join(words)
    # Names that differ only in what was dropped must stay apart.
    is_whole = store.name.isascii() and 0 < len(name) <= 60
    return name if is_whole else f"{name[:40] or 'memory'}-{hashed(store.name)[:8]}"


def checked_publisher(name: str) -> str:
    if not re.fullmatch(_PUBLISHER, name):
        raise UserError(
            "A memory is published under a name of up to 60 of a-z, 0-9 and -; use one such as ops."
        )
    return name


def hashed(text: str) -> str:
    return hashlib.sha256(text.encode(errors="backslashreplace")).hexdigest()[:16]
