"""Floats a message over a view. Good news goes away by itself; a failure stays until it is dismissed."""

from collections.abc import Callable

from PySide6.QtCore import QEvent, QObject, QPoint, QRect, Qt, QTimer
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QBoxLayout, QFrame, QWidget

from engramscope.memory.errors import Cancelled, UserError
from engramscope.ui.theme import icon
from engramscope.ui.widgets.basics import button, literal, paragraph, row, set_role, tool

_GOOD_NEWS_MILLISECONDS = 9000
_WIDEST, _GAP = 620, 12
_REARRANGEMENTS = (QEvent.Type.Resize, QEvent.Type.Show, QEvent.Type.Hide)


class Toast(QFrame):
    def __init__(self, over: QWidget, side: QWidget) -> None:
        super().__init__(over)
        set_role(self, "toast")
        self._over, self._side = over, side
        self._obstacles: list[QWidget] = []
        self._offered: Callable[[], object] = self.hide
        self.message = paragraph(selectable=True)
        self.offer_button = button("", self._take_offer, "link")
        dismiss = QAction(icon("close"), "Dismiss", self)
        dismiss.triggered.connect(self.hide)
        close = tool(dismiss)
        for each in (close, self.offer_button):
            each.setStyleSheet("padding-top: 0; padding-bottom: 0")
        buttons = row(self.offer_button, close)
        buttons.setAlignment(Qt.AlignmentFlag.AlignRight)
        self._row = row(self.message, buttons, grow=self.message, margins=(12, 5, 5, 5))
        self.setLayout(self._row)
        self._fade = QTimer(self, singleShot=True, interval=_GOOD_NEWS_MILLISECONDS)
        self._fade.timeout.connect(self.hide)
        over.installEventFilter(self)
        self.hide()

    def keep_clear_of(self, obstacle: QWidget) -> None:
        self._obstacles.append(obstacle)
        obstacle.installEventFilter(self)

    def tell(
        self,
        text: str,
        offer: tuple[str, Callable[[], object]] | None = None,
        *,
        is_bad: bool = False,
        aside: bool = False,
    ) -> None:
        """Shows a message. With `aside`, it covers the foot of the side panel rather than the view."""
        host = self._side if aside and self._side.isVisible() and self._side.width() else self._over
        if host is not self.parentWidget():
            self.setParent(host)
        way = QBoxLayout.Direction
        self._row.setDirection(way.TopToBottom if host is self._side and offer else way.LeftToRight)
        set_role(self, "error-toast" if is_bad else "toast")
        self.message.setText(text)
        self.setAccessibleName(text)
        self.offer_button.setVisible(offer is not None)
        if offer:
            self.offer_button.setText(literal(offer[0]))
            self._offered = offer[1]
        self._fade.stop() if is_bad else self._fade.start()
        self.show()
        self._place()
        self.raise_()

    def complain(self, error: UserError) -> None:
        self.tell(str(error), is_bad=not isinstance(error, Cancelled))

    def _take_offer(self) -> None:
        self.hide()
        self._offered()

    def _place(self) -> None:
        host = self.parentWidget() or self._over
        gap = _GAP if host is self._over else 2
        offer = self.offer_button.sizeHint().width() if self.offer_button.isVisibleTo(self) else 0
        wanted = self.message.fontMetrics().horizontalAdvance(self.message.text()) + offer + 76
        width = min(wanted, _WIDEST, host.width() - 2 * gap)
        height = self.heightForWidth(width)
        place = QRect((host.width() - width) // 2, host.height() - height - gap, width, height)
        taken = [
            QRect(each.mapTo(host, QPoint()), each.size())
            for each in self._obstacles
            if each.isVisible() and host.isAncestorOf(each)
        ]
        for area in sorted(taken, key=QRect.top, reverse=True):
            if area.intersects(place):
                place.moveBottom(area.top() - _GAP)
        self.setGeometry(place)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() in _REARRANGEMENTS and self.isVisible():
            # The timer lets the layouts move everything first.
            QTimer.singleShot(0, self, self._place)
        return False
