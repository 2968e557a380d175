"""Keeps every command in one table, which feeds the menus, buttons, shortcuts and palette."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtGui import QAction, QKeyEvent, QKeySequence, QTextDocument
from PySide6.QtWidgets import (
    QAbstractSpinBox,
    QApplication,
    QComboBox,
    QLineEdit,
    QMenu,
    QPlainTextEdit,
    QPushButton,
    QTextEdit,
    QWidget,
)

from engramscope.ui.theme import icon
from engramscope.ui.widgets.basics import button, tooltip

KEYS_ONLY = "(keys)"
"""A command whose `menu` is KEYS_ONLY is offered only by its shortcut and in the palette."""
INTERNAL = "(internal)"
"""A command whose `menu` is INTERNAL is not offered to the analyst. Only panels run it."""
SUBMENUS = {
    "Demo": "demo reset_demo",
    "Export": "export report export_table save_picture",
    "Advanced": "refresh publish search_index File/copy",
    "Search and select": "Edit/select",
    "Many at once": "accept_suggestions merge_repeats enforce repair forget_earlier",
    "Models": "add_from_document model_scan Edit/settings",
    "Verdict": "Correct/verdict",
    "Subject": "Correct/entity",
    "Source": "Correct/source",
    "Other corrections": "contest merge_claims withhold Correct/detail Correct/addition",
    "Show": "View/show",
    "Graph": "View/zoom",
    "Colours": "View/colour",
    "Theme": "View/last",
    "Views": "Go/views",
    "Panels": "Go/panels",
    "Review": "Go/review",
}
"""Each submenu takes these command ids and "Menu/group" names, which keeps the main menus short."""
_SUBMENU_OF = {member: title for title, members in SUBMENUS.items() for member in members.split()}
_MOST_UNFOLDED = 12


@dataclass(frozen=True)
class Command:
    id: str
    title: str
    menu: str
    """A slash separates the menu's name from the group within it, as in "View/zoom"."""
    run: Callable[[], object]
    shortcut: str = ""
    enabled: Callable[[], object] = lambda: True
    icon: str = ""
    checked: Callable[[], bool] | None = None


class Commands(QObject):
    def __init__(self, owner: QWidget) -> None:
        super().__init__(owner)
        self._owner = owner
        self._table: dict[str, Command] = {}
        self._actions: dict[str, QAction] = {}
        app = QApplication.instance()
        assert isinstance(app, QApplication)
        app.focusChanged.connect(self._watch_field)

    def add(self, *commands: Command) -> None:
        for command in commands:
            self._table[command.id], self._actions[command.id] = command, self._action(command)

    def arrange(self, order: Sequence[str]) -> None:
        """Puts the named commands in this order. An unnamed one still follows the one added before it."""
        runs: dict[str, list[Command]] = {name: [] for name in ("", *order)}
        run = runs[""]
        for name, command in self._table.items():
            run = runs.get(name, run)
            run.append(command)
        self._table = {command.id: command for run in runs.values() for command in run}

    def run(self, name: str) -> None:
        """Runs a command, unless it is disabled."""
        self._actions[name].trigger()

    def __getitem__(self, name: str) -> QAction:
        return self._actions[name]

    def __iter__(self) -> Iterator[tuple[Command, QAction]]:
        return ((command, self._actions[name]) for name, command in self._table.items())

    def on_keys(self, event: QKeyEvent) -> Command | None:
        keys = QKeySequence(event.keyCombination())
        return next((command for command, action in self if keys in action.shortcuts()), None)

    def refresh(self) -> None:
        for command, action in self:
            action.setEnabled(bool(command.enabled()))
            if command.checked:
                action.setChecked(command.checked())

    def fill(self, menu: QMenu, name: str, *, only_enabled: bool = False) -> None:
        """Adds the commands of one menu or group, with a separator between groups.

        With `only_enabled`, a menu that turns out short gets no submenus.
        """
        offered = [
            command
            for command, action in self
            if f"{command.menu}/".startswith(f"{name}/") and (action.isEnabled() or not only_enabled)
        ]
        is_short = only_enabled and len(offered) <= _MOST_UNFOLDED
        under: dict[str, list[Command]] = {title: [] for title in ("", *SUBMENUS)}
        for command in offered:
            title = _SUBMENU_OF.get(command.id) or _SUBMENU_OF.get(command.menu, "")
            under["" if is_short else title].append(command)
        self._add_groups(menu, under.pop(""))
        if any(under.values()):
            menu.addSeparator()
        for title, commands in under.items():
            if commands:
                self._add_groups(menu.addMenu(title), commands)

    def _add_groups(self, menu: QMenu, commands: Sequence[Command]) -> None:
        for group in dict.fromkeys(command.menu for command in commands):
            menu.addSeparator()
            menu.addActions([self[command.id] for command in commands if command.menu == group])

    def button(self, name: str, text: str = "", role: str = "") -> QPushButton:
        action = self[name]
        found = button(text or self._table[name].title, action.trigger, role)
        found.setToolTip(action.toolTip())
        found.setEnabled(action.isEnabled())
        action.enabledChanged.connect(found.setEnabled)
        return found

    def _action(self, command: Command) -> QAction:
        action = QAction(command.title, self._owner)
        action.setShortcuts(QKeySequence.listFromString(command.shortcut) if command.shortcut else [])
        # Holding a key down must not settle one dispute after another.
        action.setAutoRepeat(not command.menu.startswith(("Correct", KEYS_ONLY)))
        action.setCheckable(command.checked is not None)
        keys = shortcut_text(action)
        action.setToolTip(tooltip(command.title.rstrip("…") + (f"  ({keys})" if keys else "")))
        if command.icon:
            action.setIcon(icon(command.icon))
            action.setIconVisibleInMenu(False)

        def run() -> None:
            command.run()
            self.refresh()

        action.triggered.connect(run)
        return action

    def _watch_field(self, old: QWidget | None, new: QWidget | None) -> None:
        is_field = isinstance(new, QLineEdit | QPlainTextEdit | QTextEdit | QAbstractSpinBox | QComboBox)
        if new and is_field and new.window() is self._owner.window():
            new.installEventFilter(self)

    def eventFilter(self, field: QObject, event: QEvent) -> bool:
        """Keeps the Ctrl shortcuts working while a text field has the focus.

        Qt offers each key to the field first, and on Linux the field takes Ctrl+E, Ctrl+K, Ctrl+D and more
        for Emacs-style editing. Here it keeps only Select All, and Undo and Redo while they apply to typing.
        """
        if event.type() != QEvent.Type.ShortcutOverride or not isinstance(event, QKeyEvent):
            return False
        has_ctrl = bool(event.modifiers() & Qt.KeyboardModifier.ControlModifier)
        return has_ctrl and self.on_keys(event) is not None and not _field_keeps_key(field, event)


def _field_keeps_key(field: QObject, event: QKeyEvent) -> bool:
    typing = field.document() if isinstance(field, QPlainTextEdit | QTextEdit) else field
    if isinstance(typing, QLineEdit | QTextDocument):
        if event.matches(QKeySequence.StandardKey.Undo):
            return typing.isUndoAvailable()
        if event.matches(QKeySequence.StandardKey.Redo):
            return typing.isRedoAvailable()
    return event.matches(QKeySequence.StandardKey.SelectAll)


def shortcut_text(action: QAction) -> str:
    return action.shortcut().toString(QKeySequence.SequenceFormat.NativeText)
