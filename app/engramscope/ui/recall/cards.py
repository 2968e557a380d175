"""An answer as cards, which may be newer than the loaded graph."""

from collections.abc import Callable, Iterator, Sequence

from PySide6.QtWidgets import QLayout, QWidget

from engramscope.agents.recall.contract import GetMemoryResult, MemoryEntry, SourceEntry
from engramscope.memory.vocabulary import Status
from engramscope.memory.wording import one_line
from engramscope.ui.widgets.basics import column, framed, label, paragraph, row, set_role
from engramscope.ui.widgets.nodes import ClickableRow, GradeChip, status_tag

_MOST_NAMED = 3


class MemoryCard(ClickableRow):
    def __init__(
        self, memory: MemoryEntry, opponents: Sequence[MemoryEntry], chosen: Callable[[str], None]
    ) -> None:
        super().__init__(memory.id, chosen)
        tags = [status_tag(Status.CONTESTED)] if memory.properties.get("status") == "contested" else []
        top = row(spacing=8)
        top.addWidget(paragraph(one_line(memory.content, 600)), 1)
        top.addLayout(column(row(*tags, label(memory.type, "tag"), spacing=4), None))
        against = [
            paragraph(f"Contradicted by {other.confidence} {one_line(other.content, 200)}", "warning")
            for other in opponents[:_MOST_NAMED]
        ]
        details = [paragraph(line, "muted") for line in _details(memory)]
        layout = row(column(GradeChip(memory.confidence or ""), None), spacing=9, margins=10)
        layout.addLayout(column(top, *details, *against, spacing=3), 1)
        self.setLayout(layout)
        self.setAccessibleName(f"{memory.confidence} {one_line(memory.content, 140)}")
        self.mark(False)

    def mark(self, is_selected: bool) -> None:
        set_role(self, "favoured" if is_selected else "card")


def cards_of(result: GetMemoryResult, chosen: Callable[[str], None]) -> list[MemoryCard]:
    by_id = {memory.id: memory for memory in result.memories}
    opponents: dict[str, list[MemoryEntry]] = {}
    for each in result.contradictions:
        opponents.setdefault(each.memory_id, []).append(each.contradicting_memory)
        opponents.setdefault(each.contradicting_memory.id, []).append(by_id[each.memory_id])
    return [MemoryCard(memory, opponents.get(memory.id, ()), chosen) for memory in result.memories]


def heading(title: str, gist: str) -> QWidget:
    """Says whose answer the cards below it are."""
    return framed(
        column(paragraph(title, "strong"), paragraph(gist, "muted"), spacing=2, margins=(0, 0, 0, 4))
    )


def stacked(cards: Sequence[QWidget]) -> QLayout:
    return column(*cards, None, spacing=6, margins=12)


def _details(memory: MemoryEntry) -> Iterator[str]:
    steps = memory.causal_chain
    lists = {
        "Date": [memory.date[:10]] if memory.date else [],
        "Sources": [_source_name(source) for source in memory.sources],
        "About": [participant.name for participant in memory.participants],
        "Caused by": [step.target_summary for step in steps if step.relation == "CAUSED_BY"],
        "Led to": [step.target_summary for step in steps if step.relation == "LEADS_TO"],
    }
    for title, names in lists.items():
        if names:
            more = [f"{len(names) - _MOST_NAMED} more"] if len(names) > _MOST_NAMED else []
            yield f"{title}: " + " · ".join([*(one_line(name, 90) for name in names[:_MOST_NAMED]), *more])


def _source_name(source: SourceEntry) -> str:
    return f"{one_line(source.citation or source.ref or source.type, 80)} ({source.reliability})"
