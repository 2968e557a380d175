"""Shows the memory's counts, origins, subjects and main conclusions while nothing is selected."""

from typing import NamedTuple

import numpy as np
from PySide6.QtWidgets import QWidget

from engramscope.analysis.dossiers import Subject, subjects, told_apart
from engramscope.analysis.origins import Origin, origins
from engramscope.analysis.rated import RatedGraph
from engramscope.memory.graph import Graph
from engramscope.memory.vocabulary import Family, Status
from engramscope.memory.wording import counted
from engramscope.ui.commands import Commands
from engramscope.ui.inspector.origin_list import OriginList
from engramscope.ui.session.session import Session
from engramscope.ui.widgets.basics import LayoutItem, column, label, paragraph, row, say
from engramscope.ui.widgets.lists import Line, LineList

MOST_CONCLUSIONS = 3
FEWEST_SUBJECTS_IN_SIGHT = 4
_INDENT = 11
"""A list indents its text by this much, and the labels line up with it."""
_HOW_TO_GRADE = "Click or press a letter: A for reliable, down to E. F is for those that you cannot judge."


class _Survey(NamedTuple):
    rated: RatedGraph
    origins: list[Origin]
    subjects: list[Subject]
    conclusions: list[int]
    names: dict[int, str]


class Overview(QWidget):
    def __init__(self, session: Session, commands: Commands) -> None:
        super().__init__()
        self._session, self._state, self._commands = session, session.state, commands
        self._survey = _Survey(self._state.rated, [], [], [], {})
        self._counted: RatedGraph | None = None
        self._census, self._standing = paragraph(), paragraph(role="muted")
        self.origins, self._advice = OriginList(session), paragraph(_HOW_TO_GRADE, "muted")
        self.subjects, self.conclusions = LineList("Subjects", lines=1), LineList("Conclusions", lines=1)
        self._concluded = label("WHAT THE AGENT HAS CONCLUDED", "section")
        self._topics = label("WHAT IT IS ABOUT", "section")
        self._lay_out(commands)
        self.setFocusProxy(self.origins)
        for lines, choose in ((self.subjects, self._open_subject), (self.conclusions, self._open_conclusion)):
            lines.clicked.connect(lambda index, choose=choose: choose(index.row()))
            lines.entered_row.connect(choose)
        self._state.graph_changed.connect(self._count)

    def _lay_out(self, commands: Commands) -> None:
        def indented(*items: LayoutItem, above: int = 0) -> LayoutItem:
            return column(*items, spacing=3, margins=(_INDENT, above, _INDENT - 4, 0))

        title = "The loaded part" if self._session.workspace.coverage else "This memory"
        grade = commands.button("grade_origins", "Rate  (Shift+G)", "link")
        layout = column(
            indented(label(title, "headline"), self._census, self._standing),
            indented(row(label("WHO SAYS IT", "section"), None, grade), above=8),
            self.origins,
            indented(self._advice),
            indented(self._topics, above=10),
            self.subjects,
            indented(self._concluded, above=10),
            self.conclusions,
            indented(paragraph("Press J for the next item to review, or ? for help.", "muted"), above=6),
            grow=self.subjects,
            spacing=3,
            margins=(3, 14, 3, 10),
        )
        layout.insertStretch(layout.count() - 1)
        self.setLayout(layout)
        self.subjects.setMinimumHeight(self.subjects.row_height * FEWEST_SUBJECTS_IN_SIGHT)
        grade.setVisible(self._session.can_write)
        for widget in (self._advice, self._standing, self._concluded, self.conclusions):
            widget.hide()

    def offer_subjects(self, is_offered: bool) -> None:
        self._topics.setVisible(is_offered)
        self.subjects.setVisible(is_offered)

    def showEvent(self, event: object) -> None:
        self._count()

    def _count(self) -> None:
        rated = self._state.rated
        if self.isVisible() and rated is not self._counted:
            self._counted = rated
            self._census.setText(_census(rated.graph))
            say(self._standing, _standing(rated.graph))
            self._session.tasks.read("overview", lambda _: _survey(rated), self._show)

    def _show(self, survey: _Survey) -> None:
        self._survey, rated, graph = survey, survey.rated, survey.rated.graph
        self.origins.show_origins(rated, survey.origins, "No claim names a source.")
        is_ungraded = any(origin.reliability is None for origin in survey.origins)
        self._advice.setVisible(is_ungraded and self._session.can_write)
        if self.origins.hasFocus() and self.origins.current is None:
            self.origins.begin()

        def subject(place: int) -> Line:
            entity, claims = survey.subjects[place]
            return Line(survey.names.get(entity, graph.text(entity)), aside=f"{claims:,}")

        def conclusion(place: int) -> Line:
            return Line(graph.text(survey.conclusions[place]), node=(rated, survey.conclusions[place]))

        self.subjects.fill(
            len(survey.subjects), subject, "No claim names a subject. Search finds them by word."
        )
        self.conclusions.fill(len(survey.conclusions), conclusion)
        self.conclusions.setFixedHeight(self.conclusions.row_height * len(survey.conclusions))
        for widget in (self._concluded, self.conclusions):
            widget.setVisible(bool(survey.conclusions))

    def _open_subject(self, place: int) -> None:
        self._state.select([self._survey.rated.graph.key(self._survey.subjects[place].row)])
        self._commands.run("open_dossier")

    def _open_conclusion(self, place: int) -> None:
        self._state.go_to(self._survey.rated.graph.key(self._survey.conclusions[place]))


def _survey(rated: RatedGraph) -> _Survey:
    graph = rated.graph
    derived = np.flatnonzero(graph.is_a(Family.DERIVED) & ~graph.withdrawn)
    highest = derived[np.argsort(-graph.nodes.depth[derived].astype(int), kind="stable")[:MOST_CONCLUSIONS]]
    found = subjects(graph)
    return _Survey(rated, origins(graph), found, highest.tolist(), told_apart(graph, found))


def _standing(graph: Graph) -> str:
    counts = {
        str(each): np.count_nonzero(graph.nodes.status == each.value)
        for each in Status
        if each > Status.ACTIVE
    }
    counts["superseded"] = np.count_nonzero(graph.superseded)
    return " · ".join(f"{count:,}\u00a0{word}" for word, count in counts.items() if count)


def _census(graph: Graph) -> str:
    counts = np.bincount(graph.nodes.family, minlength=len(Family)).tolist()
    return " · ".join(
        counted(counts[family], family.noun).replace(" ", "\u00a0") for family in Family if counts[family]
    )
