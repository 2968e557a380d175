"""Counts how each source and agent has fared in verdicts. It reads only the graph, so an undo shows too."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from engramscope.analysis.rated import RatedGraph
from engramscope.memory.graph import Graph
from engramscope.memory.origin_keys import page_of
from engramscope.memory.vocabulary import Family, LinkType, Resolution

FEWEST_FOR_A_LETTER = 3
_LETTER_FLOORS = (("A", 0.95), ("B", 0.8), ("C", 0.6), ("D", 0.35), ("E", 0.0))


class Witness(NamedTuple):
    """A witness has a track record. It is a source, all the sources of one page, or all those of an agent."""

    kind: Literal["ref", "source", "agent"]
    name: str


Tally = Counter[tuple[Witness, bool]]
"""A tally counts the verdicts that each witness has won (True) and lost (False)."""


class TrackRecord(NamedTuple):
    won: int = 0
    lost: int = 0

    @property
    def total(self) -> int:
        return self.won + self.lost

    @property
    def proposed_letter(self) -> str | None:
        """Proposes a letter from the share won, drawn towards a half so that a short run proves little."""
        if self.total < FEWEST_FOR_A_LETTER:
            return None
        share = (self.won + 1) / (self.total + 2)
        return next(letter for letter, floor in _LETTER_FLOORS if share >= floor)

    def __str__(self) -> str:
        return f"right in {self.won:,} of {self.total:,}"


@dataclass(frozen=True)
class Scorecard:
    witness: Witness
    name: str
    sources: list[int]
    record: TrackRecord


def witness_of(graph: Graph, source: int) -> Witness:
    ref = graph.nodes.ref[source]
    return Witness("ref", page_of(ref)) if ref else Witness("source", graph.key(source))


def agent_of(graph: Graph, source: int) -> Witness | None:
    agent = graph.nodes.agent[source]
    return Witness("agent", agent) if agent else None


def judged_claims(graph: Graph) -> dict[int, bool]:
    """Maps each claim with a verdict to whether it was right. One loss outweighs any number of wins.

    A contradiction that was closed without a winner is not a verdict.
    """
    links = graph.typed(LinkType.CONTRADICTS)
    resolution, start, end = graph.links.resolution[links], graph.links.start[links], graph.links.end[links]
    for_start = (resolution == Resolution.FOR_START.value) & (start != end)
    for_end = (resolution == Resolution.FOR_END.value) & (start != end)
    winners = np.concatenate([start[for_start], end[for_end]])
    losers = np.concatenate([end[for_start], start[for_end]])
    # An analyst has since found that the loser was true in its time, so the verdict no longer counts.
    counts = (graph.nodes.superseded_by[losers] != graph.nodes.key[winners]) | graph.withdrawn[losers]
    counts |= graph.nodes.retired_by_engine[losers]
    winners, losers = winners[counts], losers[counts]
    # A winner that has been retracted since was not right after all.
    winners = winners[~graph.withdrawn[winners]]
    return dict.fromkeys(winners.tolist(), True) | dict.fromkeys(losers.tolist(), False)


class TrackRecords:
    def __init__(self, rated: RatedGraph) -> None:
        self._rated = rated
        self.judged = judged_claims(rated.graph)
        self._counts = self.tally(self.judged)

    def tally(self, claims: Iterable[int]) -> Tally:
        graph, counts = self._rated.graph, Tally()
        for claim in claims:
            if claim in self.judged:
                sources = self._rated.independence.sources_of(claim)
                witnesses = {who for s in sources for who in (witness_of(graph, s), agent_of(graph, s))}
                counts.update((who, self.judged[claim]) for who in witnesses if who)
        return counts

    def of(self, witness: Witness | None, without: Tally | None = None) -> TrackRecord:
        if witness is None:
            return TrackRecord()
        return TrackRecord(
            *(self._counts[witness, won] - (without[witness, won] if without else 0) for won in (True, False))
        )

    def scorecards(self) -> list[Scorecard]:
        graph, witnesses = self._rated.graph, {witness for witness, _ in self._counts}
        if not witnesses:
            return []
        sources = defaultdict(list)
        for source in np.flatnonzero(graph.is_a(Family.SOURCE)).tolist():
            for who in witnesses.intersection((witness_of(graph, source), agent_of(graph, source))):
                sources[who].append(source)
        cards = [
            Scorecard(who, who.name if who.kind == "agent" else graph.text(rows[0]), rows, self.of(who))
            for who, rows in sources.items()
        ]
        return sorted(cards, key=lambda c: (c.witness.kind != "agent", c.record.won - c.record.lost, c.name))
