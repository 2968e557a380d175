"""Loads and applies the light and dark themes, and loads the icons."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from string import Template

from PySide6.QtCore import QEvent, QObject, Qt, QTimer
from PySide6.QtGui import QColor, QGuiApplication, QIcon, QPainter, QPalette, QPixmap
from PySide6.QtWidgets import QApplication, QWidget

from engramscope.bundled import resource
from engramscope.memory.rating import GRADE_COLOURS

_FAINT_ICON_SIZE = 32


@dataclass(frozen=True, eq=False)
class Theme:
    """The colours of one theme. Each theme is loaded once, so caches can compare themes by identity."""

    window: str
    panel: str
    canvas: str
    border: str
    hover: str
    text: str
    muted: str
    accent: str
    on_accent: str
    selected: str
    good: str
    warning: str
    warning_ground: str
    danger: str
    danger_ground: str
    entity: str
    link: str
    provenance: str
    derivation: str
    contradiction: str


@cache
def _named(name: str) -> Theme:
    return Theme(**json.loads(resource(f"themes/{name}.json").read_text("utf-8")))


def theme() -> Theme:
    """Returns the current theme. Widgets that paint themselves call this on every paint."""
    return _named("dark" if QGuiApplication.palette().window().color().lightness() < 128 else "light")


class ThemeWatch(QObject):
    """Calls `recolour` when the theme changes, for a widget that has colours baked into an image or HTML."""

    def __init__(self, widget: QWidget, recolour: Callable[[], object]) -> None:
        super().__init__(widget)
        self._seen = theme()
        # The call is deferred because Qt is still iterating over the widgets when it sends the event.
        self._soon = QTimer(self, singleShot=True, interval=0)
        self._soon.timeout.connect(recolour)
        widget.installEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.StyleChange and self._seen is not theme():
            self._seen = theme()
            self._soon.start()
        return False


def icon(name: str) -> QIcon:
    """Loads an icon. All icons share one grey, which shows well in both themes."""
    found = QIcon(str(resource(f"icons/{name}.svg")))
    # Qt's own disabled look is paler, and so would stand out more in the dark theme.
    faint = QPixmap(_FAINT_ICON_SIZE, _FAINT_ICON_SIZE)
    faint.fill(Qt.GlobalColor.transparent)
    with QPainter(faint) as painter:
        painter.setOpacity(0.4)
        found.paint(painter, faint.rect())
    found.addPixmap(faint, QIcon.Mode.Disabled)
    return found


def apply_theme(choice: str, window: QWidget) -> None:
    """Applies the light, the dark or the system's theme.

    The style sheet is set on the window, so a widget knows its size only once it is inside the window.
    With the sheet on the application, Qt would restyle a half-built panel each time it gets a new parent.
    """
    app = QApplication.instance()
    assert isinstance(app, QApplication)
    system_is_dark = app.styleHints().colorScheme() == Qt.ColorScheme.Dark
    shade = choice if choice != "system" else "dark" if system_is_dark else "light"
    colours, template = _named(shade), Template(resource("themes/widgets.qss").read_text("utf-8"))
    sheet = template.substitute(vars(colours), shade=shade, icons=resource("icons").as_posix())
    if sheet == window.styleSheet():
        return
    if app.style().name() != "fusion":
        app.setStyle("Fusion")
    app.setPalette(_palette(colours))
    window.setStyleSheet(sheet)


def _palette(colours: Theme) -> QPalette:
    role = QPalette.ColorRole
    palette = QPalette(QColor(colours.panel), QColor(colours.window))
    for colour, roles in (
        (colours.panel, (role.Base, role.ToolTipBase)),
        (colours.hover, (role.AlternateBase,)),
        (colours.text, (role.WindowText, role.Text, role.ButtonText, role.ToolTipText)),
        (colours.entity, (role.PlaceholderText,)),
        (colours.accent, (role.Highlight, role.Link, role.Accent)),
        (colours.on_accent, (role.HighlightedText,)),
    ):
        for each in roles:
            palette.setColor(each, QColor(colour))
    for each in (role.WindowText, role.Text, role.ButtonText):
        palette.setColor(QPalette.ColorGroup.Disabled, each, QColor(colours.entity))
    return palette


def grade_colour(grade: int) -> str:
    return GRADE_COLOURS[grade - 1]


def ink_on(colour: str) -> str:
    red, green, blue = QColor(colour).redF(), QColor(colour).greenF(), QColor(colour).blueF()
    return "#14181f" if 0.299 * red + 0.587 * green + 0.114 * blue > 0.5 else "#ffffff"


def faded(colour: str, opacity: float) -> QColor:
    found = QColor(colour)
    found.setAlphaF(opacity)
    return found
