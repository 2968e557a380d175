"""Applies earlier decisions to what other programs have written, and to what the agent still recalls."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from engramscope.analysis.due_statuses import due_statuses
from engramscope.analysis.rated import RatedGraph
from engramscope.analysis.returned import Departure, Return, returns
from engramscope.corrections.cascade import is_buried
from engramscope.corrections.draft import Draft
from engramscope.corrections.evidence import Scope
from engramscope.corrections.forgetting import is_recallable, retired_beneath
from engramscope.corrections.preview import Preview
from engramscope.corrections.requests import CorrectionRequest
from engramscope.corrections.restatements import newly_forgotten
from engramscope.memory.columns import Mask
from engramscope.memory.graph import Graph
from engramscope.memory.journal import ENFORCE
from engramscope.memory.progress import Progress, silent
from engramscope.memory.records import (
    DECIDED_WITHHOLDING,
    MARKED_PAST,
    NOBODY,
    ODD_KEY_PREFIX,
    WITHHELD_FROM,
    Node,
)
from engramscope.memory.vocabulary import Family, LinkType, Resolution
from engramscope.memory.wording import counted, listed
from engramscope.operations.commit import despite_other_writers
from engramscope.operations.departures import departures
from engramscope.operations.evidence import evidence_with_succession
from engramscope.workspace.contents import load_memory
from engramscope.workspace.receipts import Receipt
from engramscope.workspace.workspace import Workspace

ENFORCER = "engramscope:enforce"
"""Enforcing has its own author, so that the history tells its steps from an analyst's."""
_STILL_TOLD = "Decided earlier, and still told to the agent"
_SUMMARIES = {
    "repair": ("apply {} again", "overwritten correction"),
    "merge_claims": ("merge {} again", "copy", "copies"),
    "retract": ("retract {}", "repeat"),
    "merge_entities": ("merge {} again", "subject"),
    "apply_cascade": ("apply the cascade to {}", "record"),
}


@dataclass(frozen=True)
class Enforcement:
    preview: Preview
    left_for_review: int
    """Counts the nodes that have returned, but not so plainly that the earlier decision covers them."""

    def __bool__(self) -> bool:
        return bool(self.preview.changeset.changes)

    @property
    def retracted(self) -> list[str]:
        return self.targets_of("retract")

    def targets_of(self, action: str) -> list[str]:
        return [each.target_id for each in self.preview.results if each.ok and each.action == action]


def enforce(
    workspace: Workspace, *, earlier: bool = False, dry_run: bool = False, progress: Progress = silent
) -> tuple[Enforcement, Receipt | None]:
    """Plans and commits an enforcement. With `earlier`, it passes on corrections that the agent never got."""

    def attempt() -> tuple[Enforcement, Receipt | None]:
        rated = load_memory(workspace, progress)
        if earlier:
            enforcement = Enforcement(plan_forgetting(workspace, rated.graph, progress), left_for_review=0)
        else:
            enforcement = plan_enforcement(workspace, rated, progress)
        is_written = enforcement and not dry_run
        return enforcement, workspace.commit(enforcement.preview, progress) if is_written else None

    return despite_other_writers(attempt)


def plan_enforcement(workspace: Workspace, rated: RatedGraph, progress: Progress = silent) -> Enforcement:
    """Plans one ordinary step, for `workspace.commit`. The result is false if there is nothing to do."""
    graph = rated.graph
    found = returns(graph, read_departures(workspace))
    certain = _still_certain(workspace, graph, [each for each in found if each.is_certain])
    requests = [
        *(CorrectionRequest(target_id=key, action="repair") for key in sorted(undone_corrections(workspace))),
        *(_decision(graph, each, earlier) for each, earlier in certain),
        *_cascades(graph),
    ]
    preview = workspace.preview(requests, skip_rejected=True, progress=progress)
    enforcement = Enforcement(preview, len(found) - len(certain))
    reason = "Earlier decisions, applied to what was written since"
    changeset = replace(
        preview.changeset, author=ENFORCER, action=ENFORCE, summary=_summary(enforcement), reason=reason
    )
    return replace(enforcement, preview=replace(preview, changeset=changeset))


def _still_certain(workspace: Workspace, graph: Graph, found: list[Return]) -> list[tuple[Return, Node]]:
    """Keeps the returns that still hold when read afresh, since a colleague may have reinstated a node."""
    keys = {graph.key(row) for each in found for row in each[:2]}
    fresh, journal = workspace.nodes(keys), workspace.journal(keys)
    # Release 0.1.0 left no mark on a claim that it reinstated.
    reinstating = (e for e in journal.entries if e.action == "reinstate" and not journal.is_undone(e))
    reinstated = {key for entry in reinstating for key in workspace.changes(entry).keys}

    def holds(each: Return) -> bool:
        node, earlier = (fresh.get(key) for key in graph.keys(each[:2]))
        if not node or not earlier or node.key in reinstated or "reinstated_at" in node.properties:
            return False
        was_merged = not graph.withdrawn[each.earlier]
        is_repeat = earlier.status.is_withdrawn != was_merged and not node.status.is_withdrawn
        return node.family is Family.ENTITY or (is_repeat and node.text == graph.text(each.row))

    # Conclusions go before their claims.
    certain = sorted(filter(holds, found), key=lambda each: -int(graph.nodes.depth[each.row]))
    return [(each, fresh[graph.key(each.earlier)]) for each in certain]


