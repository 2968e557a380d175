"""Builds the sections of one node's page. A section that has nothing to show yields nothing."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
from PySide6.QtWidgets import QGridLayout, QLabel, QLineEdit

from engramscope.analysis.dossiers import CURRENT, kind_word, moments, show_moment
from engramscope.analysis.provenance import Branch, Follow, chain
from engramscope.analysis.rated import RatedGraph
from engramscope.engines.protocol import Excerpt
from engramscope.memory.mint import given_type
from engramscope.memory.rating import RELIABILITY_WORDS
from engramscope.memory.records import ending
from engramscope.memory.secrets import MASK, masked, masked_value
from engramscope.memory.times import epoch, show_day, show_time
from engramscope.memory.values import as_text
from engramscope.memory.vocabulary import Family
from engramscope.memory.wording import one_line
from engramscope.review.checks.secrets import REVOKE
from engramscope.ui.commands import Commands
from engramscope.ui.widgets.basics import (
    ElidedLabel,
    LayoutItem,
    button,
    column,
    label,
    linked_section,
    named,
    paragraph,
    row,
    section,
)
from engramscope.ui.widgets.nodes import INDENT, Chip, NodeRow, standing_tags
from engramscope.ui.widgets.wrapped_text import marked_paragraph
from engramscope.workspace.inspection.node import FAN, Inspection, Stored

GoTo = Callable[[str], None]
ListAll = Callable[[list[str]], None]
"""Shows the nodes with these keys in the table."""
LONGEST_TEXT, LONGEST_HEADLINE = 6000, 160
MOST_ROWS = 24
LATEST_CLAIMS = 4
MOST_EXCERPTS, EXCERPT_MARGIN = 6, 240


def more(count: int, then: Callable[[], object], indent: int = 0) -> LayoutItem:
    return row(button(f"and {count:,} more", then, "link"), None, margins=(32 + indent, 0, 0, 2))


def heading(found: Inspection, forgotten_tag: QLabel) -> Iterator[LayoutItem]:
    graph, node = found.rated.graph, found.row
    text, tags = masked(graph.text(node)), standing_tags(graph, node)
    tags += [forgotten_tag] if graph.nodes.forgotten[node] else []
    yield row(label(kind_word(graph.kind(node)).upper(), "section"), None, *tags)
    shown = text if len(text) <= LONGEST_TEXT else f"{text[:LONGEST_TEXT]}… ({len(text):,} characters in all)"
    yield paragraph(shown, "headline" if len(text) <= LONGEST_HEADLINE else "", selectable=True)
    if aliases := graph.nodes.aliases[node]:
        yield paragraph(one_line(f"Also known as {', '.join(aliases)}", 400), "muted", selectable=True)


def credentials(found: Inspection) -> Iterator[LayoutItem]:
    """Lists the node's credentials, masked until Reveal is clicked. Nothing else in the window shows them."""
    if not found.credentials:
        return
    fields = [named(QLineEdit(MASK, readOnly=True), each.kind) for each in found.credentials[:MOST_ROWS]]

    def toggle() -> None:
        is_wanted = link.text() == "Reveal"
        link.setText("Hide" if is_wanted else "Reveal")
        for field, each in zip(fields, found.credentials, strict=False):
            field.setText(each.value if is_wanted else MASK)
            field.setCursorPosition(0)

    link = button("Reveal", toggle, "link")
    yield linked_section("Secrets", link)
    for field, each in zip(fields, found.credentials, strict=False):
        yield column(paragraph(each.title, "muted"), field, spacing=2)
    yield paragraph(REVOKE, "warning")


def status_reason(stored: Stored, *, is_a_copy: bool) -> Iterator[LayoutItem]:
    if stored.node and stored.node.is_forgotten and not stored.leftovers:
        in_a_copy = "It is forgotten in this copy. The agent reads the original."
        yield paragraph(in_a_copy if is_a_copy else "The agent has forgotten this.", "muted")
    if stored.node and stored.node.is_withheld:
        yield paragraph("Its text is left out of exports.", "muted")
    if stored.status_reason:
        yield paragraph(stored.status_reason, "warning", selectable=True)


