"""Commands that say where to look: disputes, review lists and scorecards."""

from typing import TYPE_CHECKING, Annotated

import typer

from engramscope.cli import options
from engramscope.cli.output import load, open_workspace, print_result, terminal_progress
from engramscope.memory.errors import UserError
from engramscope.memory.wording import listed, one_line

if TYPE_CHECKING:
    from engramscope.review.check import ReviewList


def disputes(
    target: options.Target, as_json: options.Json = False, read_only: options.ReadOnly = False
) -> None:
    """List the open disputes, each with its likely winner. Those on which most rests come first."""
    from engramscope.review.checks.disputes import suggestions

    rated = load(target)
    graph, suggested = rated.graph, suggestions(rated)
    rows = [
        {
            "claims": graph.keys(dispute.claims),
            "suggested": graph.key(each.winner),
            "confidence": each.confidence,
            "reasons": each.reasons,
        }
        for dispute, each in suggested
    ]
    lines = []
    for dispute, each in suggested:
        for claim in dispute.claims:
            mark = f"{each.confidence:.0%}" if claim == each.winner else ""
            text = one_line(graph.text(claim), 100)
            lines.append(f"{mark:>4}  {rated.grade(claim):<2}  {text}  [{graph.key(claim)}]")
        lines += [f"      {' '.join(each.reasons)}", ""]
    print_result(rows, lines or ["There are no open disputes."], as_json=as_json)


def review(
    target: options.Target,
    name: Annotated[
        str | None, typer.Argument(metavar="[LIST]", help="One list; with none, every count.")
    ] = None,
    must_be_clear: Annotated[
        bool,
        typer.Option(
            "--check", help="Exit with 1 if that list, or any that needs attention, holds something."
        ),
    ] = False,
    as_json: options.Json = False,
    read_only: options.ReadOnly = False,
) -> None:
    """Count what is on each review list, or show one list."""
    from engramscope.review.registry import all_checks
    from engramscope.workspace.contents import load_memory
    from engramscope.workspace.reviewing import checks_outside_the_window, run_checks
    from engramscope.workspace.scanning import Scanner

    with open_workspace(target) as workspace, terminal_progress() as progress:
        rated = load_memory(workspace, progress)
        checks = sorted(checks_outside_the_window(rated), key=lambda check: check.printed_at)
        chosen = [check for check in checks if name in (None, check.id)]
        # A list that this memory has no use for is empty, which must not fail a pipeline.
        if not chosen and not any(
            check.id == name and not check.applies_to(rated.graph) for check in all_checks()
        ):
            raise typer.BadParameter(
                f"use {listed([check.id for check in checks], 'or')}.", param_hint="LIST"
            )
        lists = run_checks(
            workspace, rated, chosen, lambda: Scanner(workspace.store.address).scan(rated, progress), progress
        )
    if name is None:
        rows = [{"list": each.id, "title": each.title, "count": each.count} for each in lists]
        lines = [f"{each.count:>7,}  {each.id:<12}  {each.title}" for each in lists]
    else:
        items = [found.item(place) for found in lists for place in range(found.count)]
        rows = [
            {"ids": rated.graph.keys(item.rows), "text": item.text, "detail": item.detail} for item in items
        ]
        lines = [found.about for found in lists]
        lines += [
            f"{one_line(i.text, 100)}  ({i.detail})  [{', '.join(rated.graph.keys(i.rows[:6]))}]"
            for i in items
        ]
    print_result(rows, lines, as_json=as_json)
    failed = [each for each in lists if (each.count if name else _is_fault(each))]
    if must_be_clear and failed:
        raise UserError(f"The check failed: {listed([f'{each.count:,} on {each.id}' for each in failed])}.")


def _is_fault(found: "ReviewList") -> bool:
    """Tells whether a list fails `--check`. Weak sourcing does not, in a memory that keeps no sources."""
    from engramscope.memory.vocabulary import Family
    from engramscope.review.check import Queue

    has_sources = bool(found.rated.graph.is_a(Family.SOURCE).any())
    return found.needs_attention and (has_sources or found.check.queue is not Queue.WEAKLY_SOURCED)


def scorecards(
    target: options.Target, as_json: options.Json = False, read_only: options.ReadOnly = False
) -> None:
    """Show how each agent and source has fared in verdicts, with a proposed letter."""
    from engramscope.analysis.track_records import TrackRecords

    rated = load(target)
    cards = TrackRecords(rated).scorecards()
    rows = [
        {
            "of": "agent" if card.witness.kind == "agent" else "source",
            "name": card.name,
            "sources": rated.graph.keys(card.sources),
            "won": card.record.won,
            "lost": card.record.lost,
            "proposed": card.record.proposed_letter,
        }
        for card in cards
    ]
    lines = [
        f"{row['proposed'] or '-'}  {row['of']:<6}  {one_line(card.name)}: {card.record}"
        for row, card in zip(rows, cards, strict=True)
    ]
    print_result(rows, lines or ["There are no verdicts yet, so nobody has a record."], as_json=as_json)


def origins(
    target: options.Target, as_json: options.Json = False, read_only: options.ReadOnly = False
) -> None:
    """List the agents, hosts and files behind the sources. The action rate_origin grades one."""
    from engramscope.analysis.origins import origins as origins_in

    found = origins_in(load(target).graph)
    rows = [
        {
            "origin": each.key,
            "sources": len(each.sources),
            "claims": len(each.claims),
            "reliability": each.reliability,
        }
        for each in found
    ]
    lines = [
        f"{each.reliability or '-'}  {len(each.claims):>7,} claims{len(each.sources):>6,} sources  {each.key}"
        for each in found
    ]
    print_result(rows, lines or ["The memory has no sources, so it has no origins."], as_json=as_json)
