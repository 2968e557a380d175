"""Hiding retired text from the agent. A withheld node has empty `content`, which each engine then honours."""

from collections.abc import Iterable

from engramscope.corrections.automatic import automatic_cause
from engramscope.corrections.draft import Draft
from engramscope.memory.records import Node
from engramscope.memory.vocabulary import Family, LinkType

WITHHOLD = "Withhold"
"""Starts the summary of a step that does nothing else."""
REWRITES = "rewrites"
"""The property in which a withheld claim keeps the rewriting of passages that repeat it."""
REMARKS = ("annotations", "contest_reason", "earlier_contest_reasons", "retract_reason", "supersede_reason")
"""What people wrote on a statement. An agent is told these with it, and they may quote another."""


def is_recallable(node: Node) -> bool:
    return node.family in (Family.CLAIM, Family.DERIVED) and bool(node.properties.get("content"))


def fallen_with(draft: Draft, keys: Iterable[str]) -> list[Node]:
    """Those of these nodes that are retired, and the nodes above that are withdrawn automatically."""
    fallen = [draft.nodes[key] for key in keys if draft.nodes[key].is_retired]
    seen, waiting = {node.key for node in fallen}, list(fallen)
    while waiting:
        key = waiting.pop().key
        for upper in (*draft.starts(key, LinkType.SOURCED_FROM), *draft.starts(key, LinkType.DERIVED_FROM)):
            if upper.key not in seen and upper.status.is_withdrawn:
                seen.add(upper.key)
                waiting.append(upper)
                if automatic_cause(upper.properties):
                    fallen.append(upper)
    return fallen


def withhold(draft: Draft, keys: Iterable[str]) -> None:
    for node in filter(is_recallable, fallen_with(draft, keys)):
        draft.set(node.key, {"withheld_content": node.properties["content"], "content": ""})


def restore_text(draft: Draft, key: str) -> None:
    node = draft.nodes[key]
    if node.is_withheld:
        draft.set(
            key, {"content": node.properties["withheld_content"], "withheld_content": None, REWRITES: None}
        )