def leftovers(stored: Stored, commands: Commands) -> Iterator[LayoutItem]:
    if stored.leftovers:
        yield linked_section("Not fully forgotten", commands.button("rewrite_passage", "Edit…", "link"))
        yield paragraph("The agent can still read these, which may say the same in other words.", "warning")
    yield from _excerpts([Excerpt(each.title, each.text) for each in stored.leftovers])


def excerpts(stored: Stored) -> Iterator[LayoutItem]:
    if stored.excerpts and stored.node:
        yield section("As it was said" if stored.node.family is Family.CLAIM else "Text")
    yield from _excerpts(list(stored.excerpts))


def _excerpts(found: list[Excerpt]) -> Iterator[LayoutItem]:
    for excerpt in found[:MOST_EXCERPTS]:
        yield column(paragraph(excerpt.title, "muted"), _marked(excerpt), spacing=1)
    if len(found) > MOST_EXCERPTS:
        yield paragraph(f"And {len(found) - MOST_EXCERPTS:,} more.", "muted")


def _marked(excerpt: Excerpt) -> QLabel:
    """Shows an excerpt with its passage marked. A long one is cut down to the text around that passage."""
    text = masked(excerpt.text)
    if excerpt.marked is None or text != excerpt.text:
        return paragraph(text if len(text) <= LONGEST_TEXT else f"{text[:LONGEST_TEXT]}…", selectable=True)
    start, end = excerpt.marked
    before = text[:start] if start <= EXCERPT_MARGIN else f"…{text[start - EXCERPT_MARGIN : start]}"
    after = text[end:] if len(text) - end <= EXCERPT_MARGIN else f"{text[end : end + EXCERPT_MARGIN]}…"
    return marked_paragraph([(before, False), (text[start:end], True), (after, False)])


def succession(found: Inspection, go_to: GoTo) -> Iterator[LayoutItem]:
    rated, graph, node = found.rated, found.rated.graph, found.row
    if graph.superseded[node]:
        until = show_day(graph.nodes.valid_until[node])
        end = ending(until, is_stated=bool(graph.nodes.end_is_stated[node]))
        yield paragraph(f"It was {end}.", "success")
    later = graph.rows_of([graph.nodes.superseded_by[node]])
    earlier = np.flatnonzero(graph.superseded)
    earlier = earlier[graph.nodes.superseded_by[earlier] == graph.key(node)]
    for title, rows in (("Superseded by", later), ("Supersedes", earlier)):
        if len(rows):
            yield section(title)
            yield column(*(NodeRow(rated, each, go_to) for each in rows[:MOST_ROWS].tolist()), spacing=0)


def rating(found: Inspection) -> Iterator[LayoutItem]:
    rated, node = found.rated, found.row
    if rated.is_unjudged or not rated.grade(node):
        return
    full = rated.rating(node)
    words = full.words if full else RELIABILITY_WORDS[rated.ratings.letter[node] - 1]
    yield section("Rating")
    meaning = paragraph(words.capitalize(), "strong")
    yield row(Chip(rated, node, 1.5), meaning, grow=meaning, spacing=9)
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
        yield linked_section("Contradicted by", commands.button("weigh", "Compare", "link"))
        yield column(
            *(NodeRow(found.rated, rival, go_to, word) for rival, word in found.rivals[:MOST_ROWS]), spacing=0
        )


def similar(rated: RatedGraph, rows: list[int], go_to: GoTo, weigh: GoTo | None) -> Iterator[LayoutItem]:
    if rows:
        yield section("Similar claims")
    for node, when in zip(rows, moments(rated.graph, np.array(rows, np.intp)), strict=True):
        claim = NodeRow(rated, node, go_to, show_day(when))
        line = row(claim, grow=claim, spacing=0)
        if weigh:
            line.addLayout(column(button("Compare", partial(weigh, rated.graph.key(node)), "link"), None))
        yield line


