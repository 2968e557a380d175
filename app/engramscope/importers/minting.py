"""Memories as EngraMCP stores them, for formats that have no ids.

An id follows from the content, so a second import finds what the first one made. That makes the recipe
a stored format: it must never change.
"""

import hashlib
import json
import unicodedata

from engramscope.memory.records import Link, Node, updated
from engramscope.memory.values import Typed, Value
from engramscope.memory.vocabulary import Family, Kind, LinkType, Status


def comparable(text: str) -> str:
    """Without the differences that nobody can see."""
    return " ".join(unicodedata.normalize("NFC", text).split())


def minted_id(prefix: str, *parts: str) -> str:
    return f"{prefix}_{hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:32]}"


class Mint:
    def __init__(self, stamp: Typed) -> None:
        self._stamp = stamp

    def node(self, key: str, kind: Kind, /, **properties: Value | None) -> Node:
        usual: dict[str, Value] = {"id": key, "created_at": self._stamp, "updated_at": self._stamp}
        if kind.family is not Family.ENTITY:
            usual["ingested_at"] = self._stamp
        if kind.family is Family.CLAIM:
            usual["status"] = str(Status.ACTIVE)
        if kind is Kind.AGENT:
            usual["aliases"] = []
        return Node(key, kind.labels, {**usual, **updated({}, properties)})

    def link(self, start: str, type_: LinkType, end: str, /, **properties: Value) -> Link:
        return Link(start, type_.name, end, {"created_at": self._stamp, **properties})

    def sourcing(self, claim: str, source: str, credibility: int, at: Typed | None = None) -> Link:
        return self.link(
            claim,
            LinkType.SOURCED_FROM,
            source,
            credibility=str(credibility),
            extracted_at=at or self._stamp,
            extraction_method="direct_input",
        )
