import pytest

from engramscope.profile.layouts import demo_layout, save_layout
from tests.support.memories import DEMO


@pytest.fixture
def analyst(qtbot, own_home, monkeypatch):
    """Somebody at the start screen. A widget or thread left behind fails the test."""
    from PySide6.QtWidgets import QApplication

    from engramscope.ui.session import external_changes
    from tests.support.analyst import Analyst

    # Many tests write behind the window's back, and must not race its look for outside writes.
    monkeypatch.setattr(external_changes, "LOOK_MILLISECONDS", 3_600_000)
    person = Analyst(qtbot)
    yield person
    person.quit()
    assert [widget for widget in QApplication.topLevelWidgets() if widget.isVisible()] == []


@pytest.fixture
def at_work(memory, analyst):
    """The demo's story open in the window, once on each store."""
    memory.fill(DEMO)
    # A fresh layout takes time and follows Neo4j's varying order of nodes, so a name might hide a node.
    with memory.open() as workspace:
        graph = workspace.load().graph
        save_layout(workspace.store.address, graph, demo_layout(graph))
    analyst.open(memory)
    return analyst


@pytest.fixture
def in_demo(analyst):
    analyst.click(analyst.window.start.buttons["demo"])
    return analyst