def provenance(found: Inspection, go_to: GoTo, list_all: ListAll, commands: Commands) -> Iterator[LayoutItem]:
    if found.origins.branches:
        yield linked_section("Where it comes from", commands.button("provenance", "Diagram", "link"))
        yield _tree(found, found.origins, Follow.ORIGINS, go_to, list_all)
    elif found.rated.graph.family(found.row).is_statement:
        yield section("Where it comes from")
        yield paragraph("Nothing is recorded.", "muted")
    if found.dependants.branches:
        yield section("What rests on it")
        yield _tree(found, found.dependants, Follow.DEPENDANTS, go_to, list_all)


def _tree(found: Inspection, top: Branch, follow: Follow, go_to: GoTo, list_all: ListAll) -> LayoutItem:
    graph, rows = found.rated.graph, list(_branches(top, 0))
    further = chain(graph, follow)
    shown: list[LayoutItem] = []
    for branch, depth, parent in rows[:MOST_ROWS]:
        if branch is None:
            show = partial(lambda node: list_all(graph.keys(further[node])), parent.row)
            shown.append(more(parent.folded, show, INDENT * min(depth, 6)))
        else:
            shown.append(NodeRow(found.rated, branch.row, go_to, _remark(found, branch, parent), depth))
    if len(rows) > MOST_ROWS:
        everything = button("List them all", lambda: list_all(graph.keys(further.reach([top.row]))), "link")
        shown.append(row(everything, None, margins=(32, 0, 0, 2)))
    return column(*shown, spacing=0)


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
    remarks = [kind, "root of the citations" if is_cited else "", "followed above" if branch.repeated else ""]
    return " · ".join(filter(None, remarks))


def dossier(found: Inspection, go_to: GoTo, commands: Commands) -> Iterator[LayoutItem]:
    if found.dossier is None:
        return
    about, graph = found.dossier, found.rated.graph
    yield linked_section("Its claims", commands.button("subjects", "Read them all", "link"))
    past = [f"{len(rows):,} {title.lower()}" for title, rows in about.sections.items() if title != CURRENT]
    yield paragraph(" · ".join([about.summary, *past]), "muted")
    latest = about.current[::-1][:LATEST_CLAIMS].tolist()
    yield column(*(NodeRow(found.rated, each, go_to, show_moment(graph, each)) for each in latest), spacing=0)
    if rest := len(about.claims) - len(latest):
        yield more(rest, commands["subjects"].trigger)


def links(found: Inspection, go_to: GoTo, list_all: ListAll) -> Iterator[LayoutItem]:
    for title, rows in found.links.items():
        yield section(title)
        yield column(*(NodeRow(found.rated, node, go_to) for node in rows[:FAN]), spacing=0)
        if len(rows) > FAN:
            yield more(len(rows) - FAN, partial(list_all, found.rated.graph.keys(rows)))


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
    if stored.oddities:
        yield section("Data problems")
        yield from (paragraph(f"{sentence}.", "muted") for sentence in stored.oddities[:MOST_ROWS])
    yield section("As engramscope reads it" if stored.is_projected else "Stored properties")
    if stored.node is None:
        yield paragraph("This is no longer in the database. Refresh to catch up.", "warning")
        return
    grid = QGridLayout()
    grid.setVerticalSpacing(2)
    grid.setColumnStretch(1, 1)
    values = {"labels": ":".join(sorted(stored.node.labels)), **dict(sorted(stored.node.properties.items()))}
    if values.get("type") == "system" and not given_type(stored.node.properties):
        values["type"] = "none given (stored as system)"
    for place, (name, value) in enumerate(values.items()):
        grid.addWidget(label(one_line(name, 20), "muted"), place, 0)
        grid.addWidget(ElidedLabel(masked_value(name, as_text(value))), place, 1)
    yield grid
