"""Implements the three memory tools, and limits what an agent may do. A failure is returned, not raised."""

import threading
from collections.abc import Collection, Mapping
from typing import Any

import numpy as np
from pydantic import ValidationError

from engramscope.agents.recall.contract import (
    VALIDATION_ERROR,
    CorrectMemoryInput,
    GetMemoryInput,
    GetMemoryResult,
    Meta,
    SendMemoryInput,
    SendMemoryResult,
)
from engramscope.agents.recall.recaller import Recaller
from engramscope.analysis.due_statuses import with_due_statuses
from engramscope.corrections.actions import ACTIONS
from engramscope.corrections.actions.statuses import INVALID_STATUS
from engramscope.corrections.plan import NOT_SUPPORTED
from engramscope.corrections.requests import CorrectionRequest, CorrectionResult, Rejected, explain_invalid
from engramscope.engines.protocol import MemoryStore
from engramscope.memory.errors import UserError
from engramscope.memory.values import as_list
from engramscope.memory.wording import encodable, listed, quoted
from engramscope.operations.commit import despite_other_writers
from engramscope.workspace import large
from engramscope.workspace.meaning import Meaning
from engramscope.workspace.receipts import error_code_of, failed_results
from engramscope.workspace.workspace import Workspace

Arguments = Mapping[str, Any]

ALWAYS_ALLOWED = ("contest", "annotate")
MOST_CHANGES_TOLD = 100


class MemoryTools:
    def __init__(
        self, store: MemoryStore, allowed: Collection[str] = (), meaning: Meaning | None = None
    ) -> None:
        self._store, self._recaller = store, Recaller(store, meaning)
        # A client may make many calls at once, and they would keep outdating each other's previews.
        self._writing = threading.Lock()
        self._engine = store.engine
        offered = (action for action in ACTIONS if not self._engine.why_not(action))
        self.actions = [action for action in offered if action in (*ALWAYS_ALLOWED, *allowed)]

    def get_memory(self, arguments: Arguments, agent: str) -> GetMemoryResult:
        try:
            result = self._recaller.recall(GetMemoryInput.model_validate(arguments))
            check_one_tenant(self._store)
            return result
        except ValidationError as error:
            code, message = VALIDATION_ERROR, explain_invalid(error, "get_memory")
        except UserError as error:
            code, message = error_code_of(error), str(error)
        meta = Meta(query=_given(arguments, "query"))
        return GetMemoryResult(status="error", error_code=code, message=message, meta=meta)

    def send_memory(self, arguments: Arguments, agent: str) -> SendMemoryResult:
        try:
            sent = SendMemoryInput.model_validate(arguments)
        except ValidationError as error:
            message = explain_invalid(error, "send_memory")
            return SendMemoryResult(status="rejected", error_code=VALIDATION_ERROR, message=message)
        source = sent.source.model_dump() if sent.source else {}
        source["type"] = (source.get("type") or "").strip() or "unknown"
        payload = sent.model_dump() | {"source": source, "extraction_method": "direct_input"}
        result = self._write(CorrectionRequest(action="add_claim", payload=payload), agent)
        if result.ok:
            return SendMemoryResult(status="accepted", memory_id=result.target_id)
        return SendMemoryResult(status="rejected", error_code=result.error_code, message=result.message)

    def correct_memory(self, arguments: Arguments, agent: str) -> CorrectionResult:
        request = CorrectionRequest(
            target_id=_given(arguments, "target_id"), action=_given(arguments, "action")
        )
        try:
            request = CorrectionRequest(**CorrectMemoryInput.model_validate(arguments).model_dump())
            self._check_allowed(request)
        except ValidationError as error:
            refusal = Rejected(VALIDATION_ERROR, explain_invalid(error, "correct_memory"))
            return failed_results([request], refusal)[0]
        except UserError as error:
            return failed_results([request], error)[0]
        result = self._write(request, agent)
        result = result.model_copy(update={"message": self._without_gone_text(result.message, request)})
        if "changes" not in result.details:
            return result
        # The texts are left out, since a step can change a node that the agent must no longer know of.
        changes = [
            {name: value for name, value in change.items() if name != "text"}
            for change in result.details["changes"][:MOST_CHANGES_TOLD]
        ]
        proof = {name: result.details[name] for name in ("entry", "verified")}
        return result.model_copy(update={"details": proof | {"changes": changes}})

    def _check_allowed(self, request: CorrectionRequest) -> None:
        action, key = request.action, request.target_id
        if action in ACTIONS and (reason := self._engine.why_not(action)):
            raise Rejected(NOT_SUPPORTED, reason)
        if action in ACTIONS and action not in self.actions:
            raise Rejected(
                "forbidden",
                f"This server lets agents {listed(self.actions, 'and')}; {action} needs `--allow {action}`.",
            )
        node = Workspace(self._store).nodes([key]).get(key) if action in ALWAYS_ALLOWED else None
        if node and node.status.is_withdrawn:
            raise Rejected(INVALID_STATUS, f"That memory has been {node.status}; do not rely on it.")

    def _without_gone_text(self, message: str | None, request: CorrectionRequest) -> str | None:
        """Replaces quotations of retired or forgotten nodes by their ids, so the agent does not read them."""
        if not message or "“" not in message:
            return message
        # Any text in the payload may be an id, whatever the action calls it.
        others = [item for value in (request.payload or {}).values() for item in as_list(value)]
        keys = {key for key in (request.target_id, *others) if isinstance(key, str) and encodable(key) == key}
        try:
            graph = with_due_statuses(Workspace(self._store).loaded.load_part(large.named(keys))).graph
        except UserError:
            # The step may have been written, so its result must still be told.
            return None
        for row in np.flatnonzero(graph.gone).tolist():
            message = message.replace(quoted(graph.text(row)), f"memory {graph.key(row)}")
        return message[0].upper() + message[1:]

    def _write(self, request: CorrectionRequest, agent: str) -> CorrectionResult:
        workspace = Workspace(self._store, agent)
        try:
            check_one_tenant(self._store)
            with self._writing:
                return despite_other_writers(lambda: workspace.correct([request])[0])
        except UserError as error:
            return failed_results([request], error)[0]


def check_one_tenant(store: MemoryStore) -> None:
    """Refuses a call if a second tenant has arrived since the start. The agent is not told their names."""
    if store.tenant is None and len(store.tenants()) > 1:
        raise Rejected("forbidden", "This memory now has several tenants; restart the server with --tenant.")


def _given(arguments: Arguments, name: str) -> str:
    value = arguments.get(name)
    return encodable(value[:10_000]) if isinstance(value, str) else ""
