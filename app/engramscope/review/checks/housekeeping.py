"""Lists unfinished corrections, and data that is damaged or odd."""

import numpy as np

from engramscope.analysis.rated import RatedGraph
from engramscope.memory.columns import Mask, Rows
from engramscope.memory.graph import Graph
from engramscope.memory.vocabulary import Family, LinkType, Status
from engramscope.memory.wording import quoted
from engramscope.review.check import Check, Needs, NodeCheck, Queue, UnderReview, stake_in_words


class Contested(NodeCheck):
    id, title = "contested", "Contested"
    queue = Queue.CONTRADICTIONS
    about = "Doubted, and waiting to be retracted or reinstated."
    importance, printed_at = 70, 7

    def flagged(self, memory: UnderReview) -> Mask:
        return np.asarray(memory.graph.nodes.status == Status.CONTESTED.value)


class Undermined(NodeCheck):
    id, title = "undermined", "Active on retracted ground"
    queue = Queue.OUTDATED
    about = "Conclusions that another program left active when their claims fell."
    importance, printed_at = 140, 8
    bulk_command = "enforce", "Enforce…"

    def flagged(self, memory: UnderReview) -> Mask:
        graph = memory.graph
        # What the engine itself retired has a list of its own.
        fallen = np.flatnonzero(graph.statements & graph.withdrawn)
        above = graph.incoming(LinkType.DERIVED_FROM).reach(fallen)
        return np.asarray(above & graph.is_a(Family.DERIVED) & (graph.nodes.status == Status.ACTIVE.value))


class Recallable(NodeCheck):
    id, title = "recallable", "Retracted, not yet forgotten"
    queue = Queue.OUTDATED
    about = "Retracted, yet the agent has not forgotten them."
    importance, printed_at = 100, 9
    bulk_command = "forget_earlier", "Make the agent forget…"

    def flagged(self, memory: UnderReview) -> Mask:
        graph = memory.graph
        return graph.statements & graph.withdrawn & ~graph.nodes.forgotten

    def detail(self, rated: RatedGraph, row: int) -> str:
        return " · ".join(filter(None, [rated.graph.standing(row), stake_in_words(rated.graph, row)]))


class DataProblems(Check[tuple[str, Rows]]):
    id, title = "problems", "Data problems"
    queue = Queue.CLUTTER
    about = "What differs from the engine's own data. None of it is dropped or altered."
    importance, printed_at = 10, 18
    needs = Needs.DATA_CHECK
    bulk_command = "repair", "Repair…"
    items_are_nodes = False

    def explanation(self, memory: UnderReview) -> str:
        return "Every property has to be read first." if memory.problems is None else self.about

    def inputs(self, memory: UnderReview) -> tuple[object, ...]:
        return memory.rated, memory.problems

    def find(self, memory: UnderReview) -> list[tuple[str, Rows]]:
        """Lists the rarest problems first, since an oddity of every node is only a habit of the writer."""
        left = []
        for sentence, keys in (memory.problems or {}).items():
            # A problem that never had nodes is about records which cannot be shown.
            if len(rows := memory.graph.rows_of(keys)) or not keys:
                left.append((sentence, rows))
        return sorted(left, key=lambda item: (len(item[1]), item[0]))

    def rows(self, graph: Graph, item: tuple[str, Rows]) -> Rows:
        return item[1]

    def describe(self, rated: RatedGraph, item: tuple[str, Rows]) -> tuple[str, str]:
        sentence, rows = item
        if not len(rows):
            return sentence, "The agent may still recall such records."
        return sentence, quoted(rated.graph.text(rows[0])) if len(rows) == 1 else rated.graph.counted(rows)
