"""One side of a dispute or a finding, as a column."""

from collections.abc import Callable, Iterator

from PySide6.QtWidgets import QFrame, QLabel

from engramscope.analysis.rated import RatedGraph
from engramscope.analysis.sides import Side
from engramscope.memory.times import show_time
from engramscope.memory.wording import counted
from engramscope.ui.disputes.outcome_button import OutcomeButton
from engramscope.ui.widgets.basics import (
    ElidedLabel,
    LayoutItem,
    button,
    column,
    label,
    paragraph,
    row,
    say,
    section,
    set_role,
)
from engramscope.ui.widgets.nodes import Chip, NodeRow, standing_tags
from engramscope.ui.widgets.wrapped_text import marked_paragraph

NARROWEST = 196
MOST_SOURCES, MOST_DEPENDANTS = 6, 4


class SideCard(QFrame):
    def __init__(
        self,
        rated: RatedGraph,
        side: Side,
        select: Callable[[str], None],
        offer: OutcomeButton | None,
        *,
        is_brief: bool,
    ) -> None:
        super().__init__()
        self._rated, self.side, self._select = rated, side, select
        self._margin = 10 if is_brief else 12
        self.key = rated.graph.key(side.row)
        self._suggested = label(role="accent-tag")
        self._suggested.hide()
        self.text = _marked_text(side, is_brief=is_brief)
        self.setLayout(
            column(
                self._heading(),
                self.text,
                *self._dates(),
                *([offer] if offer else []),
                *(self._evidence_in_brief() if is_brief else (*self._sources(), *self._dependants())),
                None,
                spacing=4 if is_brief else 6,
                margins=self._margin,
            )
        )
        self.setMinimumWidth(NARROWEST)
        set_role(self, "favoured" if side.outcome == "won" else "card")

    def text_height(self, card_width: int) -> int:
        self.text.setMinimumHeight(0)
        self.text.ensurePolished()
        return self.text.heightForWidth(card_width - 2 * (self._margin + self.frameWidth()))

    def show_as_suggested(self, judgement: str) -> None:
        say(self._suggested, "suggested")
        self._suggested.setToolTip(judgement)
        set_role(self, "favoured")

    def _heading(self) -> LayoutItem:
        rated, node = self._rated, self.side.row
        tags = [label(self.side.outcome, "tag")] if self.side.outcome else []
        tags += standing_tags(rated.graph, node)
        details = button(str(rated.graph.kind(node)), lambda: self._select(self.key), "link")
        details.setToolTip("Show it in the inspector")
        return row(Chip(rated, node, 1.25), details, None, self._suggested, *tags, spacing=4)

    def _dates(self) -> Iterator[LayoutItem]:
        nodes = self._rated.graph.nodes
        for word, times in (("Occurred", nodes.occurred), ("Learned", nodes.learned)):
            if when := show_time(times[self.side.row]):
                yield paragraph(f"{word} {when.removesuffix(' UTC')}", "muted")

    def _evidence_in_brief(self) -> Iterator[LayoutItem]:
        rated, best = self._rated, [group[0] for group in self.side.witnesses[:MOST_SOURCES]]
        yield paragraph(self._support(), "strong")
        yield ElidedLabel(", ".join(f"{rated.graph.text(each)} ({rated.grade(each)})" for each in best))
        if self.side.dependants:
            yield paragraph(self._stake(), "strong")

    def _support(self) -> str:
        groups = self.side.witnesses
        count = sum(map(len, groups))
        if count < 2:
            return "1 source" if count else "No source"
        return f"{count:,} sources, {len(groups):,} independent"

    def _stake(self) -> str:
        count = len(self.side.dependants)
        return counted(count, "conclusion rests on it", "conclusions rest on it") if count else ""

    def _sources(self) -> Iterator[LayoutItem]:
        sources = [(source, len(group) > 1) for group in self.side.witnesses for source in group]
        yield section(self._support())
        rows = (
            NodeRow(self._rated, source, self._select, "shares an origin" if is_echo else "")
            for source, is_echo in sources[:MOST_SOURCES]
        )
        yield column(*rows, spacing=0)
        if len(sources) > MOST_SOURCES:
            yield label(f"and {len(sources) - MOST_SOURCES:,} more", "muted")

    def _dependants(self) -> Iterator[LayoutItem]:
        nodes, graph = self.side.dependants, self._rated.graph
        if nodes:
            yield section(self._stake())
        yield column(
            *(
                NodeRow(self._rated, node, self._select, str(graph.kind(node)))
                for node in nodes[:MOST_DEPENDANTS]
            ),
            spacing=0,
        )


def _marked_text(side: Side, *, is_brief: bool) -> QLabel:
    is_short = sum(len(text) for text, _ in side.pieces) < 160
    return marked_paragraph(side.pieces, "" if not is_short else "strong" if is_brief else "headline")
