"""Lists what an analyst took out and the agent has stored again. `enforce` uses the same rules."""

from typing import Any

import numpy as np

from engramscope.analysis.dismissals import Dismissals
from engramscope.analysis.dossiers import in_time_order
from engramscope.analysis.rated import RatedGraph
from engramscope.analysis.returned import RETURNED, Return, returns
from engramscope.analysis.scanned import near_repeats_of
from engramscope.analysis.sides import is_unlinked_pair
from engramscope.memory.columns import Mask, Rows
from engramscope.memory.graph import Graph
from engramscope.memory.vocabulary import Family
from engramscope.review.check import Check, Queue, UnderReview, is_same_input
from engramscope.review.outcomes import NEITHER, STANDS, dismissal, one_request
from engramscope.review.weighing import Outcome, Weighing, sides_among


class Returned(Check[Return]):
    id, title = RETURNED, "Back after a correction"
    queue = Queue.CONTRADICTIONS
    about = "The agent has stored these again, or undone their correction. Enforcing settles plain cases."
    report_about = "What an analyst took out, and the agent has stored again."
    importance, printed_at = 180, 2
    bulk_command = "enforce", "Enforce…"
    question, expected = "Has a retracted claim come back?", NEITHER
    is_known_by_selection = items_repeat_last_node = True

    def __init__(self) -> None:
        self._searched: tuple[Graph, list[tuple[int, int]]] | None = None

    def inputs(self, memory: UnderReview) -> tuple[object, ...]:
        return memory.rated, memory.departures, memory.undone

    def find(self, memory: UnderReview) -> list[Return]:
        near = self._near_repeats(memory.rated)
        return returns(memory.graph, memory.departures, near, memory.undone, memory.rated.other_texts)

    def _near_repeats(self, rated: RatedGraph) -> list[tuple[int, int]]:
        """Finds near repeats of withdrawn claims. After a retraction, it seeks only the newly withdrawn."""
        graph, searched = rated.graph, self._searched
        sought, pairs = _originals(graph), []
        if searched and _has_only_lost_claims(searched[0], graph):
            sought &= ~_originals(searched[0])
            pairs = [pair for pair in searched[1] if not graph.gone[pair[0]]]
        pairs += near_repeats_of(rated, sought)
        self._searched = graph, pairs
        return pairs

    def rows(self, graph: Graph, item: Return) -> list[int]:
        return list(dict.fromkeys(item[:2]))

    def describe(self, rated: RatedGraph, item: Return) -> tuple[str, str]:
        return rated.graph.text(item.row), item.why

    def weigh(self, rated: RatedGraph, rows: Rows) -> Weighing | None:
        graph = rated.graph
        is_one_withdrawn = graph.withdrawn[rows].sum() == 1
        if not (is_one_withdrawn and is_unlinked_pair(graph, rows)) or graph.superseded[rows].any():
            return None
        claims = sorted(in_time_order(graph, rows), key=lambda claim: not graph.withdrawn[claim])
        is_open = not Dismissals(graph).covers(RETURNED, graph.keys(rows))
        return Weighing(rated, self, claims, sides_among(rated, claims), is_open)

    def outcomes(self, weighing: Weighing) -> dict[str, Outcome]:
        earlier, key = weighing.keys
        payload: dict[str, Any] = {"repeat_of": earlier}
        if weighing.rated.graph.nodes.withheld[weighing.claims[0]]:
            payload["withhold"] = True
        wording = f"{weighing.quoted(weighing.claims[1])} is retracted again."
        return {
            NEITHER: one_request("Retract it again", wording, "retract", key, **payload),
            STANDS: dismissal(weighing, RETURNED),
        }


def _originals(graph: Graph) -> Mask:
    """Marks the withdrawn claims, apart from those that fell only for repeating another."""
    return graph.is_a(Family.CLAIM) & graph.withdrawn & ~graph.nodes.is_enforced


def _has_only_lost_claims(old: Graph, new: Graph) -> bool:
    """Says whether all that the search for near repeats reads is the same, but that claims have fallen."""
    if not all(map(is_same_input, _searched_columns(old), _searched_columns(new))):
        return False
    return not ((_originals(old) & ~_originals(new)) | (old.gone & ~new.gone)).any()


def _searched_columns(graph: Graph) -> tuple[np.ndarray, ...]:
    nodes, links = graph.nodes, graph.links
    names = nodes.key, nodes.id, nodes.text, nodes.ref, nodes.aliases, nodes.tenant
    times = nodes.occurred, nodes.learned, nodes.stored, nodes.precision, nodes.position
    return *names, *times, nodes.kind, nodes.is_relation, links.start, links.end, links.type
