"""The command palette, which is also the list of shortcuts."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from PySide6.QtCore import QPoint
from PySide6.QtWidgets import QWidget

from engramscope.memory.text import fold
from engramscope.ui.widgets.basics import column
from engramscope.ui.widgets.dialogs import Dialog
from engramscope.ui.widgets.lists import Line, LineList, ListSearch

WIDTH, HEIGHT = 520, 420


class PaletteItem(NamedTuple):
    title: str
    shortcut: str
    run: Callable[[], object] | None
    """This is None for a disabled command."""


class Palette(Dialog):
    def __init__(self, entries: Sequence[PaletteItem], parent: QWidget) -> None:
        super().__init__("Commands and shortcuts", parent)
        self._entries = entries
        self._found: list[PaletteItem] = []
        self.list = LineList("Commands", lines=1)
        self.search = ListSearch(self.list, "Type a command")
        self.search.textChanged.connect(self._fill)
        self.search.returnPressed.connect(self._run)
        self.list.clicked.connect(self._run)
        self.setLayout(column(self.search, self.list, margins=10))
        self.resize(WIDTH, HEIGHT)
        self.move(parent.mapToGlobal(QPoint((parent.width() - WIDTH) // 2, 40)))
        self._fill()

    def _fill(self) -> None:
        words = fold(self.search.text()).split()
        found = self._found = sorted(
            (entry for entry in self._entries if all(word in fold(entry.title) for word in words)),
            key=lambda entry: (entry.run is None, not fold(entry.title).startswith(" ".join(words))),
        )
        lines = [Line(entry.title, aside=entry.shortcut, is_faded=entry.run is None) for entry in found]
        self.list.fill(len(lines), lines.__getitem__, "No command has those words.", 0)

    def _run(self) -> None:
        if self.list.current is not None and (run := self._found[self.list.current].run):
            self.accept()
            run()
