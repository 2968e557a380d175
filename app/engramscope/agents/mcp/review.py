"""The two tools with which the user's own agent does a model's part of the scan."""

import secrets
import threading

from pydantic import BaseModel, Field, ValidationError

from engramscope.agents.mcp.tools import Arguments
from engramscope.corrections.requests import explain_invalid
from engramscope.engines.protocol import MemoryStore
from engramscope.memory.errors import UserError
from engramscope.memory.progress import silent
from engramscope.workspace.mirror import Mirror
from engramscope.workspace.model_scan.batches import Batch, Room
from engramscope.workspace.model_scan.scan import ModelScan, fault_in
from engramscope.workspace.model_scan.task import TASK, Report

_ROOM = Room(size=56_000, lines=1500)
"""Clients refuse a tool's result above about 25,000 tokens."""
_HOW_TO_REPLY = "Then call send_findings with this batch's id, even if you found nothing."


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
    def __init__(self, store: MemoryStore) -> None:
        self._address, self._mirror = store.address, Mirror(store)
        self._handed_out: dict[str, tuple[ModelScan, Batch]] = {}
        self._turn = threading.Lock()

    def get_review_batch(self, arguments: Arguments, agent: str) -> NextBatch:
        """The batches are planned afresh, so that nothing is handed out that was forgotten meanwhile."""
        with self._turn:
            try:
                scan = ModelScan(self._address, self._mirror.current(silent), agent)
                batches = scan.batches(_ROOM)
            except UserError as error:
                return NextBatch(message=str(error))
            if not batches:
                return NextBatch(message="You have read every claim. The analyst decides on your findings.")
            first = batches[0]
            same = (key for key, (_, batch) in self._handed_out.items() if batch == first)
            key = next(same, secrets.token_hex(4))
            self._handed_out = {key: (scan, first)}
        message = f"{TASK}\n\n{_HOW_TO_REPLY}"
        return NextBatch(batch=key, batches_left=len(batches), message=message, memory=first.text)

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
        if sent.batch not in self._handed_out:
            raise UserError("That batch is not open; call get_review_batch for the next one.")
        scan, batch = self._handed_out[sent.batch]
        for number, reported in enumerate(sent.findings, 1):
            if fault := fault_in(reported, batch):
                raise UserError(f"In finding {number}, {fault}; mend it, and send them all again.")
        scan.take(batch, sent)
        del self._handed_out[sent.batch]
