import pytest

from tests.support.memories import DEMO


@pytest.fixture
def analyst(qtbot, own_home):
    """Somebody at the start screen. A widget or thread left behind fails the test."""
    from PySide6.QtWidgets import QApplication

    from tests.support.analyst import Analyst

    person = Analyst(qtbot)
    yield person
    person.quit()
    assert [widget for widget in QApplication.topLevelWidgets() if widget.isVisible()] == []


@pytest.fixture
def at_work(memory, analyst):
    """The demo's story open in the window, once on each store."""
    memory.fill(DEMO)
    analyst.open(memory)
    return analyst


@pytest.fixture
def in_demo(analyst):
    analyst.click(analyst.window.start.buttons["demo"])
    return analyst
