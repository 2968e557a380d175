"""Lists the origins under "Who says it", and lets the analyst grade each with one key or click."""

import numpy as np
from PySide6.QtCore import QEvent, QPoint, QRect, QRectF, Qt
from PySide6.QtGui import QColor, QKeyEvent, QMouseEvent, QPainter
from PySide6.QtWidgets import QStyleOptionViewItem

from engramscope.analysis.origins import Origin
from engramscope.analysis.rated import RatedGraph
from engramscope.analysis.track_records import TrackRecord, judged_claims
from engramscope.corrections.requests import CorrectionRequest
from engramscope.memory.rating import LETTERS, RELIABILITY_WORDS, letter_of
from engramscope.ui.disputes.verdicts import GivenVerdict, VerdictQueue
from engramscope.ui.session.session import Session
from engramscope.ui.theme import grade_colour, theme
from engramscope.ui.widgets.lists import Index, Line, LineList, LinePainter
from engramscope.ui.widgets.marks import paint_grade

REASON = "Rated from the list of origins"
MOST_IN_SIGHT = 5
_CELL_WIDTH, _CELL_HEIGHT, _CELL_STEP = 18, 17, 21


class OriginList(LineList):
    def __init__(self, session: Session) -> None:
        super().__init__("Origins")
        self._session, self._rated = session, session.state.rated
        self.origins: list[Origin] = []
        self._grades = VerdictQueue(session, self)
        self._grades.failed.connect(session.tasks.failed)
        self.row_height += 4
        self.verticalHeader().setDefaultSectionSize(self.row_height)
        self.setItemDelegate(_OriginPainter(self))
        self.entered_row.connect(self._show_its_claims)
        self.show_origins(self._rated, [], "Counting…")

    def show_origins(self, rated: RatedGraph, origins: list[Origin], when_empty: str) -> None:
        was = None if self.current is None else self.origins[self.current].key
        self._rated, self.origins, self._judged = rated, origins, judged_claims(rated.graph)
        self.setFixedHeight(self.row_height * max(1, min(len(origins), MOST_IN_SIGHT)))
        current = next((place for place, origin in enumerate(origins) if origin.key == was), None)
        self.fill(len(origins), self._line, when_empty, current)

    def begin(self) -> None:
        """Takes the focus, and moves to the first origin that has no grade."""
        self.setFocus()
        self.set_current(next((n for n, origin in enumerate(self.origins) if not origin.reliability), 0))

    def letters_of_sources(self, place: int) -> list[str]:
        """Returns the letters of the origin's sources, best first, or none if all are F (unjudged)."""
        grades = np.unique(self._rated.ratings.letter[self.origins[place].sources])
        letters = [letter_of(grade) for grade in grades.tolist() if grade]
        return [] if letters == ["F"] else letters

    def letter_boxes(self, row: QRect) -> dict[str, QRect]:
        left, top = row.right() - 8 - _CELL_STEP * len(LETTERS), row.bottom() - _CELL_HEIGHT - 4
        return {
            letter: QRect(left + place * _CELL_STEP, top, _CELL_WIDTH, _CELL_HEIGHT)
            for place, letter in enumerate(LETTERS)
        }

    def _line(self, place: int) -> Line:
        origin = self.origins[place]
        grade = origin.reliability
        # The words for F would run into the letters.
        words = RELIABILITY_WORDS[LETTERS.index(grade)].removeprefix("reliability ") if grade else ""
        letters = self.letters_of_sources(place)
        span = " to ".join(dict.fromkeys(letters[:1] + letters[-1:]))
        ungraded = f"sources rated {span}" if span else f"{origin.kind} · not rated"
        return Line(origin.name, words or self._record(origin) or ungraded, aside=f"{len(origin.claims):,}")

    def _record(self, origin: Origin) -> str:
        """Says how the origin's claims have fared in disputes, and which letter that suggests."""
        judged = origin.claims[np.isin(origin.claims, list(self._judged))]
        outcomes = [self._judged[claim] for claim in judged.tolist()]
        record = TrackRecord(outcomes.count(True), outcomes.count(False))
        suggested = f", so {letter}?" if (letter := record.proposed_letter) else ""
        return f"{record}{suggested}" if outcomes else ""

    def _grade(self, place: int, letter: str) -> None:
        origin = self.origins[place]
        if not self._session.can_write:
            self._session.told.emit(f"Nothing can be rated, since {self._session.why_not_writable}.")
        elif letter != origin.reliability or self._grades.holds(frozenset([origin.key])):
            request = CorrectionRequest(
                target_id=origin.key, action="rate_origin", payload={"reliability": letter, "reason": REASON}
            )
            wording = f"{origin.name} is rated {letter}."
            self._grades.add(GivenVerdict(frozenset([origin.key]), wording, [request], None))

    def _show_its_claims(self, place: int) -> None:
        origin, state = self.origins[place], self._session.state
        keys = self._rated.graph.keys(np.concatenate([origin.sources, origin.claims]))
        state.set_view(state.filters, frozenset(keys), state.hidden)

    def _letter_pressed(self, event: QKeyEvent) -> str | None:
        letter, is_plain = event.text().upper(), event.modifiers() == Qt.KeyboardModifier.NoModifier
        return letter if letter in set(LETTERS) and is_plain and self.current is not None else None

    def event(self, event: QEvent) -> bool:
        # These letters are also the window's shortcuts, which must not fire here.
        is_offer = event.type() == QEvent.Type.ShortcutOverride
        if is_offer and isinstance(event, QKeyEvent) and self._letter_pressed(event):
            event.accept()
            return True
        return super().event(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        letter = self._letter_pressed(event)
        if letter is None or self.current is None:
            super().keyPressEvent(event)
        elif not event.isAutoRepeat():
            self._grade(self.current, letter)
            self.step(1)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        super().mousePressEvent(event)
        point = event.position().toPoint()
        if event.button() == Qt.MouseButton.LeftButton and (letter := self._letter_at(point)):
            self._grade(self.indexAt(point).row(), letter)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if not self._letter_at(event.position().toPoint()):
            super().mouseDoubleClickEvent(event)

    def _letter_at(self, point: QPoint) -> str | None:
        boxes = self.letter_boxes(self.visualRect(self.indexAt(point)))
        return next((letter for letter, box in boxes.items() if box.contains(point)), None)


class _OriginPainter(LinePainter):
    """Paints the six letters. It fills the origin's grade or, with none, underlines those of its sources."""

    def __init__(self, view: OriginList) -> None:
        super().__init__(view)
        self._list = view

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        super().paint(painter, option, index)
        given, colours = self._list.origins[index.row()].reliability, theme()
        underlined = [] if given else self._list.letters_of_sources(index.row())
        painter.save()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        font = painter.font()
        font.setPixelSize(11)
        painter.setFont(font)
        for grade, (letter, box) in enumerate(self._list.letter_boxes(option.rect).items(), 1):
            if letter == given:
                # A chip has room for a letter and a digit, so the letter fills the left half of this box.
                paint_grade(painter, QRectF(box.x(), box.y(), 2 * box.width(), box.height()), letter)
                continue
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(QColor(colours.hover))
            painter.drawRoundedRect(box, 3, 3)
            if letter in underlined:
                painter.setBrush(QColor(grade_colour(grade)))
                painter.drawRoundedRect(QRectF(box).adjusted(0, box.height() - 2.5, 0, 0), 1, 1)
            painter.setPen(QColor(colours.text if letter in underlined else colours.muted))
            painter.drawText(box, Qt.AlignmentFlag.AlignCenter, letter)
        painter.restore()
