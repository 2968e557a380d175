"""A combo box whose open list shows each choice whole."""

from PySide6.QtWidgets import QComboBox

from engramscope.ui.widgets.basics import named

_WIDEST, _ROOM_FOR_SCROLL_BAR = 480, 16


class Dropdown(QComboBox):
    def showPopup(self) -> None:
        # Qt makes the list only as wide as the box, and cuts the middle out of longer choices.
        choices = self.view()
        choices.setMinimumWidth(min(_WIDEST, choices.sizeHintForColumn(0) + _ROOM_FOR_SCROLL_BAR))
        super().showPopup()


def least_rating_choice() -> Dropdown:
    """Its current data is a rating such as "B2", or None for any."""
    choice = named(Dropdown(), "Least rating")
    choice.addItem("Any rating")
    for least in ("D4", "C3", "B2", "A1"):
        choice.addItem(f"At least {least}", least)
    return choice
