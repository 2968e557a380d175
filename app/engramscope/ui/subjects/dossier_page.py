"""One subject's dossier: its claims by standing and in time order, and what is found wrong with them."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QEvent, Qt, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QTabBar, QWidget

from engramscope.analysis.dossiers import (
    CURRENT,
    Dossier,
    dossier,
    show_moment,
)
from engramscope.analysis.namesakes import company_in_words, namesakes
from engramscope.analysis.query import Query
from engramscope.analysis.rated import RatedGraph
from engramscope.findings.finding import Finding
from engramscope.memory.graph import Graph
from engramscope.memory.vocabulary import Status
from engramscope.memory.wording import listed, one_line, quoted
from engramscope.review.check import UnderReview
from engramscope.review.registry import findings_involving
from engramscope.ui.session.session import Session
from engramscope.ui.subjects.claim_list import ClaimList
from engramscope.ui.widgets.basics import ElidedLabel, button, column, named, paragraph, row, say
from engramscope.ui.widgets.lists import Line, ListSearch

FINDINGS = "Findings"


class _Trouble(NamedTuple):
    """An open dispute or a finding."""

    title: str
    rows: list[int]
    """The rows of its claims, oldest first."""


@dataclass(frozen=True)
class _Reading:
    rated: RatedGraph
    dossier: Dossier
    namesakes: str
    troubles: list[_Trouble]


class _DossierSearch(ListSearch):
    def event(self, event: QEvent) -> bool:
        """The first Esc clears this search, and the next is the window's."""
        if isinstance(event, QKeyEvent) and event.key() == Qt.Key.Key_Escape and self.text():
            if event.type() == QEvent.Type.KeyPress:
                self.clear()
            event.accept()
            return True
        return super().event(event)


