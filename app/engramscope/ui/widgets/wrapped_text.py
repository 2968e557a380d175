"""Plain text over a few lines, with what a search found marked in it."""

from collections.abc import Sequence

from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QColor, QFont, QFontMetrics, QPainter, QTextLayout, QTextOption

from engramscope.analysis.query import spans_of
from engramscope.memory.wording import one_line
from engramscope.ui.theme import faded, theme

_LONGEST = 800
_SEARCHED = 20_000
_BEFORE_A_MATCH = 24
_HIGHLIGHTER, _HIGHLIGHTER_OPACITY = "#f2b705", 0.38


class WrappedText:
    """Text that ends in an ellipsis where it does not fit, but always shows its first match."""

    def __init__(
        self, text: str, font: QFont, width: int, most_lines: int, sought: Sequence[str] = ()
    ) -> None:
        self._font, self._width, self._most_lines = font, max(1, width), most_lines
        self._metrics = QFontMetrics(font)
        shown = self._fitted(one_line(text, _LONGEST))
        if sought and shown.endswith("…") and not spans_of(shown, sought):
            for start, _ in spans_of(text[:_SEARCHED], sought)[:1]:
                shown = self._fitted("…" + one_line(text[max(0, start - _BEFORE_A_MATCH) :], _LONGEST))
        self.text, self.marked = shown, spans_of(shown, sought)
        self._layout = self._laid_out(shown)
        self.height = self._layout.lineCount() * self._metrics.height()

    def paint(self, painter: QPainter, left: float, top: float, colour: str) -> None:
        marks = []
        for start, end in self.marked:
            mark = QTextLayout.FormatRange()
            mark.start, mark.length = _qt_length(self.text[:start]), _qt_length(self.text[start:end])
            mark.format.setBackground(faded(_HIGHLIGHTER, _HIGHLIGHTER_OPACITY))
            mark.format.setForeground(QColor(theme().text))
            marks.append(mark)
        painter.setPen(QColor(colour))
        self._layout.draw(painter, QPointF(left, top), marks)

    def _fitted(self, text: str) -> str:
        layout = self._laid_out(text)
        if not text or layout.lineCount() < self._most_lines:
            return text
        units = text.encode("utf-16-le", "replace")
        cut = len(units[: 2 * layout.lineAt(self._most_lines - 1).textStart()].decode("utf-16-le", "replace"))
        return text[:cut] + self._metrics.elidedText(text[cut:], Qt.TextElideMode.ElideRight, self._width - 1)

    def _laid_out(self, text: str) -> QTextLayout:
        layout, option = QTextLayout(text, self._font), QTextOption()
        option.setWrapMode(QTextOption.WrapMode.WrapAtWordBoundaryOrAnywhere)
        layout.setTextOption(option)
        layout.beginLayout()
        while layout.lineCount() < self._most_lines and (line := layout.createLine()).isValid():
            line.setLineWidth(self._width)
            line.setPosition(QPointF(0, line.lineNumber() * self._metrics.height()))
        layout.endLayout()
        return layout


def _qt_length(text: str) -> int:
    """Qt counts in UTF-16, where an emoji is two."""
    return len(text.encode("utf-16-le", "replace")) // 2
