"""Lists what has changed since the analyst last looked."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from engramscope.analysis.rated import RatedGraph
from engramscope.memory.columns import Rows
from engramscope.memory.graph import Graph
from engramscope.memory.times import epoch, show_time
from engramscope.memory.wording import counted
from engramscope.review.check import Check, Needs, UnderReview


class Change(NamedTuple):
    what: str
    at: float
    rows: Sequence[int] | Rows
    text: str = ""


class SinceLastVisit(Check[Change]):
    id, title = "new", "Changed since my last visit"
    about = "This is your first visit."
    importance = 20
    needs = Needs.LAST_VISIT

    def explanation(self, memory: UnderReview) -> str:
        if memory.last_visit is None:
            return self.about
        return f"Removed, corrected by others, superseded or added after {show_time(memory.last_visit)}."

    def inputs(self, memory: UnderReview) -> tuple[object, ...]:
        return memory.rated, memory.last_visit, memory.meanwhile

    def find(self, memory: UnderReview) -> list[Change]:
        """Lists the changes by sort, each newest first. Additions come last, or they would bury the rest."""
        graph, nodes, since = memory.graph, memory.graph.nodes, memory.last_visit
        if since is None:
            return []

        def dated(what: str, times: np.ndarray) -> list[Change]:
            rows = np.flatnonzero(graph.statements & (times > since))
            rows = rows[np.argsort(-times[rows], kind="stable")]
            return [Change(what, times[row], (row,)) for row in rows.tolist()]

        steps, removed, left_the_file = memory.meanwhile
        texts = list(filter(None, removed))
        if unknown := len(removed) - len(texts):
            texts.append(counted(unknown, "record whose text is gone", "records whose text is gone"))
        deleted = graph.mask(graph.rows_of(left_the_file)) & ~graph.retired & (nodes.stored <= since)
        return [
            *(Change("Removed, and not by a correction", np.nan, (), text) for text in texts),
            *(Change("Deleted from the file", np.nan, (row,)) for row in np.flatnonzero(deleted).tolist()),
            *(
                Change(f"Corrected by {entry.author}", epoch(entry.at), graph.rows_of(keys), entry.summary)
                for entry, keys in reversed(steps)
            ),
            *dated(
                "Superseded by the engine", np.where(nodes.retired_by_engine, nodes.superseded_at, np.nan)
            ),
            # An imported claim is new to the analyst from when it was stored, whatever its own date.
            *dated("Added", np.fmax(nodes.learned, nodes.stored)),
        ]

    def rows(self, graph: Graph, item: Change) -> Sequence[int] | Rows:
        return item.rows

    def describe(self, rated: RatedGraph, item: Change) -> tuple[str, str]:
        detail = " · ".join(filter(None, [item.what, show_time(item.at)]))
        return item.text or rated.graph.text(item.rows[0]), detail
