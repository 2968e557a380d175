"""Sources that keep taking the same minority sides, which suggests copying that no citation records."""

from collections import Counter, defaultdict
from collections.abc import Iterable

import numpy as np

from engramscope.analysis.rated import RatedGraph
from engramscope.analysis.track_records import Witness, witness_of
from engramscope.memory.vocabulary import LinkType

FEWEST_DISSENTS = 5
MOST_COMPARED = 200
"""Only the most frequent dissenters are compared, which bounds the pairs however many sources there are."""
LEAST_OVERLAP = 0.25
"""Honest sources overlap a little too, and that must cost nothing."""
STRICTNESS = 4
"""The power to which an overlap is raised, so that only near copies lose much."""


class SharedDissent:
    def __init__(self, rated: RatedGraph) -> None:
        dissents = _dissents(rated)
        compared = Counter({who: len(own) for who, own in dissents.items() if len(own) >= FEWEST_DISSENTS})
        chosen = [who for who, _ in compared.most_common(MOST_COMPARED)]
        self._likeness = _likeness([dissents[who] for who in chosen])
        has_copies = np.count_nonzero(self._likeness, axis=1) > 1
        self._places = {who: place for place, who in enumerate(chosen) if has_copies[place]}

    def discounts(self, witnesses: Iterable[Witness]) -> dict[Witness, float]:
        """How much of its vote each suspect loses when these take one side. Perfect copies share one vote."""
        suspects = [who for who in witnesses if who in self._places]
        if len(suspects) < 2:
            return {}
        places = [self._places[who] for who in suspects]
        copies = self._likeness[places][:, places].sum(axis=1)
        return dict(zip(suspects, (1 - 1 / copies).tolist(), strict=True))


def _dissents(rated: RatedGraph) -> dict[Witness, set[int]]:
    """For each witness, its claims that a claim with more sources contradicts."""
    graph, sources = rated.graph, rated.ratings.sources
    links = graph.typed(LinkType.CONTRADICTS)
    start, end = graph.links.start[links], graph.links.end[links]
    outnumbered = graph.mask(start[sources[start] < sources[end]]) | graph.mask(
        end[sources[end] < sources[start]]
    )
    links = graph.typed(LinkType.SOURCED_FROM)
    links = links[outnumbered[graph.links.start[links]]]
    found = defaultdict(set)
    for claim, source in zip(graph.links.start[links].tolist(), graph.links.end[links].tolist(), strict=True):
        found[witness_of(graph, source)].add(claim)
    return found


def _likeness(dissents: list[set[int]]) -> np.ndarray:
    likeness = np.eye(len(dissents))
    for place, mine in enumerate(dissents):
        for other, theirs in enumerate(dissents[:place]):
            shared = len(mine & theirs)
            # The extra term keeps a short run of agreement from proving much.
            overlap = shared / (len(mine) + len(theirs) - shared + FEWEST_DISSENTS)
            if overlap >= LEAST_OVERLAP:
                likeness[place, other] = likeness[other, place] = overlap**STRICTNESS
    return likeness
