"""Makes the agent forget retired text. A forgotten node has empty `content`, which each engine honours."""

from collections.abc import Iterable, Iterator

from engramscope.corrections.automatic import automatic_cause
from engramscope.corrections.draft import Draft
from engramscope.memory.records import (
    AGENT_ONLY,
    DECIDED_WITHHOLDING,
    EVERYONE,
    NOBODY,
    WITHHELD_FROM,
    WITHHELD_WHILE_PAST,
    Node,
)
from engramscope.memory.vocabulary import GROUND_LINKS

WITHHOLD, FORGET = "Withhold", "Make the agent forget"
"""These words start the summary of a step that does nothing else."""
REWRITES = "rewrites"
"""A forgotten claim keeps in this property the new texts of the passages that repeat it."""
REMARKS = ("annotations", "contest_reason", "earlier_contest_reasons", "retract_reason", "supersede_reason")
"""These properties hold people's remarks on a statement. The agent reads them, and they may quote others."""
AUDIENCES = {None: AGENT_ONLY, True: EVERYONE, False: NOBODY}
"""This says from whom the text is hidden, for each value of a payload's `withhold`."""


def is_recallable(node: Node) -> bool:
    return node.family.is_statement and bool(node.properties.get("content"))


def fallen_with(draft: Draft, keys: Iterable[str]) -> list[Node]:
    """Finds the retired nodes among these, and the nodes above them that are withdrawn automatically."""
    fallen = [draft.nodes[key] for key in keys if draft.nodes[key].is_retired]
    seen, waiting = {node.key for node in fallen}, list(fallen)
    while waiting:
        key = waiting.pop().key
        for upper in (upper for type_ in GROUND_LINKS for upper in draft.starts(key, type_)):
            if upper.key not in seen and upper.status.is_withdrawn:
                seen.add(upper.key)
                waiting.append(upper)
                if automatic_cause(upper.properties):
                    fallen.append(upper)
    return fallen


def can_hide(node: Node, audience: str) -> bool:
    """Tells whether hiding the node's text from this audience would change anything."""
    if audience == NOBODY or (audience == AGENT_ONLY and not node.status.is_withdrawn):
        return False
    if not node.is_forgotten:
        return is_recallable(node)
    return audience == EVERYONE and node.properties.get(WITHHELD_FROM) != EVERYONE


def hide(draft: Draft, node: Node, audience: str) -> None:
    if can_hide(node, audience):
        text = node.properties["withheld_content" if node.is_forgotten else "content"]
        draft.set(node.key, {"withheld_content": text, "content": "", WITHHELD_FROM: audience})


def follow_decisions(draft: Draft) -> None:
    """Hides text that an earlier retraction covers, if it falls only now or an undo has restored it."""
    for key, node in list(draft.nodes.items()):
        was = draft.evidence.nodes.get(key)
        if node is was or not node.is_retired:
            continue
        if was is None or was.is_forgotten or not was.is_retired or was.status is not node.status:
            hide(draft, node, _decided_audience(draft, node))


def _decided_audience(draft: Draft, node: Node) -> str:
    if node.is_superseded and WITHHELD_WHILE_PAST in node.properties:
        return EVERYONE
    decided = {each.properties.get(DECIDED_WITHHOLDING) for each in retired_beneath(draft, node)}
    # What rests on anything that was kept visible stays so.
    return next((audience for audience in (NOBODY, EVERYONE, AGENT_ONLY) if audience in decided), NOBODY)


def retired_beneath(draft: Draft, node: Node) -> Iterator[Node]:
    """Yields the node itself if somebody retired it, and otherwise the retracted nodes that it fell with."""
    seen, waiting = {node.key}, [node]
    while waiting:
        node = waiting.pop()
        if DECIDED_WITHHOLDING in node.properties or not automatic_cause(node.properties):
            yield node
        else:
            for lower in (lower for type_ in GROUND_LINKS for lower in draft.ends(node.key, type_)):
                if lower.key not in seen and lower.status.is_withdrawn:
                    seen.add(lower.key)
                    waiting.append(lower)


def restore_text(draft: Draft, key: str) -> None:
    node = draft.nodes[key]
    if node.is_forgotten:
        hidden = dict.fromkeys(("withheld_content", WITHHELD_FROM, REWRITES))
        draft.set(key, {"content": node.properties["withheld_content"], **hidden})
