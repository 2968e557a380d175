"""The claims that one later claim has overtaken, each with a tick that a click takes away."""

from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtGui import QShortcut
from PySide6.QtWidgets import QFrame, QListWidget, QListWidgetItem

from engramscope.memory.wording import one_line
from engramscope.review.weighing import Weighing
from engramscope.ui.widgets.basics import ElidedLabel, column, framed, label, named, row

_TICKED, _LEFT_OUT = Qt.CheckState.Checked, Qt.CheckState.Unchecked


def checklist(weighing: Weighing, changed: Callable[[frozenset[str]], None]) -> QFrame:
    """Calls `changed` with the keys of the claims that are left out."""
    graph, lines = weighing.rated.graph, named(QListWidget(), "The outdated claims")
    keys = graph.keys(list(weighing.outdated))
    texts = [one_line(graph.text(claim), 400) for claim in weighing.outdated]
    # An import puts the subject's name before each claim, and it needs saying only once.
    start = texts[0].partition(": ")[0] + ": "
    shared = start if len(texts) > 1 and all(text.startswith(start) for text in texts) else ""
    lines.setWordWrap(True)
    lines.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
    lines.setTextElideMode(Qt.TextElideMode.ElideNone)
    lines.setFrameShape(QFrame.Shape.NoFrame)
    lines.setSpacing(3)
    for text, key in zip(texts, keys, strict=True):
        line = QListWidgetItem(text.removeprefix(shared), lines)
        # The whole line is the target of a click, so the box does not toggle by itself.
        line.setFlags(Qt.ItemFlag.ItemIsEnabled)
        line.setCheckState(_LEFT_OUT if key in weighing.left_out else _TICKED)

    def toggle(line: QListWidgetItem) -> None:
        line.setCheckState(_LEFT_OUT if line.checkState() == _TICKED else _TICKED)
        changed(frozenset(key for n, key in enumerate(keys) if lines.item(n).checkState() == _LEFT_OUT))

    lines.itemClicked.connect(toggle)
    space = QShortcut(Qt.Key.Key_Space, lines, context=Qt.ShortcutContext.WidgetShortcut)
    space.activated.connect(lambda: toggle(lines.currentItem() or lines.item(0)))
    hint = label("Click a claim to leave it out", "muted")
    heading = row(ElidedLabel(shared.removesuffix(": "), "strong"), hint)
    heading.setStretch(0, 1)
    return framed(column(heading, lines, margins=12), "card")
