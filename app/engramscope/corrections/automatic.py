"""Tells what somebody decided from what followed automatically.

An automatic status, or the closing of a contradiction, lies on top of the node's or link's own values and
comes off without a trace. That is what lets steps be undone in any order.
"""

from collections.abc import Mapping, Sequence

from engramscope.memory.records import (
    END_IS_STATED,
    FALLEN_SUCCESSOR,
    MARKED_PAST,
    WITHHELD_FROM,
    WITHHELD_WHILE_PAST,
    Node,
)
from engramscope.memory.values import Properties, Value, decode, encode
from engramscope.memory.vocabulary import CLOSED_BY_RETRACTION, Cause, Resolution, Status

Values = Mapping[str, Value | None]

OWN_VALUES = "values_before_cascade"
"""This property holds, as JSON, the values under an automatic status or closing, unless they are defaults."""

OWN_END = "valid_until_before"
"""This property holds the `valid_until` that a claim had before it was superseded."""

CORRECTED_AT = "corrected_at"
"""This property is set on the nodes that a step decides about, and not on those that only follow."""

STATUS_PROPERTIES = ("status", "status_cause", OWN_VALUES)
TEXT_PROPERTIES = ("content", "withheld_content", WITHHELD_FROM)
SUPERSESSION_PROPERTIES = (
    *("superseded_by", "superseded_at", "supersede_reason", "valid_until", "retired_by"),
    *(END_IS_STATED, MARKED_PAST, WITHHELD_WHILE_PAST, FALLEN_SUCCESSOR),
)
RESOLUTION_PROPERTIES = ("resolution_status", "resolved_at", "resolved_by", OWN_VALUES)

_AUTOMATIC_CAUSES = (Cause.CASCADE, Cause.SOURCE)
_PLAIN_STATUS = {"status": str(Status.ACTIVE)}
_PLAIN_RESOLUTION = {"resolution_status": Resolution.UNRESOLVED.stored}


def picked(properties: Properties, names: Sequence[str]) -> dict[str, Value | None]:
    return {name: properties.get(name) for name in names}


def automatic_cause(properties: Properties) -> Cause | None:
    cause = properties.get("status_cause")
    return Cause(str(cause)) if cause in _AUTOMATIC_CAUSES else None


def is_retracted_itself(node: Node) -> bool:
    """Tells whether somebody retracted this very node, so that it did not merely fall with another."""
    return node.status.is_withdrawn and not automatic_cause(node.properties)


def own_status(properties: Properties) -> Values:
    """Returns the status properties as they would be without any automatic status."""
    if automatic_cause(properties):
        return picked(_decode_own(properties, _PLAIN_STATUS), STATUS_PROPERTIES)
    return picked(properties, STATUS_PROPERTIES)


def with_automatic_status(properties: Properties, status: Status, cause: Cause) -> Values:
    covered = _encode_own(own_status(properties), _PLAIN_STATUS)
    return {"status": str(status), "status_cause": cause.value, OWN_VALUES: covered}


def own_resolution(properties: Properties) -> Values:
    """Returns the resolution properties as they would be without any automatic closing."""
    if Resolution.of(properties) is Resolution.CLOSED:
        return picked(_decode_own(properties, _PLAIN_RESOLUTION), RESOLUTION_PROPERTIES)
    return picked(properties, RESOLUTION_PROPERTIES)


def with_closing(properties: Properties, at: Value) -> Values:
    return {
        "resolution_status": Resolution.CLOSED.stored,
        "resolved_at": at,
        "resolved_by": CLOSED_BY_RETRACTION,
        OWN_VALUES: _encode_own(own_resolution(properties), _PLAIN_RESOLUTION),
    }


def _encode_own(own: Values, plain: Properties) -> str | None:
    stored = {name: value for name, value in own.items() if value is not None}
    return None if stored == plain else encode(stored)


def _decode_own(properties: Properties, plain: Properties) -> Properties:
    try:
        found = decode(str(properties[OWN_VALUES]))
    except (KeyError, ValueError):
        return plain
    return found if isinstance(found, dict) else plain
