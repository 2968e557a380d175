"""The widgets that show a weighing's sides, its outcomes, and the reasons for a suggested winner."""

from collections.abc import Callable, Iterator

from PySide6.QtCore import Qt
from PySide6.QtGui import QShortcut
from PySide6.QtWidgets import QFrame, QListWidget, QListWidgetItem, QSizePolicy, QWidget

from engramscope.analysis.rated import RatedGraph
from engramscope.analysis.sides import Side
from engramscope.analysis.suggestions import Suggestion
from engramscope.corrections.preview import Preview
from engramscope.memory.times import show_time
from engramscope.memory.wording import counted, one_line
from engramscope.review.weighing import MOST_SIDES, Weighing
from engramscope.ui.widgets.basics import (
    ElidedLabel,
    LayoutItem,
    button,
    column,
    framed,
    label,
    named,
    paragraph,
    row,
    say,
    section,
    set_role,
    tooltip,
)
from engramscope.ui.widgets.nodes import Chip, NodeRow, standing_tags
from engramscope.ui.widgets.wrapped_text import marked_paragraph

MOST_EFFECTS_NAMED = 12
_SAID_BY_THE_REMARK = ("superseded", "removed")
NARROWEST = 196
MOST_SOURCES, MOST_DEPENDANTS = 6, 4
_TICKED, _LEFT_OUT = Qt.CheckState.Checked, Qt.CheckState.Unchecked


class OutcomeButton(QWidget):
    """Shows an outcome as a button with its key, and beneath it what the outcome would change."""

    def __init__(
        self, key: str, title: str, remark: str, chosen: Callable[[], object], *, is_expected: bool = False
    ) -> None:
        super().__init__()
        self._remark = remark
        self.button = button(f"{key}   {title}".strip(), chosen, "expected" if is_expected else "")
        self.consequence = paragraph(remark, "muted")
        self.consequence.setAlignment(Qt.AlignmentFlag.AlignHCenter | Qt.AlignmentFlag.AlignTop)
        self.keep_lines_free(1)
        self.setLayout(column(self.button, self.consequence, spacing=3))

    def keep_lines_free(self, lines: int) -> None:
        """Reserves room under the button, so that nothing moves when the preview arrives."""
        self.consequence.setMinimumHeight(self.fontMetrics().height() * lines)

    def show_consequence(self, preview: Preview, changes: list[str]) -> None:
        if preview.refusals:
            self.consequence.setText(preview.refusals[0].message or "")
            return
        if preview.restatements:
            changes = [*changes, "its words stay readable elsewhere"]
        elif preview.changeset.forecast.uncleared:
            changes = [*changes, "it may stay readable in other words"]
        if self._remark:
            beyond = [phrase for phrase in changes if not phrase.endswith(_SAID_BY_THE_REMARK)]
            self.consequence.setText(f"{self._remark}\n{' · '.join(beyond)}".strip())
        else:
            self.consequence.setText(f"Then: {' · '.join(changes) or 'no status or rating changes'}")
        lines = [
            *map(str, [*preview.effects, *preview.changeset.forecast.writes][:MOST_EFFECTS_NAMED]),
            preview.warning or "",
            preview.restatement_warning or "",
        ]
        self.button.setToolTip(tooltip("\n".join(filter(None, lines)) or "No status or rating changes"))


