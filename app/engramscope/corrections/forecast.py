"""What the agent will still see once a step is written. The memory's engine works it out."""

from collections.abc import Sequence
from dataclasses import dataclass

from pydantic import BaseModel

from engramscope.memory.records import Node
from engramscope.memory.wording import one_line

PASSAGE_KIND, OWN_RECORD = "Passage", "engramscope's own record"


class Write(BaseModel, frozen=True):
    """A record that a step changes besides its nodes: a passage, a native link, or one of our own."""

    id: str
    kind: str
    subject: str
    change: str

    def __str__(self) -> str:
        return f"{self.kind}: {one_line(self.subject)} [{self.id}]: {self.change}"


class Leftover(BaseModel, frozen=True):
    """A summary, episode or message in which a forgotten claim may survive in other words."""

    passage: str
    """The action `rewrite_passage` takes this name."""
    claim: str
    title: str
    text: str
    """This is the passage once the claim's own sentence is cut, and before any rewriting in the same step."""
    is_cleared: bool = False
    """A cleared passage needs no further look, as when an analyst has rewritten it."""


@dataclass(frozen=True)
class Forecast:
    sentence: str = ""
    leftovers: Sequence[Leftover] = ()
    kin: Sequence[Node] = ()
    """The engine keeps these other claims for the same fact."""
    writes: Sequence[Write] = ()

    @property
    def uncleared(self) -> list[Leftover]:
        return [leftover for leftover in self.leftovers if not leftover.is_cleared]
