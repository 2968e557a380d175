"""Changes a node's kind, keeping to the label sets and properties that EngraMCP requires."""

import json

from engramscope.corrections.actions.statuses import mark_retracted
from engramscope.corrections.automatic import Values
from engramscope.corrections.requests import ActionPayload, IsoTime, Rejected
from engramscope.corrections.step import Step
from engramscope.memory.records import Node
from engramscope.memory.times import epoch, given_time
from engramscope.memory.values import as_list
from engramscope.memory.vocabulary import Family, Kind
from engramscope.memory.wording import listed, quoted

ENTITY_TYPES = {
    Kind.AGENT: ("person", "organization", "system", "ai_agent"),
    Kind.ARTIFACT: ("document", "file", "recording", "physical_object"),
}


class Reclassification(ActionPayload):
    new_type: str
    occurred_at: IsoTime | None = None
    entity_type: str | None = None


def other_kinds(kind: Kind) -> list[Kind]:
    """Lists the kinds that this one can become. A derived node may take any, as it dissolves anyway."""
    others = [other for other in Kind if other not in (kind, Kind.UNKNOWN)]
    return [other for other in others if kind.family in (other.family, Family.DERIVED)]


def reclassify(step: Step, key: str, payload: Reclassification) -> str:
    node = step.node(key, Family.CLAIM, Family.DERIVED, Family.ENTITY)
    new, allowed = Kind.named(payload.new_type), other_kinds(node.kind)
    if new is None or new not in allowed:
        choices = listed([str(kind) for kind in allowed], "or")
        raise Rejected("invalid_type", f"The {node.kind} {quoted(node.text)} can only become {choices}.")
    values: Values = {}
    if new.family is node.family:
        values = _required_for(new, node, payload)
        step.draft.relabel(key, node.labels - node.kind.labels | new.labels)
    record = json.dumps({"from": str(node.kind), "to": str(new), "at": epoch(step.at)}, separators=(",", ":"))
    history = [*map(str, as_list(node.properties.get("reclassify_history"))), record]
    step.correct(key, {**values, "reclassify_history": history})
    if node.family is Family.DERIVED:
        mark_retracted(step, node, payload.reason or f"Reclassified from {node.kind} to {new}", withhold=None)
    return f"Reclassify {quoted(node.text)} from {node.kind} to {new}"


def _required_for(new: Kind, node: Node, payload: Reclassification) -> Values:
    get = node.properties.get
    given, precision = given_time(payload.occurred_at or "")
    if new.family is Family.DERIVED:
        return {"derivation_depth": new.depth}
    if new.family is Family.ENTITY:
        if payload.entity_type not in ENTITY_TYPES[new]:
            choices = listed(ENTITY_TYPES[new], "or")
            raise Rejected("missing_property", f"An {new} needs a type; give `entity_type` as {choices}.")
        return {"type": payload.entity_type, "aliases": get("aliases", [] if new is Kind.AGENT else None)}
    if new is Kind.OBSERVATION:
        # EngraMCP itself stamps an Observation with the time at which it was taken in.
        if observed := given or get("observed_at") or get("occurred_at") or get("ingested_at"):
            return {"observed_at": observed}
    elif not new.is_temporal:
        return {}
    elif occurred := given or get("occurred_at"):
        return {
            "occurred_at": occurred,
            "temporal_precision": precision if given else get("temporal_precision", "unknown"),
        }
    raise Rejected("missing_property", f"Every {new} needs a time, and this has none; give `occurred_at`.")