class SideCard(QFrame):
    def __init__(
        self,
        rated: RatedGraph,
        side: Side,
        select: Callable[[str], None],
        offer: OutcomeButton | None,
        *,
        is_brief: bool,
    ) -> None:
        super().__init__()
        self._rated, self.side, self._select = rated, side, select
        self._margin = 10 if is_brief else 12
        self.key = rated.graph.key(side.row)
        self._suggested = label(role="accent-tag")
        self._suggested.hide()
        is_short = sum(len(text) for text, _ in side.pieces) < 160
        self.text = marked_paragraph(
            side.pieces, "" if not is_short else "strong" if is_brief else "headline"
        )
        self.setLayout(
            column(
                self._heading(),
                self.text,
                *self._dates(),
                *([offer] if offer else []),
                *(self._evidence_in_brief() if is_brief else (*self._sources(), *self._dependants())),
                None,
                spacing=4 if is_brief else 6,
                margins=self._margin,
            )
        )
        self.setMinimumWidth(NARROWEST)
        set_role(self, "favoured" if side.outcome == "won" else "card")

    def text_height(self, card_width: int) -> int:
        self.text.setMinimumHeight(0)
        self.text.ensurePolished()
        return self.text.heightForWidth(card_width - 2 * (self._margin + self.frameWidth()))

    def show_as_suggested(self, judgement: str) -> None:
        say(self._suggested, "suggested")
        self._suggested.setToolTip(judgement)
        set_role(self, "favoured")

    def _heading(self) -> LayoutItem:
        rated, node = self._rated, self.side.row
        tags = [label(self.side.outcome, "tag")] if self.side.outcome else []
        tags += standing_tags(rated.graph, node)
        details = button(str(rated.graph.kind(node)), lambda: self._select(self.key), "link")
        details.setToolTip("Show it in the inspector")
        return row(Chip(rated, node, 1.25), details, None, self._suggested, *tags, spacing=4)

    def _dates(self) -> Iterator[LayoutItem]:
        nodes = self._rated.graph.nodes
        for word, times in (("Occurred", nodes.occurred), ("Learned", nodes.learned)):
            if when := show_time(times[self.side.row]):
                yield paragraph(f"{word} {when.removesuffix(' UTC')}", "muted")

    def _evidence_in_brief(self) -> Iterator[LayoutItem]:
        rated, best = self._rated, [group[0] for group in self.side.witnesses[:MOST_SOURCES]]
        yield paragraph(self._sources_in_words(), "strong")
        yield ElidedLabel(", ".join(f"{rated.graph.text(each)} ({rated.grade(each)})" for each in best))
        if self.side.dependants:
            yield paragraph(self._dependants_in_words(), "strong")

    def _sources_in_words(self) -> str:
        groups = self.side.witnesses
        count = sum(map(len, groups))
        if count < 2:
            return "1 source" if count else "No source"
        return f"{count:,} sources, {len(groups):,} independent"

    def _dependants_in_words(self) -> str:
        return counted(len(self.side.dependants), "conclusion rests on it", "conclusions rest on it")

    def _sources(self) -> Iterator[LayoutItem]:
        sources = [(source, len(group) > 1) for group in self.side.witnesses for source in group]
        yield section(self._sources_in_words())
        rows = (
            NodeRow(self._rated, source, self._select, "shares an origin" if is_echo else "")
            for source, is_echo in sources[:MOST_SOURCES]
        )
        yield column(*rows, spacing=0)
        if len(sources) > MOST_SOURCES:
            yield label(f"and {len(sources) - MOST_SOURCES:,} more", "muted")

    def _dependants(self) -> Iterator[LayoutItem]:
        rated, nodes = self._rated, self.side.dependants[:MOST_DEPENDANTS]
        if nodes:
            yield section(self._dependants_in_words())
        yield column(
            *(NodeRow(rated, node, self._select, str(rated.graph.kind(node))) for node in nodes), spacing=0
        )


def checklist(weighing: Weighing, changed: Callable[[frozenset[str]], None]) -> QFrame:
    """Builds a checklist of the outdated claims. `changed` is called with the keys of the unticked ones."""
    graph, lines = weighing.rated.graph, named(QListWidget(), "The outdated claims")
    keys = graph.keys(list(weighing.outdated))
    texts = [one_line(graph.text(claim), 400) for claim in weighing.outdated]
    # An import puts the subject's name before each claim, and it needs saying only once.
    start = texts[0].partition(": ")[0] + ": "
    shared = start if len(texts) > 1 and all(text.startswith(start) for text in texts) else ""
    lines.setWordWrap(True)
    lines.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
    lines.setTextElideMode(Qt.TextElideMode.ElideNone)
    lines.setFrameShape(QFrame.Shape.NoFrame)
    lines.setSpacing(3)
    lines.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Ignored)
    lines.setMinimumHeight(lines.fontMetrics().height() * 6)
    for text, key in zip(texts, keys, strict=True):
        line = QListWidgetItem(text.removeprefix(shared), lines)
        # The whole line is the target of a click, so the box does not toggle by itself.
        line.setFlags(Qt.ItemFlag.ItemIsEnabled)
        line.setCheckState(_LEFT_OUT if key in weighing.left_out else _TICKED)

    def toggle(line: QListWidgetItem) -> None:
        line.setCheckState(_LEFT_OUT if line.checkState() == _TICKED else _TICKED)
        changed(frozenset(key for n, key in enumerate(keys) if lines.item(n).checkState() == _LEFT_OUT))

    lines.itemClicked.connect(toggle)
    space = QShortcut(Qt.Key.Key_Space, lines, context=Qt.ShortcutContext.WidgetShortcut)
    space.activated.connect(lambda: toggle(lines.currentItem() or lines.item(0)))
    hint = label("Click a claim to leave it out", "muted")
    subject = ElidedLabel(f"Earlier claims about {shared[:-2]}" if shared else "Earlier claims", "strong")
    return framed(column(row(subject, hint, grow=subject), lines, grow=lines, margins=12), "card")


def reasons(suggestion: Suggestion) -> Iterator[LayoutItem]:
    yield section("Why side 1 is suggested")
    yield paragraph(suggestion.judgement, selectable=True)
    for reason in suggestion.reasons:
        words = paragraph(reason, selectable=True)
        yield row(column(label("•", "muted"), None), words, grow=words)


def sides_in_brief(weighing: Weighing, go_to: Callable[[str], None]) -> Iterator[LayoutItem]:
    shown = weighing.sides[:MOST_SIDES]
    yield section("Sides")
    yield column(
        *(NodeRow(weighing.rated, side.row, go_to, _standing(n, side)) for n, side in enumerate(shown, 1)),
        spacing=0,
    )
    if rest := len(weighing.sides) - len(shown):
        yield label(f"and {rest:,} more", "muted")


def _standing(number: int, side: Side) -> str:
    at_stake = f"{counted(len(side.dependants), 'conclusion')} at stake" if side.dependants else ""
    facts = [f"Side {number}", counted(len(side.witnesses), "independent source"), at_stake, side.outcome]
    return " · ".join(filter(None, facts))
