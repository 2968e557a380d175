"""Gives the user's own agent two tools with which to review claims, as a model does in a scan."""

import hashlib
import threading

from pydantic import BaseModel, Field, ValidationError

from engramscope.agents.mcp.tools import Arguments, check_one_tenant
from engramscope.corrections.requests import explain_invalid
from engramscope.engines.protocol import MemoryStore
from engramscope.memory.errors import UserError
from engramscope.workspace.mirror import Mirror
from engramscope.workspace.model_scan.batches import Batch, Room
from engramscope.workspace.model_scan.scan import ModelScan, fault_in
from engramscope.workspace.model_scan.task import TASK, Report

_ROOM = Room(size=56_000, lines=1500)
"""Clients refuse a tool's result above about 25,000 tokens."""
_MESSAGE = f"{TASK}\n\nThen call send_findings with this batch's id, even if you found nothing."


class NoArguments(BaseModel):
    pass


class NextBatch(BaseModel):
    batch: str | None = Field(None, description="Its id, or null if there is nothing to read.")
    batches_left: int = Field(0, description="Counting this one.")
    message: str
    memory: str | None = None


class BatchFindings(Report):
    batch: str = Field(description="The id that get_review_batch gave.")


class Taken(BaseModel):
    accepted: bool
    message: str


class ReviewTools:
    """Keeps one queue of batches, since a server has one client and so one agent."""

    def __init__(self, store: MemoryStore) -> None:
        self._store, self._mirror = store, Mirror(store)
        self._scan: ModelScan | None = None
        self._waiting: list[Batch] = []
        self._turn = threading.Lock()

    def get_review_batch(self, arguments: Arguments, agent: str) -> NextBatch:
        with self._turn:
            try:
                rated = self._mirror.current()
                check_one_tenant(self._store)
                # Nothing may be handed out that has been forgotten since the batches were planned.
                if not self._scan or self._scan.rated is not rated:
                    scan = ModelScan(self._store, rated, agent)
                    self._scan, self._waiting = scan, scan.batches(_ROOM)
            except UserError as error:
                return NextBatch(message=str(error))
            if not self._waiting:
                return NextBatch(message="You have read every claim. The analyst decides on your findings.")
            batch, left = self._waiting[0], len(self._waiting)
        return NextBatch(batch=_id_of(batch), batches_left=left, message=_MESSAGE, memory=batch.text)

    def send_findings(self, arguments: Arguments, agent: str) -> Taken:
        try:
            sent = BatchFindings.model_validate(arguments)
            with self._turn:
                self._take(sent)
        except ValidationError as error:
            return Taken(accepted=False, message=explain_invalid(error, "send_findings"))
        except UserError as error:
            return Taken(accepted=False, message=str(error))
        return Taken(accepted=True, message="They are in the analyst's lists. Call get_review_batch again.")

    def _take(self, sent: BatchFindings) -> None:
        if not (self._scan and self._waiting and sent.batch == _id_of(batch := self._waiting[0])):
            raise UserError("That batch is not open; call get_review_batch for the next one.")
        for number, reported in enumerate(sent.findings, 1):
            if fault := fault_in(reported, batch):
                raise UserError(f"In finding {number}, {fault}; mend it, and send them all again.")
        self._scan.take(batch, sent)
        del self._waiting[0]


def _id_of(batch: Batch) -> str:
    return hashlib.sha256(batch.text.encode()).hexdigest()[:8]
