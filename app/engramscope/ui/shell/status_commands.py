"""The status line's place in the workbench."""

from PySide6.QtWidgets import QPushButton

from engramscope.ui.commands import Command
from engramscope.ui.connecting.watch import LostBanner
from engramscope.ui.session.arrivals import Arrivals
from engramscope.ui.shell.status_line import StatusLine
from engramscope.ui.shell.workbench import Slot, Workbench


def install_status_line(bench: Workbench) -> None:
    """Add the line, and the banner that tells of a lost connection."""
    session = bench.session
    bench.commands.add(Command("refresh", "Refresh", "File/use", session.refresh, "F5", icon="refresh"))
    arrivals = Arrivals(session)
    line = StatusLine(session, bench.commands, arrivals, bench.opened.tenants)
    bench.put(Slot.BOTTOM, line)
    bench.put(Slot.UNDER_TOP, LostBanner(session.watch, bench.login_wanted.emit))
    bench.closing.connect(arrivals.stop)
    line.tenant_chosen.connect(bench.tenant_chosen)
    # These vanish once they are used, and Qt would pass the focus on to Back.
    for link in line.findChildren(QPushButton):
        link.clicked.connect(bench.focus_view)
