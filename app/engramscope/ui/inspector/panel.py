"""The inspector: one node in depth, a selection in sum, or the memory as a whole."""

from collections import Counter

import numpy as np
from PySide6.QtWidgets import QHBoxLayout, QMenu, QPushButton, QVBoxLayout

from engramscope.memory.errors import UserError
from engramscope.memory.vocabulary import Family, LinkType, Status
from engramscope.memory.wording import counted
from engramscope.ui.commands import Commands
from engramscope.ui.disputes import summary
from engramscope.ui.disputes.weighing import Weigher, Weighing
from engramscope.ui.inspector import sections
from engramscope.ui.session.session import Session
from engramscope.ui.widgets.basics import Page, column, label, paragraph, row, section
from engramscope.ui.widgets.nodes import NodeRow
from engramscope.workspace.inspection.node import Inspection, Stored, inspect, read_stored

MOST_LISTED = 25
_FIRST_CHOICES = ("reinstate", "contest", "retract", "rate_source", "merge_entities", "split_entity")
_SHORT_TITLES = {"rate_source": "Rate…", "merge_entities": "Merge…", "split_entity": "Split…"}
_FIRST_STEPS = (
    "Click a node to see why it has its rating and where it comes from.",
    "Press J to work through the list on the left, and ? for every command.",
    "Drag to pan, scroll to zoom, and hold Shift while dragging to select.",
)


class Inspector(Page):
    def __init__(self, session: Session, commands: Commands, weigher: Weigher) -> None:
        super().__init__("Inspector")
        self._session, self._state, self._commands = session, session.state, commands
        self._weigher = weigher
        self._shown_key: str | None = None
        self.setMinimumWidth(280)
        self._state.selection_changed.connect(self._update)
        self._state.graph_changed.connect(self._update)
        self._update()

    def _update(self) -> None:
        rated, node, tasks = self._state.rated, self._state.current, self._session.tasks
        tasks.drop("stored")
        if node is not None:
            tasks.read("inspect", lambda _: inspect(rated, node), self._show_node)
            return
        tasks.drop("inspect")
        self._shown_key = None
        rows, weigher = self._state.selected_rows, self._weigher
        if len(rows) and rated.graph.touching(LinkType.CONTRADICTS).degree[rows].all():
            tasks.read("inspect", lambda _: weigher.weigh(rated, rows), self._show_dispute)
        else:
            self.show_content(self._several() if len(rows) else self._overview())

    def _show_dispute(self, found: Weighing | None) -> None:
        if found is None or set(found.keys) != set(self._state.selection):
            self.show_content(self._several())
            return
        layout = column(
            paragraph(found.title, "headline"),
            *(summary.reasons(found.suggestion) if found.suggestion else ()),
            *summary.sides(found, self._state.go_to),
            section("All the sides at once"),
            self._buttons(),
            None,
            margins=14,
        )
        self.show_content(layout)

    def _show_node(self, found: Inspection) -> None:
        key, go_to = found.rated.graph.key(found.row), self._state.go_to
        status, record = column(), column()
        layout = column(
            *sections.heading(found),
            status,
            self._buttons(),
            *sections.rating(found),
            *sections.track_record(found),
            *sections.contradictions(found, go_to, self._commands),
            *sections.provenance(found, go_to, self._commands),
            *sections.links(found, go_to),
            record,
            None,
            margins=14,
        )
        self.show_content(layout, keep_place=key == self._shown_key)
        self._shown_key = key

        def show_stored(stored: Stored) -> None:
            status.addLayout(column(*sections.status_reason(stored)))
            record.addLayout(column(*sections.record(stored)))

        def show_failure(error: UserError) -> None:
            record.addWidget(paragraph(str(error), "error"))

        # What is in memory shows at once; the rest follows, and the view survives a lost connection.
        self._session.tasks.read(
            "stored", lambda _: read_stored(self._session.workspace, key), show_stored, show_failure
        )

    def _buttons(self) -> QHBoxLayout:
        commands = self._commands
        commands.refresh()
        if not self._session.can_write:
            return row(paragraph("Open read-only, so it cannot be corrected.", "muted"))
        names = [name for name in _FIRST_CHOICES if commands[name].isEnabled()][:2]
        more = QPushButton("More ▾")
        more.setMenu(QMenu(more))
        commands.fill(more.menu(), "Correct", only_enabled=True)
        return row(
            *(commands.button(name, _SHORT_TITLES.get(name, "")) for name in names),
            more,
            None,
            margins=(0, 4, 0, 0),
        )

    def _several(self) -> QVBoxLayout:
        state, rows = self._state, self._state.selected_rows
        rest = len(rows) - MOST_LISTED
        return column(
            label(f"{len(rows):,} nodes selected", "headline"),
            paragraph(_census(state.graph.nodes.family[rows]), "muted"),
            self._buttons(),
            row(self._commands.button("export"), None),
            section("Selected"),
            column(
                *(NodeRow(state.rated, node, state.go_to) for node in rows[:MOST_LISTED].tolist()), spacing=0
            ),
            *([label(f"and {rest:,} more", "muted")] if rest > 0 else []),
            None,
            margins=14,
        )

    def _overview(self) -> QVBoxLayout:
        state, graph = self._state, self._state.graph
        derived = np.flatnonzero(graph.is_a(Family.DERIVED) & ~graph.withdrawn)
        highest = derived[np.argsort(-graph.nodes.depth[derived].astype(int), kind="stable")[:5]].tolist()
        doubted = [
            f"{count:,} {status}"
            for status in list(Status)[2:]
            if (count := np.count_nonzero(graph.nodes.status == status.value))
        ]
        return column(
            label("This memory", "headline"),
            paragraph(_census(graph.nodes.family)),
            *([paragraph(" · ".join(doubted), "muted")] if doubted else []),
            *([section("What the agent has concluded")] if highest else []),
            column(
                *(NodeRow(state.rated, node, state.go_to, str(graph.kind(node))) for node in highest),
                spacing=0,
            ),
            section("Where to start"),
            *(paragraph(advice, "muted") for advice in _FIRST_STEPS),
            None,
            margins=14,
        )


def _census(families: np.ndarray) -> str:
    counts = Counter(dict(enumerate(np.bincount(families).tolist())))
    nouns = (("claim",), ("derived node",), ("entity", "entities"), ("source",), ("other node",))
    return " · ".join(
        counted(counts[family], *nouns[family]).replace(" ", "\u00a0") for family in Family if counts[family]
    )
