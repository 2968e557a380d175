"""Graphs too large for QPainter, which are drawn on a worker."""

import subprocess
import sys

import numpy as np
import pytest
from PySide6.QtCore import QPoint, QPointF
from PySide6.QtGui import QColor, QImage, QPainter

from benchmarks.memories import realistic
from engramscope.memory.rating import GRADE_COLOURS
from engramscope.stores.casefile.store import CaseFile
from engramscope.ui.canvas import picking
from engramscope.ui.canvas.vector import paint_graph

pytestmark = pytest.mark.slow


@pytest.fixture
def canvas(analyst, case_file, monkeypatch):
    """Drawn by the kernels, as a far larger graph would be."""
    monkeypatch.setattr("engramscope.ui.canvas.picture.LARGEST_PAINTED", 0)
    realistic(1500).write_to(CaseFile(case_file.path))
    analyst.open(case_file)
    return analyst.bench.canvas


def colours_of(image):
    image = image.convertToFormat(QImage.Format.Format_RGB32)
    return (
        np.frombuffer(image.bits(), np.uint8).reshape(image.height(), image.width(), 4)[..., :3].astype(int)
    )


def look_at_the_busiest_node(analyst, canvas, scale):
    busiest = analyst.state.graph.touching().degree.argmax()
    canvas.camera.look_at(tuple(canvas.current_scene().positions[busiest].tolist()), scale)
    analyst.settle()


@pytest.mark.parametrize("scale", [11, 22])
def test_the_rasteriser_draws_what_qpainter_would(analyst, canvas, scale, monkeypatch):
    monkeypatch.setattr("engramscope.ui.canvas.raster.VECTOR_LIMIT", 0)
    look_at_the_busiest_node(analyst, canvas, scale)
    frame = canvas.picture.frame
    drawn = QImage(frame.image.size(), QImage.Format.Format_RGB32)
    drawn.fill(QColor(frame.scene.colours.canvas))
    blank = colours_of(drawn)
    with QPainter(drawn) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        paint_graph(painter, frame.scene, frame.viewport, *frame.scene.in_sight(frame.viewport))
    ink = np.abs(colours_of(drawn) - blank).sum()
    assert np.abs(colours_of(frame.image) - colours_of(drawn)).sum() < 0.3 * ink
    assert np.abs(colours_of(frame.image) - blank).sum() == pytest.approx(ink, rel=0.15)


def test_picking_from_the_image_agrees_with_measuring(analyst, canvas):
    look_at_the_busiest_node(analyst, canvas, 22)
    scene, viewport = canvas.current_scene(), canvas.camera.viewport
    rows = np.flatnonzero(viewport.sides(scene.positions, -20) == 0)
    points = [QPointF(x + 1, y - 1) for x, y in viewport.to_screen(scene.positions[rows]).tolist()]
    assert len(rows) > 100
    assert [canvas.node_at(point) for point in points] == rows.tolist()
    assert [picking.node_at(scene, viewport, point) for point in points] == rows.tolist()


def test_a_gesture_shows_the_last_image_moved_until_the_new_one_arrives(analyst, canvas):
    look_at_the_busiest_node(analyst, canvas, 22)
    frame = canvas.picture.frame
    canvas.camera.pan(QPointF(40, 0))
    moved = colours_of(canvas.viewport().grab().toImage())
    assert canvas.picture.frame is frame
    is_same = (moved == np.roll(colours_of(frame.image), 40, axis=1)).all(axis=2)
    for label in canvas.picture.labels:
        left, top, right, bottom = label.box.toRect().getCoords()
        is_same[top : bottom + 1, left : right + 1] = True
    assert is_same[:, 40:].mean() > 0.9
    analyst.settle()
    assert canvas.picture.frame.viewport == canvas.camera.viewport


def test_a_correction_recolours_the_picture_and_moves_nothing(analyst, canvas):
    state, places = analyst.state, canvas.current_scene().positions
    key = state.graph.keys(state.rated.ratings.digit == 2)[0]
    state.go_to(key)
    analyst.press("C")
    analyst.confirm("Doubtful")
    state.select(())
    analyst.settle()
    below_the_badge = canvas.point_of(key) + QPoint(-1, 1)
    assert canvas.picture.frame.image.pixelColor(below_the_badge) == QColor(GRADE_COLOURS[2])
    assert canvas.current_scene().positions is places


def test_the_layout_is_remembered(analyst, canvas, case_file):
    arrangement = analyst.bench.session.arrangement
    arrangement.move(np.array([5]), np.array([[123, 456]], np.float32))
    places = arrangement.positions
    analyst.restart()
    analyst.open(case_file)
    assert np.array_equal(analyst.bench.session.arrangement.positions, places)


def test_the_demo_opens_without_numba(tmp_path):
    program = (
        "import sys; from engramscope.ui.launch import launch; from pathlib import Path;"
        f"launch(None, demo=True, read_only=False, screenshot=Path({str(tmp_path / 'demo.png')!r}));"
        "print('numba' in sys.modules)"
    )
    assert (
        subprocess.check_output([sys.executable, "-c", program], encoding="utf-8", timeout=120).strip()
        == "False"
    )
