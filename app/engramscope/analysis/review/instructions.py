"""Text that reads like an order to the agent. A heuristic for English, which misses and over-reports."""

import re

from engramscope.memory.text import fold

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
    """The phrase that gave it away."""
    plain = " ".join(fold(text).split())
    match = _INSTRUCTION.search(plain) if _HINT.search(plain) else None
    return match[0] if match else None
