"""Finds the checks and runs them. The window, the command line, the dossier and the report all ask here."""

import importlib
import pkgutil
from collections.abc import Iterator, Sequence
from typing import Any

from engramscope.analysis.dismissals import Dismissals
from engramscope.memory.columns import Mask
from engramscope.memory.progress import Progress, silent
from engramscope.review import checks
from engramscope.review.check import Check, ReviewList, UnderReview, is_same_input


def all_checks() -> list[Check[Any]]:
    """Makes an instance of each class in `checks/` that has an id, the most important first."""
    classes: dict[str, type[Check[Any]]] = {}
    for found in pkgutil.iter_modules(checks.__path__, f"{checks.__name__}."):
        for each in vars(importlib.import_module(found.name)).values():
            is_check = isinstance(each, type) and issubclass(each, Check) and hasattr(each, "id")
            if is_check and classes.setdefault(each.id, each) is not each:
                raise TypeError(f"{each.__name__} and {classes[each.id].__name__} have the same id.")
    return sorted((each() for each in classes.values()), key=lambda check: (-check.importance, check.id))


class Reviewer:
    """Makes the review lists. A check runs again only when its inputs have changed."""

    def __init__(self, chosen: Sequence[Check[Any]] | None = None) -> None:
        self.checks = all_checks() if chosen is None else chosen
        self._last: dict[str, tuple[tuple[object, ...], Sequence[Any]]] = {}

    def lists(self, memory: UnderReview, progress: Progress = silent) -> list[ReviewList]:
        graph, dismissals, lists = memory.graph, Dismissals(memory.graph), []
        for check in self.checks:
            if check.applies_to(graph):
                progress("Counting", None)
                items = check.undismissed(graph, self._items(check, memory), dismissals)
                lists.append(ReviewList(check, memory.rated, check.explanation(memory), items))
        return lists

    def _items(self, check: Check[Any], memory: UnderReview) -> Sequence[Any]:
        inputs, last = check.inputs(memory), self._last.get(check.id)
        items = last[1] if last and all(map(is_same_input, last[0], inputs)) else check.find(memory)
        self._last[check.id] = inputs, items
        return items


def findings_involving(memory: UnderReview, claims: Mask) -> Iterator[tuple[str, list[int]]]:
    """Yields the dossier label and rows of each item that holds one of the claims, most important first."""
    for check in all_checks():
        if check.dossier_label and check.applies_to(memory.graph):
            yield from ((check.dossier_label, rows) for rows in check.involving(memory, claims))
