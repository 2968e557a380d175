"""Progress reports, which are also the caller's chance to cancel."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from engramscope.layout.geometry import Floats

Report = Callable[[float, NDArray[np.float32] | None], None]


@dataclass(frozen=True)
class Stage:
    report: Report | None
    start: float = 0.0
    end: float = 1.0

    def stage(self, start: float, end: float) -> "Stage":
        return Stage(self.report, self._overall(start), self._overall(end))

    def reach(self, fraction: float) -> None:
        if self.report is not None:
            self.report(self._overall(fraction), None)

    def show(self, fraction: float, draw: Callable[[], Floats]) -> None:
        """Report a snapshot, which is drawn only if someone is listening."""
        if self.report is not None:
            self.report(self._overall(fraction), draw().astype(np.float32))

    def without_snapshots(self) -> "Stage":
        """A part of the graph takes no snapshots, since they would be incomplete."""
        report = self.report
        if report is None:
            return self
        return Stage(lambda fraction, _: report(fraction, None), self.start, self.end)

    def _overall(self, fraction: float) -> float:
        return float(min(self.end, self.start + fraction * (self.end - self.start)))
