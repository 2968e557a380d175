"""Give a record of another engine back the properties that the engine requires of it."""

from engramscope.corrections.requests import ActionPayload
from engramscope.corrections.step import Step
from engramscope.memory.records import Node
from engramscope.memory.wording import quoted

_REPAIRS = "repairs"


def repairs_of(node: Node | None) -> int:
    """Only the engine's records tell what is lost, so a step asks for a repair by raising this count."""
    count = node.properties.get(_REPAIRS) if node else None
    return count if isinstance(count, int) else 0


def repair(step: Step, key: str, payload: ActionPayload) -> str:
    node = step.node(key)
    step.correct(key, {_REPAIRS: repairs_of(node) + 1})
    return f"Repair {quoted(node.text)}"