class DossierPage(QWidget):
    command_wanted = Signal(str)
    """It names a command to run on what has just been selected."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session, self._state = session, session.state
        self._key = ""
        self._reading: _Reading | None = None
        self._listed: list[list[int]] = []
        """For each line, the claims that it stands for."""
        self._section, self._is_latest_first, self._is_syncing = CURRENT, True, False
        self.name, self.summary = ElidedLabel(role="headline"), paragraph(role="muted")
        self.caveat = paragraph(role="warning")
        self.claims = ClaimList("Claims")
        self.search = _DossierSearch(self.claims, "Search its claims: words, this OR that, after:2025")
        self.search.setClearButtonEnabled(True)
        self.claims.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.sections = named(QTabBar(drawBase=False, expanding=False), "Its claims by standing")
        self.sections.setUsesScrollButtons(False)
        self.order_button = button("", self._turn_round, "link")
        self._lay_out()
        self.search.textChanged.connect(self._start_afresh)
        self.search.returnPressed.connect(self._enter_list)
        self.sections.currentChanged.connect(self._choose_section)
        self.claims.selectionModel().selectionChanged.connect(self._share_selection)
        self.claims.moved_to.connect(self._share_selection)
        self.claims.entered_row.connect(self._open)
        session.scan.changed.connect(self._follow_scan)

    def _lay_out(self) -> None:
        titles = {"rename_entity": "Rename…", "split_entity": "Split…", "merge_entities": "Merge…"}
        session = self._session
        offered = [
            name for name in titles if session.can_write and not session.workspace.engine.why_not(name)
        ]
        links = [button(titles[name], partial(self._correct, name), "link") for name in offered]
        heading = row(self.name, *links, spacing=2)
        heading.setStretch(0, 1)
        head = column(heading, self.summary, self.caveat, self.search, margins=(14, 12, 14, 0))
        tabs = row(self.sections, None, self.order_button, margins=(4, 0, 10, 0))
        self.setLayout(column(head, tabs, self.claims, spacing=4))
        self.caveat.hide()
        self.setFocusProxy(self.search)

    @property
    def dossier(self) -> Dossier | None:
        return self._reading.dossier if self._reading else None

    def read(self, entity: int) -> None:
        rated, findings = self._state.rated, self._session.scan.findings
        self._key = rated.graph.key(entity)

        def work(_: object) -> _Reading:
            found = dossier(rated.graph, entity)
            return _Reading(rated, found, _namesakes(found), _troubles(rated, found, findings))

        self._session.tasks.read("dossier", work, self._show)

    def _follow_scan(self) -> None:
        if self.isVisible() and self._key in self._state.graph.rows:
            self.read(self._state.graph.rows[self._key])

    def _show(self, reading: _Reading) -> None:
        was, found, graph = self.dossier, reading.dossier, reading.rated.graph
        self._reading = reading
        aliases = [alias for alias in graph.nodes.aliases[found.entity] if alias != graph.text(found.entity)]
        self.name.setText(graph.text(found.entity))
        self.summary.setText(
            f"{found.summary}." + (f" Also known as {one_line(listed(aliases), 160)}." if aliases else "")
        )
        is_part = self._session.workspace.coverage
        say(
            self.caveat,
            "Only part of the database is loaded, so there may be more claims."
            if is_part
            else reading.namesakes,
        )
        if was and was.graph.key(was.entity) == graph.key(found.entity):
            self._fill()
        else:
            self._section = CURRENT
            self._start_afresh()

    def _start_afresh(self) -> None:
        self.claims.selectionModel().clear()
        self.claims.scrollToTop()
        self._fill()

    def _turn_round(self) -> None:
        self._is_latest_first = not self._is_latest_first
        self._start_afresh()

    def _choose_section(self, place: int) -> None:
        if not self._is_syncing:
            self._section = self.sections.tabData(place)
            self._start_afresh()

    def _fill(self) -> None:
        if self._reading is None:
            return
        rated, found, query = self._reading.rated, self._reading.dossier, Query.parse(self.search.text())
        matches = query.mask(rated)
        sections = {
            title: rows[matches[rows]][:, None].tolist()
            for title, rows in {CURRENT: found.current, **found.sections}.items()
        }
        troubles = [trouble for trouble in self._reading.troubles if matches[trouble.rows].any()]
        sections[FINDINGS] = [trouble.rows for trouble in troubles]
        self._section = self._section if self._section in sections else CURRENT
        is_timeline = found.is_timeline and self._section != FINDINGS
        step = -1 if self._is_latest_first and is_timeline else 1
        before, self._listed = self.claims.currentIndex().row(), sections[self._section][::step]
        if self._section == FINDINGS:
            line: Callable[[int], Line] = partial(_trouble_line, rated, troubles)
        else:
            line = self._claim_lines(self._reading, self._listed)
        self._is_syncing = True
        self._show_tabs({title: len(lines) for title, lines in sections.items()})
        self.claims.sought, self.claims.details_warn = query.sought(), self._section == CURRENT
        self.claims.fill(len(self._listed), line, self._when_empty(query, any(sections.values())))
        if before >= 0:
            chosen = set(rated.graph.rows_of(self._state.selection).tolist())
            selected = [place for place, rows in enumerate(self._listed) if chosen.issuperset(rows)]
            self.claims.keep_place(before, selected)
        self._is_syncing = False
        self.order_button.setText("Latest first ▾" if self._is_latest_first else "Earliest first ▴")
        self.order_button.setVisible(is_timeline)

    def _show_tabs(self, counts: dict[str, int]) -> None:
        while self.sections.count() > len(counts):
            self.sections.removeTab(0)
        for place, (title, count) in enumerate(counts.items()):
            if place == self.sections.count():
                self.sections.addTab("")
            # A nought before the scan has ended would reassure falsely.
            is_unknown = title == FINDINGS and not (count or self._session.scan.is_complete)
            self.sections.setTabText(place, f"{title}  ?" if is_unknown else f"{title}  {count:,}")
            self.sections.setTabData(place, title)
        self.sections.setCurrentIndex(list(counts).index(self._section))

    def _when_empty(self, query: Query, is_any_elsewhere: bool) -> str:
        if query.clauses:
            return query.advice or (
                "Nothing here matches, but another section does." if is_any_elsewhere else "Nothing matches."
            )
        scan = self._session.scan
        if self._section == FINDINGS and scan.is_complete:
            return (
                "No open dispute or finding involves these claims. The scan is a heuristic, and misses some."
            )
        if self._section == FINDINGS:
            return "The scan is still running." if scan.is_on else "This memory has not been scanned."
        return "No current claim is about it. Select a claim and choose “Add a subject”."

    def _claim_lines(self, reading: _Reading, lines: list[list[int]]) -> Callable[[int], Line]:
        rated, graph = reading.rated, reading.rated.graph
        has_chips = rated.ratings_differ(np.array(lines, np.intp).ravel())
        troubles: dict[int, dict[str, None]] = {}
        for title, rows in reading.troubles:
            for claim in rows:
                troubles.setdefault(claim, {})[title] = None

        def line(place: int) -> Line:
            (claim,) = lines[place]
            role = reading.dossier.role(claim)
            remarks = " · ".join(filter(None, [_standing(graph, claim), *troubles.get(claim, ())]))
            text = reading.dossier.wording(claim) + (f"  ({role})" if role else "")
            aside = show_moment(graph, claim) or (
                "Relations" if graph.nodes.is_relation[claim] else "Undated"
            )
            return Line(
                text, remarks, (rated, claim) if has_chips else None, aside, bool(graph.retired[claim])
            )

        return line

    def _keys(self, places: list[int]) -> list[str]:
        assert self._reading
        return self._reading.rated.graph.keys([claim for place in places for claim in self._listed[place]])

    def _share_selection(self) -> None:
        if not self._is_syncing and self.claims.selected:
            self._state.select(self._keys(self.claims.selected))

    def _enter_list(self) -> None:
        self.claims.setFocus()
        self.claims.step(0)

    def _open(self, place: int) -> None:
        """A claim leads to its first finding, and a finding to the place where it is settled."""
        assert self._reading
        rows = self._listed[place]
        if self._section != FINDINGS:
            rows = next((trouble.rows for trouble in self._reading.troubles if rows[0] in trouble.rows), [])
        if rows:
            self._state.select(self._reading.rated.graph.keys(rows))
            self.command_wanted.emit("weigh")

    def _correct(self, command: str) -> None:
        """A split also takes the claims that are selected, here or on the canvas."""
        if found := self.dossier:
            own = set(found.graph.keys(found.claims))
            chosen = [key for key in self._state.selection if key in own]
            is_by_selection = command == "split_entity" and len(chosen) > 1 and self._section != FINDINGS
            self._state.select([found.graph.key(found.entity), *(chosen if is_by_selection else ())])
            self.command_wanted.emit(command)


def _troubles(rated: RatedGraph, found: Dossier, findings: list[Finding]) -> list[_Trouble]:
    memory = UnderReview(rated, findings=findings)
    return [_Trouble(*each) for each in findings_involving(memory, rated.graph.mask(found.claims))]


def _trouble_line(rated: RatedGraph, troubles: list[_Trouble], place: int) -> Line:
    graph, (title, (first, *others)) = rated.graph, troubles[place]
    more = f", and {len(others) - 1:,} more" if len(others) > 1 else ""
    detail = (
        f"{title}: {quoted(graph.text(others[-1]), 240)} ({_day(graph, others[-1])}){more}"
        if others
        else title
    )
    return Line(graph.text(first), detail, aside=_day(graph, first))


def _day(graph: Graph, claim: int) -> str:
    return show_moment(graph, claim) or "Undated"


def _standing(graph: Graph, claim: int) -> str:
    if graph.nodes.withheld[claim]:
        return "Forgotten, and left out of exports"
    if graph.nodes.forgotten[claim]:
        return "Forgotten"
    if (
        graph.superseded[claim]
        and (successor := graph.rows.get(graph.nodes.superseded_by[claim])) is not None
    ):
        return f"Superseded by {quoted(graph.text(successor), 200)}"
    status = graph.status(claim)
    return str(status).capitalize() if status in (Status.CONTESTED, Status.DISSOLVED) else ""


def _namesakes(found: Dossier) -> str:
    groups = namesakes(found.graph, found.entity)
    return company_in_words(found.graph, groups) if groups else ""
