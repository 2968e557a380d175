"""One measured figure, set against its target."""

import time
from collections.abc import Callable
from typing import NamedTuple


class Figure(NamedTuple):
    name: str
    measured: str
    target: str = ""
    is_met: bool | None = None

    def __str__(self) -> str:
        verdict = {True: "met", False: "**missed**", None: ""}[self.is_met]
        return f"| {self.name} | {self.measured} | {self.target} | {verdict} |"


def faster(name: str, ours: float, theirs: float, times: float | None = None) -> Figure:
    measured = f"{theirs / ours:,.1f}× ({duration(ours)} against {duration(theirs)})"
    return Figure(name, measured, f"{times}×", theirs / ours >= times) if times else Figure(name, measured)


def at_most(name: str, ours: float, base: float, times: float | None = None) -> Figure:
    measured = f"{ours / base:.2f}× ({duration(ours)} against {duration(base)})"
    if times is None:
        return Figure(name, measured)
    return Figure(name, measured, f"at most {times}×", ours / base <= times)


def duration(seconds: float) -> str:
    if seconds < 1e-3:
        return f"{seconds * 1e6:.0f} µs"
    return f"{seconds * 1e3:.1f} ms" if seconds < 1 else f"{seconds:.1f} s"


def timed(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start
