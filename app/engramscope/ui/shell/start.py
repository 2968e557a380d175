"""The start screen, which offers the demo, a server, a file and the memories opened recently."""

from collections.abc import Callable, Iterator
from functools import partial

from PySide6.QtCore import QSize, Qt
from PySide6.QtWidgets import QFrame, QLabel, QPushButton

from engramscope.memory.wording import one_line
from engramscope.profile.settings import Recent, load_settings
from engramscope.ui.commands import Commands
from engramscope.ui.shell.palette import PaletteItem
from engramscope.ui.tasks import Tasks
from engramscope.ui.theme import icon
from engramscope.ui.widgets.activity import Activity
from engramscope.ui.widgets.basics import column, framed, label, notice, paragraph, row, section, set_role
from engramscope.ui.widgets.lists import Line, LineList
from engramscope.workspace.files.imports import demo_path
from engramscope.workspace.files.working_copies import title_of, whereabouts

_CHOICES = {
    "demo": ("Try the demo", "An invented memory with a poisoned source to find."),
    "connect": ("Connect to Neo4j", "An agent's live memory. Looking writes nothing."),
    "open": ("Open a file", "A memory file, graph dump, table or case file. Or drop it here."),
}
_WIDTH, _MOST_IN_SIGHT = 720, 5


class StartScreen(QFrame):
    def __init__(self, commands: Commands, tasks: Tasks, reopen: Callable[[Recent], None]) -> None:
        super().__init__()
        set_role(self, "ground")
        self._recent: list[Recent] = []
        self._reopen = reopen
        self.buttons = {name: _choice(commands, name) for name in _CHOICES}
        self.problem = notice("error")
        self.recent = LineList("Recent", role="boxed")
        self._recent_title = section("Recent")
        self.recent.clicked.connect(lambda index: reopen(self._recent[index.row()]))
        self.recent.entered_row.connect(lambda place: reopen(self._recent[place]))
        logo = QLabel()
        logo.setPixmap(icon("engramscope").pixmap(QSize(64, 64)))
        tagline = label("See, trace and correct what an AI agent believes.", "muted")
        titles = column(label("engramscope", "title"), tagline, spacing=0)
        head = row(logo, titles, None, spacing=16, margins=(0, 0, 0, 14))
        choices, progress = row(*self.buttons.values(), spacing=12), row(None, Activity(tasks), None)
        middle = framed(
            column(head, choices, self.problem, self._recent_title, self.recent, progress, spacing=10)
        )
        middle.setFixedWidth(_WIDTH)
        self.setLayout(column(None, row(None, middle, None), None))
        self.list_recent()

    def list_recent(self) -> None:
        self._recent = recent = load_settings().recent
        self.recent.fill(len(recent), lambda place: _line(recent[place]))
        self.recent.setFixedHeight(self.recent.row_height * min(len(recent), _MOST_IN_SIGHT) + 4)
        self.recent.setVisible(bool(recent))
        self._recent_title.setVisible(bool(recent))

    def recent_items(self) -> Iterator[PaletteItem]:
        for recent in load_settings().recent:
            line = _line(recent)
            words = " · ".join(filter(None, [one_line(line.text, 50), one_line(line.detail, 60), line.aside]))
            yield PaletteItem(words, "", partial(self._reopen, recent))


def _choice(commands: Commands, name: str) -> QPushButton:
    title, advice = _CHOICES[name]
    card = commands.button(name, " ")
    card.setAccessibleName(title)
    card.setAutoDefault(True)
    card.setToolTip("")
    picture = QLabel()
    picture.setPixmap(commands[name].icon().pixmap(QSize(28, 28)))
    card.setLayout(column(picture, label(title, "headline"), paragraph(advice, "muted"), None, margins=16))
    card.setFixedHeight(9 * card.fontMetrics().height())
    card.setCursor(Qt.CursorShape.PointingHandCursor)
    return card


def _line(recent: Recent) -> Line:
    aside = "read-only" if recent.read_only else ""
    path = recent.location.path
    if path is None:
        login = " · ".join(filter(None, ["Neo4j", recent.user, recent.database]))
        return Line(recent.target, login, aside=aside)
    return Line("Demo" if path == demo_path().resolve() else title_of(path), whereabouts(path), aside=aside)
