"""What Cognee found, as cards. One that came from this memory leads to its claim."""

from collections.abc import Callable

from PySide6.QtWidgets import QWidget

from engramscope.agents.cognee.items import Item
from engramscope.agents.cognee.verifying import as_stored
from engramscope.agents.cognee.wire import SearchHit
from engramscope.analysis.rated import RatedGraph
from engramscope.memory.wording import one_line
from engramscope.ui.parts.basics import column, framed, paragraph
from engramscope.ui.recall.cards import RatedCard

_LONGEST = 4000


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
