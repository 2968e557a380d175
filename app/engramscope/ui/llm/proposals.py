"""Shows a model's proposals as cards to tick. Each card edits its part of the `Review` in place."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from typing import TypeVar

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QFrame, QLayout, QWidget

from engramscope.analysis.rated import RatedGraph
from engramscope.llm.extraction.review import (
    ClaimProposal,
    EntityProposal,
    RelationProposal,
    Review,
    Use,
    kind_and_time,
)
from engramscope.memory.wording import one_line, quoted
from engramscope.ui.widgets.basics import (
    Page,
    button,
    checkbox,
    column,
    empty_state,
    framed,
    label,
    named,
    paragraph,
    row,
    section,
    set_role,
)
from engramscope.ui.widgets.dropdown import Dropdown
from engramscope.ui.widgets.nodes import Chip

T = TypeVar("T")
_AT_A_TIME = 60
"""This many cards of each kind are built at once, since thousands would stall the window."""


class ProposalList(Page):
    changed = Signal()

    def __init__(self) -> None:
        super().__init__("Proposals", "ground")
        set_role(self, "boxed")
        self.cards: dict[object, QFrame] = {}

    def show_review(self, review: Review, rated: RatedGraph, most: int = _AT_A_TIME) -> None:
        self.cards = {
            **{each: self._claim(each, rated) for each in review.claims[:most]},
            **{each: self._entity(each, rated) for each in review.entities[:most]},
            **{each: self._relation(each) for each in review.relations[:most]},
        }
        widgets: list[QWidget] = [paragraph(error, "warning") for error in review.errors]
        if not review.claims:
            widgets.append(
                empty_state("No claims", "The model found none. Go back to try another text or model.")
            )
        groups: list[Sequence[object]] = [review.claims, review.entities, review.relations]
        for title, group in zip(("Claims", "Subjects", "Relations"), groups, strict=True):
            widgets += [section(title), *(self.cards[each] for each in group[:most])] if group else []
            if len(group) > most:
                more = partial(self.show_review, review, rated, most + _AT_A_TIME)
                widgets.append(button(f"Show more ({len(group) - most:,} to go)", more, "link"))
        self.show_content(column(*widgets, None, margins=(10, 2, 10, 10)), keep_place=most > _AT_A_TIME)

    def _card(
        self,
        proposal: ClaimProposal | EntityProposal | RelationProposal,
        text: str,
        tag: str,
        *lines: QWidget | QLayout,
    ) -> QFrame:
        def tick(is_ticked: bool) -> None:
            proposal.is_ticked = is_ticked
            self.changed.emit()

        box = named(checkbox("", proposal.is_ticked), one_line(text, 140))
        box.toggled.connect(tick)
        title = paragraph(text)
        words = column(row(title, column(label(tag, "tag"), None), grow=title), *lines, spacing=4)
        return framed(row(column(box, None), words, grow=words, spacing=4, margins=9), "card")

    def _claim(self, proposal: ClaimProposal, rated: RatedGraph) -> QFrame:
        stored = kind_and_time(proposal.claim)
        tag = " · ".join(filter(None, [stored["kind"], one_line(stored.get("occurred_at", ""), 24)]))
        return self._card(proposal, proposal.claim.content, tag, *self._about(proposal, rated))

    def _about(self, proposal: ClaimProposal, rated: RatedGraph) -> Iterator[QWidget | QLayout]:
        if proposal.grounding.quote:
            yield paragraph(quoted(proposal.grounding.quote, 600), "muted", selectable=True)
        if proposal.doubt:
            yield paragraph(proposal.doubt, "warning")
        uses: dict[str, tuple[Use, str | None]] = {"Add as a new claim": ("new", None)}
        for number, key in enumerate(proposal.similar, 1):
            node, which = rated.graph.rows[key], f"similar claim {number}"
            similar = paragraph(f"Similar claim {number}: {one_line(rated.graph.text(node), 300)}")
            yield row(column(Chip(rated, node), None), similar, grow=similar)
            uses[f"Add only as a further source for {which}"] = ("source", key)
            uses[f"Add as contradicting {which}"] = ("contradicts", key)

        def use(chosen: tuple[Use, str | None]) -> None:
            proposal.use, proposal.other = chosen

        if proposal.similar:
            yield _choice("How to add it", uses, (proposal.use, proposal.other), use)

    def _entity(self, proposal: EntityProposal, rated: RatedGraph) -> QFrame:
        def use(key: str | None) -> None:
            proposal.match = key

        entity, graph = proposal.entity, rated.graph
        uses: dict[str, str | None] = {
            f"Use the existing {quoted(graph.text(graph.rows[key]), 50)} ({one_line(key, 12)})": key
            for key in proposal.matches
        }
        lines: list[QWidget | QLayout] = [paragraph(proposal.doubt, "warning")] if proposal.doubt else []
        if uses:
            lines.append(_choice("Which subject", uses | {"Add a new subject": None}, proposal.match, use))
        also = f" (also {', '.join(entity.aliases)})" if entity.aliases else ""
        return self._card(proposal, entity.name + also, entity.type if uses else f"New {entity.type}", *lines)

    def _relation(self, proposal: RelationProposal) -> QFrame:
        text = f"{proposal.start.entity.name}  →  {proposal.end.entity.name}"
        advice = paragraph("It has no quote, so check it yourself. Both subjects must be ticked.", "muted")
        return self._card(proposal, text, proposal.type.replace("_", " ").lower(), advice)


def _choice(name: str, options: Mapping[str, T], current: T, chosen: Callable[[T], None]) -> QLayout:
    box, values = Dropdown(name), [*options.values()]
    box.addItems([*options])
    box.setCurrentIndex(values.index(current))
    box.currentIndexChanged.connect(lambda place: chosen(values[place]))
    return row(box, None)
