"""A dispute's sides in columns. Every possible verdict is previewed ahead, so that one key can write it."""

import math
from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QTimer, Signal
from PySide6.QtWidgets import QGridLayout, QLineEdit, QWidget

from engramscope.corrections.preview import Preview
from engramscope.corrections.requests import CorrectionRequest
from engramscope.memory.errors import UserError
from engramscope.memory.progress import Progress
from engramscope.memory.vocabulary import LinkType
from engramscope.memory.wording import quoted
from engramscope.ui.correcting.effects_list import tally
from engramscope.ui.disputes.accepting import LOSER_CHOICES
from engramscope.ui.disputes.side_card import NARROWEST, SideCard
from engramscope.ui.disputes.summary import reasons
from engramscope.ui.disputes.verdicts import GivenVerdict, VerdictQueue
from engramscope.ui.disputes.weighing import MOST_SIDES, Weigher, Weighing
from engramscope.ui.session.session import Session
from engramscope.ui.theme import ThemeWatch
from engramscope.ui.widgets.basics import (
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
from engramscope.ui.widgets.dropdown import Dropdown
from engramscope.workspace.receipts import Receipt
from engramscope.workspace.verdicts import verdict_requests

DEFAULT_REASON = "Weighed side by side"
ACKNOWLEDGE = None
GLANCE_MILLISECONDS = 250
"""Nobody has read a dispute sooner than this, so an earlier key is a double tap."""
_TYPING_MILLISECONDS = 200
_GAP = 10
_TOO_SOON = "That key came before this dispute could be read, so it did nothing. Press it again."
_STILL_RECALLED = "A stock EngraMCP agent goes on recalling retracted text unless it is withheld."


class DisputeView(QWidget):
    shown = Signal()
    settled = Signal()
    """The verdict on the dispute that is on screen has been written."""

    def __init__(self, session: Session, weigher: Weigher) -> None:
        super().__init__()
        self._session, self._state, self._weigher = session, session.state, weigher
        self._keys: tuple[str, ...] = ()
        self._weighing: Weighing | None = None
        self._is_outdated = False
        """Whether another dispute is on its way to replace the one on screen."""
        self._previews: dict[int | None, Preview] = {}
        self._verdicts = VerdictQueue(session, self)
        self.given: dict[int, GivenVerdict] = {}
        """The verdicts written since the memory was opened, by the number of their entry."""
        self.cards: list[SideCard] = []
        self._page = Page("The sides", "ground")
        self._why: QWidget | None = None
        self._across = 0
        self.reason = named(QLineEdit(placeholderText=f"Reason (Y): {DEFAULT_REASON}"), "Reason")
        self.loser = named(Dropdown(), "What happens to the loser")
        for value, text in LOSER_CHOICES.items():
            self.loser.addItem(text, value)
        self.withhold = checkbox("Withhold its text", session.settings.withhold)
        self.acknowledge_button = button("0   Both stand", partial(self.settle, ACKNOWLEDGE))
        self.acknowledge_button.setToolTip("Acknowledge the conflict without a winner")
        self.warning, self.problem = paragraph(role="muted"), paragraph(role="error")
        choices = row(self.reason, self.loser, self.withhold, self.acknowledge_button, spacing=8)
        self._controls = framed(column(choices, self.warning, spacing=5, margins=(12, 8, 12, 8)), "bar")
        self.setLayout(column(self._controls, self.problem, self._page, spacing=0))
        self.setFocusProxy(self._page)
        self._glance = QTimer(self, singleShot=True, interval=GLANCE_MILLISECONDS)
        self._typing = QTimer(self, singleShot=True, interval=_TYPING_MILLISECONDS)
        self._connect()
        self.problem.hide()
        self._show_nothing()

    def _connect(self) -> None:
        self._typing.timeout.connect(self._preview_verdicts)
        self.reason.textChanged.connect(self._edited)
        self.reason.returnPressed.connect(self.setFocus)
        self.loser.currentIndexChanged.connect(self._edited)
        self.withhold.clicked.connect(lambda checked: self._session.remember(withhold=checked))
        self.withhold.toggled.connect(self._edited)
        self._verdicts.written.connect(self._written)
        self._verdicts.failed.connect(self._not_written)
        self._state.selection_changed.connect(self._follow_selection)
        self._state.graph_changed.connect(self._load)
        ThemeWatch(self, self._redraw)

    @property
    def can_settle(self) -> bool:
        is_open = bool(self._weighing and self._weighing.dispute.is_open)
        return is_open and self.isVisible() and self._session.can_write

    @property
    def has_been_seen(self) -> bool:
        return not self._is_outdated and not self._glance.isActive()

    def hold_off(self) -> None:
        """Take no verdict for the length of a glance."""
        self._glance.start()

    def settle_for(self, place: int) -> None:
        if place < len(self.cards):
            self.settle(self.cards[place].side.row)

    def settle(self, winner: int | None) -> None:
        if not self.can_settle or not (weighing := self._weighing):
            return
        claims = frozenset(weighing.keys)
        if self._verdicts.holds(claims):
            self._session.told.emit("This dispute already has a verdict, which is being written.")
        elif not self.has_been_seen:
            self._session.told.emit(_TOO_SOON)
        else:
            self.problem.hide()
            requests, preview = self._requests(weighing)(winner), self._previews.get(winner)
            self._verdicts.add(GivenVerdict(claims, _wording(weighing, winner), requests, preview))

    def showEvent(self, event: object) -> None:
        self.withhold.setChecked(self._session.settings.withhold)
        self._keys = ()
        self._follow_selection()

    def resizeEvent(self, event: object) -> None:
        if self._weighing and self._across != self._cards_across(len(self.cards)):
            self._redraw()

    def _redraw(self) -> None:
        if self._weighing:
            self._lay_out_sides(self._weighing)
            self._preview_verdicts()

    def _follow_selection(self) -> None:
        """The dispute stays while the analyst looks at one of its sides or sources."""
        if not self.isVisible():
            return
        graph, rows = self._state.graph, self._state.selected_rows
        disputed = graph.keys(rows[graph.touching(LinkType.CONTRADICTS).degree[rows] > 0])
        is_a_side = len(disputed) == 1 and disputed[0] in self._keys
        if disputed and not is_a_side and set(disputed) != set(self._keys):
            self._keys, self._is_outdated = tuple(disputed), True
            self._load()
        elif not self._keys:
            self._show_nothing()
        self._show_reasons_once()

    def _show_reasons_once(self) -> None:
        """While the whole dispute is selected, the inspector gives them."""
        if self._why:
            self._why.setVisible(not self._is_outdated and set(self._state.selection) != set(self._keys))

    def _load(self) -> None:
        self._forget_previews()
        rated, rows, weigher = self._state.rated, self._state.graph.rows_of(self._keys), self._weigher
        if self.isVisible() and len(rows):
            self._session.tasks.read("dispute", lambda _: weigher.weigh(rated, rows), self._show)
        else:
            self._show_nothing()

    def _show_nothing(self) -> None:
        self._session.tasks.drop("dispute")
        self._forget_previews()
        self.cards, self._weighing, self._keys, self._why = [], None, (), None
        self._controls.hide()
        advice = "Press J for the next one on the list, or select a contradicted claim."
        self._page.show_content(column(empty_state("No dispute is chosen", advice)))
        self.shown.emit()

    def _show(self, weighing: Weighing | None) -> None:
        if weighing is None:
            self._show_nothing()
            return
        if self._is_outdated or not self._weighing or self._weighing.keys != weighing.keys:
            self.hold_off()
        self._weighing, self._keys, self._is_outdated = weighing, weighing.keys, False
        self._lay_out_sides(weighing)
        self.acknowledge_button.setText(f"0   {'Both' if len(weighing.sides) == 2 else 'All'} stand")
        self._controls.setVisible(self.can_settle)
        self._preview_verdicts()
        self.shown.emit()

    def _cards_across(self, count: int) -> int:
        """Sides wrap into even rows, because one that is scrolled out of sight cannot be weighed."""
        most = max(1, (self.width() - 3 * _GAP) // (NARROWEST + _GAP))
        return math.ceil(count / math.ceil(count / most))

    def _lay_out_sides(self, weighing: Weighing) -> None:
        sides, suggestion = weighing.sides[:MOST_SIDES], weighing.suggestion
        across = self._across = self._cards_across(len(sides))
        self.cards = [
            SideCard(
                weighing.rated,
                side,
                number,
                lambda key: self._state.select([key]),
                partial(self.settle, side.row) if self.can_settle else None,
                is_brief=len(sides) > across,
            )
            for number, side in enumerate(sides, 1)
        ]
        grid = QGridLayout()
        grid.setSpacing(_GAP)
        for place, card in enumerate(self.cards):
            grid.addWidget(card, *divmod(place, across))
            grid.setColumnStretch(place % across, 1)
        if suggestion:
            self.cards[0].show_as_suggested(suggestion.confidence)
        self._why = framed(column(*(reasons(suggestion) if suggestion else ()), spacing=3))
        rest = f"; the {MOST_SIDES} best rated are shown" * (len(weighing.sides) > MOST_SIDES)
        title = label(weighing.title + rest, "strong")
        self._page.show_content(column(title, grid, self._why, None, spacing=8, margins=12))
        self._show_reasons_once()

    def _forget_previews(self) -> None:
        self._typing.stop()
        self._session.tasks.drop("verdicts")
        self._previews = {}

    def _edited(self) -> None:
        self._forget_previews()
        self._typing.start()

    def _requests(self, weighing: Weighing) -> Callable[[int | None], list[CorrectionRequest]]:
        return partial(
            verdict_requests,
            weighing.rated.graph,
            weighing.dispute,
            reason=self.reason.text().strip() or DEFAULT_REASON,
            loser=self.loser.currentData(),
            withhold=self.withhold.isChecked(),
        )

    def _preview_verdicts(self) -> None:
        self._forget_previews()
        if not (weighing := self._weighing) or not self.can_settle:
            return
        requests, workspace = self._requests(weighing), self._session.workspace
        winners: list[int | None] = [*(card.side.row for card in self.cards), ACKNOWLEDGE]

        def work(progress: Progress) -> dict[int | None, tuple[Preview, str]]:
            previews = workspace.preview_each([requests(winner) for winner in winners], progress)
            return {
                winner: (preview, tally(preview, with_links=False))
                for winner, preview in zip(winners, previews, strict=True)
            }

        self._session.tasks.read(
            "verdicts", work, self._show_previews, lambda error: say(self.problem, str(error))
        )

    def _show_previews(self, previews: dict[int | None, tuple[Preview, str]]) -> None:
        self._previews = {winner: preview for winner, (preview, _) in previews.items()}
        for card in self.cards:
            card.show_consequence(*previews[card.side.row])
        say(self.warning, _STILL_RECALLED * any(preview.warning for preview in self._previews.values()))

    def _written(self, verdict: GivenVerdict, receipt: Receipt) -> None:
        self.given[receipt.entry.sequence] = verdict
        if self.reason.text().strip() == receipt.entry.reason:
            self.reason.clear()
        if verdict.claims == set(self._keys):
            self._is_outdated = True
            self.settled.emit()

    def _not_written(self, verdict: GivenVerdict, error: UserError) -> None:
        """It stays until the next verdict, because the analyst may have moved on."""
        say(self.problem, f"Not written: {verdict.wording} {error}")
        if not self.isVisible():
            self._session.tasks.failed.emit(UserError(self.problem.text()))


def _wording(weighing: Weighing, winner: int | None) -> str:
    text = quoted(weighing.rated.graph.text(weighing.sides[0].row if winner is None else winner))
    return f"{text} and its rivals all stand." if winner is None else f"{text} is right."