def _decision(graph: Graph, found: Return, first: Node) -> CorrectionRequest:
    key, earlier = graph.keys(found[:2])
    if graph.family(found.row) is Family.ENTITY:
        return CorrectionRequest(target_id=earlier, action="merge_entities", payload={"merge_with": key})
    if not first.status.is_withdrawn:
        return CorrectionRequest(target_id=earlier, action="merge_claims", payload={"merge_with": [key]})
    is_kept_visible = first.properties.get(DECIDED_WITHHOLDING) == NOBODY
    withhold = False if is_kept_visible else first.is_withheld or None
    payload = {
        "reason": f"Repeats {earlier}, which was retracted",
        "repeat_of": earlier,
        "withhold": withhold,
    }
    return CorrectionRequest(target_id=key, action="retract", payload=payload)


def _cascades(graph: Graph) -> Iterator[CorrectionRequest]:
    """Yields a request for each node that disobeys the cascade.

    A node that falls is withheld if a text that it rests on, or one from the same source, is withheld.
    """
    withheld = np.flatnonzero(graph.nodes.withheld & graph.withdrawn)
    sources = graph.outgoing(LinkType.SOURCED_FROM).step(withheld)
    hidden = graph.incoming(LinkType.SOURCED_FROM, LinkType.DERIVED_FROM).reach(
        np.concatenate([withheld, sources[graph.withdrawn[sources]]])
    )
    for row in np.flatnonzero(_disobeys_cascade(graph)).tolist():
        payload = {
            "reason": "Written by another program",
            "withhold": True if hidden[row] and not graph.retired[row] else None,
        }
        yield CorrectionRequest(target_id=graph.key(row), action="apply_cascade", payload=payload)


def _disobeys_cascade(graph: Graph) -> Mask:
    """Marks the statements that stand better than their grounds allow, or are retired but still disputed."""
    is_too_good = due_statuses(graph, passed_over=graph.withdrawn) != graph.nodes.status
    links = graph.typed(LinkType.CONTRADICTS)
    links = links[graph.links.resolution[links] == Resolution.UNRESOLVED.value]
    disputed = graph.mask(graph.links.start[links]) | graph.mask(graph.links.end[links])
    return np.asarray(is_too_good & ~graph.withdrawn | disputed & graph.retired & ~graph.is_a(Family.SOURCE))


def _summary(enforcement: Enforcement) -> str:
    phrases = [
        phrase.format(counted(count, *nouns))
        for action, (phrase, *nouns) in _SUMMARIES.items()
        if (count := len(enforcement.targets_of(action)))
    ]
    after, changes = enforcement.preview.outcome.nodes, enforcement.preview.changeset.changes
    if withheld := sum(after[key].is_withheld for key in newly_forgotten(changes)):
        phrases.append(f"withhold {counted(withheld, 'text')}")
    return f"Enforce: {listed(phrases)}" if enforcement else "Nothing to enforce"


def read_departures(workspace: Workspace) -> list[Departure]:
    with workspace.store.reading() as reader:
        return departures(reader)


def undone_corrections(workspace: Workspace) -> set[str]:
    """Reads the keys of the nodes whose corrections the engine has overwritten."""
    with workspace.store.reading() as reader:
        return reader.undone_corrections()


def plan_forgetting(workspace: Workspace, graph: Graph, progress: Progress = silent) -> Preview:
    """Plans to tell the agent of the retirements that an earlier release or an import kept from it."""
    requests = unforgotten_requests(workspace, graph, progress)
    preview = workspace.preview(requests, skip_rejected=True, progress=progress)
    summary = f"Pass {counted(len(requests), 'earlier correction')} on to the agent"
    if not preview.changeset.changes:
        summary = "Every earlier correction has reached the agent"
    return replace(preview, changeset=replace(preview.changeset, summary=summary))


def unforgotten_requests(
    workspace: Workspace, graph: Graph, progress: Progress = silent
) -> list[CorrectionRequest]:
    """Makes the requests that tell the agent of earlier retirements. A claim kept visible stays so."""
    nodes = graph.nodes
    # The engine's own retirements are its business, unless it made one for a claim that was retracted.
    is_engines = nodes.retired_by_engine & ~graph.withdrawn
    fallen = set(graph.keys(graph.withdrawn))
    is_engines[is_engines] = [later not in fallen for later in nodes.superseded_by[is_engines]]
    is_dealt_with = workspace.engine.hides_already(nodes)
    keys = graph.keys(graph.statements & graph.retired & ~is_engines & ~is_dealt_with)
    if not keys:
        return []
    with workspace.store.reading() as reader:
        draft = Draft(evidence_with_succession(reader, Scope(frozenset(keys)), progress))
    due = {
        each: None for key in keys if key in draft.nodes for each in _due_requests(draft, draft.nodes[key])
    }
    return [
        CorrectionRequest(target_id=key, action=action, payload={"reason": _STILL_TOLD, "withhold": withhold})
        for action, key, withhold in due
        if not key.startswith(ODD_KEY_PREFIX)
    ]


def _due_requests(draft: Draft, node: Node) -> Iterator[tuple[str, str, bool | None]]:
    """Yields the action, target and `withhold` of each request that this node calls for."""
    if is_buried(draft, node) and not node.status.is_withdrawn:
        yield "apply_cascade", node.key, None
    elif node.is_forgotten:
        # An earlier release left forgotten words on the node, where EngraMCP can come upon them.
        if node.is_retired and WITHHELD_FROM not in node.properties:
            yield "retract" if node.status.is_withdrawn else "supersede", node.key, True
    elif is_recallable(node) and node.status.is_withdrawn:
        causes = list(retired_beneath(draft, node))
        if all(cause.properties.get(DECIDED_WITHHOLDING) != NOBODY for cause in causes):
            yield from (("retract", cause.key, None) for cause in causes)
    elif (
        is_recallable(node)
        and node.is_superseded
        and node.properties.keys().isdisjoint((MARKED_PAST, "retired_by"))
    ):
        yield "supersede", node.key, None
