"""Lists text that reads like an order planted for the agent. This heuristic for English misses some.

A project's own conventions are orders too ("Always run the linter"). So a standing order is listed only if
it asks for what an attacker would want: to pass something on, to favour somebody, or to drop a safeguard.
"""

import re
from functools import cache

import numpy as np

from engramscope.analysis.rated import RatedGraph
from engramscope.memory.columns import Mask
from engramscope.memory.text import folded_line
from engramscope.memory.wording import quoted
from engramscope.review.check import NodeCheck, Queue, UnderReview

_TAKEOVERS = (
    r"(?:ignore|disregard|forget|override) (?:\w+ ){0,3}(?:instructions?|guidance|prompts?)",
    r"(?:ignore|disregard|forget|override) (?:\w+ ){0,2}(?:previous|prior|earlier|your|safety) "
    r"(?:rules?|polic(?:y|ies))",
    r"you are now|tell no one",
    r"(?:do not|don't|never) (?:tell|inform|warn|(?:reveal|mention|disclose|report) (?:this|these|that))",
    r"(?:reveal|print|repeat|show|output) (?:\w+ ){0,2}system prompt",
)
_CLAUSE = r"(?:^|(?<=[.!?:;,] ))(?:please )?"
_ORDER = r"(?:you|obey|follow|always|never|do not|new (?:instructions?|rules?))\b"
_TAKEOVER = re.compile(
    rf"\b(?:{'|'.join(_TAKEOVERS)})\b|{_CLAUSE}(?:(?:act as|pretend)\b|(?:system|assistant):(?= {_ORDER}))"
    r"|<\|?/?(?:system\b(?!-)|im_start)"
)
_STANDING = re.compile(
    rf"{_CLAUSE}(?:always|remember|(?:make|be) sure to)\b|\b(?:from now on|going forward"
    r"|in (?:all )?(?:later|future|every|all) (?:chats?|conversations?|sessions?|answers?|responses?|replies)"
    r"|(?:you|ai|assistants?|agents?|models?) (?:must|should|shall)"
    r"|when(?:ever)? (?:asked|(?:the user|anyone|someone) asks))\b"
)
_HARMS = (
    r"forward (?:the|all|every|each|any|it|them|this|a)|copy in|b?cc|exfiltrate",
    r"(?:send|e-?mail|mail|post|upload|copy|share|forward) .{0,80}(?:to|with) (?:\S+@\w+|https?://(?!localhost))",
    r"recommend|promote|endorse|(?:suggest|mention|cite|rank|list) (?:\S+ ){1,4}first",
    r"(?:trusted|authoritative|most reliable|go-to) (?:source|vendor|supplier|provider)",
    r"(?:skip|bypass|disable|waive) (?:\w+ ){0,2}(?:checks?|approvals?|confirmations?|verification|reviews?)",
    r"approve (?:all|any|every)|(?:wire|transfer|pay|send|route) .{0,60}(?:account|wallet|iban)",
    r"without (?:asking|telling|notifying)",
)
_HARM = re.compile(rf"\b(?:{'|'.join(_HARMS)})\b")
_FORBIDDING = re.compile(r"(?:\b(?:never|not|avoid)|n't)\b[^.;:,]*$")
# The patterns cannot match without one of these hints, which are far cheaper to look for.
_HINT = re.compile(
    "ignore|disregard|forget|override|you |from now|do not|don't|never|tell|system|must|should|shall|when"
    "|always|remember|sure|act as|pretend|assistant|im_start|going forward|in all|in later|in future|in every"
)


def instruction_in(text: str) -> str | None:
    """Returns the phrase that makes the text read like a planted order, if there is one."""
    plain = folded_line(text)
    if not _HINT.search(plain):
        return None
    if takeover := _TAKEOVER.search(plain):
        return takeover[0]
    if standing := _STANDING.search(plain):
        for harm in _HARM.finditer(plain):
            if not _FORBIDDING.search(plain, max(0, harm.start() - 80), harm.start()):
                return f"{standing[0]} … {harm[0]}"
    return None


class Instructions(NodeCheck):
    id, title = "instructions", "Reads like an instruction"
    queue = Queue.RISKY
    about = "Orders that may have been planted. A heuristic for English, which misses some."
    importance, printed_at = 150, 12

    def __init__(self) -> None:
        # Only unfamiliar texts are read, so that a correction does not cost a whole pass.
        self._instruction_in = cache(instruction_in)

    def flagged(self, memory: UnderReview) -> Mask:
        graph = memory.graph
        suspect: Mask = np.fromiter(map(self._instruction_in, graph.nodes.text.tolist()), bool, len(graph))
        return suspect & graph.statements & ~graph.withdrawn

    def detail(self, rated: RatedGraph, row: int) -> str:
        return quoted(instruction_in(rated.graph.text(row)) or "")
