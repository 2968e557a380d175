"""The claims that one later claim has overtaken, each with a tick that a click takes away."""

from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtGui import QShortcut
from PySide6.QtWidgets import QFrame, QListWidget, QListWidgetItem

from engramscope.memory.wording import one_line
from engramscope.review.weighing import Weighing
from engramscope.ui.widgets.basics import column, framed, named, paragraph

_TICKED, _LEFT_OUT = Qt.CheckState.Checked, Qt.CheckState.Unchecked


def checklist(weighing: Weighing, changed: Callable[[frozenset[str]], None]) -> QFrame:
    """Calls `changed` with the keys of the claims that are left out."""
    graph, lines = weighing.rated.graph, named(QListWidget(), "The outdated claims")
    keys = graph.keys(list(weighing.outdated))
    lines.setWordWrap(True)
    lines.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
    lines.setTextElideMode(Qt.TextElideMode.ElideNone)
    lines.setFrameShape(QFrame.Shape.NoFrame)
    lines.setSpacing(3)
    for claim, key in zip(weighing.outdated, keys, strict=True):
        line = QListWidgetItem(one_line(graph.text(claim), 400), lines)
        # The whole line is the target of a click, so the box does not toggle by itself.
        line.setFlags(Qt.ItemFlag.ItemIsEnabled)
        line.setCheckState(_LEFT_OUT if key in weighing.left_out else _TICKED)

    def toggle(line: QListWidgetItem) -> None:
        line.setCheckState(_LEFT_OUT if line.checkState() == _TICKED else _TICKED)
        changed(frozenset(key for n, key in enumerate(keys) if lines.item(n).checkState() == _LEFT_OUT))

    lines.itemClicked.connect(toggle)
    space = QShortcut(Qt.Key.Key_Space, lines, context=Qt.ShortcutContext.WidgetShortcut)
    space.activated.connect(lambda: toggle(lines.currentItem() or lines.item(0)))
    return framed(column(paragraph("Click a claim to leave it out.", "muted"), lines, margins=12), "card")
