"""The main window, which shows either the start screen or the workbench of one open memory."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import partial
from pathlib import Path

from PySide6.QtCore import QByteArray, Qt, QTimer
from PySide6.QtGui import QCloseEvent, QGuiApplication
from PySide6.QtWidgets import QMainWindow, QMenu, QStackedWidget

from engramscope.importers.reading import NeedsChoice
from engramscope.memory.errors import Cancelled, UserError
from engramscope.memory.progress import Progress
from engramscope.profile.settings import Recent, ThemeName, editing_settings, load_settings
from engramscope.stores.connection import Connection, NoPassword, WrongAddress, WrongPassword
from engramscope.ui.canvas.view import Canvas
from engramscope.ui.commands import Command, Commands
from engramscope.ui.connecting.dialog import ConnectDialog, Purpose, ServerChoice
from engramscope.ui.features import COMMAND_ORDER, FEATURES
from engramscope.ui.importing.dropping import DropZone
from engramscope.ui.importing.file_router import FileRouter
from engramscope.ui.importing.report import offer_report
from engramscope.ui.shell.bug_report import AboutDialog
from engramscope.ui.shell.navigator import Navigator
from engramscope.ui.shell.palette import PaletteItem
from engramscope.ui.shell.start import StartScreen
from engramscope.ui.shell.workbench import Workbench
from engramscope.ui.tasks import Failed, Task, Tasks
from engramscope.ui.theme import apply_theme, icon
from engramscope.ui.widgets.basics import literal, say
from engramscope.ui.widgets.dialogs import Question
from engramscope.workspace.connecting.targets import Target, resolve
from engramscope.workspace.files.imports import demo_case_file
from engramscope.workspace.opening import Opened, open_memory

MENUS = ("File", "Edit", "Correct", "View", "Go", "Help")
_THEMES: dict[ThemeName, str] = {
    "system": "Follow the system's theme",
    "light": "Light theme",
    "dark": "Dark theme",
}
_RETRY_MILLISECONDS = 50
_TITLE_BAR_HEIGHT = 40


class Window(QMainWindow):
    def __init__(self) -> None:
        super().__init__()
        settings = load_settings()
        self._theme = settings.theme
        self._apply_theme()
        self.tasks = Tasks(self)
        self.bench: Workbench | None = None
        self._connecting: ConnectDialog | None = None
        self.file_router = FileRouter(
            self,
            self.tasks,
            lambda: self.bench.session if self.bench else None,
            self._load,
            self._complain,
        )
        self.commands = Commands(self)
        self.commands.add(*self._command_table())
        self.start = StartScreen(self.commands, self.tasks, self._reopen)
        self.file_router.started.connect(self.start.problem.hide)
        self._pages = QStackedWidget()
        self._pages.addWidget(self.start)
        self.setCentralWidget(self._pages)
        self.drop_zone = DropZone(self._pages, self.file_router.drop_hint, self.file_router.drop)
        self.setWindowIcon(icon("engramscope"))
        self.resize(1280, 720)
        if not self.restoreGeometry(QByteArray.fromBase64(settings.window.encode())):
            self._fill_a_small_screen()
        QGuiApplication.styleHints().colorSchemeChanged.connect(self._apply_theme)
        self._show(None)

    @property
    def is_at_rest(self) -> bool:
        bench = self.bench
        return self.tasks.is_idle and (not bench or (bench.session.is_idle and bench.part(Canvas).is_at_rest))

    def open(
        self, target: Target, read_only: bool = False, failed: Failed | None = None, tenant: str | None = None
    ) -> None:
        found = resolve(target)

        def ask_to_amend(error: UserError) -> None:
            if isinstance(error, WrongPassword | WrongAddress) and isinstance(found, Connection):
                dialog = self.ask_for_server(found.model_copy(update={"password": None}), read_only)
                if not isinstance(error, NoPassword):
                    dialog.show_failure(error)
            elif isinstance(error, NeedsChoice) and isinstance(found, Path):
                self.file_router.open(found, read_only)
            else:
                self._complain(error)

        self._load(partial(open_memory, found, read_only, tenant=tenant), failed or ask_to_amend)

    def open_demo(
        self, read_only: bool = False, failed: Failed | None = None, *, reset: bool = False
    ) -> None:
        self._load(
            lambda progress: open_memory(demo_case_file(reset=reset), read_only, progress),
            failed or self._complain,
        )

    def resume(self) -> None:
        """Opens the memory that was open when the window last closed."""
        if left_open := load_settings().left_open:
            self._reopen(left_open)

    def ask_for_server(self, start: Connection | None = None, read_only: bool = False) -> ConnectDialog:
        purpose = Purpose(
            "Connect to Neo4j", "Opening a database writes nothing to it.", "Connect", self._connect
        )
        dialog = self._connecting = ConnectDialog(self, self.tasks, purpose, start, read_only)
        dialog.rejected.connect(self._stop_connecting)
        dialog.open()
        return dialog

    def _fill_a_small_screen(self) -> None:
        """Maximises the window on a small screen, where the status line would fall below the edge."""
        room = self.screen().availableSize()
        fits = self.width() <= room.width() and self.height() + _TITLE_BAR_HEIGHT <= room.height()
        if not fits and QGuiApplication.platformName() != "offscreen":
            self.setWindowState(Qt.WindowState.WindowMaximized)

    def _command_table(self) -> list[Command]:
        def theme(name: ThemeName, title: str) -> Command:
            choose = partial(self._choose_theme, name)
            return Command(f"theme_{name}", title, "View/last", choose, checked=lambda: self._theme == name)

        def close() -> None:
            self._when_closable(lambda: self._show(None))

        ask, connect = self.file_router.ask_what_to_open, self.ask_for_server
        return [
            Command("open", "Open a file…", "File/open", ask, "Ctrl+O", icon="folder"),
            Command("connect", "Connect to Neo4j…", "File/open", connect, "Ctrl+Shift+O", icon="database"),
            self.file_router.import_command(),
            Command("demo", "Open the demo", "File/open", self.open_demo, icon="demo"),
            Command("reset_demo", "Reset the demo…", "File/open", self._ask_to_reset_demo),
            Command("close", "Close this memory", "File/last", close, "Ctrl+W", lambda: self.bench),
            Command("quit", "Quit", "File/last", self.close, "Ctrl+Q"),
            *(theme(name, title) for name, title in _THEMES.items()),
            Command("about", "About engramscope", "Help/last", lambda: AboutDialog(self).open()),
        ]

    def _connect(self, choice: ServerChoice, failed: Failed) -> Task:
        return self._load(partial(open_memory, choice.connection, choice.read_only, save=choice.save), failed)

    def _load(self, work: Callable[[Progress], Opened], failed: Failed) -> Task:
        self.start.problem.hide()
        tasks = self.bench.session.tasks if self.bench and not self._connecting else self.tasks
        return tasks.read(
            "open", work, lambda opened: self._when_closable(lambda: self._show(opened)), failed, "Opening"
        )

    def _show(self, opened: Opened | None) -> None:
        if self._connecting:
            self._connecting.accept()
            self._connecting = None
        if self.bench:
            self.bench.close_down()
            self._pages.removeWidget(self.bench)
            self.bench.deleteLater()
        self.bench = None
        if opened:
            self.bench = Workbench(opened, self.commands, FEATURES, COMMAND_ORDER, self._pages)
            self._pages.addWidget(self.bench)
            last = opened.recent
            self.bench.login_wanted.connect(lambda: self.ask_for_server(last.connection, last.read_only))
            self.bench.tenant_chosen.connect(partial(self._open_tenant, opened))
        self.start.list_recent()
        self._pages.setCurrentWidget(self.bench or self.start)
        self.setWindowTitle(f"{opened.title} – engramscope" if opened else "engramscope")
        self._build_menus()
        self.drop_zone.take_over()
        if self.bench and opened:
            self.bench.begin()
            offer_report(self.bench.toast, opened)
            self.file_router.offer_changes(opened)

    def _open_tenant(self, opened: Opened, tenant: str | None) -> None:
        if target := opened.target:
            read_only = opened.recent.read_only
            work = partial(open_memory, target, read_only, tenant=tenant, all_tenants=tenant is None)
            self._load(work, self._complain)

    def _build_menus(self) -> None:
        for action in self.menuBar().actions():
            if menu := action.menu():
                menu.deleteLater()
        self.menuBar().clear()
        self.commands.refresh()
        for name in MENUS:
            menu = self.menuBar().addMenu(f"&{name}")
            self.commands.fill(menu, f"{name}/open")
            if name == "File":
                _add_list(menu, "Open recent", self.start.recent_items)
            if self.bench:
                self.bench.commands.fill(menu, name)
            self.commands.fill(menu, f"{name}/last")
            if self.bench and name == "Go":
                _add_list(menu, "Saved views", self.bench.part(Navigator).saved_views)
            menu.menuAction().setVisible(not menu.isEmpty())

    def _when_closable(self, then: Callable[[], object]) -> None:
        """Calls `then` once the memory may close. It waits for writes, and stops those that save no file."""
        if self.bench and self.bench.session.tasks.is_writing:
            self.bench.session.tasks.cancel_writes(spare_files=True)
            QTimer.singleShot(_RETRY_MILLISECONDS, self, lambda: self._when_closable(then))
        elif not (self.bench and self.bench.holds_back(lambda: self._when_closable(then))):
            then()

    def _complain(self, error: UserError) -> None:
        if self.bench:
            self.bench.toast.complain(error)
        elif not isinstance(error, Cancelled):
            say(self.start.problem, str(error))

    def _stop_connecting(self) -> None:
        self._connecting = None
        self.tasks.drop("open")

    def _reopen(self, recent: Recent) -> None:
        # The environment's password is only for a server that the user names, not for the recent ones.
        self.open(recent.connection if recent.location.is_server else recent.target, recent.read_only)

    def _ask_to_reset_demo(self) -> None:
        def reset() -> None:
            self._show(None)
            self.open_demo(reset=True)

        detail = "Your corrections to the demo, and their history, will be lost."
        Question(self, "Reset the demo?", detail, {"Reset": lambda: self._when_closable(reset)}).open()

    def _choose_theme(self, name: ThemeName) -> None:
        with editing_settings() as settings:
            self._theme = settings.theme = name
        self._apply_theme()

    def _apply_theme(self) -> None:
        apply_theme(self._theme, self)

    def close_unasked(self) -> None:
        """Closes without asking anything, since nobody is there to answer after a signal or a screenshot."""
        if self.bench:
            self.bench.holds_back = lambda then: False
            self.bench.session.tasks.cancel_writes(spare_files=False)
        self.close()

    def closeEvent(self, event: QCloseEvent) -> None:
        if self.bench and self.bench.session.tasks.is_writing:
            event.ignore()
            self._when_closable(self.close)
            return
        if self.bench and self.bench.holds_back(self.close):
            event.ignore()
            return
        self.tasks.drop_all()
        left_open = self.bench.session.recent if self.bench else None
        self._show(None)
        with suppress(UserError), editing_settings() as settings:
            settings.left_open = left_open
            settings.window = bytes(self.saveGeometry().toBase64().data()).decode()


def _add_list(parent: QMenu, title: str, items: Callable[[], Iterable[PaletteItem]]) -> None:
    """Adds a submenu that is refilled each time it opens."""
    menu = parent.addMenu(title)

    def fill() -> None:
        menu.clear()
        for text, _, run in items():
            menu.addAction(literal(text)).triggered.connect(run)
        if menu.isEmpty():
            menu.addAction("None yet").setEnabled(False)

    menu.aboutToShow.connect(fill)
