"""What Cognee recalls, as cards. The Recall view loads this only once Cognee is asked."""

from collections.abc import Callable

from PySide6.QtWidgets import QWidget

from engramscope.agents.cognee.destination import search_dataset
from engramscope.agents.cognee.items import Item
from engramscope.agents.cognee.server import Server
from engramscope.agents.cognee.verifier import as_stored
from engramscope.agents.cognee.wire import SearchHit, SearchType
from engramscope.analysis.rated import RatedGraph
from engramscope.memory.progress import Progress
from engramscope.memory.wording import one_line
from engramscope.ui.recall.cards import RatedCard
from engramscope.ui.widgets.basics import column, framed, paragraph

_LONGEST = 4000


def find_hits(
    url: str, dataset: str, question: str, wants_answer: bool, progress: Progress
) -> list[SearchHit]:
    search_type = SearchType.GRAPH_COMPLETION if wants_answer else SearchType.CHUNKS
    return search_dataset(Server.at(url), dataset, question, search_type, progress=progress)


class HitCard(RatedCard):
    def __init__(self, item: Item, warning: str, chosen: Callable[[str], None]) -> None:
        lines = [paragraph(one_line(item.claim, 600)), paragraph(item.grounds[:600], "muted")]
        lines += [paragraph(warning, "warning")] if warning else []
        super().__init__(item.key, item.rating, lines, chosen)
        self.setAccessibleName(f"{item.rating} {one_line(item.claim, 140)} {warning}".strip())


def hit_card(hit: SearchHit, rated: RatedGraph, chosen: Callable[[str], None]) -> QWidget:
    item, graph = Item.parse(hit.content), rated.graph
    node = graph.rows.get(item.key) if item else None
    if item is None or node is None or as_stored(graph.text(node)) != item.claim:
        return framed(column(paragraph(hit.content[:_LONGEST], selectable=True), margins=10), "card")
    warning = ""
    if graph.withdrawn[node]:
        warning = f"This is {graph.status(node)} here, but Cognee still has it; publish again to remove it."
    elif rated.grade(node) != item.rating:
        warning = f"This is now rated {rated.grade(node)}; publish again to replace it."
    return HitCard(item, warning, chosen)
