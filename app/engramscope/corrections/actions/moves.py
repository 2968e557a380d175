"""Moves a claim to another entity. The claim keeps its id, its sources and its rating."""

import re

from engramscope.corrections.actions.statuses import INVALID_STATUS
from engramscope.corrections.requests import Paired, Rejected
from engramscope.corrections.step import Step
from engramscope.memory.records import MOVED_FROM, Link, Node
from engramscope.memory.values import as_text
from engramscope.memory.vocabulary import ENTITY_LINKS, Family, LinkType
from engramscope.memory.wording import quoted


class Move(Paired):
    from_id: str | None = None
    """This names the entity that the claim leaves, where it has several."""


def move_claim(step: Step, key: str, payload: Move) -> str:
    claim, new = step.node(key, Family.CLAIM), step.node(payload.other_id, Family.ENTITY)
    if claim.is_retired:
        raise Rejected(INVALID_STATUS, f"{quoted(claim.text)} is {claim.fate}; reinstate it first.")
    if claim.tenant and new.tenant and claim.tenant != new.tenant:
        raise Rejected("invalid_target", f"{quoted(new.text)} belongs to another tenant than the claim.")
    links = step.draft.touching(key, *ENTITY_LINKS)
    near = (step.draft.nodes[link.other_end(key)] for _, link in links)
    subjects = {node.key: node for node in near if node.family is Family.ENTITY}
    if new.key in subjects:
        raise Rejected("already_linked", f"{quoted(claim.text)} is already about {quoted(new.text)}.")
    if old := _subject_to_leave(claim, subjects, payload.from_id):
        for slot, link in links:
            if link.other_end(key) == old.key:
                step.draft.remove_link(slot)
                relink(step, link, old, new)
        reword(step, claim, old, new)
    else:
        step.draft.add_link(step.mint.link(key, LinkType.CONCERNS, new.key))
    return f"Move {quoted(claim.text)} to {quoted(new.text)}"


def _subject_to_leave(claim: Node, subjects: dict[str, Node], chosen: str | None) -> Node | None:
    """Picks the entity to leave: the chosen one, the only one, or else the one whose name opens the claim."""
    if not subjects and not chosen:
        return None
    found = [each for each in subjects.values() if chosen in (None, each.key)]
    if len(found) > 1:
        found = [each for each in found if _opening(claim.text, each)]
    if len(found) != 1:
        problem = f"Give `from_id` as the id of the subject that {quoted(claim.text)} is to leave."
        raise Rejected("missing_property", problem)
    return found[0]


def relink(step: Step, link: Link, old: Node, new: Node) -> None:
    """Gives the new entity a link of the old one, unless it has that link or is its other end."""
    moved, far = link.moved(old.key, new.key), link.other_end(old.key)
    held = step.draft.between(new.key, far, link.type)
    if far != new.key and all(each.route != moved.route for _, each in held):
        step.draft.add_link(moved)


def reword(step: Step, claim: Node, old: Node, new: Node) -> None:
    """Puts the new entity's name where the old one's opens the claim, or ends a relation."""
    text = as_text(claim.properties.get("content"))
    opening = _opening(text, old)
    ending = next((name for name in _names(old) if text.endswith(f" {name}")), "")
    if len(opening) > len(_opening(text, new)):
        text = new.text + text.removeprefix(opening)
    elif ending and not opening and "relation_type" in claim.properties:
        text = text.removesuffix(ending) + new.text
    else:
        return
    step.correct(claim.key, {"content": text, MOVED_FROM: old.key})


def _names(entity: Node) -> list[str]:
    return sorted(filter(None, entity.names), key=len, reverse=True)


def _opening(text: str, entity: Node) -> str:
    return next((name for name in _names(entity) if re.match(rf"{re.escape(name)}(:? |['’]s )", text)), "")
