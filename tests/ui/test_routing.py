"""The lines of the provenance diagram."""

import pytest
from PySide6.QtCore import QRectF

from engramscope.ui.panels.provenance import route

COLUMNS = [[QRectF(across * 134, down * 82, 108, 70) for down in range(3)] for across in range(4)]


@pytest.mark.parametrize(("start", "end"), [(0, 1), (0, 3), (3, 0), (2, 1), (1, 1)])
@pytest.mark.parametrize("row", [0, 1, 2])
def test_a_line_never_runs_behind_a_box(start, end, row):
    path = route(COLUMNS[start][1], COLUMNS[end][row], COLUMNS)
    points = [path.pointAtPercent(step / 200) for step in range(201)]
    insides = [box.adjusted(1, 1, -1, -1) for boxes in COLUMNS for box in boxes]
    assert not any(box.contains(point) for box in insides for point in points)
    assert points[-1].x() == pytest.approx(COLUMNS[end][row].left())
