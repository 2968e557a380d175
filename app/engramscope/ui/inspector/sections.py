"""The sections of one node's page. Each yields nothing where it has nothing to say."""

from collections.abc import Callable, Iterator

import numpy as np
from PySide6.QtWidgets import QGridLayout, QWidget

from engramscope.analysis.review.oddities import node_oddities
from engramscope.analysis.trace import Branch
from engramscope.memory.rating import RELIABILITY_WORDS
from engramscope.memory.times import epoch, show_time
from engramscope.memory.values import as_text
from engramscope.memory.vocabulary import Family
from engramscope.memory.wording import one_line
from engramscope.ui.commands import Commands
from engramscope.ui.widgets.basics import (
    ElidedLabel,
    LayoutItem,
    column,
    label,
    linked_section,
    paragraph,
    row,
    section,
)
from engramscope.ui.widgets.nodes import Chip, NodeRow, standing_tags
from engramscope.workspace.inspection.node import Inspection, Stored

GoTo = Callable[[str], None]
LONGEST_TEXT, LONGEST_HEADLINE = 6000, 160
MOST_ROWS = 24


def heading(found: Inspection) -> Iterator[LayoutItem]:
    graph, node = found.rated.graph, found.row
    text, tags = graph.text(node), standing_tags(graph, node)
    tags += [label("text withheld", "tag")] if graph.nodes.withheld[node] else []
    yield row(label(str(graph.kind(node)).upper(), "section"), None, *tags)
    shown = text if len(text) <= LONGEST_TEXT else f"{text[:LONGEST_TEXT]}… ({len(text):,} characters in all)"
    yield paragraph(shown, "headline" if len(text) <= LONGEST_HEADLINE else "", selectable=True)
    if aliases := graph.nodes.aliases[node]:
        yield paragraph(one_line(f"Also known as {', '.join(aliases)}", 400), "muted", selectable=True)


def status_reason(stored: Stored) -> Iterator[LayoutItem]:
    if stored.status_reason:
        yield paragraph(stored.status_reason, "warning", selectable=True)


def succession(found: Inspection, go_to: GoTo) -> Iterator[LayoutItem]:
    rated, graph, node = found.rated, found.rated.graph, found.row
    if graph.superseded[node]:
        until = show_time(graph.nodes.valid_until[node])
        yield paragraph(f"This is past. It was true until {until}." if until else "This is past.", "success")
    later = graph.rows_of([graph.nodes.superseded_by[node]])
    earlier = np.flatnonzero(graph.superseded)
    earlier = earlier[graph.nodes.superseded_by[earlier] == graph.key(node)]
    for title, rows in (("Superseded by", later), ("Supersedes", earlier)):
        if len(rows):
            yield section(title)
            yield column(*(NodeRow(rated, each, go_to) for each in rows[:MOST_ROWS].tolist()), spacing=0)


def rating(found: Inspection) -> Iterator[LayoutItem]:
    rated, node = found.rated, found.row
    if not rated.grade(node):
        return
    full = rated.rating(node)
    words = full.words if full else RELIABILITY_WORDS[rated.ratings.letter[node] - 1]
    yield section("Rating")
    line = row(Chip(rated, node, 1.5), paragraph(words.capitalize(), "strong"), spacing=9)
    line.setStretch(1, 1)
    yield line
    for reason in found.reasons[0 if full else 1 :]:
        yield paragraph(reason, "muted", selectable=True)


def track_record(found: Inspection) -> Iterator[LayoutItem]:
    if found.records:
        yield section("Track record")
    for who, record in found.records:
        proposed = f", which suggests {letter}" if (letter := record.proposed_letter) else ""
        yield paragraph(f"{who} was {record} verdicts{proposed}.")


def contradictions(found: Inspection, go_to: GoTo, commands: Commands) -> Iterator[LayoutItem]:
    if found.rivals:
        yield linked_section("Contradicted by", commands.button("weigh", "Weigh side by side", "link"))
        yield column(
            *(NodeRow(found.rated, rival, go_to, word) for rival, word in found.rivals[:MOST_ROWS]), spacing=0
        )


