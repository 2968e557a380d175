"""A combo box whose open list shows each choice whole."""

from collections.abc import Iterable

from PySide6.QtWidgets import QComboBox

_WIDEST, _ROOM_FOR_SCROLL_BAR = 480, 16


class Dropdown(QComboBox):
    def __init__(
        self, name: str = "", choices: Iterable[tuple[str, object]] = (), current: object = None
    ) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.fill(choices, current)

    def fill(self, choices: Iterable[tuple[str, object]], current: object = None) -> None:
        """Sets the (title, data) choices, and selects the one whose data is `current`, or the first."""
        self.clear()
        for title, data in choices:
            self.addItem(title, data)
        self.setCurrentIndex(max(0, self.findData(current)))

    def showPopup(self) -> None:
        # Qt makes the list only as wide as the box, and cuts the middle out of longer choices.
        choices = self.view()
        choices.setMinimumWidth(min(_WIDEST, choices.sizeHintForColumn(0) + _ROOM_FOR_SCROLL_BAR))
        super().showPopup()


def least_rating_choice() -> Dropdown:
    """Makes a drop-down for a minimum rating. Its data is a rating such as "B2", or None for any."""
    ratings = [(f"At least {least}", least) for least in ("D4", "C3", "B2", "A1")]
    return Dropdown("Least rating", [("Any rating", None), *ratings])
