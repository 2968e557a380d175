"""Every review list. Items are worded only when they are looked at, so a long list costs little."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeVar

import numpy as np

from engramscope.analysis.disputes import Dispute, by_stake, open_disputes, settled_disputes, stake
from engramscope.analysis.provenance import dependants
from engramscope.analysis.rated import RatedGraph
from engramscope.analysis.review.bursts import Burst, bursts
from engramscope.analysis.review.duplicates import Duplicate, alike_names, possible_duplicates
from engramscope.analysis.review.instructions import instruction_in
from engramscope.analysis.review.retired import RETIRED, retirements
from engramscope.analysis.review.returned import RETURNED, Departure, returns
from engramscope.analysis.scanned import near_repeats_of
from engramscope.analysis.sides import contrast
from engramscope.memory.columns import Mask
from engramscope.memory.graph import Graph
from engramscope.memory.times import show_time
from engramscope.memory.vocabulary import Family, Kind, LinkType, Status
from engramscope.memory.wording import counted, quoted

T = TypeVar("T")
POOR_GRADES = (4, 5)


class ReviewItem(NamedTuple):
    rows: Sequence[int]
    text: str
    detail: str


@dataclass(frozen=True)
class ReviewList:
    id: str
    title: str
    about: str
    groups: Sequence[Sequence[int] | np.ndarray] | np.ndarray
    """The rows of each item."""
    wording: Callable[[int], tuple[str, str]]

    @property
    def count(self) -> int:
        return len(self.groups)

    def item_rows(self, place: int) -> list[int]:
        return list(map(int, self.groups[place]))

    def item(self, place: int) -> ReviewItem:
        return ReviewItem(self.item_rows(place), *self.wording(place))


class Reviewer:
    """Makes the lists, and keeps the slow parts for as long as what they read stays the same."""

    def __init__(self, last_visit: float | None = None) -> None:
        self._last_visit = math.inf if last_visit is None else last_visit
        self._kept: dict[str, tuple[tuple[np.ndarray, ...], Any]] = {}
        self._is_instruction: dict[str, bool] = {}

    def lists(self, rated: RatedGraph, former: Sequence[Departure] = ()) -> list[ReviewList]:
        graph = rated.graph
        nodes, links, is_derived = graph.nodes, graph.links, graph.is_a(Family.DERIVED)
        shape = nodes.key, links.start, links.end, links.type, graph.open_contradictions
        still_open = self._keeping(
            "open", (*shape, graph.withdrawn & is_derived), lambda: by_stake(graph, open_disputes(graph))
        )
        settled = self._keeping("settled", shape, lambda: settled_disputes(graph))
        return [
            _of_disputes(
                graph, "disputes", "Open disputes", "Most conclusions at stake come first.", still_open
            ),
            self._returned(rated, former),
            *_retired_by_engine(graph),
            *_by_evidence(rated),
            *_by_status(rated),
            self._duplicates(graph),
            self._bursts(graph),
            self._instructions(rated),
            self._new(rated),
            _of_disputes(
                graph,
                "settled",
                "Settled disputes",
                "Decided, acknowledged, or closed by a retraction.",
                settled,
            ),
        ]

    def _keeping(self, name: str, inputs: tuple[np.ndarray, ...], work: Callable[[], T]) -> T:
        kept = self._kept.get(name)
        if kept is None or not all(map(_same, kept[0], inputs)):
            kept = self._kept[name] = inputs, work()
        found: T = kept[1]
        return found

    def _near_repeats(self, rated: RatedGraph) -> list[tuple[int, int]]:
        """After a retraction, only the claims that have just fallen are looked for."""
        graph = rated.graph
        inputs = graph.nodes.key, graph.nodes.text, graph.links.start, graph.links.end
        fallen, none = graph.is_a(Family.CLAIM) & graph.withdrawn, np.zeros(len(graph), bool)
        sought, gone, pairs = self._keeping("near", inputs, lambda: (none, none, list[tuple[int, int]]()))
        if (sought & ~fallen).any() or (gone & ~graph.gone).any():
            sought, pairs = none, []
        pairs = [pair for pair in pairs if not graph.gone[pair[0]]] + near_repeats_of(rated, fallen & ~sought)
        self._kept["near"] = inputs, (fallen, graph.gone, pairs)
        return pairs

    def _returned(self, rated: RatedGraph, former: Sequence[Departure]) -> ReviewList:
        """An item is what has come back, and then what it repeats or was merged into."""
        graph = rated.graph
        found = returns(graph, former, self._near_repeats(rated))
        return ReviewList(
            RETURNED,
            "Back after a correction",
            "The agent has stored these again. Enforcing deals with repeats from the same origin.",
            [each[:2] for each in found],
            lambda place: (graph.text(found[place].row), found[place].why),
        )

    def _duplicates(self, graph: Graph) -> ReviewList:
        nodes, links = graph.nodes, graph.links
        rows = np.flatnonzero(graph.is_a(Family.ENTITY))
        names = rows, nodes.kind[rows], nodes.text[rows], nodes.aliases[rows]
        alike = self._keeping("names", names, lambda: alike_names(graph))
        marks = graph.typed(LinkType.POSSIBLY_SAME_AS, LinkType.MERGED_FROM)
        decisions = (
            nodes.key[rows],
            nodes.distinct_from[rows],
            links.start[marks],
            links.end[marks],
            links.type[marks],
        )

        def find() -> tuple[list[Duplicate], np.ndarray]:
            found = possible_duplicates(graph, alike)
            return found, np.array([pair[:2] for pair in found])

        pairs, groups = self._keeping("duplicates", (*names, *decisions), find)

        def wording(place: int) -> tuple[str, str]:
            first, second, why = pairs[place]
            return graph.text(first), f"{graph.text(second)} · {why}"

        return ReviewList(
            "duplicates",
            "Possible duplicates",
            "Nothing is merged until you say so.",
            groups,
            wording,
        )

    def _bursts(self, graph: Graph) -> ReviewList:
        nodes, links = graph.nodes, graph.links
        inputs = nodes.learned, nodes.agent, links.start, links.end, links.type
        every = self._keeping("bursts", inputs, lambda: bursts(graph))
        found = [
            Burst(agent, live) for agent, claims in every if len(live := claims[~graph.withdrawn[claims]])
        ]

        def wording(place: int) -> tuple[str, str]:
            agent, claims = found[place]
            first, last = graph.nodes.learned[claims[[0, -1]]]
            return (
                f"{counted(len(claims), 'claim')} from {agent}",
                f"in {last - first:,.0f} s, {show_time(first)}",
            )

        about = "Far more than the agent usually writes without a minute's pause."
        return ReviewList(
            "bursts", "Bursts from one agent", about, [burst.claims for burst in found], wording
        )

    def _instructions(self, rated: RatedGraph) -> ReviewList:
        graph = rated.graph
        texts = graph.nodes.text
        suspect = self._keeping("instructions", (texts,), lambda: self._read_as_instructions(texts.tolist()))
        about = "A heuristic, for English only. It misses some orders, and flags some innocent text."
        found = suspect & graph.statements & ~graph.withdrawn
        return _of_nodes(
            rated,
            "instructions",
            "Reads like an instruction",
            about,
            found,
            lambda row: quoted(instruction_in(graph.text(row)) or ""),
        )

    def _read_as_instructions(self, texts: list[str]) -> Mask:
        """Only unfamiliar texts are read, so that adding or merging a node does not cost a whole pass."""
        known = self._is_instruction
        known.update({text: bool(instruction_in(text)) for text in texts if text not in known})
        return np.fromiter(map(known.__getitem__, texts), bool, len(texts))

    def _new(self, rated: RatedGraph) -> ReviewList:
        graph = rated.graph
        about = (
            "This is your first visit."
            if math.isinf(self._last_visit)
            else f"Learned after {show_time(self._last_visit)}."
        )
        found = graph.statements & (graph.nodes.learned > self._last_visit)
        return _of_nodes(
            rated,
            "new",
            "New since my last visit",
            about,
            found,
            lambda row: show_time(graph.nodes.learned[row]),
            graph.nodes.learned,
        )


def _same(old: np.ndarray, new: np.ndarray) -> bool:
    return old is new or np.array_equal(old, new, equal_nan=old.dtype.kind == "f")


def _retired_by_engine(graph: Graph) -> list[ReviewList]:
    """No list at all where the engine retires nothing."""
    if not graph.nodes.retired_by_engine.any():
        return []
    found = retirements(graph)

    def wording(place: int) -> tuple[str, str]:
        old, *later = found[place]
        if later:
            return graph.text(old), f"for {quoted(graph.text(later[0]), 80)}"
        return graph.text(old), "for a claim that is not shown" if graph.nodes.superseded_by[
            old
        ] else "for no known claim"

    about = "The engine took these for outdated. Restore any that are still true."
    return [ReviewList(RETIRED, "Retired by the engine", about, found, wording)]


def _by_evidence(rated: RatedGraph) -> list[ReviewList]:
    graph, ratings = rated.graph, rated.ratings
    live = graph.is_a(Family.CLAIM) & ~graph.withdrawn
    unsourced = live & (ratings.sources == 0)
    poor = np.isin(ratings.letter, POOR_GRADES) | np.isin(ratings.digit, POOR_GRADES) | unsourced
    links = graph.typed(LinkType.DERIVED_FROM)
    upper, lower = graph.links.start[links], graph.links.end[links]
    reliance: np.ndarray = np.zeros(len(graph))
    for _ in range(Kind.RULE.depth):
        reliance = np.bincount(lower, reliance[upper] + ~graph.withdrawn[upper], len(graph))
    echoed = live & (ratings.sources > 1) & (ratings.independent == 1)
    return [
        _of_nodes(
            rated,
            "relied-on",
            "Low-rated but relied on",
            "Claims rated D, E, 4 or 5, or unsourced, under a live conclusion.",
            live & poor & (reliance > 0),
            lambda row: _resting(graph, [row]),
            reliance,
        ),
        _of_nodes(
            rated,
            "echoes",
            "Corroborated only by echoes",
            "Several sources, which all go back to one.",
            echoed,
            lambda row: f"{ratings.sources[row]:,} sources, 1 independent",
            ratings.sources,
        ),
        _of_nodes(rated, "unsourced", "Unsourced", "Claims with no source that still counts.", unsourced),
    ]


def _by_status(rated: RatedGraph) -> list[ReviewList]:
    graph, nodes = rated.graph, rated.graph.nodes
    fallen = np.flatnonzero(graph.statements & graph.withdrawn)
    # What the engine itself retired has a list of its own.
    undermined = graph.incoming(LinkType.DERIVED_FROM).reach(fallen) & graph.is_a(Family.DERIVED)
    return [
        _of_nodes(
            rated,
            "contested",
            "Contested",
            "Doubted, and waiting to be retracted or reinstated.",
            nodes.status == Status.CONTESTED.value,
        ),
        _of_nodes(
            rated,
            "undermined",
            "Active on retracted ground",
            "Conclusions that another program left active when their claims fell.",
            undermined & (nodes.status == Status.ACTIVE.value),
        ),
        _of_nodes(
            rated,
            "recallable",
            "Retracted but recallable",
            "Retracted, yet the agent has not forgotten them.",
            graph.mask(fallen) & ~nodes.forgotten,
            lambda row: " · ".join(filter(None, [graph.standing(row), _resting(graph, [row])])),
        ),
    ]


def _resting(graph: Graph, claims: Sequence[int]) -> str:
    count = stake(graph, claims)
    return counted(count, "conclusion rests on it", "conclusions rest on it") if count else ""


def _of_nodes(
    rated: RatedGraph,
    name: str,
    title: str,
    about: str,
    found: Mask,
    detail: Callable[[int], str] | None = None,
    weight: np.ndarray | None = None,
) -> ReviewList:
    graph, rows = rated.graph, np.flatnonzero(found)
    weight = dependants(graph).degree if weight is None else weight
    rows = rows[np.argsort(-weight[rows], kind="stable")]

    def wording(place: int) -> tuple[str, str]:
        row = int(rows[place])
        usual = " · ".join(filter(None, [str(graph.kind(row)), "" if detail else _resting(graph, [row])]))
        return graph.text(row), detail(row) if detail else usual

    return ReviewList(name, title, about, rows[:, None], wording)


def _of_disputes(graph: Graph, name: str, title: str, about: str, disputes: list[Dispute]) -> ReviewList:
    def wording(place: int) -> tuple[str, str]:
        claims = disputes[place].claims
        at_stake = stake(graph, claims)
        detail = contrast([graph.text(claim) for claim in claims[:4]]) + " / …" * (len(claims) > 4)
        return graph.text(claims[0]), f"{at_stake:,} at stake · {detail}" if at_stake else detail

    return ReviewList(name, title, about, [dispute.claims for dispute in disputes], wording)
