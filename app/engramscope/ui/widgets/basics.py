"""Makes labels, buttons and layouts in one style. Labels are plain text, with credentials masked."""

import html
from collections.abc import Callable, Mapping
from itertools import pairwise
from typing import TypeVar

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QAction, QPainter, QPaintEvent
from PySide6.QtWidgets import (
    QBoxLayout,
    QCheckBox,
    QFormLayout,
    QFrame,
    QHBoxLayout,
    QLabel,
    QLayout,
    QPushButton,
    QScrollArea,
    QSizePolicy,
    QToolButton,
    QVBoxLayout,
    QWidget,
)

from engramscope.memory.secrets import masked

W = TypeVar("W", bound=QWidget)
Box = TypeVar("Box", bound=QBoxLayout)
Margins = int | tuple[int, int, int, int]
LayoutItem = QWidget | QLayout | None
"""In a row or a column, None stands for a stretch."""
_BY_TAB = Qt.FocusPolicy.TabFocus


def set_role(widget: QWidget, role: str) -> None:
    """Gives the widget one of the roles that resources/themes/widgets.qss styles."""
    restyle = widget.property("role") not in (None, role)
    widget.setProperty("role", role)
    if restyle:
        widget.style().unpolish(widget)
        widget.style().polish(widget)


class Label(QLabel):
    """A label that masks credentials and never guesses that text is HTML. Rich text must be masked first."""

    def __init__(self, text: str = "", role: str = "") -> None:
        super().__init__()
        self.setTextFormat(Qt.TextFormat.PlainText)
        set_role(self, role)
        self.setText(text)

    def setText(self, text: str) -> None:
        super().setText(masked(text) if self.textFormat() == Qt.TextFormat.PlainText else text)


def label(text: str = "", role: str = "") -> QLabel:
    return Label(text, role)


def paragraph(text: str = "", role: str = "", *, selectable: bool = False) -> QLabel:
    found = label(text, role)
    found.setWordWrap(True)
    # One long word must not widen the panel.
    found.setMinimumWidth(1)
    if selectable:
        found.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
    return found


def notice(role: str = "") -> QLabel:
    """Makes a paragraph that stays hidden until `say` gives it a text."""
    found = paragraph(role=role, selectable=role == "error")
    found.hide()
    return found


def say(target: QLabel, text: str | None) -> None:
    """Sets the label's text, and hides the label if the text is empty."""
    target.setText(text or "")
    target.setVisible(bool(text))


def caption(title: str) -> QLabel:
    found = label(title, "muted")
    # Without these margins, a form sets the caption higher than the middle of its field.
    found.setContentsMargins(0, 2, 0, 2)
    return found


def section(title: str) -> QLabel:
    found = label(title.upper(), "section")
    found.setContentsMargins(0, 10, 0, 0)
    return found


def linked_section(title: str, link: QWidget) -> QHBoxLayout:
    return row(label(title.upper(), "section"), None, link, margins=(0, 8, 0, 0))


def tooltip(text: str) -> str:
    """Masks, shortens and escapes a text for a tooltip, which Qt cannot be told to treat as plain text."""
    return f"<p style='white-space: pre-wrap'>{html.escape(masked(text[:2000])[:1000])}</p>"


def literal(text: str) -> str:
    """Masks and escapes a text for buttons and menus, where & marks a shortcut."""
    return masked(text).replace("&", "&&")


def button(text: str, clicked: Callable[[], object], role: str = "") -> QPushButton:
    found = QPushButton(literal(text))
    found.setAutoDefault(False)
    found.clicked.connect(lambda: clicked())
    set_role(found, role)
    if role == "link":
        found.setCursor(Qt.CursorShape.PointingHandCursor)
        # Clicking a link does not move the keyboard focus.
        found.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        found.setSizePolicy(QSizePolicy.Policy.Maximum, QSizePolicy.Policy.Fixed)
    return found


def default_button(text: str, clicked: Callable[[], object]) -> QPushButton:
    found = button(text, clicked, "primary")
    found.setDefault(True)
    return found


def named(widget: W, name: str) -> W:
    """Gives a widget the name that a screen reader announces."""
    widget.setAccessibleName(name)
    return widget


