"""Describes where stored data differs from what EngraMCP writes.

Each sentence has no subject and no values, so that all the nodes it is true of can be listed together.
"""

import math
import re
from collections.abc import Iterator

from engramscope.engines.engramcp.wording import WORDS_IN
from engramscope.memory.rating import LETTERS, digit_grade, letter_grade
from engramscope.memory.records import ODD_KEY_PREFIX, Link, Node
from engramscope.memory.times import TIME_PROPERTIES, epoch
from engramscope.memory.values import Properties, Typed
from engramscope.memory.vocabulary import MEMORY_LABEL, Family, Kind, LinkType, Resolution
from engramscope.memory.wording import one_line

LONG_TEXT = 16_000
SHORTEST_VECTOR = 32
_RIGHT_TO_LEFT = re.compile("[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc\u200f\u202b\u202e\u2067]")
_TEXTS = ("content", "name", "ref", "citation", "agent_id")
_REQUIRED = {
    Family.CLAIM: ("content", "status", "ingested_at"),
    Family.DERIVED: ("content", "status", "derivation_depth", "derivation_run_id", "derived_at"),
    Family.ENTITY: ("name", "type"),
    Family.SOURCE: ("type", "reliability", "ingested_at"),
}
_STATUSES = {
    Family.CLAIM: ("active", "contested", "retracted"),
    Family.DERIVED: ("active", "contested", "dissolved"),
    Family.SOURCE: ("active", "retracted"),
}


def node_oddities(node: Node) -> list[str]:
    return [*_of_identity(node), *_of_shape(node), *_of_grades(node), *_of_values(node.properties)]


def link_oddities(link: Link) -> list[str]:
    """Describes a link's oddities, in sentences about the node where it starts."""
    label = one_line(link.label, 40)
    found = [f"A {label} link: {sentence}" for sentence in _of_values(link.properties)]
    if link.type is LinkType.UNKNOWN:
        found.append(f"Has a link of the unknown type {label}, which is drawn and otherwise ignored")
    if link.start == link.end:
        found.append(f"Has a {label} link to itself")
    credibility = link.properties.get("credibility")
    if link.type is LinkType.SOURCED_FROM and credibility not in tuple("123456"):
        meaning = "is read all the same" if digit_grade(credibility) else "counts as 6"
        found.append(f"A source's `credibility` is not text from 1 to 6, and {meaning}")
    stored = link.properties.get("resolution_status")
    if link.type is LinkType.CONTRADICTS and stored not in [each.stored for each in Resolution]:
        meaning = "is read all the same" if Resolution.of(link.properties) else "counts as unresolved"
        found.append(f"A contradiction's `resolution_status` is missing or misspelt, and {meaning}")
    return found


def _of_identity(node: Node) -> Iterator[str]:
    if MEMORY_LABEL not in node.labels:
        yield f"Lacks the label {MEMORY_LABEL}, so the agent does not see it and it has no rating"
        return
    if node.kind is Kind.UNKNOWN:
        yield "Has no label of a known kind, so it has no rating"
    elif node.labels != node.kind.labels:
        yield f"Has labels other than {':'.join(sorted(node.kind.labels))}, which EngraMCP rejects"
    if node.key.startswith(ODD_KEY_PREFIX):
        found = node.properties.get("id")
        is_shared = isinstance(found, str) and found and not found.startswith(ODD_KEY_PREFIX)
        fault = "Shares its `id` with another record" if is_shared else "Has no usable `id`"
        yield f"{fault}, so it cannot be corrected"


def _of_shape(node: Node) -> Iterator[str]:
    if node.kind is Kind.UNKNOWN:
        return
    timed = ["occurred_at"] if node.kind.is_temporal else []
    if node.kind is Kind.OBSERVATION:
        timed.append("observed_at")
    for name in ("created_at", "updated_at", *_REQUIRED[node.family], *timed):
        if name not in node.properties:
            yield f"Has no `{name}`"
    if WORDS_IN in node.properties:
        yield f"Has lost its forgotten text, because the record that `{WORDS_IN}` names is gone"
    for name in _TEXTS:
        if not isinstance(node.properties.get(name, ""), str):
            yield f"`{name}` is not text"
    if not isinstance(node.properties.get("aliases", []), list):
        yield "`aliases` is not a list"


def _of_grades(node: Node) -> Iterator[str]:
    get, statuses = node.properties.get, _STATUSES.get(node.family)
    if statuses and get("status", "active") not in statuses:
        yield f"`status` is not one that EngraMCP accepts here, and is read as {node.status.word or 'active'}"
    if node.kind is Kind.SOURCE and get("reliability", "F") not in tuple(LETTERS):
        meaning = "is read all the same" if letter_grade(get("reliability")) else "counts as F"
        yield f"`reliability` is not a capital from A to F, and {meaning}"
    depth = get("derivation_depth", node.kind.depth)
    if node.kind.depth and (type(depth) is not int or depth != node.kind.depth):
        yield f"`derivation_depth` is not the number {node.kind.depth}, as a {node.kind}'s should be"


def _of_values(properties: Properties) -> Iterator[str]:
    for name, value in properties.items():
        if name in TIME_PROPERTIES and not (isinstance(value, Typed) and value.type == "DateTime"):
            yield f"`{name}` {_misspelt_time(value)}"
        elif isinstance(value, str) and len(value) > LONG_TEXT:
            yield f"`{one_line(name, 40)}` is very long, and is shown shortened"
        elif isinstance(value, list) and len(value) >= SHORTEST_VECTOR and isinstance(value[0], float):
            yield f"`{one_line(name, 40)}` is a vector, which is kept and not used"
        if name in _TEXTS and isinstance(value, str) and not value.isascii() and _RIGHT_TO_LEFT.search(value):
            yield f"`{name}` has right-to-left text, which can show in another order than it is stored"


def _misspelt_time(value: object) -> str:
    if math.isnan(epoch(value)):
        return "cannot be read as a time"
    if isinstance(value, Typed):
        return "has no time zone, and is read as UTC"
    return (
        f"is {'text' if isinstance(value, str) else 'a number'} rather than a time, and is read all the same"
    )
