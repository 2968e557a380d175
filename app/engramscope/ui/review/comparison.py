"""Shows two entities side by side, so that the analyst can judge whether they are the same."""

import numpy as np
from PySide6.QtWidgets import QFrame, QStackedWidget, QVBoxLayout, QWidget

from engramscope.analysis.dossiers import kind_word
from engramscope.memory.times import show_time
from engramscope.memory.vocabulary import Family
from engramscope.memory.wording import counted, one_line
from engramscope.ui.commands import Commands
from engramscope.ui.session.state import ViewState
from engramscope.ui.widgets.basics import Page, column, framed, label, paragraph, row, section
from engramscope.ui.widgets.nodes import NodeRow

MOST_LINKS = 10


def is_entity_pair(state: ViewState) -> bool:
    return len(state.selection) == 2 and bool(state.graph.is_a(Family.ENTITY)[state.selected_rows].all())


def comparison(state: ViewState, commands: Commands) -> QVBoxLayout:
    near = state.graph.touching()
    shared = np.intersect1d(near.step(state.selected_rows[:1]), near.step(state.selected_rows[1:]))
    choices = row(
        commands.button("merge_entities", "M   Merge into the left…"),
        commands.button("dismiss_duplicate", "Shift+M   Not a duplicate…"),
        commands.button("swap", "S   Swap"),
        None,
    )
    columns = row(spacing=10)
    for entity in state.selected_rows.tolist():
        columns.addWidget(_card(state, entity), 1)
    in_common = counted(len(shared), "neighbour") if len(shared) else "no neighbour"
    title = label(f"Are these the same? They have {in_common} in common.", "strong")
    return column(title, choices, columns, None, spacing=10, margins=12)


def _card(state: ViewState, entity: int) -> QFrame:
    graph = state.graph
    neighbours = [node for node in graph.touching()[entity] if node not in state.selected_rows]
    aliases, learned = graph.nodes.aliases[entity], show_time(graph.nodes.learned[entity])
    facts = [
        f"Also known as {one_line(', '.join(aliases), 300)}" if aliases else "",
        learned and f"Learned {learned}",
    ]
    return framed(
        column(
            label(kind_word(graph.kind(entity)).upper(), "section"),
            paragraph(one_line(graph.text(entity), 200), "headline", selectable=True),
            *(paragraph(fact, "muted") for fact in facts if fact),
            section(counted(len(neighbours), "neighbour")),
            column(*(NodeRow(state.rated, node, state.go_to) for node in neighbours[:MOST_LINKS]), spacing=0),
            None,
            margins=12,
        ),
        "card",
    )


class SideBySide(QStackedWidget):
    """Compares two entities if those are selected, and otherwise shows the `DisputeView`."""

    def __init__(self, state: ViewState, commands: Commands, disputes: QWidget) -> None:
        super().__init__()
        self._state, self._commands, self._disputes = state, commands, disputes
        self.entities = Page("Possible duplicates", "ground")
        self.addWidget(disputes)
        self.addWidget(self.entities)
        self.setFocusProxy(disputes)
        state.selection_changed.connect(self._update)
        state.graph_changed.connect(self._update)

    def _update(self) -> None:
        page = self.entities if is_entity_pair(self._state) else self._disputes
        if page is self.entities:
            self.entities.show_content(comparison(self._state, self._commands))
        self.setCurrentWidget(page)
        self.setFocusProxy(page)
