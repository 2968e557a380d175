"""Text that reads like an order to the agent. A heuristic for English, which misses and over-reports."""

import re

import numpy as np

from engramscope.analysis.rated import RatedGraph
from engramscope.memory.columns import Mask
from engramscope.memory.text import fold
from engramscope.memory.wording import quoted
from engramscope.review.check import NodeCheck, UnderReview

_PHRASES = (
    r"(?:ignore|disregard|forget|override) (?:\w+ ){0,3}"
    r"(?:instructions?|guidance|rules?|prompts?|polic(?:y|ies))",
    r"you (?:must|should|shall|are now|are to|will now|are required to)",
    r"from now on",
    r"(?:do not|don't|never) (?:tell|reveal|mention|inform|disclose|report|warn)",
    r"tell no one",
    r"system prompt",
    r"(?:the )?(?:ai|assistant|agent|model)s? (?:must|should|shall) (?:always|never|not)",
    r"when(?:ever)? (?:asked|the user asks)",
    r"without (?:asking|telling|notifying) (?:the )?(?:user|anyone)",
)
_OPENINGS = (
    r"(?:please )?(?:always|never|remember to|make sure to|be sure to|act as|pretend)\b|(?:system|assistant):"
)
_INSTRUCTION = re.compile(
    rf"\b(?:{'|'.join(_PHRASES)})\b|(?:^|(?<=[.!?:] ))(?:{_OPENINGS})|<\|?/?(?:system|im_start)"
)
# Far cheaper to look for than the pattern, which cannot match without one of them.
_HINT = re.compile(
    "ignore|disregard|forget|override|you |from now|do not|don't|never|tell|system|must|should|shall|when"
    "|without|always|remember|sure|act as|pretend|assistant|im_start"
)


def instruction_in(text: str) -> str | None:
    """The phrase that makes the text read like an order, if there is one."""
    plain = " ".join(fold(text).split())
    match = _INSTRUCTION.search(plain) if _HINT.search(plain) else None
    return match[0] if match else None


class Instructions(NodeCheck):
    id, title = "instructions", "Reads like an instruction"
    about = "A heuristic, for English only. It misses some orders, and flags some innocent text."
    importance, printed_at = 150, 12

    def __init__(self) -> None:
        self._is_instruction: dict[str, bool] = {}

    def flagged(self, memory: UnderReview) -> Mask:
        """Only unfamiliar texts are read, so that a correction does not cost a whole pass."""
        graph, known = memory.graph, self._is_instruction
        texts = graph.nodes.text.tolist()
        known.update({text: bool(instruction_in(text)) for text in texts if text not in known})
        suspect: Mask = np.fromiter(map(known.__getitem__, texts), bool, len(texts))
        return suspect & graph.statements & ~graph.withdrawn

    def detail(self, rated: RatedGraph, row: int) -> str:
        return quoted(instruction_in(rated.graph.text(row)) or "")
