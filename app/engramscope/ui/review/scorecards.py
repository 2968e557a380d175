"""How each agent and source has fared in verdicts, and the letter that this suggests."""

import numpy as np
from PySide6.QtWidgets import QWidget

from engramscope.analysis.rated import RatedGraph
from engramscope.analysis.track_records import FEWEST_FOR_A_LETTER, Scorecard, TrackRecords, judged_claims
from engramscope.memory.wording import counted
from engramscope.ui.correcting.corrector import Corrector
from engramscope.ui.correcting.status_proposals import rate_source
from engramscope.ui.session.session import Session
from engramscope.ui.shell.workbench import Pane, Workbench
from engramscope.ui.widgets.basics import button, column, framed, paragraph, row
from engramscope.ui.widgets.lists import Line, LineList


class ScorecardPanel(QWidget):
    def __init__(self, session: Session, corrector: Corrector) -> None:
        super().__init__()
        self._session, self._corrector = session, corrector
        self._rated = session.state.rated
        self._cards: list[Scorecard] = []
        self.list = LineList("Scorecards")
        self.list.moved_to.connect(self._visit)
        self.list.entered_row.connect(self._rate)
        self.rate_button = button("Rate…", self._rate)
        about = (
            f"A letter is proposed after {FEWEST_FOR_A_LETTER} verdicts. It only applies once you accept it."
        )
        foot = framed(column(paragraph(about, "muted"), row(self.rate_button, None), margins=10), "ground")
        self.setLayout(column(self.list, foot, spacing=0, margins=(0, 4, 0, 0)))
        self.setFocusProxy(self.list)
        session.state.graph_changed.connect(self._count)

    def showEvent(self, event: object) -> None:
        self._count()

    @property
    def _chosen(self) -> Scorecard | None:
        return None if self.list.current is None else self._cards[self.list.current]

    def _count(self) -> None:
        rated = self._session.state.rated
        if self.isVisible():
            self._session.tasks.read(
                "scorecards",
                lambda _: TrackRecords(rated).scorecards(),
                lambda cards: self._show(rated, cards),
            )

    def _show(self, rated: RatedGraph, cards: list[Scorecard]) -> None:
        was = self._chosen
        self._rated, self._cards = rated, cards

        def line(place: int) -> Line:
            card = cards[place]
            proposed = f"proposed: {letter}" if (letter := card.record.proposed_letter) else ""
            detail = " · ".join(filter(None, [str(card.record), proposed]))
            if card.witness.kind == "agent":
                return Line(card.name, detail, aside="agent")
            return Line(card.name, detail, (rated, card.sources[0]))

        current = next(
            (place for place, card in enumerate(cards) if was and card.witness == was.witness), None
        )
        self.list.fill(
            len(cards),
            line,
            "No verdicts yet. Settle a few disputes, and each source's record shows here.",
            current,
        )
        self._describe()

    def _describe(self) -> None:
        card = self._chosen
        letter = card and card.record.proposed_letter
        self.rate_button.setEnabled(card is not None and self._session.can_write)
        self.rate_button.setText(
            f"Rate {counted(len(card.sources), 'source')} {letter}…" if card and letter else "Rate…"
        )

    def _visit(self) -> None:
        self._describe()
        if card := self._chosen:
            self._session.state.select(self._rated.graph.keys(card.sources), reveal=True)

    def _rate(self) -> None:
        if (card := self._chosen) and self._session.can_write:
            rows = np.array(card.sources)
            self._corrector.open(rate_source(self._rated, rows, card.record.proposed_letter))


def install_scorecards(bench: Workbench) -> None:
    panel = ScorecardPanel(bench.session, bench.part(Corrector))
    state = bench.session.state
    bench.add_list(
        Pane("scorecards", "Scorecards", panel, "Ctrl+2", has_use=lambda: judged_claims(state.graph))
    )
    bench.offer_context_menu(panel.list)
