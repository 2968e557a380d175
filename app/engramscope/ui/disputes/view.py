"""A dispute's sides in columns. Every possible verdict is previewed ahead, so that one key can write it."""

from functools import partial

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtWidgets import QComboBox, QLineEdit, QWidget

from engramscope.analysis.disputes import Dispute, dispute_around
from engramscope.analysis.rated import RatedGraph
from engramscope.analysis.sides import Side, sides_of
from engramscope.analysis.suggestions import Adviser, Suggestion
from engramscope.corrections.preview import Preview
from engramscope.memory.errors import UserError
from engramscope.memory.progress import Progress
from engramscope.memory.vocabulary import LinkType
from engramscope.stores.committing import Stale
from engramscope.ui.correcting.effects_list import tally
from engramscope.ui.disputes.accepting import LOSER_CHOICES
from engramscope.ui.disputes.side_card import SideCard
from engramscope.ui.parts.basics import (
    Page,
    button,
    checkbox,
    column,
    empty_state,
    framed,
    label,
    named,
    paragraph,
    row,
    say,
)
from engramscope.ui.session import Session
from engramscope.workspace.receipts import Receipt
from engramscope.workspace.settling import verdict_requests

DEFAULT_REASON = "Weighed side by side"
MOST_SIDES = 12
ACKNOWLEDGE = None
_TYPING_MILLISECONDS = 200


