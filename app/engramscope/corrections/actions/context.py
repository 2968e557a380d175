"""Add an entity, and the links that say what a claim is about or how things follow. No rating reads them."""

from typing import Literal

from engramscope.corrections.actions.reclassify import ENTITY_TYPES
from engramscope.corrections.requests import ActionPayload, Name, Paired, Rejected
from engramscope.corrections.step import Step
from engramscope.memory.vocabulary import Family, LinkType
from engramscope.memory.wording import listed, quoted

Relation = Literal[
    "CONCERNS",
    "MENTIONS",
    "PARTICIPATED_IN",
    "DECIDED_BY",
    "OBSERVED_BY",
    "CAUSED_BY",
    "LEADS_TO",
    "PRECEDED",
    "FOLLOWED",
    "SUPPORTS",
]


class NewEntity(ActionPayload):
    name: Name
    entity_type: str
    aliases: tuple[Name, ...] = ()


class NewLink(Paired):
    type: Relation


def add_entity(step: Step, key: str, payload: NewEntity) -> str:
    step.check_unused(key)
    kind = next((kind for kind, types in ENTITY_TYPES.items() if payload.entity_type in types), None)
    if kind is None:
        choices = listed([type_ for types in ENTITY_TYPES.values() for type_ in types], "or")
        raise Rejected("invalid_type", f"Give `entity_type` as {choices}.")
    aliases = [*payload.aliases] or None
    step.draft.add_node(
        step.mint.node(key, kind, name=payload.name, type=payload.entity_type, aliases=aliases)
    )
    return f"Add the subject {quoted(payload.name)}"


def add_link(step: Step, key: str, payload: NewLink) -> str:
    start, end = (step.node(k, Family.CLAIM, Family.ENTITY) for k in (key, payload.other_id))
    sentence = f"{quoted(start.text)} {payload.type} {quoted(end.text)}"
    if key == end.key:
        raise Rejected("invalid_target", "Nothing can be linked to itself; name another one.")
    if any(link.start == key for _, link in step.draft.between(key, end.key, LinkType[payload.type])):
        raise Rejected("already_linked", f"{sentence} is already recorded.")
    strength = 1.0 if payload.type == "SUPPORTS" else None
    step.draft.add_link(step.mint.link(key, LinkType[payload.type], end.key, strength=strength))
    return f"Link {sentence}"
