"""Reports progress, which is also the caller's chance to cancel."""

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
        if self.report is not None:
            self.report(self._overall(fraction), draw().astype(np.float32))

    def without_snapshots(self) -> "Stage":
        """Returns a stage that drops snapshots, for a part of the graph whose picture would be incomplete."""
        report = self.report
        if report is None:
            return self
        return Stage(lambda fraction, _: report(fraction, None), self.start, self.end)

    def _overall(self, fraction: float) -> float:
        return float(min(self.end, self.start + fraction * (self.end - self.start)))
