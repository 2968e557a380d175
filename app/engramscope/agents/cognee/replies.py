"""Reads a server's replies and complaints, in every shape that they are known to come in."""

import json
from collections.abc import Iterator
from typing import Any

from engramscope.agents.cognee.wire import SearchHit
from engramscope.memory.errors import UserError

_WRAPPERS = ("results", "data")


class CogneeError(UserError):
    def __init__(self, message: str, status: int | None = None, said: str = "") -> None:
        super().__init__(message)
        self.status = status
        self.said = said
        """This is the complaint in the server's own words."""

    @property
    def is_unsupported(self) -> bool:
        return self.status in (404, 405, 501)


class NotProcessed(CogneeError):
    """The server gave up on processing a dataset, or is still at it."""


def parsed(body: bytes) -> Any:
    try:
        return json.loads(body) if body.strip() else None
    except (ValueError, RecursionError):
        raise not_cognee() from None


def not_cognee() -> CogneeError:
    return CogneeError("The server's answer is not Cognee's; check that the address is that of its API.")


def complaint_in(body: bytes) -> str:
    """Reads the message of an error reply, without the copy of the request that validation errors hold."""
    try:
        reply = parsed(body)
    except CogneeError:
        return ""
    if not isinstance(reply, dict):
        return ""
    detail = reply.get("detail")
    details = (
        [each.get("msg") for each in detail if isinstance(each, dict)] if type(detail) is list else [detail]
    )
    return ": ".join(part for part in (reply.get("error"), *details) if part and isinstance(part, str))


def records_in(body: bytes) -> list[dict[str, str]]:
    """Reads the ids and names in a listing."""
    reply = parsed(body)
    if isinstance(reply, dict):
        reply = next((reply[name] for name in (*_WRAPPERS, "datasets") if name in reply), None)
    if not isinstance(reply, list) or not all(isinstance(each, dict) and "id" in each for each in reply):
        raise not_cognee()
    return [{"id": str(each["id"]), "name": str(each.get("name") or "")} for each in reply]


def hits_in(body: bytes) -> list[SearchHit]:
    return list(_hits(parsed(body), None))


def _hits(reply: Any, dataset_id: str | None) -> Iterator[SearchHit]:
    if isinstance(reply, list):
        for each in reply:
            yield from _hits(each, dataset_id)
    elif isinstance(reply, dict):
        yield from _hits_of_object(reply, dataset_id)
    elif reply not in (None, ""):
        yield SearchHit(content=str(reply), dataset_id=dataset_id)


def _hits_of_object(reply: dict[str, Any], dataset_id: str | None) -> Iterator[SearchHit]:
    dataset_id = str(reply["dataset_id"]) if reply.get("dataset_id") else dataset_id
    text = next((reply[name] for name in ("content", "text") if isinstance(reply.get(name), str)), None)
    wrapper = next((name for name in ("search_result", *_WRAPPERS) if name in reply), None)
    if text is not None:
        score = reply.get("score")
        yield SearchHit(
            content=text, score=score if type(score) in (int, float) else None, dataset_id=dataset_id
        )
    elif wrapper:
        yield from _hits(reply[wrapper], dataset_id)
    elif reply:
        # The rows of a CYPHER search have no text of their own.
        yield SearchHit(content=json.dumps(reply, ensure_ascii=False), dataset_id=dataset_id)
