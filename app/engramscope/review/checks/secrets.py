"""Lists credentials and personal numbers, in a node's text and in all else that it stores."""

from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

import numpy as np

from engramscope.analysis.rated import RatedGraph
from engramscope.memory.columns import Mask, Rows
from engramscope.memory.secrets import PERSONAL, Secret, find_secrets
from engramscope.memory.wording import listed
from engramscope.review.check import NodeCheck, Queue, UnderReview

REVOKE = "A leaked key or password must also be revoked: erasing it here does not stop it from working."
_HARMLESS = len(PERSONAL) + 1


class Found(NamedTuple):
    kind: str
    place: str
    """The place is empty for the node's own text."""
    value: str
    is_credential: bool

    @property
    def title(self) -> str:
        return self.kind if self.place in ("", self.kind) else f"{self.kind} in {self.place}"


def secrets_of(rated: RatedGraph, row: int) -> list[Found]:
    found = (
        Found(each.kind, place, text[each.start : each.end], each.is_credential)
        for place, text in _texts(rated, row)
        for each in find_secrets(text)
    )
    return sorted(dict.fromkeys(found), key=_rank)


def _texts(rated: RatedGraph, row: int) -> Iterator[tuple[str, str]]:
    nodes = rated.graph.nodes
    yield "", nodes.text[row]
    if nodes.ref[row] and nodes.ref[row] != nodes.text[row]:
        yield "Reference", nodes.ref[row]
    yield from (("Alias", alias) for alias in nodes.aliases[row])
    yield from ((other.place, str(other)) for other in rated.other_texts.of(nodes.key[row]))


def _rank(secret: Secret | Found) -> int:
    return 0 if secret.is_credential else 1 + PERSONAL.index(secret.kind)


class Secrets(NodeCheck):
    """A retracted or forgotten claim stays on the list, because its words are still stored."""

    id, title = "secrets", "Secrets"
    queue = Queue.RISKY
    about = f"Credentials, then card, account and phone numbers and e-mail addresses. {REVOKE}"
    importance, printed_at = 155, 30
    bulk_command = "erase", "Erase… (Shift+Del)"

    def __init__(self) -> None:
        # Only unfamiliar texts are read, so that a correction does not cost a whole pass.
        self._worst_rank = cache(lambda text: min(map(_rank, find_secrets(text)), default=_HARMLESS))

    def inputs(self, memory: UnderReview) -> tuple[object, ...]:
        nodes = memory.graph.nodes
        return nodes.key, nodes.text, nodes.ref, nodes.aliases, memory.rated.other_texts

    def flagged(self, memory: UnderReview) -> Mask:
        return self.weight(memory.rated, np.arange(len(memory.graph))) > -_HARMLESS

    def weight(self, rated: RatedGraph, rows: Rows) -> np.ndarray:
        ranks = [min(self._worst_rank(text) for _, text in _texts(rated, row)) for row in rows.tolist()]
        return -np.array(ranks, int)

    def detail(self, rated: RatedGraph, row: int) -> str:
        found = secrets_of(rated, row)
        kinds = dict.fromkeys(each.title for each in found)
        advice = " · Revoke it, then erase it" if found and found[0].is_credential else ""
        return listed(list(kinds), most=2) + advice
