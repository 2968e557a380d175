"""Words the labels. A rating or an opening name that many labels share is said once, in a caption."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from engramscope.analysis.rated import RatedGraph
from engramscope.memory.graph import Graph
from engramscope.memory.vocabulary import Family
from engramscope.memory.wording import one_line

LONGEST = 200
FEWEST_SHARING = 4
_MOST_LINKS_READ = 12


class LabelText(NamedTuple):
    tag: str
    """The tag is shown in bold before the text."""
    text: str


class Shared(NamedTuple):
    grade: str = ""
    opening: str = ""
    is_unjudged: bool = False

    @staticmethod
    def among(rated: RatedGraph, rows: Sequence[int]) -> "Shared":
        claims = [row for row in rows if rated.ratings.digit[row]]
        grade = _commonest([rated.grade(row) for row in claims], 2 / 3)
        openings = {row: _opening(rated.graph, row) for row in claims}
        names = ["" if _is_only_a_prefix(rated.graph, row, name) else name for row, name in openings.items()]
        return Shared(grade, _commonest(names, 1 / 3), rated.is_unjudged)

    @property
    def caption(self) -> str:
        parts = []
        if self.opening:
            parts.append(f"An opening “…” stands for {one_line(self.opening, 40)}")
        if self.grade and not self.is_unjudged:
            parts.append(f"Claims are rated {self.grade} unless marked")
        return "  ·  ".join(parts)


def label_text(rated: RatedGraph, row: int, shared: Shared) -> LabelText:
    graph, grade = rated.graph, rated.grade(row)
    text, opening = graph.text(row), _opening(graph, row)
    if _is_only_a_prefix(graph, row, opening):
        text = text.removeprefix(f"{opening}: ")
    elif opening and opening == shared.opening:
        text = "…" + text.removeprefix(shared.opening).lstrip()
    tags = [] if grade == shared.grade or rated.is_unjudged else [grade]
    if graph.retired[row]:
        tags.append(graph.standing(row))
    return LabelText(" ".join(tags).strip(), one_line(text, LONGEST))


def _is_only_a_prefix(graph: Graph, row: int, opening: str) -> bool:
    """Tells whether the name is only a prefix, as in "Zoë: Has a cat". The link to Zoë shows it already."""
    return bool(opening) and graph.text(row).startswith(f"{opening}: ")


def _commonest(values: list[str], share: float) -> str:
    value, count = max(Counter(filter(None, values)).items(), key=lambda item: item[1], default=("", 0))
    return value if count >= max(FEWEST_SHARING, share * len(values)) else ""


def _opening(graph: Graph, row: int) -> str:
    """Returns the name of a linked entity that the claim begins with, or "".

    Only such a name is safe to leave out of a label, since other opening words may carry the meaning.
    """
    near, text, found = graph.touching(), graph.text(row), ""
    first = near.offsets[row]
    for other in near.far[first : min(near.offsets[row + 1], first + _MOST_LINKS_READ)].tolist():
        if graph.nodes.family[other] == Family.ENTITY.value and (name := graph.text(other)):
            end = text[: len(name) + len("The ")].find(name) + len(name)
            is_first = text[:end].casefold() in (name.casefold(), f"the {name}".casefold())
            # "Ann" must not match "Anna". A space is not required, because scripts without case use none.
            is_whole = not text[end : end + 1].islower() and not text[end : end + 1].isdigit()
            if is_first and is_whole and len(found) < end < len(text):
                found = text[:end]
    return found
