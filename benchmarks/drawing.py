"""Panning, zooming, redrawing and picking, against a stock pyqtgraph GraphItem with the same picture."""

import math
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from statistics import median

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QEvent, QPointF
from PySide6.QtWidgets import QWidget

from benchmarks import screen
from benchmarks.report import Figure, duration, faster, timed
from engramscope.ui.canvas.view import Canvas

OUR_STEPS, STOCK_STEPS = 90, 6
REDRAWS, PICKS = 9, 300


def figures(path: Path, shape: str) -> Iterator[Figure]:
    with screen.opened(path) as (window, bench):
        canvas = bench.part(Canvas)
        paints = screen.PaintCounter(canvas.viewport())
        redraws = []
        for _ in range(REDRAWS):
            redraws.append(paints.until_painted(canvas.redraw, lambda: canvas.picture.is_sharp))
            screen.settle(window)
        points = _points_on_nodes(canvas)
        pick = median(timed(partial(canvas.node_at, point)) for point in points)
        stock, item = _stock_view(canvas)
        places = [QPointF(*canvas.camera.viewport.to_layout(point.x(), point.y())) for point in points[:40]]
        frames = _gesture_frames(canvas.viewport(), OUR_STEPS)
    stock.show()
    screen.pause(0.5)
    stock_paints = screen.PaintCounter(stock.viewport())
    stock_redraw = median(stock_paints.until_painted(stock.viewport().update) for _ in range(3))
    stock_pick = median(timed(partial(item.scatter.pointsAt, place)) for place in places)
    stock_frames = _gesture_frames(stock.viewport(), STOCK_STEPS)
    stock.close()

    slowest = float(np.percentile(frames, 95))
    yield faster(f"Frame while panning and zooming, {shape}", median(frames), median(stock_frames), 25)
    yield Figure(
        f"The same, 95th percentile, {shape}", duration(slowest), "16.7 ms", slowest <= screen.FRAME_SECONDS
    )
    yield faster(f"Full sharp redraw, {shape}", median(redraws), stock_redraw, 8)
    yield faster(f"Hover pick, {shape}", pick, stock_pick, 100)


def _points_on_nodes(canvas: Canvas) -> list[QPointF]:
    positions = canvas.current_scene().positions
    chosen = positions[np.random.default_rng(0).choice(len(positions), PICKS)]
    return [QPointF(x, y) for x, y in canvas.camera.viewport.to_screen(chosen).tolist()]


def _stock_view(canvas: Canvas) -> tuple[pg.GraphicsView, pg.GraphItem]:
    """With one-pixel lines, no antialiasing and shared brushes: as quick as it gets."""
    scene = canvas.current_scene()
    links = scene.rated.graph.links
    brushes = {code: pg.mkBrush(mark.fill) for code, mark in scene.colouring.marks.items()}
    item = pg.GraphItem(
        pos=scene.positions.astype(float),
        adj=np.column_stack([links.start, links.end]),
        pen=pg.mkPen(scene.colours.link),
        size=2 * canvas.camera.viewport.radius,
        symbolPen=None,
        symbolBrush=[brushes[code] for code in scene.colouring.codes.tolist()],
    )
    view, box = pg.GraphicsView(), pg.ViewBox(lockAspect=True, invertY=True)
    view.setCentralItem(box)
    view.resize(canvas.size())
    box.addItem(item)
    box.setRange(canvas.camera.box.viewRect(), padding=0)
    return view, item


def _gesture_frames(widget: QWidget, steps: int) -> list[float]:
    """Drag in a circle, then wheel in and out, an event at most every 60th of a second."""
    paints, centre = screen.PaintCounter(widget), QPointF(widget.rect().center())
    circle = [centre + QPointF(math.cos(a), math.sin(a)) * 90 for a in np.linspace(0, math.tau, steps)]
    screen.mouse(widget, QEvent.Type.MouseButtonPress, centre)
    screen.mouse(widget, QEvent.Type.MouseMove, centre + QPointF(30, 0))
    # pyqtgraph takes a press for a click until half a second has passed.
    screen.pause(0.6)
    acts = [partial(screen.mouse, widget, QEvent.Type.MouseMove, point) for point in circle]
    frames = [_paced(paints, act) for act in acts]
    screen.mouse(widget, QEvent.Type.MouseButtonRelease, circle[-1])
    turns = [40] * (steps // 2) + [-40] * (steps // 2)
    return frames + [_paced(paints, partial(screen.wheel, widget, centre, turn)) for turn in turns]


def _paced(paints: screen.PaintCounter, act: partial[None]) -> float:
    seconds = paints.until_painted(act)
    screen.pause(max(0.011, screen.FRAME_SECONDS - seconds))
    return seconds
