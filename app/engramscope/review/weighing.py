"""Defines a weighing: the claims that are side by side, their question, and the outcomes that answer it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from engramscope.analysis.disputes import Dispute
from engramscope.analysis.rated import RatedGraph
from engramscope.analysis.sides import Side, side_of
from engramscope.analysis.suggestions import Suggestion
from engramscope.corrections.requests import CorrectionRequest
from engramscope.memory.wording import quoted

MOST_SIDES = 12


@dataclass(frozen=True)
class Outcome:
    title: str
    wording: str
    """The window says this once the outcome is written."""
    drafts: Sequence[CorrectionRequest]
    """The drafts are requests that still lack the analyst's reason."""
    remark: str = ""
    """The remark says what the outcome does, where the count of changes would not."""

    @property
    def action(self) -> str:
        return self.drafts[0].action

    def requests(self, reason: str) -> list[CorrectionRequest]:
        return [
            each.model_copy(update={"payload": {"reason": reason, **(each.payload or {})}})
            for each in self.drafts
        ]


class Dialog(NamedTuple):
    """Names a command that settles a question after a preview, with its button's shortcut and title."""

    command: str
    key: str
    title: str


class Question:
    """A question is something to decide about claims that are side by side."""

    question = ""
    expected = ""
    """This names the outcome that applies if the suspicion is right. Its button stands out."""
    dialog: Dialog | None = None

    def outcomes(self, weighing: "Weighing") -> dict[str, Outcome]:
        """Returns the ways to settle an open weighing, under the names from `review.outcomes`."""
        return {}


@dataclass(frozen=True, eq=False)
class Weighing:
    rated: RatedGraph
    """The rows belong to this graph, which a write may since have replaced."""
    asked: Question
    claims: Sequence[int]
    sides: list[Side]
    """A large group of repeats shows only its first few. A dated claim is followed by what may replace it."""
    is_open: bool
    reason: str = ""
    dispute: Dispute | None = None
    suggestion: Suggestion | None = None
    is_reversed: bool = False
    """This is True if the analyst takes the later of two claims for the outdated one."""
    outdated: Sequence[int] = ()
    """In a change with more than two claims, these are the claims that the sides have overtaken."""
    left_out: frozenset[str] = frozenset()
    """These are the keys of the `outdated` claims that the analyst holds to be still true."""

    @property
    def keys(self) -> tuple[str, ...]:
        return tuple(self.rated.graph.keys(self.claims))

    @property
    def title(self) -> str:
        if self.dispute:
            return f"{'Open' if self.is_open else 'Settled'} dispute with {len(self.sides):,} sides"
        if self.is_open and len(self.outdated) > 1:
            return f"Are these {len(self.outdated):,} claims outdated?"
        return self.asked.question if self.is_open else "Nothing is left to settle here"

    def outcomes(self, *, is_reversed: bool = False) -> dict[str, Outcome]:
        return self.asked.outcomes(replace(self, is_reversed=is_reversed)) if self.is_open else {}

    def quoted(self, row: int) -> str:
        return quoted(self.rated.graph.text(row))


def sides_among(rated: RatedGraph, claims: Sequence[int]) -> list[Side]:
    """Builds the sides of claims that are in no dispute with each other."""
    return [plain_side(rated, claim, [other for other in claims if other != claim]) for claim in claims]


def plain_side(rated: RatedGraph, claim: int, others: list[int]) -> Side:
    side = side_of(rated, claim, others)
    text = "".join(piece for piece, _ in side.pieces)
    marked = sum(len(piece) for piece, differs in side.pieces if differs)
    # Where most of the words differ, marking them only makes the claim hard to read.
    pieces = side.pieces if 2 * marked <= len(text) else [(text, False)]
    # Any verdict on the claim was given in another dispute.
    return replace(side, pieces=pieces, outcome="")
