"""A second opinion on close pairs, from an embedding model and a model of entailment.

Left to itself, the second model calls nearly half of all unrelated pairs contradictions. So it only reads
pairs that are close and have passed the guards, and its word counts in proportion to their closeness.
It can take a finding off the lists, and can rank one below the cut-off, but it lists none by itself.
"""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple, Protocol

import numpy as np
import scipy  # It loads `special` on first use, and most scans make none.
from numpy.typing import NDArray

from engramscope.findings.comparing import Comparison, Timing
from engramscope.findings.finding import CUT_OFF, UNSURE
from engramscope.findings.neighbours import Subjects
from engramscope.memory.columns import Mask

_NEIGHBOURS = 3
_LEAST_COSINE = 0.4
_CLEAR_MARGIN = 0.3
_CELLS_AT_ONCE = 4_000_000
_TEMPERATURE = 2
"""The model is nearly always sure. Softening it keeps the difference between sure and very sure."""


class Models(Protocol):
    def vectors(self, texts: Sequence[str]) -> NDArray[np.float32]:
        """A row of length 1 for each text."""

    def logits(self, pairs: Sequence[tuple[str, str]]) -> NDArray[np.float32]:
        """For each premise and hypothesis: contradiction, entailment and neither."""


class Opinion(NamedTuple):
    by_words: Comparison
    closeness: float
    contradiction: float | None = None
    """None until the pair has been read."""
    entailment: float = 0.0
    """That each follows from the other."""

    @property
    def promise(self) -> float:
        """How much may come of reading the pair. What the words would report is checked first."""
        clash = self.by_words.clash.score
        return max(self.closeness, clash + 0.25 if clash >= 0.2 else 0, self.by_words.sameness * 0.8)

    def blended(self) -> Comparison:
        sameness, clash, kinship = self.by_words
        if self.contradiction is None:
            return self.by_words
        # The model was not trained on updates, and takes "moved to Friday" for no contradiction.
        agreement = max(self.contradiction, 1 if clash.timing in (Timing.NEWS, Timing.CLOSES) else 0)
        by_words = clash.score * (0.15 + 0.85 * agreement)
        by_model = 0.8 * self.contradiction * self.closeness
        if by_words < by_model / 2:
            # The words that a weak signal quoted would not be the reason.
            clash = clash._replace(first_says="", second_says="")
        clash = clash._replace(score=_no_surer(1 - (1 - by_words) * (1 - by_model), clash.score))
        gain = 0.6 * self.entailment * (1 - sameness) * math.sqrt(kinship)
        # Of a true repeat, at least one follows from the other.
        support = min(1.0, 0.7 + self.entailment)
        blend = (sameness + gain) * support * math.sqrt(1 - self.contradiction)
        return Comparison(_no_surer(blend, sameness), clash, kinship)


def _no_surer(score: float, by_words: float) -> float:
    return min(score, by_words) if by_words >= CUT_OFF else score * UNSURE


def closeness(cosine: float, crowd: float, kinship: float) -> float:
    """`crowd` is the cosine of the claims' fourth neighbours. In a crowd, a close pair means less."""
    margin = min(1.0, max(0.2, (cosine - crowd) / _CLEAR_MARGIN))
    return float(max(0.0, cosine) * margin * kinship**0.3)


def nearest(
    vectors: NDArray[np.float32], subjects: Subjects, is_asking: Mask
) -> Iterator[tuple[int, list[int], float]]:
    """Each asking claim, once for each of its groups, with its nearest others and the cosine of the next."""
    order = np.argsort(subjects.groups, kind="stable")
    groups = np.split(subjects.members[order], np.flatnonzero(np.diff(subjects.groups[order])) + 1)
    for members, is_everyone in zip(groups, subjects.is_everyone, strict=False):
        asking, theirs = members[is_asking[members]], vectors[members]
        size, count = max(1, _CELLS_AT_ONCE // len(members)), min(_NEIGHBOURS + 1, len(members))
        for rows in (asking[start : start + size] for start in range(0, len(asking), size)):
            cosines = vectors[rows] @ theirs.T
            cosines[rows[:, None] == members] = 0
            if is_everyone:
                cosines[~subjects.is_loose[rows][:, None] & ~subjects.is_loose[members]] = 0
            best = np.argpartition(-cosines, range(count))[:, :count]
            for row, places, values in zip(rows, best, np.take_along_axis(cosines, best, 1), strict=True):
                near = members[places[:_NEIGHBOURS][values[:_NEIGHBOURS] >= _LEAST_COSINE]]
                yield int(row), near.tolist(), float(values[_NEIGHBOURS]) if count > _NEIGHBOURS else 0.0


def read(models: Models, texts: Sequence[tuple[str, str]], opinions: Sequence[Opinion]) -> list[Opinion]:
    """The longer claim is the premise. The other way round is read only where it could change the outcome."""
    pairs = [(first, second) if len(first) >= len(second) else (second, first) for first, second in texts]
    forwards = scipy.special.softmax(models.logits(pairs) / _TEMPERATURE, axis=1)
    backwards = forwards * [1, 0.5, 1]
    has_signal = np.array([opinion.by_words.clash.score >= 0.3 for opinion in opinions])
    is_unsure = (forwards[:, 0] < 0.6) & (has_signal | (forwards[:, 0] > 0.3))
    again = np.flatnonzero((forwards[:, 1] > 0.5) | is_unsure)
    if len(again):
        backwards[again] = scipy.special.softmax(
            models.logits([pairs[at][::-1] for at in again]) / _TEMPERATURE, axis=1
        )
    contradictions = np.maximum(forwards[:, 0], backwards[:, 0]).tolist()
    entailments = np.sqrt(forwards[:, 1] * backwards[:, 1]).tolist()
    return [
        opinion._replace(contradiction=contradiction, entailment=entailment)
        for opinion, contradiction, entailment in zip(opinions, contradictions, entailments, strict=True)
    ]
