"""The mouse on the canvas."""

from itertools import combinations

from PySide6.QtCore import QEvent, QPoint, QPointF, Qt
from PySide6.QtGui import QMouseEvent, QWheelEvent
from PySide6.QtWidgets import QApplication

from engramscope.ui.theme import theme
from tests.support.analyst import NO_KEY

NO_BUTTON = Qt.MouseButton.NoButton


def test_labels_never_overlap_at_any_zoom(in_demo):
    canvas = in_demo.bench.canvas
    for selection in ([], ["rule-poisoned"]):
        in_demo.state.select(selection, reveal=True)
        for _ in range(3):
            canvas.viewport().grab()
            boxes = [label.box for label in canvas.picture.labels]
            assert boxes
            assert not any(first.intersects(second) for first, second in combinations(boxes, 2))
            in_demo.press("+")


def test_a_click_on_a_label_selects_its_node_and_a_drag_from_one_pans(in_demo):
    canvas = in_demo.bench.canvas

    def widest_label():
        canvas.viewport().grab()
        label = max(canvas.picture.labels, key=lambda label: label.box.width())
        return in_demo.state.graph.key(label.node), label.box.center().toPoint()

    key, point = widest_label()
    before = canvas.point_of(key)
    in_demo.drag([point, point + QPoint(10, 10)])
    assert in_demo.state.selection == ()
    assert (canvas.point_of(key) - before - QPoint(10, 10)).manhattanLength() <= 2

    key, point = widest_label()
    in_demo.click(canvas.viewport(), point)
    assert in_demo.state.selection == (key,)


def test_hover_pan_and_zoom(in_demo):
    canvas, screen = in_demo.bench.canvas, in_demo.bench.canvas.viewport()
    point = canvas.point_of("claim-echoed")
    there = QPointF(point), QPointF(screen.mapToGlobal(point))
    QApplication.sendEvent(screen, QMouseEvent(QEvent.Type.MouseMove, *there, NO_BUTTON, NO_BUTTON, NO_KEY))
    assert "about to go bankrupt" in canvas.describe(canvas.picture.hovered)

    scale, phase = canvas.camera.scale, Qt.ScrollPhase.NoScrollPhase
    QApplication.sendEvent(
        screen, QWheelEvent(*there, QPoint(), QPoint(0, 120), NO_BUTTON, NO_KEY, phase, False)
    )
    assert canvas.camera.scale > scale
    assert (canvas.point_of("claim-echoed") - point).manhattanLength() <= 2

    in_demo.press("Z")
    in_demo.drag([QPoint(3, 3), QPoint(23, 13), QPoint(53, 33)])
    assert (canvas.point_of("claim-echoed") - point - QPoint(50, 30)).manhattanLength() <= 2
    assert in_demo.state.selection == ()


def test_a_lasso_takes_only_what_it_encloses(in_demo):
    canvas = in_demo.bench.canvas
    side = min(canvas.width(), canvas.height()) - 10
    in_demo.drag([QPoint(1, 0), QPoint(side, 0), QPoint(0, side)], Qt.KeyboardModifier.ControlModifier)
    reach = {key: canvas.point_of(key).manhattanLength() for key in in_demo.state.graph.rows}
    chosen = set(in_demo.state.selection)
    assert chosen
    assert {key for key in reach if reach[key] < side - 2} <= chosen
    assert all(reach[key] <= side + 2 for key in chosen)


def test_the_ground_follows_a_change_of_theme(in_demo):
    for name in ("dark", "light"):
        in_demo.command(f"{name} theme")
        corner = in_demo.bench.canvas.viewport().grab().toImage().pixelColor(2, 2)
        assert corner.name() == theme().canvas
