"""Shows one subject's claims by standing and in time order, with the disputes and findings about them."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QTabBar, QWidget

from engramscope.analysis.dossiers import CURRENT, RETRACTED, Dossier, dossier, show_moment
from engramscope.analysis.namesakes import company_in_words, namesakes
from engramscope.analysis.query import Query
from engramscope.analysis.rated import RatedGraph
from engramscope.memory.graph import Graph
from engramscope.memory.vocabulary import Status
from engramscope.memory.wording import listed, one_line, quoted
from engramscope.review.check import UnderReview
from engramscope.review.registry import findings_involving
from engramscope.ui.commands import Commands
from engramscope.ui.session.session import Session
from engramscope.ui.subjects.claim_list import MARGIN, ClaimList
from engramscope.ui.widgets.basics import ElidedLabel, button, column, named, paragraph, row, say, set_role
from engramscope.ui.widgets.lists import Line, ListSearch

FINDINGS, _FORGOTTEN = "Findings", "Forgotten"
_ONLY_A_PART = "Only part of the database is loaded, so there may be more claims."


class _Trouble(NamedTuple):
    """A trouble is an open dispute or a finding."""

    title: str
    rows: list[int]


@dataclass(frozen=True)
class _Reading:
    rated: RatedGraph
    dossier: Dossier
    namesakes: str
    """This warns that several subjects may go by the name. It is usually empty."""
    troubles: list[_Trouble]


class _DossierSearch(ListSearch):
    def event(self, event: QEvent) -> bool:
        """Clears the search on Esc. Once the search is empty, Esc goes to the window."""
        if isinstance(event, QKeyEvent) and event.key() == Qt.Key.Key_Escape and self.text():
            if event.type() == QEvent.Type.KeyPress:
                self.clear()
            event.accept()
            return True
        return super().event(event)


class DossierPage(QWidget):
    def __init__(self, session: Session, commands: Commands) -> None:
        super().__init__()
        self._session, self._state, self._commands = session, session.state, commands
        self._key = ""
        self._reading: _Reading | None = None
        self._listed: list[list[int]] = []
        """Each line stands for one of these lists of claims."""
        self._section, self._is_latest_first, self._is_syncing = CURRENT, True, False
        self.name, self.summary = ElidedLabel(role="headline"), paragraph(role="muted")
        self.caveat = paragraph(role="warning")
        self.forgotten = paragraph("The agent has forgotten these.", "muted")
        self.forgotten.setContentsMargins(MARGIN, 2, MARGIN, 0)
        self.claims = ClaimList("Claims")
        self.search = _DossierSearch(self.claims, "Search its claims: words, this OR that, after:2025")
        set_role(self.search, "search")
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
        session, engine = self._session, self._session.workspace.engine
        offered = [name for name in titles if session.can_write and not engine.why_not(name)]
        links = [button(titles[name], partial(self._correct, name), "link") for name in offered]
        heading = row(self.name, *links, grow=self.name, spacing=2)
        head = column(heading, self.summary, self.caveat, self.search, margins=(14, 12, 14, 0))
        tabs = row(self.sections, None, self.order_button, margins=(4, 0, 10, 0))
        self.setLayout(column(head, tabs, self.forgotten, self.claims, spacing=4))
        self.caveat.hide()
        self.forgotten.hide()
        self.setFocusProxy(self.search)

    @property
    def dossier(self) -> Dossier | None:
        return self._reading.dossier if self._reading else None

    def read(self, entity: int) -> None:
        rated, graph, findings = self._state.rated, self._state.graph, self._session.scan.findings
        self._key = graph.key(entity)

        def work(_: object) -> _Reading:
            found = dossier(graph, entity)
            groups = namesakes(graph, entity)
            involving = findings_involving(UnderReview(rated, findings=findings), graph.mask(found.claims))
            troubles = [_Trouble(*each) for each in involving]
            return _Reading(rated, found, company_in_words(graph, groups) if groups else "", troubles)

        self._session.tasks.read("dossier", work, self._show)

    def _follow_scan(self) -> None:
        if self.isVisible() and self._key in self._state.graph.rows:
            self.read(self._state.graph.rows[self._key])

    def _show(self, reading: _Reading) -> None:
        was, found, graph = self.dossier, reading.dossier, reading.rated.graph
        self._reading = reading
        aliases = [alias for alias in graph.nodes.aliases[found.entity] if alias != graph.text(found.entity)]
        self.name.setText(graph.text(found.entity))
        also = f" Also known as {one_line(listed(aliases), 160)}." if aliases else ""
        self.summary.setText(f"{found.summary}.{also}")
        say(self.caveat, _ONLY_A_PART if self._session.workspace.coverage else reading.namesakes)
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
        retracted = self._listed if self._section == RETRACTED else []
        is_all_forgotten = bool(retracted) and bool(rated.graph.nodes.forgotten[retracted].all())
        self.forgotten.setVisible(is_all_forgotten)
        if self._section == FINDINGS:
            line: Callable[[int], Line] = partial(_trouble_line, rated, troubles)
        else:
            line = self._claim_lines(self._reading, self._listed, _FORGOTTEN if is_all_forgotten else "")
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
            # A zero before the scan has ended would be falsely reassuring.
            is_unknown = title == FINDINGS and not (count or self._session.scan.is_complete)
            self.sections.setTabText(place, f"{title}  ?" if is_unknown else f"{title}  {count:,}")
            self.sections.setTabData(place, title)
        self.sections.setCurrentIndex(list(counts).index(self._section))

    def _when_empty(self, query: Query, is_any_elsewhere: bool) -> str:
        scan = self._session.scan
        if query.clauses and is_any_elsewhere:
            return query.advice or "Nothing here matches, but another section does."
        if query.clauses:
            return query.advice or "Nothing matches."
        if self._section == FINDINGS and scan.is_complete:
            return (
                "No open dispute or finding involves these claims. The scan is a heuristic, and misses some."
            )
        if self._section == FINDINGS:
            return "The scan is still running." if scan.is_on else "This memory has not been scanned."
        return "No current claim is about it. Select a claim and choose “Add a subject”."

    def _claim_lines(self, reading: _Reading, lines: list[list[int]], said: str) -> Callable[[int], Line]:
        """Returns a function that builds each line. It omits the note `said`, which heads the list."""
        rated, graph = reading.rated, reading.rated.graph
        has_chips = rated.ratings_differ(np.array(lines, np.intp).ravel())
        troubles: dict[int, dict[str, None]] = {}
        for title, rows in reading.troubles:
            for claim in rows:
                troubles.setdefault(claim, {})[title] = None

        def line(place: int) -> Line:
            (claim,) = lines[place]
            role = reading.dossier.role(claim)
            notes = [_standing(graph, claim), *troubles.get(claim, ())]
            remarks = " · ".join(note for note in notes if note and note != said)
            text = reading.dossier.wording(claim) + (f"  ({role})" if role else "")
            undated = "Relations" if graph.nodes.is_relation[claim] else "Undated"
            chip = (rated, claim) if has_chips else None
            return Line(text, remarks, chip, show_moment(graph, claim) or undated, bool(graph.retired[claim]))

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
        """Opens a finding in the side-by-side view. For a claim, it opens the claim's first finding."""
        assert self._reading
        rows = self._listed[place]
        if self._section != FINDINGS:
            rows = next((trouble.rows for trouble in self._reading.troubles if rows[0] in trouble.rows), [])
        if rows:
            self._state.select(self._reading.rated.graph.keys(rows))
            self._commands.run("weigh")

    def _correct(self, command: str) -> None:
        """Runs the command on the subject. A split also gets those of its claims that are selected."""
        if found := self.dossier:
            own = set(found.graph.keys(found.claims))
            chosen = [key for key in self._state.selection if key in own]
            is_by_selection = command == "split_entity" and len(chosen) > 1 and self._section != FINDINGS
            self._state.select([found.graph.key(found.entity), *(chosen if is_by_selection else ())])
            self._commands.run(command)


def _trouble_line(rated: RatedGraph, troubles: list[_Trouble], place: int) -> Line:
    graph, (title, (first, *others)) = rated.graph, troubles[place]
    more = f", and {len(others) - 1:,} more" if len(others) > 1 else ""
    if others:
        title += f": {quoted(graph.text(others[-1]), 240)} ({_day(graph, others[-1])}){more}"
    return Line(graph.text(first), title, aside=_day(graph, first))


def _day(graph: Graph, claim: int) -> str:
    return show_moment(graph, claim) or "Undated"


def _standing(graph: Graph, claim: int) -> str:
    if graph.nodes.withheld[claim]:
        return "Forgotten, and left out of exports"
    if graph.nodes.forgotten[claim]:
        return _FORGOTTEN
    successor = graph.rows.get(graph.nodes.superseded_by[claim])
    if graph.superseded[claim] and successor is not None:
        return f"Superseded by {quoted(graph.text(successor), 200)}"
    status = graph.status(claim)
    return str(status).capitalize() if status in (Status.CONTESTED, Status.DISSOLVED) else ""
