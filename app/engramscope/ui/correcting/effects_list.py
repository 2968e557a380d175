"""Lists and counts the records that a step will write, and the ratings that will change."""

from collections import Counter
from collections.abc import Sequence

from engramscope.analysis.dossiers import kind_word
from engramscope.corrections.effects import FORGOTTEN, WITHHELD, Effect, link_effects
from engramscope.corrections.forecast import OWN_RECORD, PASSAGE_KIND, Write
from engramscope.corrections.preview import Preview
from engramscope.memory.wording import counted
from engramscope.ui.widgets.lists import Line, LineList

_COUNTED_REMARKS = {
    **{remark: remark for remark in ("added", "removed", "superseded", "current again")},
    FORGOTTEN: "forgotten",
    WITHHELD: WITHHELD,
}


def tally(preview: Preview) -> str:
    """Sums up the step in one line, such as "7 retracted · 2 ratings change · 1 link added"."""
    phrases = [*tallied(preview), *link_effects(preview.changeset.changes, with_types=False)]
    return " · ".join(phrases) or "No status or rating changes"


def tallied(preview: Preview) -> list[str]:
    """Returns a phrase for each kind of change, such as "7 retracted". Own records are not counted."""
    effects = [effect for effect in preview.effects if effect.kind != "Record"]
    statuses = Counter(
        e.status_after for e in effects if e.status_before and e.status_after and e.status_change
    )
    phrases = [
        f"{count:,} {'active again' if status == 'active' else status}" for status, count in statuses.items()
    ]
    for remark, word in _COUNTED_REMARKS.items():
        count = sum(remark in effect.remarks for effect in effects)
        # Retracted claims are also forgotten, and counting them twice would read as more claims.
        if count and not (remark == FORGOTTEN and count == statuses["retracted"] + statuses["dissolved"]):
            phrases.append(f"{count:,} {word}")
    kinds = Counter(write.kind for write in preview.changeset.forecast.writes if write.kind != OWN_RECORD)
    if passages := kinds.pop(PASSAGE_KIND, 0):
        phrases.append(f"{counted(passages, 'passage')} edited")
    if kinds:
        phrases.append(f"{counted(kinds.total(), 'other record')} changed")
    if rerated := sum(bool(e.rating_before and e.rating_after and e.rating_change) for e in effects):
        phrases.append(counted(rerated, "rating changes", "ratings change"))
    return phrases


class EffectsList(LineList):
    def __init__(self) -> None:
        super().__init__("What will change", role="boxed")
        self.effects: list[Effect] = []
        self.writes: Sequence[Write] = ()
        self.setMinimumHeight(self.row_height * 2)

    def show_effects(self, effects: list[Effect], when_empty: str = "", writes: Sequence[Write] = ()) -> None:
        self.effects, self.writes = effects, writes
        theirs = [write for write in writes if write.kind != OWN_RECORD]
        own = len(writes) - len(theirs)

        def line(place: int) -> Line:
            if place == len(effects) + len(theirs):
                return Line(
                    counted(own, "record of engramscope's own", "records of engramscope's own"),
                    "For the history, and to undo this",
                    is_faded=True,
                )
            if place >= len(effects):
                write = theirs[place - len(effects)]
                return Line(write.subject, f"{write.kind} · {write.change}")
            effect = effects[place]
            kind = f"{kind_word(effect.kind)} {effect.about}".strip()
            # The end of a long line is cut off, so the forgetting goes first, in one word.
            remarks = ["forgotten"] if FORGOTTEN in effect.remarks else []
            remarks += [remark for remark in effect.remarks if remark != FORGOTTEN]
            detail = " · ".join(filter(None, [kind, effect.status_change, *remarks]))
            return Line(effect.text, detail, aside=effect.rating_change)

        self.fill(len(effects) + len(theirs) + bool(own), line, when_empty)
