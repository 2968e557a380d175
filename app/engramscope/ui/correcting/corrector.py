"""Which corrections the selection allows, and opening the dialog for one."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
from PySide6.QtCore import QObject, QPoint, Signal
from PySide6.QtWidgets import QWidget

from engramscope.analysis.rated import RatedGraph
from engramscope.corrections.journal import REDO, UNDO, Entry
from engramscope.memory.columns import Mask, Rows
from engramscope.memory.graph import Graph
from engramscope.memory.vocabulary import Family, Status
from engramscope.ui.commands import Command
from engramscope.ui.correcting import shape_proposals as shapes
from engramscope.ui.correcting import status_proposals as statuses
from engramscope.ui.correcting.dialog import CorrectionDialog
from engramscope.ui.correcting.proposal import Proposal
from engramscope.ui.session import Session

DIALOG_WIDTH, DIALOG_HEIGHT = 470, 620
_CLAIM, _DERIVED, _ENTITY, _SOURCE = Family.CLAIM, Family.DERIVED, Family.ENTITY, Family.SOURCE


def _any(graph: Graph, rows: Rows) -> Mask:
    return np.ones(len(rows), bool)


def _live(graph: Graph, rows: Rows) -> Mask:
    return ~graph.withdrawn[rows]


def _doubted(graph: Graph, rows: Rows) -> Mask:
    return graph.nodes.status[rows] > Status.ACTIVE.value


def _not_withheld(graph: Graph, rows: Rows) -> Mask:
    return ~graph.nodes.withheld[rows]


@dataclass(frozen=True)
class Correction:
    title: str
    group: str
    shortcut: str
    propose: Callable[[RatedGraph, Rows], Proposal]
    families: tuple[Family, ...]
    suits: Callable[[Graph, Rows], Mask] = _any
    most: int | None = None
    """How many nodes may be selected."""


CORRECTIONS = {
    "contest": Correction("Contest…", "status", "C", statuses.contest, (_CLAIM, _DERIVED), _live),
    "retract": Correction(
        "Retract…", "status", "R; Del", statuses.retract, (_CLAIM, _DERIVED, _SOURCE), _not_withheld
    ),
    "reinstate": Correction(
        "Reinstate…", "status", "Shift+R", statuses.reinstate, (_CLAIM, _DERIVED, _SOURCE), _doubted
    ),
    "replace": Correction("Replace with…", "status", "W", shapes.replace, (_CLAIM,), _live, 1),
    "annotate": Correction("Annotate…", "detail", "N", statuses.annotate, tuple(Family)),
    "reclassify": Correction(
        "Reclassify…", "detail", "", shapes.reclassify, (_CLAIM, _DERIVED, _ENTITY), most=1
    ),
    "mark_contradiction": Correction(
        "Mark as contradicting…", "detail", "X", shapes.mark_contradiction, (_CLAIM,), _live, 2
    ),
    "rate_source": Correction("Rate source…", "source", "G", statuses.rate_source, (_SOURCE,)),
    "add_citation": Correction("Record a citation…", "source", "", shapes.add_citation, (_SOURCE,), most=2),
    "merge_entities": Correction("Merge entities…", "entity", "M", shapes.merge_entities, (_ENTITY,), most=2),
    "split_entity": Correction("Split entity…", "entity", "", shapes.split_entity, (_ENTITY,), most=1),
    "dismiss_duplicate": Correction(
        "Not a duplicate…", "entity", "Shift+M", shapes.dismiss_duplicate, (_ENTITY,), most=2
    ),
}


class Corrector(QObject):
    previewed = Signal(CorrectionDialog)

    def __init__(self, session: Session, owner: QWidget) -> None:
        super().__init__(owner)
        self._session, self._state, self._owner = session, session.state, owner

    def commands(self) -> list[Command]:
        session = self._session
        table = [
            Command(
                name,
                each.title,
                f"Correct/{each.group}",
                partial(self._start, each),
                each.shortcut,
                partial(self._allows, each),
            )
            for name, each in CORRECTIONS.items()
        ]
        return [
            *table,
            Command(
                "undo",
                "Undo…",
                "Edit/history",
                lambda: self.reverse(session.journal.next_to_undo()),
                "Ctrl+Z",
                lambda: session.can_write and session.journal.next_to_undo(),
                "undo",
            ),
            Command(
                "redo",
                "Redo…",
                "Edit/history",
                lambda: self.reverse(session.journal.next_to_redo()),
                "Ctrl+Shift+Z; Ctrl+Y",
                lambda: session.can_write and session.journal.next_to_redo(),
                "redo",
            ),
            Command(
                "add_claim", "Add a claim…", "Edit/add", self._add_claim, "Ctrl+N", lambda: session.can_write
            ),
        ]

    def open(self, proposal: Proposal) -> CorrectionDialog:
        dialog = CorrectionDialog(self._session, proposal, self._owner)
        dialog.previewed.connect(lambda: self.previewed.emit(dialog))
        # Over the inspector, so that the canvas can show what will change.
        owner = self._owner
        dialog.resize(DIALOG_WIDTH, min(DIALOG_HEIGHT, owner.height() - 30))
        dialog.move(owner.mapToGlobal(QPoint(owner.width() - DIALOG_WIDTH - 10, 10)))
        dialog.open()
        return dialog

    def reverse(self, entry: Entry | None) -> None:
        """Undo the entry's step, or redo it if it is undone."""
        journal = self._session.journal
        if entry:
            self.open(statuses.reversal(journal.original(entry), REDO if journal.is_undone(entry) else UNDO))

    def _rows_for(self, correction: Correction) -> Rows:
        graph, rows = self._state.graph, self._state.selected_rows
        if correction.most and len(rows) > correction.most:
            return rows[:0]
        return rows[np.isin(graph.nodes.family[rows], correction.families) & correction.suits(graph, rows)]

    def _allows(self, correction: Correction) -> bool:
        return self._session.can_write and len(self._rows_for(correction)) > 0

    def _start(self, correction: Correction) -> None:
        self.open(correction.propose(self._state.rated, self._rows_for(correction)))

    def _add_claim(self) -> None:
        self.open(shapes.add_claim(self._state.rated, self._state.selected_rows))
