"""Lets the analyst edit or blank the passages that may still hold a forgotten claim."""

from collections.abc import Sequence

from PySide6.QtCore import QSignalBlocker, Signal
from PySide6.QtWidgets import QPlainTextEdit, QWidget

from engramscope.corrections.forecast import Leftover
from engramscope.ui.widgets.basics import button, column, label, named, row
from engramscope.ui.widgets.dropdown import Dropdown

Edits = list[tuple[Leftover, str]]
"""Each edit pairs a passage, as it was shown, with its new text."""
_LINES = 4


class PassageBox(QPlainTextEdit):
    def __init__(self, placeholder: str = "") -> None:
        super().__init__(tabChangesFocus=True, placeholderText=placeholder)
        self.setFixedHeight(self.fontMetrics().height() * _LINES + 16)

    def exact_text(self) -> str:
        """Returns the text with its no-break spaces, which `toPlainText` would turn into plain ones."""
        return self.document().toRawText().replace("\u2029", "\n")


class LeftoverEditor(QWidget):
    """Shows one passage at a time, since a claim may have dozens. No passage changes unless it is edited."""

    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self._leftovers: list[Leftover] = []
        self._edits: dict[str, tuple[Leftover, str]] = {}
        self.choice = Dropdown("Passage")
        self.choice.setSizeAdjustPolicy(Dropdown.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.text = named(PassageBox("Blanked."), "Its text")
        self.place = label(role="muted")
        self.blank_button = button("Blank it", self.text.clear, "link")
        self.reset_button = button("Leave as it was", self._reset, "link")
        top = row(self.choice, self.place, grow=self.choice, spacing=8)
        self.setLayout(column(top, self.text, row(self.blank_button, self.reset_button, None), spacing=4))
        self.choice.currentIndexChanged.connect(self._show_chosen)
        self.text.textChanged.connect(self._take_edit)
        self.hide()

    @property
    def edits(self) -> Edits:
        return list(self._edits.values())

    def offer(self, leftovers: Sequence[Leftover]) -> None:
        """Shows these passages. If they are the same as before, the analyst's typing is not disturbed."""
        wanted = [each for each in leftovers if not each.is_cleared or each.passage in self._edits]
        self.setVisible(bool(wanted))
        if {(each.passage, each.text) for each in wanted} == {(e.passage, e.text) for e in self._leftovers}:
            return
        chosen, self._leftovers = self.choice.currentData(), wanted
        with QSignalBlocker(self.choice):
            self.choice.fill([(self._title(each), each.passage) for each in wanted], chosen)
        self._show_chosen()

    def _title(self, leftover: Leftover) -> str:
        if leftover.passage not in self._edits:
            return leftover.title
        return f"{leftover.title} ({'edited' if self._edits[leftover.passage][1] else 'blanked'})"

    def _show_chosen(self) -> None:
        if not self._leftovers:
            return
        leftover = self._leftovers[self.choice.currentIndex()]
        with QSignalBlocker(self.text):
            self.text.setPlainText(self._edits.get(leftover.passage, (leftover, leftover.text))[1])
        self.place.setText(f"{self.choice.currentIndex() + 1:,} of {len(self._leftovers):,}")
        self.reset_button.setEnabled(leftover.passage in self._edits)

    def _take_edit(self) -> None:
        leftover, text = self._leftovers[self.choice.currentIndex()], self.text.exact_text()
        self._edits[leftover.passage] = self._edits.get(leftover.passage, (leftover,))[0], text
        if text == leftover.text:
            del self._edits[leftover.passage]
        self._note_edit(leftover)

    def _reset(self) -> None:
        leftover = self._leftovers[self.choice.currentIndex()]
        self._edits.pop(leftover.passage, None)
        self._show_chosen()
        self._note_edit(leftover)

    def _note_edit(self, leftover: Leftover) -> None:
        self.choice.setItemText(self.choice.currentIndex(), self._title(leftover))
        self.reset_button.setEnabled(leftover.passage in self._edits)
        self.changed.emit()
