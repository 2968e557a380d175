"""Launches the program or a bare plot, and prints when its picture was ready and when it settled.

It is a module of its own so that it imports nothing that the program would not.
"""

import sys
import time

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication


def bare_plot() -> None:
    import pyqtgraph as pg

    plot = pg.plot([1, 3, 2])
    plot.resize(1280, 720)
    QApplication.processEvents()
    plot.repaint()
    print([time.time()] * 2)


def program(target: str) -> None:
    # In a real launch PySide's import hook never runs, since this comes straight after PySide and ends it.
    import engramscope.ui  # noqa: F401
    from engramscope.cli.main import main

    moments: list[float] = []

    def watch() -> None:
        from engramscope.ui.canvas.view import Canvas
        from engramscope.ui.shell.window import Window

        window = next(each for each in QApplication.topLevelWidgets() if isinstance(each, Window))
        if (bench := window.bench) is None:
            return
        canvas = bench.part(Canvas)
        if (
            not moments
            and canvas.picture.labels
            and canvas.is_at_rest
            and not bench.session.arrangement.is_arranging
        ):
            moments.append(time.time())
        if moments and window.is_at_rest:
            timer.stop()
            print([*moments, time.time()], flush=True)
            window.close()

    timer = QTimer(QApplication([]), interval=10)
    timer.timeout.connect(watch)
    timer.start()
    main([target])


if sys.argv[1] == "--bare":
    bare_plot()
else:
    program(sys.argv[1])
