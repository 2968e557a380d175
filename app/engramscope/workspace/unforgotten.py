"""Retractions and supersessions that an earlier release or an import left without telling the agent."""

from collections.abc import Iterator
from dataclasses import replace

from engramscope.corrections.cascade import is_buried
from engramscope.corrections.draft import Draft
from engramscope.corrections.evidence import Scope
from engramscope.corrections.forgetting import is_recallable, retired_beneath
from engramscope.corrections.preview import Preview
from engramscope.corrections.requests import CorrectionRequest
from engramscope.memory.graph import Graph
from engramscope.memory.progress import Progress, silent
from engramscope.memory.records import (
    DECIDED_WITHHOLDING,
    MARKED_PAST,
    NOBODY,
    ODD_KEY_PREFIX,
    WITHHELD_FROM,
    Node,
)
from engramscope.memory.wording import counted
from engramscope.operations.evidence import evidence_with_succession
from engramscope.workspace.workspace import Workspace

_REASON = "Decided earlier, and still told to the agent"


def plan_forgetting(workspace: Workspace, graph: Graph | None = None, progress: Progress = silent) -> Preview:
    """One ordinary step, for `workspace.commit`. It has no changes when there is nothing to do."""
    requests = unforgotten_requests(workspace, graph, progress)
    preview = workspace.preview(requests, skip_rejected=True, progress=progress)
    summary = f"Pass {counted(len(requests), 'earlier correction')} on to the agent"
    if not preview.changeset.changes:
        summary = "Every earlier correction has reached the agent"
    return replace(preview, changeset=replace(preview.changeset, summary=summary))


def unforgotten_requests(
    workspace: Workspace, graph: Graph | None = None, progress: Progress = silent
) -> list[CorrectionRequest]:
    """Requests for the retired statements of `graph`, or of the memory. What was kept visible stays so."""
    graph = workspace.load(progress).graph if graph is None else graph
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
    due = {each: None for key in keys if key in draft.nodes for each in _due(draft, draft.nodes[key])}
    return [
        CorrectionRequest(target_id=key, action=action, payload={"reason": _REASON, "withhold": withhold})
        for action, key, withhold in due
        if not key.startswith(ODD_KEY_PREFIX)
    ]


def _due(draft: Draft, node: Node) -> Iterator[tuple[str, str, bool | None]]:
    """The action, target and `withhold` of each request that this node calls for."""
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
