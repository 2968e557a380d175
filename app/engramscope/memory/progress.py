"""Lets long work report its progress and be cancelled."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from typing import TypeVar

T = TypeVar("T")

Progress = Callable[[str, float | None], None]
"""Work calls it with a stage and the fraction done, if known. It raises `Cancelled` to stop the work."""


def silent(stage: str, fraction: float | None) -> None:
    """Serves as the Progress of a caller that neither watches nor cancels."""


def batched(items: Iterable[T], size: int) -> Iterator[list[T]]:
    remaining = iter(items)
    while batch := list(islice(remaining, size)):
        yield batch


def in_batches(items: Sequence[T], stage: str, progress: Progress, size: int = 2000) -> Iterator[Sequence[T]]:
    for start in range(0, len(items), size):
        progress(stage, start / len(items))
        yield items[start : start + size]