def provenance(found: Inspection, go_to: GoTo, commands: Commands) -> Iterator[LayoutItem]:
    if found.origins.branches:
        yield linked_section("Where it comes from", commands.button("provenance", "Diagram", "link"))
        yield _tree(found, found.origins, go_to)
    elif found.rated.graph.family(found.row) in (Family.CLAIM, Family.DERIVED):
        yield section("Where it comes from")
        yield paragraph("Nothing is recorded.", "muted")
    if found.dependants.branches:
        yield section("What rests on it")
        yield _tree(found, found.dependants, go_to)


def _tree(found: Inspection, top: Branch, go_to: GoTo) -> LayoutItem:
    rows = list(_branches(top, 0))
    shown: list[QWidget] = []
    for branch, depth, parent in rows[:MOST_ROWS]:
        if branch is None:
            shown.append(label(f"and {parent.folded:,} more", "muted"))
            shown[-1].setContentsMargins(37 + 14 * min(depth, 6), 0, 0, 2)
        else:
            shown.append(NodeRow(found.rated, branch.row, go_to, _remark(found, branch, parent), depth))
    more = [label("The Provenance view shows the rest.", "muted")] if len(rows) > MOST_ROWS else []
    return column(*shown, *more, spacing=0)


def _branches(parent: Branch, depth: int) -> Iterator[tuple[Branch | None, int, Branch]]:
    for branch in parent.branches:
        yield branch, depth, parent
        yield from _branches(branch, depth + 1)
    if parent.folded:
        yield None, depth, parent


def _remark(found: Inspection, branch: Branch, parent: Branch) -> str:
    graph = found.rated.graph
    is_cited = graph.family(parent.row) is Family.SOURCE and branch.is_root
    kind = str(graph.kind(branch.row)) if graph.family(branch.row) is Family.DERIVED else ""
    return " · ".join(
        filter(None, [kind, "root of the citations" * is_cited, "followed above" * branch.repeated])
    )


def links(found: Inspection, go_to: GoTo) -> Iterator[LayoutItem]:
    for group in found.links:
        yield section(group.title)
        yield column(*(NodeRow(found.rated, node, go_to) for node in group.rows), spacing=0)
        if group.folded:
            yield label(f"and {group.folded:,} more", "muted")


def record(stored: Stored) -> Iterator[LayoutItem]:
    if stored.notes:
        yield section("Notes")
    for note in stored.notes:
        yield column(paragraph(note.text, selectable=True), paragraph(note.signature, "muted"), spacing=0)
    if stored.history:
        yield section("History")
    for entry in reversed(stored.history[-MOST_ROWS:]):
        reason = [paragraph(one_line(entry.reason, 400), selectable=True)] if entry.reason else []
        signature = f"#{entry.sequence} · {entry.author} · {show_time(epoch(entry.at))}"
        yield column(paragraph(entry.summary, "strong"), *reason, paragraph(signature, "muted"), spacing=0)
    if oddities := node_oddities(stored.node) if stored.node else []:
        yield section("Data problems")
        yield from (paragraph(f"{sentence}.", "muted") for sentence in oddities[:MOST_ROWS])
    yield section("Stored properties")
    if stored.node is None:
        yield paragraph("This node is no longer in the database. Refresh to catch up.", "warning")
        return
    grid = QGridLayout()
    grid.setVerticalSpacing(2)
    grid.setColumnStretch(1, 1)
    values = {"labels": ":".join(sorted(stored.node.labels)), **dict(sorted(stored.node.properties.items()))}
    for place, (name, value) in enumerate(values.items()):
        grid.addWidget(label(one_line(name, 20), "muted"), place, 0)
        grid.addWidget(ElidedLabel(as_text(value)), place, 1)
    yield grid
