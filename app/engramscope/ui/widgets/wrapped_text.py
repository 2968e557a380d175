"""Wraps plain text over a few lines, and highlights what a search found in it."""

from collections.abc import Sequence
from html import escape

from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QColor, QFont, QFontMetrics, QPainter, QTextLayout, QTextOption
from PySide6.QtWidgets import QLabel

from engramscope.analysis.query import spans_of
from engramscope.memory.secrets import masked
from engramscope.memory.wording import one_line
from engramscope.ui.theme import faded, theme
from engramscope.ui.widgets.basics import paragraph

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
        shown = self._fitted(one_line(text, _LONGEST))
        if sought and shown.endswith("…") and not spans_of(shown, sought):
            text = masked(text[:_SEARCHED])
            for start, _ in spans_of(text, sought)[:1]:
                shown = self._fitted("…" + one_line(text[max(0, start - _BEFORE_A_MATCH) :], _LONGEST))
        self.text, self.marked = shown, spans_of(shown, sought)
        self._layout = _laid_out(shown, font, self._width, most_lines)
        self.height = self._layout.lineCount() * QFontMetrics(font).height()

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
        return "".join(wrapped_lines(text, self._font, self._width, self._most_lines))


def wrapped_lines(text: str, font: QFont, width: int, most_lines: int, indent: int = 0) -> list[str]:
    """Wraps a text into lines. The first is `indent` pixels shorter, and the last is elided if need be."""
    layout, units = _laid_out(text, font, width, most_lines, indent), text.encode("utf-16-le", "replace")
    lines = []
    for number in range(layout.lineCount()):
        line = layout.lineAt(number)
        start, end = 2 * line.textStart(), 2 * (line.textStart() + line.textLength())
        if number == most_lines - 1 and end < len(units):
            rest, room = units[start:].decode("utf-16-le", "replace"), int(line.width()) - 1
            lines.append(QFontMetrics(font).elidedText(rest, Qt.TextElideMode.ElideRight, room))
        else:
            lines.append(units[start:end].decode("utf-16-le", "replace"))
    return lines


def _laid_out(text: str, font: QFont, width: int, most_lines: int, indent: int = 0) -> QTextLayout:
    layout, option, height = QTextLayout(text, font), QTextOption(), QFontMetrics(font).height()
    option.setWrapMode(QTextOption.WrapMode.WrapAtWordBoundaryOrAnywhere)
    layout.setTextOption(option)
    layout.beginLayout()
    while layout.lineCount() < most_lines and (line := layout.createLine()).isValid():
        line.setLineWidth(width if line.lineNumber() else width - indent)
        line.setPosition(QPointF(0, line.lineNumber() * height))
    layout.endLayout()
    return layout


def _qt_length(text: str) -> int:
    """Returns the length in UTF-16 units, as Qt counts it. An emoji takes two."""
    return len(text.encode("utf-16-le", "replace")) // 2


def marked_paragraph(pieces: Sequence[tuple[str, bool]], role: str = "") -> QLabel:
    """Makes a label that highlights the flagged pieces. It escapes them, but the caller must mask them."""
    style = f"background: {theme().warning_ground}; color: {theme().warning}; text-decoration: underline"
    spans = (
        f"<span style='{style}'>{escape(text)}</span>" if stands_out else escape(text)
        for text, stands_out in pieces
    )
    found = paragraph(role=role, selectable=True)
    found.setAlignment(Qt.AlignmentFlag.AlignTop)
    found.setTextFormat(Qt.TextFormat.RichText)
    found.setText(f"<span style='white-space: pre-wrap'>{''.join(spans)}</span>")
    return found