class DisputeView(QWidget):
    shown = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session, self._state = session, session.state
        self._keys: tuple[str, ...] = ()
        self._dispute: Dispute | None = None
        self._previews: dict[int | None, Preview] = {}
        self._waiting: list[int | None] = []
        """A verdict that was asked for before its preview was ready."""
        self._is_writing = False
        self.cards: list[SideCard] = []
        self._page = Page("The sides", "ground")
        self.reason = named(QLineEdit(placeholderText=f"Reason: {DEFAULT_REASON}"), "Reason")
        self.loser = named(QComboBox(), "What happens to the loser")
        for value, text in LOSER_CHOICES.items():
            self.loser.addItem(text, value)
        self.withhold = checkbox("Withhold its text", session.settings.withhold)
        self.acknowledge_button = button("0   Both stand", partial(self.settle, ACKNOWLEDGE))
        self.acknowledge_button.setToolTip("Acknowledge the conflict without a winner")
        self.warning, self.problem = paragraph(role="muted"), paragraph(role="error")
        choices = row(self.reason, self.loser, self.withhold, self.acknowledge_button, spacing=8)
        self._controls = framed(
            column(choices, self.warning, self.problem, spacing=5, margins=(12, 8, 12, 8)), "bar"
        )
        self.setLayout(column(self._controls, self._page, spacing=0))
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self._typing = QTimer(self, singleShot=True, interval=_TYPING_MILLISECONDS)
        self._typing.timeout.connect(self._preview_verdicts)
        self.reason.textChanged.connect(self._edited)
        self.reason.returnPressed.connect(self.setFocus)
        self.loser.currentIndexChanged.connect(self._edited)
        self.withhold.clicked.connect(lambda checked: session.remember(withhold=checked))
        self.withhold.toggled.connect(self._edited)
        self._state.selection_changed.connect(self._follow_selection)
        self._state.graph_changed.connect(self._load)
        self.problem.hide()
        self._show_nothing()

    @property
    def can_settle(self) -> bool:
        return self.isVisible() and self._session.can_write and bool(self._dispute and self._dispute.is_open)

    def settle_for(self, place: int) -> None:
        if place < len(self.cards):
            self.settle(self.cards[place].side.row)

    def settle(self, winner: int | None) -> None:
        if self._is_writing or not self.can_settle:
            return
        if winner not in self._previews:
            self._waiting = [winner]
            self._preview_verdicts()
            return
        self._is_writing = True
        self._session.commit(self._previews[winner], self._written, self._not_written)

    def showEvent(self, event: object) -> None:
        self.withhold.setChecked(self._session.settings.withhold)
        self._keys = ()
        self._follow_selection()

    def _follow_selection(self) -> None:
        """The dispute stays while the analyst looks at one of its sides or sources."""
        graph, rows = self._state.graph, self._state.selected_rows
        disputed = (
            graph.keys(rows[graph.touching(LinkType.CONTRADICTS).degree[rows] > 0])
            if self.isVisible()
            else []
        )
        if disputed and disputed[0] not in self._keys:
            self._keys = tuple(disputed)
            self.problem.hide()
            self._load()
        elif not self._keys:
            self._show_nothing()

    def _load(self) -> None:
        self._forget_previews()
        self._dispute, rated, rows = None, self._state.rated, self._state.graph.rows_of(self._keys)
        if not self.isVisible() or not len(rows):
            return

        def work(progress: Progress) -> tuple[RatedGraph, Dispute | None, list[Side], Suggestion | None]:
            dispute = dispute_around(rated.graph, rows)
            suggestion = Adviser(rated).suggest(dispute) if dispute and dispute.is_open else None
            sides = sides_of(rated, dispute) if dispute else []
            # The suggested side leads, so that it is always among those shown and always on the key 1.
            sides.sort(
                key=lambda side: side.row != suggestion.winner if suggestion else side.outcome != "won"
            )
            return rated, dispute, sides, suggestion

        self._session.tasks.read("dispute", work, lambda found: self._show(*found))

    def _show_nothing(self) -> None:
        self.cards, self._dispute, self._keys = [], None, ()
        self._controls.hide()
        self._page.show_content(
            column(
                empty_state("No dispute is chosen", "Choose one on the left, or select a contradicted claim.")
            )
        )

    def _show(
        self, rated: RatedGraph, dispute: Dispute | None, sides: list[Side], suggestion: Suggestion | None
    ) -> None:
        if dispute is None:
            self._show_nothing()
            return
        self._dispute, self._keys = dispute, tuple(rated.graph.keys(dispute.claims))
        can_settle = dispute.is_open and self._session.can_write
        self.cards = [
            SideCard(
                rated,
                side,
                number,
                lambda key: self._state.select([key]),
                partial(self.settle, side.row) if can_settle else None,
            )
            for number, side in enumerate(sides[:MOST_SIDES], 1)
        ]
        columns = row(spacing=10)
        for card in self.cards:
            columns.addWidget(card, 1)
        title = f"{'Open' if dispute.is_open else 'Settled'} dispute with {len(sides):,} sides"
        title += f"; the {MOST_SIDES} best rated are shown" if len(sides) > MOST_SIDES else ""
        advice = []
        if suggestion:
            self.cards[0].show_as_suggested(suggestion.confidence)
            advice = [
                paragraph(f"Why 1 is suggested: {' '.join(suggestion.reasons)}", "muted", selectable=True)
            ]
            advice[0].setMaximumWidth(self._page.viewport().width() - 34)
        self._page.show_content(column(label(title, "strong"), *advice, columns, None, spacing=8, margins=12))
        self._controls.setVisible(can_settle)
        self.shown.emit()
        self._preview_verdicts()

    def _forget_previews(self) -> None:
        self._typing.stop()
        self._session.tasks.drop("verdicts")
        self._previews, self._waiting = {}, []

    def _edited(self) -> None:
        self._forget_previews()
        self._typing.start()

    def _preview_verdicts(self) -> None:
        self._typing.stop()
        if not (dispute := self._dispute) or not self.can_settle:
            return
        graph, workspace = self._state.graph, self._session.workspace
        winners: list[int | None] = [*(card.side.row for card in self.cards), ACKNOWLEDGE]
        reason = self.reason.text().strip() or DEFAULT_REASON
        payload = {"reason": reason, "loser": self.loser.currentData(), "withhold": self.withhold.isChecked()}

        def work(progress: Progress) -> dict[int | None, tuple[Preview, str]]:
            previews = workspace.preview_each(
                [verdict_requests(graph, dispute, each, **payload) for each in winners], progress
            )
            return {
                winner: (preview, tally(preview, with_links=False))
                for winner, preview in zip(winners, previews, strict=True)
            }

        self._session.tasks.read("verdicts", work, self._show_previews, self._complain)

    def _show_previews(self, previews: dict[int | None, tuple[Preview, str]]) -> None:
        self._previews = {winner: preview for winner, (preview, _) in previews.items()}
        for card in self.cards:
            card.show_consequence(*previews[card.side.row])
        leaves_text = any(preview.warning for preview in self._previews.values())
        say(
            self.warning,
            "A stock EngraMCP agent goes on recalling retracted text unless it is withheld." * leaves_text,
        )
        waiting, self._waiting = self._waiting, []
        for winner in waiting:
            self.settle(winner)

    def _written(self, receipt: Receipt) -> None:
        self._is_writing = False
        self.problem.hide()
        self.reason.clear()

    def _not_written(self, error: UserError) -> None:
        self._is_writing = False
        self._complain(error)
        if isinstance(error, Stale):
            self._session.refresh()

    def _complain(self, error: UserError) -> None:
        self._waiting = []
        say(self.problem, str(error))
