"""Every status and rating that a step will change."""

from collections import Counter

from engramscope.analysis.dossiers import kind_word
from engramscope.corrections.effects import Effect, link_effects
from engramscope.corrections.preview import Preview
from engramscope.memory.wording import counted
from engramscope.ui.widgets.basics import set_role
from engramscope.ui.widgets.lists import Line, LineList


def tally(preview: Preview) -> str:
    """The step in a line, such as "7 retracted · 2 ratings change · 1 link added"."""
    phrases = [*tallied(preview), *link_effects(preview.changeset.changes, with_types=False)]
    return " · ".join(phrases) or "No status or rating changes"


def tallied(preview: Preview) -> list[str]:
    """What becomes of the memory's nodes. Our own records are not counted."""
    effects = [effect for effect in preview.effects if effect.kind != "Record"]
    statuses = Counter(
        e.status_after for e in effects if e.status_before and e.status_after and e.status_change
    )
    phrases = [
        f"{count:,} {'active again' if status == 'active' else status}" for status, count in statuses.items()
    ]
    for remark in ("added", "removed", "superseded", "current again", "text withheld"):
        if count := sum(remark in effect.remarks for effect in effects):
            phrases.append(f"{count:,} {remark.removeprefix('text ')}")
    if rerated := sum(bool(e.rating_before and e.rating_after and e.rating_change) for e in effects):
        phrases.append(counted(rerated, "rating changes", "ratings change"))
    return phrases


class EffectsList(LineList):
    def __init__(self) -> None:
        super().__init__("What will change")
        self.effects: list[Effect] = []
        set_role(self, "boxed")
        self.setMinimumHeight(self.row_height * 2)

    def show_effects(self, effects: list[Effect], when_empty: str = "") -> None:
        self.effects = effects

        def line(place: int) -> Line:
            effect = effects[place]
            detail = " · ".join(filter(None, [kind_word(effect.kind), effect.status_change, *effect.remarks]))
            return Line(effect.text, detail, aside=effect.rating_change)

        self.fill(len(effects), line, when_empty)
