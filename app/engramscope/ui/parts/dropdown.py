"""A combo box whose open list shows each choice whole."""

from PySide6.QtWidgets import QComboBox

_WIDEST, _ROOM_FOR_SCROLL_BAR = 480, 16


class Dropdown(QComboBox):
    def showPopup(self) -> None:
        # Qt makes the list only as wide as the box, and cuts the middle out of longer choices.
        choices = self.view()
        choices.setMinimumWidth(min(_WIDEST, choices.sizeHintForColumn(0) + _ROOM_FOR_SCROLL_BAR))
        super().showPopup()
