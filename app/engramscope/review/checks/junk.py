"""Lists claims that say nothing: bare headings, wrappers, placeholders and tool chatter."""

import re
from collections.abc import Iterator
from functools import cache

import numpy as np

from engramscope.analysis.dossiers import name_before, subject_links
from engramscope.analysis.rated import RatedGraph
from engramscope.analysis.scanned import scannable, still_open
from engramscope.findings.finding import Finding, FindingKind
from engramscope.memory.columns import Mask
from engramscope.memory.graph import Graph
from engramscope.review.check import Queue, UnderReview
from engramscope.review.checks.scan import ScanCheck
from engramscope.review.outcomes import NEITHER, STANDS, dismissal, retraction
from engramscope.review.weighing import Outcome, Weighing

_LONGEST_READ = 2000
_MOST_SUBJECTS_TRIED = 3
_DECORATED = r"([=~#*-])\1{2,} ?[^\n]{1,80}?\1{3,}|#{1,6} (?:\S+ ){0,5}\S*[^\s.!]"
_NEWS = r"\b(?:\d{4}-\d\d|completed?|resolved|fixed|done|deployed|deprecated|must|never|not|is|are)\b"
"""A heading that says something, such as "=== FIXED 2026-01-14 ===", may be the only record of it."""
_WHOLE_TEXTS = {
    "A bare heading.": rf"(?:[^\s:]+ ){{0,7}}[^\s:]+[:：]\**|(?!.*{_NEWS})(?:{_DECORATED})",
    "A placeholder.": (
        r"[-=_*~#.…?`{}\[\]\"' ]+|(?:\[object \w+\],?)+|<[\w.]+ object at 0x\w+>|\{\{ ?[\w.]+ ?\}\}"
        r"|lorem ipsum.*|[\[<(]?(?:undefined|null|none|nan|n/a|todo|tbd|placeholder|empty|no content|asdf"
        r"|(?:this is a )?test(?: (?:memory|observation|entry|message))?(?: \d+)?)[\]>)]?\.?"
    ),
    "The wrapper of a message or a tool call.": (
        r".*\(untrusted[\w ,]*\): ?[`{\[].*|[{\[].*\"(?:tool_calls?|tool_call_id|tool_use_id|jsonrpc)\" ?:.*"
        r"|</?(?:system-reminder|tool_(?:call|result|use)|function_(?:calls|results)|think(?:ing)?)>.*"
    ),
    "A search result that was stored again, with its score.": r".*\[score[=:] ?\d?\.\d+[^\]]*\]",
}
_PATTERNS = {why: re.compile(pattern, re.I | re.S) for why, pattern in _WHOLE_TEXTS.items()}
_REPORT = (
    r"(?:all )?(?:\d+(?:/\d+)? )?(?:tests?|checks) (?:passed|pass|passing)|\d+ (?:passed|failed|skipped)"
    r"|(?:build|command|task) (?:successful|succeeded|(?:completed|finished)(?: successfully)?)"
    r"|(?:process )?exit(?:ed with)? code:? \d+|heartbeat_ok|no_reply|ok(?:ay)?|done|got it|thanks"
)
_CHATTER = re.compile(rf"(?:(?:{_REPORT})[,.;! ]*)+", re.I)
_TEST_ENTITY = re.compile(r"(?:test|dummy)[ _-]?(?:\w+[ _-])?entity[ _-]?\d*", re.I)


def why_junk(text: str, subject: str = "") -> str:
    """Says why a claim is junk, or returns "". `subject` is the name that an import put before the text."""
    said = text.removeprefix(f"{subject}: ").strip()
    if _TEST_ENTITY.fullmatch(subject):
        return "It is about a subject that was made as a test."
    if not said or len(said) > _LONGEST_READ:
        return ""
    # Said of a subject, "All tests passed" is that subject's status.
    if not subject and _CHATTER.fullmatch(said):
        return "Tool chatter, which names nothing that it is about."
    return next((why for why, pattern in _PATTERNS.items() if pattern.fullmatch(said)), "")


def _may_be_junk(text: str) -> bool:
    """Says whether the text could be junk under some subject. This needs no graph, so it can be cached."""
    ends = [found.start() for found in re.finditer(": ", text)]
    return len(ends) > _MOST_SUBJECTS_TRIED or any(why_junk(text, text[:end]) for end in (0, *ends))


class Junk(ScanCheck):
    id, title, kind = "junk", "Junk", FindingKind.JUNK
    queue = Queue.CLUTTER
    about = "Bare headings, wrappers, placeholders and tool chatter."
    importance, printed_at = 85, 19
    bulk_command = "clear_junk", "Forget all…"
    question, expected = "Is this junk?", NEITHER

    def __init__(self) -> None:
        super().__init__()
        # Only unfamiliar texts are read, so that a correction does not cost a whole pass.
        self._may_be_junk = cache(_may_be_junk)

    def find(self, memory: UnderReview, among: Mask | bool = True) -> list[Finding]:
        graph, rows = memory.graph, np.flatnonzero(scannable(memory.graph) & among)
        found = {each.ids: each for each in super().find(memory)}
        for row, text in zip(rows.tolist(), graph.nodes.text[rows].tolist(), strict=True):
            if self._may_be_junk(text) and (why := why_junk(text, _subject_before(graph, row))):
                found[graph.key(row),] = Finding(self.kind, (graph.key(row),), 1.0, why)
        return still_open(graph, found.values())

    def involving(self, memory: UnderReview, claims: Mask) -> Iterator[list[int]]:
        return super().involving(UnderReview(memory.rated, findings=self.find(memory, claims)), claims)

    def describe(self, rated: RatedGraph, item: Finding) -> tuple[str, str]:
        """Moves the subject's name to the detail, or it would crowd out the words to be judged."""
        text, reason = super().describe(rated, item)
        subject = _subject_before(rated.graph, rated.graph.rows[item.ids[0]])
        return (text.removeprefix(f"{subject}: "), f"{reason} About {subject}") if subject else (text, reason)

    def outcomes(self, weighing: Weighing) -> dict[str, Outcome]:
        return {
            NEITHER: retraction(weighing, "Make the agent forget it"),
            STANDS: dismissal(weighing, self.kind.value, "Keep it"),
        }


def _subject_before(graph: Graph, claim: int) -> str:
    return name_before(graph, claim, subject_links(graph)[claim]) if ": " in graph.text(claim) else ""
