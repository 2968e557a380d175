"""Explains a node's rating and provenance, as JSON and as lines of text."""

from collections.abc import Iterator
from typing import Any

from engramscope.analysis.provenance import Branch, Follow, base_claims, roots, trace
from engramscope.analysis.rated import RatedGraph
from engramscope.analysis.reasons import rating_reasons
from engramscope.analysis.remarks import remarks_on
from engramscope.memory.graph import Graph
from engramscope.memory.vocabulary import Family, Status
from engramscope.memory.wording import one_line


def explanation_json(rated: RatedGraph, row: int, follow: Follow = Follow.ORIGINS) -> dict[str, Any]:
    graph = rated.graph
    claims = base_claims(graph, row).tolist() if graph.family(row) is Family.DERIVED else []
    live = [claim for claim in claims if not graph.withdrawn[claim]] if claims else [row]
    sources = list(dict.fromkeys(source for claim in live for source in rated.independence.sources_of(claim)))
    groups = [g for g in rated.independence.groups(sources) if not graph.withdrawn[g].all()]
    found = remarks_on(rated, row)
    return {
        **rated.summary(row).model_dump(),
        "reasons": rating_reasons(rated, row),
        "independent_sources": len(groups),
        "sources": [rated.summary(source).model_dump() for source in sources],
        "source_groups": [graph.keys(group) for group in groups],
        "findings": found.sentences,
        "weakest": None if found.weakest is None else graph.key(found.weakest),
        "roots": graph.keys(roots(graph, row)),
        "base_claims": graph.keys(claims),
        "provenance": _branch_json(rated, trace(rated.graph, row, follow)),
    }


def _branch_json(rated: RatedGraph, branch: Branch) -> dict[str, Any]:
    return {
        **rated.summary(branch.row).model_dump(),
        "branches": [_branch_json(rated, lower) for lower in branch.branches],
        "folded": branch.folded,
        "repeated": branch.repeated,
    }


def explanation_lines(rated: RatedGraph, row: int, follow: Follow = Follow.ORIGINS) -> Iterator[str]:
    top = trace(rated.graph, row, follow)
    yield _described(rated, top)
    yield from _branch_lines(rated, top, "")
    rating = rated.rating(row)
    if reasons := rating_reasons(rated, row):
        yield from ("", f"{rating}: {rating.words}") if rating else ("",)
        yield from (f"- {reason}" for reason in reasons)
    if follow is Follow.ORIGINS and (sentences := remarks_on(rated, row).sentences):
        yield from ("", *sentences)


def _branch_lines(rated: RatedGraph, branch: Branch, indent: str) -> Iterator[str]:
    for lower in branch.branches:
        is_last = lower is branch.branches[-1] and not branch.folded
        yield f"{indent}{'└─' if is_last else '├─'} {_described(rated, lower)}"
        yield from _branch_lines(rated, lower, indent + ("   " if is_last else "│  "))
    if branch.folded:
        yield f"{indent}└─ … and {branch.folded:,} more"


def _superseded(graph: Graph, row: int) -> str:
    later = graph.nodes.superseded_by[row]
    if not later:
        return "superseded"
    has_fallen = graph.withdrawn[graph.rows_of([later])].any()
    return f"superseded by the retracted {later}" if has_fallen else f"superseded by {later}"


def _described(rated: RatedGraph, branch: Branch) -> str:
    graph, row = rated.graph, branch.row
    remarks = [str(graph.status(row))] if graph.status(row) > Status.ACTIVE else []
    remarks += [_superseded(graph, row)] if graph.superseded[row] else []
    remarks += ["forgotten"] if graph.nodes.forgotten[row] else []
    remarks += ["text withheld"] if graph.nodes.withheld[row] else []
    remarks += ["root"] if branch.is_root else []
    remarks += ["followed elsewhere in this tree"] if branch.repeated else []
    aside = f" ({', '.join(remarks)})" if remarks else ""
    what = f"{rated.grade(row)} {graph.kind(row)}".strip()
    return f"{what}: {one_line(graph.text(row), 100)} [{graph.key(row)}]{aside}"
