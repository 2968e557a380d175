"""The frame around one open memory. It knows no panel: features fill its slots and add its commands."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from enum import Enum, auto
from functools import partial
from typing import Any, TypeVar, cast

from PySide6.QtCore import QPoint, Qt, Signal
from PySide6.QtGui import QFocusEvent, QKeyEvent
from PySide6.QtWidgets import QAbstractScrollArea, QFrame, QMenu, QSplitter, QTabWidget, QWidget

from engramscope.corrections.actions import ACTIONS
from engramscope.memory.errors import UserError
from engramscope.profile.settings import Panes, editing_settings, load_settings
from engramscope.ui.commands import INTERNAL, Command, Commands, shortcut_text
from engramscope.ui.session.session import Session
from engramscope.ui.shell.palette import Palette, PaletteItem
from engramscope.ui.widgets.basics import column
from engramscope.ui.widgets.toast import Toast
from engramscope.workspace.opening import Opened

Feature = Callable[["Workbench"], None]
T = TypeVar("T")


class Slot(Enum):
    """A place around the tabs. Its widgets appear in the order in which they were put there."""

    TOP = auto()
    UNDER_TOP = auto()
    UNDER_VIEWS = auto()
    RIGHT = auto()
    BOTTOM = auto()


@dataclass(frozen=True)
class Pane:
    """A tab among the views or the lists. The command that switches to it has the same id."""

    id: str
    title: str
    widget: QWidget
    shortcut: str
    command_title: str = ""
    take_keys: Callable[[], object] | None = None
    """If given, this is called when the pane is switched to, instead of giving the widget the focus."""
    needs_selection: bool = False
    """Set this if the pane is empty without a selection, so that a memory does not open on it."""
    leads_views: bool = False
    """Set this if moving through the pane switches views. The new view then does not take the focus."""
    has_use: Callable[[], object] = lambda: True
    """This tells whether the pane is of use for the open memory. If not, its tab shows only while current."""


class Workbench(QWidget):
    started = Signal()
    closing = Signal()
    digit_repeated = Signal()
    """A digit's key is being held down."""
    login_wanted = Signal()
    tenant_chosen = Signal(object)
    """The analyst chose the tenant with this name. None stands for all tenants."""

    def __init__(
        self,
        opened: Opened,
        window_commands: Commands,
        features: Iterable[Feature],
        command_order: Sequence[str],
        parent: QWidget,
    ) -> None:
        super().__init__(parent)
        self.opened, self._window_commands = opened, window_commands
        self.session = Session(opened, self)
        self.commands = Commands(self)
        self.views, self.lists = _tabs("Views"), _tabs("Lists")
        self.toast = Toast(self.views, self.lists)
        self.palette_sources: list[Callable[[], Iterable[PaletteItem]]] = []
        """Each function returns items that change over time, which the palette lists after the commands."""
        self.holds_back: Callable[[Callable[[], object]], bool] = lambda then: False
        """A feature sets this hook to ask before closing. It returns True, and calls `then` on consent."""
        self._panes: dict[QWidget, Pane] = {}
        self._slots: dict[Slot, list[QWidget]] = {slot: [] for slot in Slot}
        self._optional: dict[str, QWidget] = {}
        self._parts: dict[type, Any] = {}
        self._splitter = QSplitter(self, handleWidth=1)
        title, keys = "Commands and shortcuts", "Ctrl+K; ?; F1"
        self.commands.add(Command("palette", title, "Help", self._open_palette, keys, icon="commands"))
        for install in features:
            install(self)
        self.commands.arrange(command_order)
        # On a click, Qt focuses the nearest enclosing widget that accepts the focus. See `focusInEvent`.
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self._lay_out()
        self._connect()

    def add_view(self, pane: Pane) -> None:
        self._add_pane(self.views, pane, "Go/views")

    def add_list(self, pane: Pane) -> None:
        self._add_pane(self.lists, pane, "Go/panels")

    def put(self, slot: Slot, widget: QWidget) -> None:
        self._slots[slot].append(widget)
        self.share(widget)

    def make_optional(self, name: str, widget: QWidget, shortcut: str, icon: str) -> None:
        """Adds a command that shows and hides the widget. The choice is kept in the settings."""

        def toggle() -> None:
            widget.setVisible(widget.isHidden())
            (widget if widget.isVisible() and widget.focusProxy() else self.views.currentWidget()).setFocus()

        def is_shown() -> bool:
            return not widget.isHidden()

        self._optional[name] = widget
        self.commands.add(
            Command(name, name.title(), "View/widgets", toggle, shortcut, icon=icon, checked=is_shown)
        )

    def share(self, part: object) -> None:
        """Lets later features find `part` by its class. Widgets in panes and slots are shared already."""
        self._parts[type(part)] = part

    def part(self, kind: type[T]) -> T:
        return cast(T, self._parts[kind])

    def begin(self) -> None:
        saved = load_settings().panes
        self._splitter.setSizes(saved.widths)
        for tabs, title in ((self.views, saved.view), (self.lists, saved.list_tab)):
            titles = [tabs.tabText(place) for place in range(tabs.count())]
            tabs.setCurrentIndex(titles.index(title) if title in titles else 0)
        self.session.start()
        self.started.emit()
        if self.current_view.needs_selection and not self.session.state.selection:
            self.views.setCurrentIndex(0)
        self.commands.refresh()
        self._show_useful_tabs()
        self.focus_view()
        if self.opened.remark:
            self.toast.tell(self.opened.remark, aside=True)

    def close_down(self) -> None:
        view, list_tab = (tabs.tabText(tabs.currentIndex()) for tabs in (self.views, self.lists))
        shown = [name for name, widget in self._optional.items() if not widget.isHidden()]
        with suppress(UserError), editing_settings() as settings:
            settings.panes = Panes(widths=self._splitter.sizes(), view=view, list_tab=list_tab, shown=shown)
        self.closing.emit()
        self.session.stop()

    @property
    def current_view(self) -> Pane:
        return self._panes[self.views.currentWidget()]

    @property
    def keys_move_the_selection(self) -> bool:
        leaders = (widget for widget, pane in self._panes.items() if pane.leads_views)
        return any(widget.hasFocus() for widget in (self.views.currentWidget(), *leaders))

    def focus_view(self) -> None:
        self.views.currentWidget().setFocus()

    def turn_to(self, widget: QWidget) -> None:
        (self.views if self.views.indexOf(widget) >= 0 else self.lists).setCurrentWidget(widget)
        (self._panes[widget].take_keys or widget.setFocus)()

    def offer_context_menu(self, *widgets: QWidget) -> None:
        for widget in widgets:
            widget.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
            area = widget.viewport() if isinstance(widget, QAbstractScrollArea) else widget
            widget.customContextMenuRequested.connect(
                lambda at, area=area: self.show_context_menu(area.mapToGlobal(at))
            )

    def show_context_menu(self, point: QPoint) -> None:
        menu = QMenu(self)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        for name in ("Correct", "View/show"):
            self.commands.fill(menu, name, only_enabled=True)
        menu.addSeparator()
        is_selected = self.session.state.selection
        names = ("provenance", "copy_ids", "export") if is_selected else ("fit", "save_picture")
        menu.addActions([self.commands[name] for name in names])
        menu.popup(point)

    def focusInEvent(self, event: QFocusEvent) -> None:
        """Passes the focus to the view, so that a click on a bar or a button also ends one-key grading."""
        self.focus_view()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Explains why a shortcut did nothing. A shortcut arrives here only if its command is disabled."""
        command = self.commands.on_keys(event)
        if command and not self.commands[command.id].isEnabled() and not event.isAutoRepeat():
            self.toast.tell(self._why_not(command))
        super().keyPressEvent(event)

    def _why_not(self, command: Command) -> str:
        session, title = self.session, f"“{command.title.rstrip('…')}”"
        is_verdict, is_correction = command.shortcut.isdigit(), command.id in ACTIONS
        if not session.can_write and (is_verdict or is_correction or command.id in ("undo", "redo")):
            return f"{title} cannot be done, since {session.why_not_writable}."
        if is_verdict:
            return f"{title} does not answer anything on screen. J goes to the next item to review."
        if is_correction and (refusal := session.workspace.engine.why_not(command.id)):
            return refusal
        if not (is_correction or command.shortcut.isalpha()):
            return f"There is nothing for {title} to do."
        if session.state.selection:
            return f"{title} does not apply to what is selected."
        return f"{title} needs a selection."

    def keyReleaseEvent(self, event: QKeyEvent) -> None:
        # X11 sometimes reports a repeat as a fresh press, so ignoring repeated presses is not enough.
        if event.isAutoRepeat() and event.text().isdigit():
            self.digit_repeated.emit()
        super().keyReleaseEvent(event)

    def _add_pane(self, tabs: QTabWidget, pane: Pane, menu: str) -> None:
        self._panes[pane.widget] = pane
        self.share(pane.widget)
        tabs.addTab(pane.widget, pane.title)
        turn = partial(self.turn_to, pane.widget)
        self.commands.add(Command(pane.id, pane.command_title or pane.title, menu, turn, pane.shortcut))

    def _show_useful_tabs(self) -> None:
        for tabs in (self.views, self.lists):
            for place in range(tabs.count()):
                pane = self._panes[cast(QWidget, tabs.widget(place))]
                has_use = pane.has_use() and (self.session.state.selection or not pane.needs_selection)
                is_shown = bool(has_use) or place == tabs.currentIndex()
                # Setting a tab's visibility to its current value makes Qt forget a pending layout of the bar.
                if is_shown != tabs.isTabVisible(place):
                    tabs.tabBar().setTabVisible(place, is_shown)
                    tabs.tabBar().updateGeometry()

    def _open_palette(self) -> None:
        entries = [
            PaletteItem(command.title, shortcut_text(action), action.trigger if action.isEnabled() else None)
            for command, action in (*self.commands, *self._window_commands)
            if command.menu != INTERNAL
        ]
        Palette([*entries, *(entry for source in self.palette_sources for entry in source())], self).open()

    def _give_keys_to_tab(self, tabs: QTabWidget, place: int) -> None:
        if widget := tabs.widget(place):
            self.turn_to(widget)

    def _follow_tab(self, tabs: QTabWidget, place: int) -> None:
        """Focuses the newly shown pane, unless the focus is in the tab bar or a pane that `leads_views`."""
        focus = self.window().focusWidget()
        is_led = any(pane.leads_views and pane.widget.isAncestorOf(focus) for pane in self._panes.values())
        if not (tabs.tabBar().hasFocus() or is_led):
            self._give_keys_to_tab(tabs, place)

    def _lay_out(self) -> None:
        slots = self._slots
        self.addActions([action for _, action in self.commands])
        # Tab order follows the order of parenting, so this puts the toast after the views.
        self.toast.setParent(self)
        self.toast.setParent(self.views)
        middle = column(self.views, *slots[Slot.UNDER_VIEWS], grow=self.views, spacing=0)
        # Containers get their parent while they are empty, since Qt would restyle everything in them.
        self._splitter.addWidget(self.lists)
        QFrame(self._splitter).setLayout(middle)
        for widget in slots[Slot.RIGHT]:
            self._splitter.addWidget(widget)
        for widget in slots[Slot.BOTTOM]:
            widget.setParent(self)
        self._splitter.setStretchFactor(1, 1)
        above = *slots[Slot.TOP], *slots[Slot.UNDER_TOP]
        self.setLayout(column(*above, self._splitter, *slots[Slot.BOTTOM], grow=self._splitter, spacing=0))
        # If this waited until the window is shown, the graph would be drawn and labelled at two sizes.
        shown = load_settings().panes.shown
        for name, widget in self._optional.items():
            widget.setVisible(name in shown)

    def _connect(self) -> None:
        session = self.session
        for signal in (
            session.state.selection_changed,
            session.state.shown_changed,
            session.journal_changed,
            session.scan.changed,
            self.views.currentChanged,
        ):
            signal.connect(self.commands.refresh)
            signal.connect(self._show_useful_tabs)
        self.lists.currentChanged.connect(self._show_useful_tabs)
        for tabs in (self.views, self.lists):
            tabs.tabBarClicked.connect(partial(self._give_keys_to_tab, tabs))
            tabs.currentChanged.connect(partial(self._follow_tab, tabs))
        session.tasks.failed.connect(self.toast.complain)
        session.told.connect(self.toast.tell)


def _tabs(name: str) -> QTabWidget:
    tabs = QTabWidget()
    tabs.tabBar().setAccessibleName(name)
    return tabs
