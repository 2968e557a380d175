"""Merges, splits and renames entities, and dismisses a suspected duplicate."""

from typing import Annotated, Self
from uuid import uuid4

from pydantic import Field, model_validator

from engramscope.corrections.actions.moves import relink, reword
from engramscope.corrections.requests import ActionPayload, Name, Paired, Rejected
from engramscope.corrections.step import Step
from engramscope.memory.records import Node, updated
from engramscope.memory.values import Value, as_list
from engramscope.memory.vocabulary import Family, Kind, LinkType
from engramscope.memory.wording import listed, one_line, quoted

INVALID_MERGE = "invalid_merge_target"


class Merge(ActionPayload):
    merge_with: str

    def other_ids(self) -> list[str]:
        return [self.merge_with]


class Split(ActionPayload):
    split_into: Annotated[list[Name], Field(min_length=1, max_length=50)]
    links: dict[str, list[str]] = Field(default_factory=dict)
    """This lists the neighbours that each name takes. One that no name takes goes to every new entity."""
    existing: dict[str, str] = Field(default_factory=dict)
    """This has the id of the entity that already bears a name, if any. The planner looks these up."""

    def other_ids(self) -> list[str]:
        return list(self.existing.values())

    @model_validator(mode="after")
    def _names_agree(self) -> Self:
        if len(set(self.split_into)) < len(self.split_into):
            raise ValueError("the names in `split_into` must differ")
        if unknown := set(self.links) - set(self.split_into):
            raise ValueError(f"`links` names {quoted(min(unknown))}, which is not in `split_into`")
        return self


class Renaming(ActionPayload):
    name: Name
    keep_alias: bool = True
    """The agent finds an entity by its names, and would make another for a name that had gone."""


def merge(step: Step, key: str, payload: Merge) -> str:
    target, other = (step.node(k, Family.ENTITY, code=INVALID_MERGE) for k in (key, payload.merge_with))
    if key == other.key:
        raise Rejected(INVALID_MERGE, "A subject cannot be merged with itself; name another one.")
    if target.kind is not other.kind:
        kinds = f"{quoted(target.text)} is an {target.kind} and {quoted(other.text)} an {other.kind}"
        raise Rejected(INVALID_MERGE, f"{kinds}; reclassify one of them first.")
    for slot, link in step.draft.touching(other.key):
        step.draft.remove_link(slot)
        # The merge answers the question that this link asked.
        if link.type is not LinkType.POSSIBLY_SAME_AS or link.other_end(other.key) != key:
            step.draft.add_link(link.moved(other.key, key))
    mine, theirs = target.properties.get, other.properties.get
    names = [name for name in _texts(theirs("name"), theirs("aliases")) if name != mine("name")]
    absorbed = _texts(mine("merged_from_ids"), theirs("merged_from_ids"), other.key)
    step.correct(key, {"aliases": _texts(mine("aliases"), names), "merged_from_ids": absorbed})
    step.draft.remove_node(other.key)
    return f"Merge {quoted(other.text)} into {quoted(target.text)}"


def split(step: Step, key: str, payload: Split) -> str:
    target = step.node(key, Family.ENTITY)
    links = step.draft.touching(key)
    taken = {name: set(neighbours) for name, neighbours in payload.links.items()}
    assigned = set[str]().union(*taken.values())
    if strangers := assigned - {link.other_end(key) for _, link in links}:
        raise Rejected(
            "validation_error", f"`links` names {min(strangers)}, which has no link with the subject."
        )
    others = {
        name: step.node(other, Family.ENTITY)
        for name, other in payload.existing.items()
        if name in payload.split_into and other != key
    }
    # An entity that only hands some links to others stays what it is.
    stays = bool(others) and target.text in payload.split_into
    sharing = [name for name in payload.split_into if name not in others] or payload.split_into
    parts = {name: others.get(name) or _part(step, target, name) for name in payload.split_into}
    parts |= {target.text: target} if stays else {}
    for part in parts.values():
        if part.key not in step.draft.nodes:
            step.draft.add_node(part)
        elif not stays:
            step.correct(part.key, {"split_from": key})
    for slot, link in links:
        far = step.draft.nodes[link.other_end(key)]
        takers = [name for name in taken if far.key in taken[name]] or sharing
        if not (stays and target.text in takers):
            step.draft.remove_link(slot)
        for name in takers:
            if name in others:
                relink(step, link, target, parts[name])
            elif parts[name] is not target:
                step.draft.add_link(link.moved(key, parts[name].key))
        if len(takers) == 1 and takers[0] in others and far.family is Family.CLAIM:
            reword(step, far, target, parts[takers[0]])
    if not stays:
        step.draft.remove_node(key)
    names = [f"the existing {quoted(name)}" if name in others else quoted(name) for name in parts]
    return f"Split {quoted(target.text)} into {one_line(listed(names), 160)}"


def _part(step: Step, whole: Node, name: str) -> Node:
    key = uuid4().hex
    own: dict[str, Value | None] = {"id": key, "name": name, "split_from": whole.key}
    own["aliases"] = [] if whole.kind is Kind.AGENT else None
    own |= dict.fromkeys(("merged_from_ids", "last_merge_run_id", "distinct_from", "corrected_at"))
    own |= dict.fromkeys(("created_at", "updated_at"), step.at)
    return Node(key, whole.labels, updated(whole.properties, own))


def rename(step: Step, key: str, payload: Renaming) -> str:
    entity, name = step.node(key, Family.ENTITY), payload.name.strip()
    old = entity.properties.get("name")
    if name == old:
        raise Rejected("unchanged", f"It is already called {quoted(name)}.")
    aliases = _texts(entity.properties.get("aliases"), old)
    dropped = (name,) if payload.keep_alias else (name, old)
    step.correct(key, {"name": name, "aliases": [alias for alias in aliases if alias not in dropped]})
    return f"Rename {quoted(entity.text)} to {quoted(name)}"


def dismiss(step: Step, key: str, payload: Paired) -> str:
    first, second = (step.node(k, Family.ENTITY) for k in (key, payload.other_id))
    pair = f"{quoted(first.text)} and {quoted(second.text)}"
    links = step.draft.between(key, second.key, LinkType.POSSIBLY_SAME_AS)
    if key == second.key:
        raise Rejected("invalid_target", "A subject cannot be distinct from itself; name another one.")
    if not links and second.key in as_list(first.properties.get("distinct_from")):
        raise Rejected("already_linked", f"{pair} are already marked as distinct.")
    for slot, _ in links:
        step.draft.remove_link(slot)
    for node, other in ((first, second), (second, first)):
        step.correct(node.key, {"distinct_from": _texts(node.properties.get("distinct_from"), other.key)})
    return f"Keep {pair} apart"


def _texts(*values: Value | None) -> list[str]:
    return list(dict.fromkeys(str(item) for value in values for item in as_list(value)))
