"""The inspector, which details one node, sums up a selection, or gives an overview of the memory."""

from PySide6.QtWidgets import QHBoxLayout, QLayout, QMenu, QPushButton, QVBoxLayout

from engramscope.analysis.filters import Filters
from engramscope.analysis.rated import RatedGraph
from engramscope.memory.errors import UserError
from engramscope.memory.progress import Progress
from engramscope.memory.vocabulary import Family, LinkType
from engramscope.review.weigher import Weigher
from engramscope.review.weighing import Weighing
from engramscope.ui.commands import Command, Commands
from engramscope.ui.disputes.cards import reasons, sides_in_brief
from engramscope.ui.inspector import sections
from engramscope.ui.inspector.overview import Overview
from engramscope.ui.session.session import Session
from engramscope.ui.shell.workbench import Slot, Workbench
from engramscope.ui.widgets.basics import Page, column, label, paragraph, row, section
from engramscope.ui.widgets.nodes import NodeRow
from engramscope.workspace.inspection.node import Inspection, Stored, inspect, read_stored

MOST_LISTED, MOST_SIMILAR = 25, 4
_MOST_IN_HISTORY = 2000
"""The corrections are looked up for at most this many of a subject's claims."""
_FIRST_CHOICES = ("reinstate", "retract", "contest", "rate_source", "merge_entities", "split_entity")
_SHORT_TITLES = {"rate_source": "Rate…", "merge_entities": "Merge…", "split_entity": "Split…"}