def checkbox(text: str, checked: bool = False) -> QCheckBox:
    found = QCheckBox(literal(text))
    found.setChecked(checked)
    return found


def tool(action: QAction, *, with_text: bool = False) -> QToolButton:
    found = QToolButton()
    found.setDefaultAction(action)
    found.setIconSize(QSize(18, 18))
    found.setAccessibleName(action.iconText())
    if with_text:
        found.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
    return found


def row(*items: LayoutItem, grow: LayoutItem = None, spacing: int = 6, margins: Margins = 0) -> QHBoxLayout:
    """Lays the items out side by side. The item that is given as `grow` takes the spare room."""
    return _filled(QHBoxLayout(), items, grow, spacing, margins)


def column(
    *items: LayoutItem, grow: LayoutItem = None, spacing: int = 6, margins: Margins = 0
) -> QVBoxLayout:
    return _filled(QVBoxLayout(), items, grow, spacing, margins)


def _filled(
    layout: Box, items: tuple[LayoutItem, ...], grow: LayoutItem, spacing: int, margins: Margins
) -> Box:
    layout.setSpacing(spacing)
    layout.setContentsMargins(*((margins,) * 4 if isinstance(margins, int) else margins))
    for item in items:
        if item is None:
            layout.addStretch(1)
        elif isinstance(item, QLayout):
            layout.addLayout(item, stretch=int(item is grow))
        else:
            layout.addWidget(item, stretch=int(item is grow))
    return layout


def captioned(lines: Mapping[str, QWidget | QLayout]) -> QFormLayout:
    """Lays each field out beside its title, which is also its name for a screen reader."""
    form = QFormLayout(fieldGrowthPolicy=QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
    form.setContentsMargins(0, 0, 0, 0)
    for title, field in lines.items():
        form.addRow(caption(title), named(field, title) if isinstance(field, QWidget) else field)
    return form


def framed(layout: QLayout, role: str = "") -> QFrame:
    frame = QFrame()
    frame.setLayout(layout)
    set_role(frame, role)
    return frame


def empty_state(headline: str, advice: str) -> QFrame:
    lines = [paragraph(headline, "strong"), paragraph(advice, "muted")]
    for line in lines:
        line.setAlignment(Qt.AlignmentFlag.AlignCenter)
    return framed(column(None, *lines, None, margins=20))


class Page(QScrollArea):
    """A scrolling panel whose content is rebuilt whole."""

    def __init__(self, name: str, role: str = "panel") -> None:
        super().__init__()
        self._role = role
        self.setAccessibleName(name)
        self.setWidgetResizable(True)
        self.setFrameShape(QFrame.Shape.NoFrame)

    def show_content(self, layout: QLayout, *, keep_place: bool = False) -> None:
        place, old = self.verticalScrollBar().value(), self.widget()
        if old is not None:
            if old.isAncestorOf(self.window().focusWidget()):
                self.setFocus()
            # The old content is deleted later, because one of its click handlers may still be running.
            self.takeWidget()
            old.setParent(self)
            old.deleteLater()
        content = framed(layout, self._role)
        self.setWidget(content)
        # Qt puts new widgets at the far end of the window's tab order.
        inside = [each for each in content.findChildren(QWidget) if each.window() is self.window()]
        stops = [each for each in inside if each.focusPolicy() & _BY_TAB]
        for before, after in pairwise([self, *stops]):
            QWidget.setTabOrder(before, after)
        self.verticalScrollBar().setValue(place if keep_place else 0)


class ElidedLabel(Label):
    """A one-line label that shortens its text to fit, and shows the full text as its tooltip."""

    def setText(self, text: str) -> None:
        super().setText(" ".join(masked(text[:2000])[:1000].split()))
        self.setToolTip(tooltip(text))

    def minimumSizeHint(self) -> QSize:
        return QSize(20, super().minimumSizeHint().height())

    def paintEvent(self, event: QPaintEvent) -> None:
        text = self.fontMetrics().elidedText(self.text(), Qt.TextElideMode.ElideRight, self.width() + 1)
        with QPainter(self) as painter:
            painter.drawText(self.rect(), self.alignment(), text)
