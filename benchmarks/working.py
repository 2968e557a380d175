"""How long the analyst waits: after a keystroke, a change of filter, and a correction."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from statistics import median

import numpy as np
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from benchmarks import screen
from benchmarks.memories import WORDS
from benchmarks.report import Figure, at_most, duration
from engramscope.memory.rating import Rating
from engramscope.memory.vocabulary import Family, Kind, LinkType
from engramscope.ui.canvas.view import Canvas
from engramscope.ui.correcting.dialog import CorrectionDialog
from engramscope.ui.shell.top_bar import SearchBox
from engramscope.ui.shell.window import Window
from engramscope.ui.shell.workbench import Workbench

CORRECTIONS = 9
_LIMIT = 6 * screen.FRAME_SECONDS


def figures(large: Path, small: Path) -> Iterator[Figure]:
    with screen.opened(large) as (window, bench):
        paints, state = screen.PaintCounter(bench.part(Canvas).viewport()), bench.session.state
        search = (
            f'{WORDS[700]} -{WORDS[90][:4]} about:{WORDS[30][:3]} OR source:{WORDS[50][:2]} "{WORDS[2][:2]}"'
        )
        typing: list[Callable[[], object]] = [
            partial(QTest.keyClicks, bench.part(SearchBox), key) for key in search
        ]
        changes: list[dict[str, object]] = [
            {"search": ""},
            {"min_rating": Rating(2, 2)},
            {"kinds": frozenset([Kind.FACT])},
            {"agent": "agent-2"},
        ]
        filtering: list[Callable[[], object]] = [
            *(partial(state.change_filters, **change) for change in changes),
            state.show_all,
        ]
        for name, acts in (("Search keystroke", typing), ("Filter change", filtering)):
            waits = []
            for act in acts:
                waits.append(paints.until_painted(act, lambda: bench.part(Canvas).picture.is_sharp))
                screen.settle(window)
            measured = f"{duration(max(waits))} at worst, {duration(median(waits))} typically"
            yield Figure(f"{name} to a sharp picture", measured, "100 ms", max(waits) <= _LIMIT)
        ours = _correction(window, bench)
    with screen.opened(small) as (window, bench):
        yield at_most(
            "One correction, confirm to repaint, against 1,000 nodes", ours, _correction(window, bench), 3
        )


def _correction(window: Window, bench: Workbench) -> float:
    """Retracts claims that a Pattern rests on, so that each has a cascade."""
    state, paints = bench.session.state, screen.PaintCounter(bench.part(Canvas).viewport())
    graph = state.graph
    relied_on = (
        graph.is_a(Family.CLAIM) & ~graph.withdrawn & (graph.incoming(LinkType.DERIVED_FROM).degree > 0)
    )
    waits = []
    for key in graph.keys(
        np.random.default_rng(0).choice(np.flatnonzero(relied_on), CORRECTIONS, replace=False)
    ):
        state.go_to(key)
        bench.commands["retract"].trigger()
        dialog = QApplication.activeModalWidget()
        assert isinstance(dialog, CorrectionDialog)
        QTest.keyClicks(dialog.form.fields["reason"], "Measured")
        screen.pause(0.3)
        screen.settle(window)
        waits.append(paints.until_painted(dialog.confirm_button.click, partial(_shows_retracted, bench, key)))
        screen.settle(window)
    return median(waits)


def _shows_retracted(bench: Workbench, key: str) -> bool:
    frame = bench.part(Canvas).picture.frame
    graph = frame.scene.rated.graph if frame else bench.session.state.graph
    return bool(graph.withdrawn[graph.rows[key]]) and bench.part(Canvas).picture.is_sharp