class Inspector(Page):
    def __init__(self, session: Session, commands: Commands, weigher: Weigher) -> None:
        super().__init__("Inspector")
        self._session, self._state, self._commands = session, session.state, commands
        self._weigher = weigher
        self._shown_key: str | None = None
        commands.add(
            Command("inspector", "Inspector", "Go/panels", self.setFocus, "I"),
            Command("grade_origins", "Rate the origins", "Go/review", self._grade_origins, "Shift+G"),
        )
        self.overview = Overview(session, commands)
        self.setMinimumWidth(280)
        self._state.selection_changed.connect(self._update)
        self._state.graph_changed.connect(self._update)
        self._update()

    def _update(self) -> None:
        rated, node, tasks = self._state.rated, self._state.current, self._session.tasks
        tasks.drop("stored")
        tasks.drop("similar")
        if node is not None:
            tasks.read("inspect", lambda _: inspect(rated, node), self._show_node)
            return
        tasks.drop("inspect")
        self._shown_key = None
        rows, weigher = self._state.selected_rows, self._weigher
        if len(rows) and rated.graph.touching(LinkType.CONTRADICTS).degree[rows].all():
            tasks.read("inspect", lambda _: weigher.weigh(rated, rows), self._show_dispute)
        elif len(rows):
            self.show_content(self._several())
        elif self.overview.isHidden():
            self.show_content(column(self.overview))
            self.overview.show()

    def _list_in_table(self, keys: list[str]) -> None:
        state = self._state
        state.set_view(
            Filters(time=state.filters.time, as_of=state.filters.as_of),
            frozenset(keys),
            state.hidden - set(keys),
        )
        self._commands.run("table")

    def _grade_origins(self) -> None:
        self._state.select(())
        self.overview.origins.begin()

    def show_content(self, layout: QLayout, *, keep_place: bool = False) -> None:
        """Replaces the page. The overview is hidden and not deleted, so that its lists keep their places."""
        if layout.indexOf(self.overview) < 0:
            if self.overview.isAncestorOf(self.window().focusWidget()):
                self.setFocus()
            self.overview.setParent(self)
            self.overview.hide()
        super().show_content(layout, keep_place=keep_place)

    def _show_dispute(self, found: Weighing | None) -> None:
        if found is None or not found.dispute or set(found.keys) != set(self._state.selection):
            self.show_content(self._several())
            return
        layout = column(
            paragraph(found.title, "headline"),
            *(reasons(found.suggestion) if found.suggestion else ()),
            *sides_in_brief(found, self._state.go_to),
            section("All the sides at once"),
            self._buttons(),
            None,
            margins=14,
        )
        self.show_content(layout)

    def _show_node(self, found: Inspection) -> None:
        key, go_to = found.rated.graph.key(found.row), self._state.go_to
        status, similar, excerpts, record = column(), column(), column(), column()
        forgotten_tag = label("forgotten", "tag")
        layout = column(
            *sections.heading(found, forgotten_tag),
            status,
            self._buttons(*(["erase"] if found.credentials else [])),
            *sections.credentials(found),
            *sections.succession(found, go_to),
            excerpts,
            *sections.rating(found),
            *sections.track_record(found),
            *sections.contradictions(found, go_to, self._commands),
            similar,
            *sections.provenance(found, go_to, self._list_in_table, self._commands),
            *sections.dossier(found, go_to, self._commands),
            *sections.links(found, go_to, self._list_in_table),
            record,
            None,
            margins=14,
        )
        self.show_content(layout, keep_place=key == self._shown_key)
        self._shown_key = key
        self._find_similar(found.rated, [found.row], similar)

        def show_stored(stored: Stored) -> None:
            if found.rated.as_of is None:
                status.addLayout(column(*sections.status_reason(stored, is_a_copy=self._session.is_a_copy)))
            excerpts.addLayout(
                column(*sections.leftovers(stored, self._commands), *sections.excerpts(stored))
            )
            record.addLayout(column(*sections.record(stored)))
            if stored.leftovers:
                forgotten_tag.setText("partly forgotten")

        def show_failure(error: UserError) -> None:
            record.addWidget(paragraph(str(error), "error"))

        # The loaded graph has filled the page already, so a slow or lost connection costs only this part.
        claims = found.dossier.past_first(_MOST_IN_HISTORY) if found.dossier else ()
        self._session.tasks.read(
            "stored", lambda _: read_stored(self._session.workspace, key, claims), show_stored, show_failure
        )

    def _find_similar(self, rated: RatedGraph, rows: list[int], place: QVBoxLayout) -> None:
        """Lists similar claims, which can be weighed against one claim or help to settle a pair."""
        if len(rows) > 2 or not rated.graph.is_a(Family.CLAIM)[rows].all():
            return
        scan, key = self._session.scan, rated.graph.key(rows[0])
        can_weigh = len(rows) == 1 and not rated.graph.superseded[rows[0]]
        listed = rows if len(rows) > 1 else [*rows, *rated.graph.touching(LinkType.CONTRADICTS)[rows[0]]]

        def work(progress: Progress) -> list[int]:
            found = sorted(
                (each for claim in rows for each in scan.similar(rated, claim)), key=lambda each: -each[1]
            )
            return list(dict.fromkeys(other for other, _ in found if other not in listed))[:MOST_SIMILAR]

        def weigh(other: str) -> None:
            self._state.select([key, other])
            self._commands.run("weigh")

        def show(found: list[int]) -> None:
            items = sections.similar(rated, found, self._state.go_to, weigh if can_weigh else None)
            place.addLayout(column(*items))

        self._session.tasks.read("similar", work, show)

    def _buttons(self, *first: str) -> QHBoxLayout:
        commands = self._commands
        commands.refresh()
        if not self._session.can_write:
            return row(paragraph(f"It cannot be corrected, since {self._session.why_not_writable}.", "muted"))
        names = [name for name in (*first, *_FIRST_CHOICES) if commands[name].isEnabled()][:2]
        more = QPushButton("More ▾")
        more.setMenu(QMenu(more))
        commands.fill(more.menu(), "Correct", only_enabled=True)
        buttons = (commands.button(name, _SHORT_TITLES.get(name, "")) for name in names)
        return row(*buttons, more, None, margins=(0, 4, 0, 0))

    def _several(self) -> QVBoxLayout:
        state, rows = self._state, self._state.selected_rows
        rest, similar = len(rows) - MOST_LISTED, column()
        self._find_similar(state.rated, rows.tolist(), similar)
        return column(
            paragraph(f"{self._state.graph.counted(rows)} selected", "headline"),
            self._buttons(),
            column(
                *(NodeRow(state.rated, node, state.go_to) for node in rows[:MOST_LISTED].tolist()), spacing=0
            ),
            *([sections.more(rest, lambda: self._list_in_table(list(state.selection)))] if rest > 0 else []),
            similar,
            None,
            margins=14,
        )


def install_inspector(bench: Workbench) -> None:
    inspector = Inspector(bench.session, bench.commands, bench.part(Weigher))
    bench.put(Slot.RIGHT, inspector)
    # The Subjects view has the same list.
    bench.views.currentChanged.connect(
        lambda: inspector.overview.offer_subjects(bench.current_view.id != "subjects")
    )
