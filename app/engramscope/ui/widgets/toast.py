"""A sentence that floats over a view. Good news fades; a failure stays until it is dismissed."""

from collections.abc import Callable

from PySide6.QtCore import QEvent, QObject, QPoint, QRect, QTimer
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QFrame, QWidget

from engramscope.memory.errors import Cancelled, UserError
from engramscope.ui.theme import icon
from engramscope.ui.widgets.basics import button, literal, paragraph, row, set_role, tool

_GOOD_NEWS_MILLISECONDS = 9000
_WIDEST, _GAP = 620, 12
_REARRANGEMENTS = (QEvent.Type.Resize, QEvent.Type.Show, QEvent.Type.Hide)


class Toast(QFrame):
    def __init__(self, over: QWidget, foot: QWidget) -> None:
        super().__init__(over)
        set_role(self, "toast")
        self._over, self._foot = over, foot
        self._obstacles: tuple[QWidget, ...] = ()
        self._offered: Callable[[], object] = self.hide
        self.message = paragraph(selectable=True)
        self.offer_button = button("", self._take_offer, "link")
        dismiss = QAction(icon("close"), "Dismiss", self)
        dismiss.triggered.connect(self.hide)
        close = tool(dismiss)
        for each in (close, self.offer_button):
            each.setStyleSheet("padding-top: 0; padding-bottom: 0")
        self._row = row(self.message, self.offer_button, close)
        self._row.setStretch(0, 1)
        self.setLayout(self._row)
        self._fade = QTimer(self, singleShot=True, interval=_GOOD_NEWS_MILLISECONDS)
        self._fade.timeout.connect(self.hide)
        over.installEventFilter(self)
        self.hide()

    def keep_clear_of(self, *obstacles: QWidget) -> None:
        self._obstacles = obstacles
        for each in obstacles:
            each.installEventFilter(self)

    def tell(
        self,
        text: str,
        offer: tuple[str, Callable[[], object]] | None = None,
        *,
        is_bad: bool = False,
        at_foot: bool = False,
    ) -> None:
        """At the foot it lies over the status line, and leaves the whole view in sight."""
        host = self._foot.parentWidget() if at_foot else self._over
        if host is not self.parentWidget():
            self.setParent(host)
        self._row.setContentsMargins(*((12, 0, 5, 0) if at_foot else (12, 5, 5, 5)))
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
        if self.parentWidget() is not self._over:
            foot = self._foot.geometry()
            self.setGeometry(
                foot.adjusted(0, min(0, foot.height() - self.heightForWidth(foot.width())), 0, 0)
            )
            return
        offer = self.offer_button.sizeHint().width() if self.offer_button.isVisibleTo(self) else 0
        wanted = self.message.fontMetrics().horizontalAdvance(self.message.text()) + offer + 76
        width = min(wanted, _WIDEST, self._over.width() - 2 * _GAP)
        height = self.heightForWidth(width)
        place = QRect((self._over.width() - width) // 2, self._over.height() - height - _GAP, width, height)
        taken = [
            QRect(each.mapTo(self._over, QPoint()), each.size())
            for each in self._obstacles
            if each.isVisible()
        ]
        for area in sorted(taken, key=QRect.top, reverse=True):
            if area.intersects(place):
                place.moveBottom(area.top() - _GAP)
        self.setGeometry(place)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() in _REARRANGEMENTS and self.isVisible():
            # Once the layouts have moved everything.
            QTimer.singleShot(0, self, self._place)
        return False
