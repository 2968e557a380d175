"""Shows a dispute or finding side by side. Every outcome is previewed ahead, so one key can write it."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtWidgets import QGridLayout, QLineEdit, QWidget

from engramscope.analysis.sides import is_unlinked_pair
from engramscope.corrections.preview import Preview
from engramscope.memory.errors import UserError
from engramscope.memory.progress import Progress
from engramscope.memory.vocabulary import LinkType
from engramscope.review.check import Lead, UnderReview
from engramscope.review.checks.junk import Junk
from engramscope.review.outcomes import CHANGED, KEYS, SAME, SIDES_WITH_KEYS, for_side
from engramscope.review.weigher import Weigher
from engramscope.review.weighing import MOST_SIDES, Outcome, Weighing
from engramscope.ui.commands import Commands
from engramscope.ui.correcting.effects_list import tallied
from engramscope.ui.disputes.cards import NARROWEST, OutcomeButton, SideCard, checklist, reasons
from engramscope.ui.disputes.verdicts import GivenVerdict, VerdictQueue
from engramscope.ui.session.session import Session
from engramscope.ui.theme import ThemeWatch
from engramscope.ui.widgets.basics import (
    Page,
    column,
    empty_state,
    framed,
    label,
    named,
    notice,
    paragraph,
    row,
    say,
    section,
)
from engramscope.workspace.receipts import Receipt

DEFAULT_REASON = "Compared side by side"
GLANCE_MILLISECONDS = 250
"""Nobody reads the sides faster than this, so an earlier key press counts as a double tap."""
MOST_PREVIEWED_EVERY_WAY = 50
"""In a larger group of repeats, only the merge into the first claim is previewed ahead."""
_TYPING_MILLISECONDS = 200
_GAP, _MARGIN = 10, 12
_ONWARD = "Press J for the next item to review."
_TOO_SOON = "That key came before the claims could be read, so it did nothing. Press it again."


class DisputeView(QWidget):
    shown = Signal()
    settled = Signal()
    """The verdict on what is on screen has been written."""

    def __init__(self, session: Session, weigher: Weigher, commands: Commands) -> None:
        super().__init__()
        self._session, self._state, self._weigher = session, session.state, weigher
        self._engine, self._commands = session.workspace.engine, commands
        self._keys: tuple[str, ...] = ()
        self._lead: Lead = None
        self._weighing: Weighing | None = None
        self._outcomes: dict[str, Outcome] = {}
        self._is_reversed = False
        self._is_outdated = False
        """This is set while another item is on its way to replace the one on screen."""
        self._previews: dict[str, Preview] = {}
        self._verdicts = VerdictQueue(session, self)
        self.given: dict[int, GivenVerdict] = {}
        """Maps an entry's number to its verdict, for all that were written since the memory was opened."""
        self.cards: list[SideCard] = []
        self.offers: dict[str, OutcomeButton] = {}
        self._page = Page("The sides", "ground")
        self._why: QWidget | None = None
        self._across = 0
        self.reason = named(QLineEdit(placeholderText=f"Reason (Y): {DEFAULT_REASON}"), "Reason")
        self.problem = notice("error")
        self._controls = framed(row(self.reason, margins=(12, 8, 12, 8)), "bar")
        self._others = row(spacing=_GAP, margins=(12, 10, 12, 6))
        self.foot = framed(self._others, "foot")
        self.setLayout(
            column(self._controls, self.problem, self._page, self.foot, grow=self._page, spacing=0)
        )
        self.setFocusProxy(self._page)
        self._glance = QTimer(self, singleShot=True, interval=GLANCE_MILLISECONDS)
        self._typing = QTimer(self, singleShot=True, interval=_TYPING_MILLISECONDS)
        self._typing.timeout.connect(self._preview_verdicts)
        self.reason.textChanged.connect(self._edited)
        self.reason.returnPressed.connect(self.setFocus)
        self._verdicts.written.connect(self._written)
        self._verdicts.failed.connect(self._not_written)
        self._state.selection_changed.connect(self._follow_selection)
        self._state.graph_changed.connect(self._load)
        session.scan.changed.connect(self._follow_scan)
        ThemeWatch(self, self._redraw)
        self._show_nothing()

    @property
    def can_settle(self) -> bool:
        return bool(self._outcomes) and self.isVisible()

    @property
    def has_been_seen(self) -> bool:
        return not self._is_outdated and not self._glance.isActive()

    def hold_off(self) -> None:
        """Refuses verdicts for the next `GLANCE_MILLISECONDS`."""
        self._glance.start()

    @property
    def can_swap(self) -> bool:
        return self.allows(CHANGED) and len(self._keys) == 2

    def allows(self, name: str) -> bool:
        return self.can_settle and name in self._outcomes

    def take_up(self, keys: Sequence[str], lead: Lead) -> None:
        if self.isVisible() and (set(keys), lead) != (set(self._keys), self._lead):
            self._keys, self._lead = tuple(keys), lead
            self._is_outdated, self._is_reversed = True, False
            self._load()

    def swap(self) -> None:
        """Treats the other claim as the outdated one. Dates can be missing, or say when it was heard."""
        self._is_reversed = not self._is_reversed
        self._redraw()

    def settle(self, name: str) -> None:
        if not self.allows(name) or not (weighing := self._weighing):
            return
        claims, outcome = frozenset(weighing.keys), self._outcomes[name]
        if self._verdicts.holds(claims):
            self._session.told.emit("This already has a verdict, which is being written.")
        elif not self.has_been_seen:
            self._session.told.emit(_TOO_SOON)
        else:
            self.problem.hide()
            requests = outcome.requests(self._given_reason)
            self._verdicts.add(GivenVerdict(claims, outcome.wording, requests, self._previews.get(name)))

    def showEvent(self, event: object) -> None:
        self._keys = ()
        self._follow_selection()

    def resizeEvent(self, event: object) -> None:
        if self._weighing and self._across != self._cards_across(len(self.cards)):
            self._redraw()
        self._level_cards()

    def _level_cards(self) -> None:
        """Gives the texts of each row one height, so that the buttons beneath them line up."""
        for first in range(0, len(self.cards), max(1, self._across)):
            cards = self.cards[first : first + self._across]
            width = (self.width() - 2 * _MARGIN + _GAP) // self._across - _GAP
            height = max(card.text_height(width) for card in cards)
            for card in cards:
                card.text.setMinimumHeight(height)

    def _redraw(self) -> None:
        if self._weighing:
            self._lay_out_sides(self._weighing)
            self._preview_verdicts()

    def _follow_selection(self) -> None:
        """Weighs the selection. The cards stay while the analyst selects one of their sides or sources."""
        if not self.isVisible():
            return
        graph, rows, selection = self._state.graph, self._state.selected_rows, self._state.selection
        disputed = graph.keys(rows[graph.touching(LinkType.CONTRADICTS).degree[rows] > 0])
        is_a_side = len(selection) == 1 and any(card.key == selection[0] for card in self.cards)
        if self._keys and (is_a_side or set(selection) == set(self._keys)):
            self._show_reasons_once()
            return
        finding = self._session.scan.finding_of(selection)
        if not finding and len(rows) == 1:
            finding = next(iter(Junk().find(UnderReview(self._state.rated), graph.mask(rows))), None)
        if finding and not (disputed and len(selection) == 1):
            self.take_up(selection, finding)
        elif is_unlinked_pair(graph, rows):
            self.take_up(selection, None)
        elif disputed:
            self.take_up(disputed, None)
        elif not self._keys:
            self._show_nothing()
        self._show_reasons_once()

    def _follow_scan(self) -> None:
        """Asks the question of a finding that was selected before the scan found it, as on reopening."""
        state = self._state
        finding = self._session.scan.finding_of(state.selection)
        is_any_pair = is_unlinked_pair(state.graph, state.selected_rows)
        if finding and not self._lead and (is_any_pair or not set(state.selection) <= set(self._keys)):
            self.take_up(state.selection, finding)

    def _show_reasons_once(self) -> None:
        """Hides the reasons while the whole dispute is selected, since the inspector then gives them."""
        if self._why:
            self._why.setVisible(not self._is_outdated and set(self._state.selection) != set(self._keys))

    def _load(self) -> None:
        self._forget_previews()
        rated, rows, weigher = self._state.rated, self._state.graph.rows_of(self._keys), self._weigher
        lead = self._lead
        if self.isVisible() and len(rows):
            self._session.tasks.read("dispute", lambda _: weigher.weigh(rated, rows, lead), self._show)
        else:
            self._show_nothing()

    def _show_nothing(self) -> None:
        self._session.tasks.drop("dispute")
        self._forget_previews()
        self.cards, self._weighing, self._keys, self._why = [], None, (), None
        self._lead, self._outcomes = None, {}
        self._controls.hide()
        self.foot.hide()
        advice = "Press J for the next item to review, or select two claims."
        self._page.show_content(column(empty_state("Nothing is being compared", advice)))
        self.shown.emit()

    def _show(self, weighing: Weighing | None) -> None:
        if weighing is None:
            self._show_nothing()
            return
        if self._weighing and not self._is_outdated:
            # A refresh must not tick again what the analyst has left out.
            weighing = replace(weighing, left_out=self._weighing.left_out)
        is_new = self._is_outdated or not self._weighing or self._weighing.keys != weighing.keys
        self._weighing, self._keys, self._is_outdated = weighing, weighing.keys, False
        self._lay_out_sides(weighing)
        self._controls.setVisible(self.can_settle)
        self._preview_verdicts()
        if is_new:
            # The wait starts last, since a busy machine can take longer than that to build the cards.
            self.hold_off()
        self.shown.emit()

    def _cards_across(self, count: int) -> int:
        """Returns the number of cards in a row. They wrap evenly, so that none is off to the side."""
        most = max(1, (self.width() - 3 * _GAP) // (NARROWEST + _GAP))
        return math.ceil(count / math.ceil(count / most))

    def _offer_outcomes(self, weighing: Weighing) -> None:
        possible = weighing.outcomes(is_reversed=self._is_reversed) if self._session.can_write else {}
        self._outcomes = {
            name: each for name, each in possible.items() if not self._engine.why_not(each.action)
        }
        keys = KEYS | {for_side(number): str(number) for number in range(1, SIDES_WITH_KEYS + 1)}
        self.offers = {
            name: OutcomeButton(
                keys.get(name, ""),
                outcome.title,
                outcome.remark,
                partial(self.settle, name),
                is_expected=name == weighing.asked.expected,
            )
            for name, outcome in self._outcomes.items()
        }
        others = [self.offers[name] for name in KEYS if name in self.offers]
        if self.offers and (dialog := weighing.asked.dialog):
            ask = partial(self._ask_for, dialog.command)
            is_expected = not weighing.asked.expected
            others.insert(
                -1, OutcomeButton(dialog.key, dialog.title, "After a preview", ask, is_expected=is_expected)
            )
        if self.foot.isAncestorOf(self.window().focusWidget()):
            self.setFocus()
        while (old := self._others.takeAt(0)) and (widget := old.widget()):
            widget.hide()
            widget.deleteLater()
        for offer in others:
            offer.keep_lines_free(2)
            self._others.addWidget(offer, 1, Qt.AlignmentFlag.AlignTop)
        self.foot.setVisible(bool(others))

    def _ask_for(self, command: str) -> None:
        self._state.select(self._keys)
        self._commands.run(command)

    def _leave_out(self, keys: frozenset[str]) -> None:
        if self._weighing:
            self._weighing = replace(self._weighing, left_out=keys)
            self._offer_outcomes(self._weighing)
            self._preview_verdicts()

    def _lay_out_sides(self, weighing: Weighing) -> None:
        self._offer_outcomes(weighing)
        sides, suggestion = weighing.sides[:MOST_SIDES], weighing.suggestion
        across = self._across = self._cards_across(len(sides))
        self.cards = [
            SideCard(
                weighing.rated,
                side,
                lambda key: self._state.select([key]),
                self.offers.get(for_side(number)),
                is_brief=len(sides) > across or bool(weighing.outdated),
            )
            for number, side in enumerate(sides, 1)
        ]
        grid = QGridLayout()
        grid.setSpacing(_GAP)
        for place, card in enumerate(self.cards):
            grid.addWidget(card, *divmod(place, across))
            grid.setColumnStretch(place % across, 1)
        if suggestion:
            self.cards[0].show_as_suggested(suggestion.judgement)
        self._why = framed(column(*(reasons(suggestion) if suggestion else ()), spacing=3))
        explanation = weighing.reason
        if len(weighing.claims) > len(sides) and not weighing.outdated:
            explanation += f" {len(sides)} of {len(weighing.claims):,} are shown."
        heading = column(label(weighing.title, "headline"), spacing=2)
        if explanation := explanation.strip() if weighing.is_open else _ONWARD:
            heading.addWidget(paragraph(explanation, "muted"))
        content = column(heading, grid, self._why, spacing=8, margins=_MARGIN)
        if weighing.outdated:
            # The list goes last, so that a toast lies over its spare room and not over a card.
            content.insertWidget(1, section("The later claim"))
            content.addWidget(checklist(weighing, self._leave_out), 1)
        else:
            content.addStretch(1)
        self._page.show_content(content)
        self._level_cards()
        self._show_reasons_once()

    def _forget_previews(self) -> None:
        self._typing.stop()
        self._session.tasks.drop("verdicts")
        self._previews = {}

    def _edited(self) -> None:
        self._forget_previews()
        self._typing.start()

    @property
    def _given_reason(self) -> str:
        return self.reason.text().strip() or DEFAULT_REASON

    def _preview_verdicts(self) -> None:
        self._forget_previews()
        if not (weighing := self._weighing) or not self.can_settle:
            return
        reason, workspace, ahead = self._given_reason, self._session.workspace, self._outcomes
        if SAME in ahead and len(weighing.claims) > MOST_PREVIEWED_EVERY_WAY:
            ahead = {SAME: ahead[SAME]}

        def work(progress: Progress) -> dict[str, tuple[Preview, list[str]]]:
            previews = workspace.preview_each([each.requests(reason) for each in ahead.values()], progress)
            return {name: (preview, tallied(preview)) for name, preview in zip(ahead, previews, strict=True)}

        self._session.tasks.read(
            "verdicts", work, self._show_previews, lambda error: say(self.problem, str(error))
        )

    def _show_previews(self, previews: dict[str, tuple[Preview, list[str]]]) -> None:
        self._previews = {name: preview for name, (preview, _) in previews.items()}
        for name, (preview, changes) in previews.items():
            self.offers[name].show_consequence(preview, changes)

    def _written(self, verdict: GivenVerdict, receipt: Receipt) -> None:
        self.given[receipt.entry.sequence] = verdict
        if self.reason.text().strip() == receipt.entry.reason:
            self.reason.clear()
        if verdict.claims == set(self._keys):
            self._is_outdated = True
            self.settled.emit()

    def _not_written(self, error: UserError) -> None:
        """Shows the error until the next verdict, because the analyst may have moved on."""
        say(self.problem, str(error))
        if not self.isVisible():
            self._session.tasks.failed.emit(error)
