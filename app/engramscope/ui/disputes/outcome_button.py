"""The button of one outcome, with its key on it and what it would change beneath."""

from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget

from engramscope.corrections.preview import Preview
from engramscope.ui.widgets.basics import button, column, paragraph, tooltip

MOST_EFFECTS_NAMED = 12
_SAID_BY_THE_REMARK = ("superseded", "removed")


class OutcomeButton(QWidget):
    def __init__(
        self, key: str, title: str, remark: str, chosen: Callable[[], object], *, is_expected: bool = False
    ) -> None:
        super().__init__()
        self._remark = remark
        self.button = button(f"{key}   {title}".strip(), chosen, "expected" if is_expected else "")
        self.consequence = paragraph(remark, "muted")
        self.consequence.setAlignment(Qt.AlignmentFlag.AlignHCenter | Qt.AlignmentFlag.AlignTop)
        self.keep_lines_free(1)
        self.setLayout(column(self.button, self.consequence, spacing=3))

    def keep_lines_free(self, lines: int) -> None:
        """Reserves room under the button, so that nothing moves when the preview arrives."""
        self.consequence.setMinimumHeight(self.fontMetrics().height() * lines)

    def show_consequence(self, preview: Preview, changes: list[str]) -> None:
        if preview.refusals:
            self.consequence.setText(preview.refusals[0].message or "")
            return
        if preview.restatements:
            changes = [*changes, "its words stay readable elsewhere"]
        elif preview.changeset.forecast.uncleared:
            changes = [*changes, "it may stay readable in other words"]
        if self._remark:
            beyond = [phrase for phrase in changes if not phrase.endswith(_SAID_BY_THE_REMARK)]
            self.consequence.setText(f"{self._remark}\n{' · '.join(beyond)}".strip())
        else:
            self.consequence.setText(f"Then: {' · '.join(changes) or 'no status or rating changes'}")
        lines = [
            *map(str, [*preview.effects, *preview.changeset.forecast.writes][:MOST_EFFECTS_NAMED]),
            preview.warning or "",
            preview.restatement_warning or "",
        ]
        self.button.setToolTip(tooltip("\n".join(filter(None, lines)) or "No status or rating changes"))
