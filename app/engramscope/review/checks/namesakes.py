"""Lists names whose claims are about several subjects, such as three people called John."""

import numpy as np

from engramscope.analysis.dismissals import Dismissals
from engramscope.analysis.dossiers import subject_links
from engramscope.analysis.namesakes import LEAST_IN_A_GROUP, company_in_words, namesakes
from engramscope.analysis.rated import RatedGraph
from engramscope.memory.columns import Rows
from engramscope.memory.graph import Graph
from engramscope.memory.vocabulary import ENTITY_LINKS, Family, LinkType
from engramscope.review.check import Check, Queue, UnderReview
from engramscope.review.outcomes import STANDS, dismissal
from engramscope.review.weighing import MOST_SIDES, Dialog, Outcome, Weighing, plain_side

MOST_EXAMINED = 50
"""Each subject costs a pass over the memory, so only those with the most claims are examined."""


class Namesakes(Check[tuple[int, str]]):
    id, title = "namesakes", "One name, several subjects"
    queue = Queue.CLUTTER
    about = "Their claims fall into groups that keep separate company."
    importance, printed_at = 135, 20
    question, dialog = "Is this one subject?", Dialog("split_entity", "Shift+S", "Split…")

    def inputs(self, memory: UnderReview) -> tuple[object, ...]:
        graph, links = memory.graph, memory.graph.typed(*ENTITY_LINKS, LinkType.SOURCED_FROM)
        ends, names = np.concatenate(graph.ends(links)), graph.nodes.text[graph.is_a(Family.ENTITY)]
        return names, ends, graph.nodes.family[ends], graph.links.type[links]

    def find(self, memory: UnderReview) -> list[tuple[int, str]]:
        graph, sizes = memory.graph, subject_links(memory.graph).degree
        large = np.flatnonzero(graph.is_a(Family.ENTITY) & (sizes >= 2 * LEAST_IN_A_GROUP))
        largest = large[np.argsort(-sizes[large], kind="stable")][:MOST_EXAMINED].tolist()
        return [
            (row, company_in_words(graph, groups)) for row in largest if (groups := namesakes(graph, row))
        ]

    def rows(self, graph: Graph, item: tuple[int, str]) -> tuple[int]:
        return (item[0],)

    def describe(self, rated: RatedGraph, item: tuple[int, str]) -> tuple[str, str]:
        return rated.graph.text(item[0]), item[1]

    def report_detail(self, rated: RatedGraph, item: tuple[int, str]) -> str:
        return ""  # The report may have to withhold the companions' names.

    def weigh(self, rated: RatedGraph, rows: Rows) -> Weighing | None:
        """Shows a claim from each group, if possible one that names the group's companion."""
        graph, about = rated.graph, subject_links(rated.graph)
        if not (groups := namesakes(graph, rows[0])[:MOST_SIDES]):
            return None
        samples = (
            min(claims.tolist(), key=lambda claim: (graph.gone[claim], companion not in about[claim]))
            for companion, claims in groups
        )
        sides = [plain_side(rated, claim, []) for claim in samples]
        is_open = not Dismissals(graph).covers(self.dismissal_kind, graph.keys(rows))
        reason = f"{company_in_words(graph, groups)} Here is a claim from each group."
        return Weighing(rated, self, rows.tolist(), sides, is_open, reason)

    def outcomes(self, weighing: Weighing) -> dict[str, Outcome]:
        return {STANDS: dismissal(weighing, self.dismissal_kind, "It is one subject")}
