"""A second opinion on close pairs, from a model of entailment.

Left to itself, the model calls nearly half of all unrelated pairs contradictions. So it only rereads pairs
that the words brought together. It can take a finding off the lists or rank a weak one, but it lists none.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple, Protocol

import numpy as np
import scipy  # It loads `special` on first use, and most scans make none.
from numpy.typing import NDArray

from engramscope.findings.comparing import Comparison, Timing
from engramscope.findings.finding import CUT_OFF, RULED_OUT, UNSURE

_TEMPERATURE = 2
"""The model is nearly always sure. Softening it keeps the difference between sure and very sure."""


class Judge(Protocol):
    def logits(self, pairs: Sequence[tuple[str, str]]) -> NDArray[np.float32]:
        """For each premise and hypothesis: contradiction, entailment and neither."""


class Opinion(NamedTuple):
    contradiction: float
    entailment: float
    """That at least one follows from the other."""

    def blended(self, by_words: Comparison) -> Comparison:
        sameness, clash = by_words
        # The model was not trained on updates, and takes "moved to Friday" for no contradiction.
        agreement = 1 if clash.timing in (Timing.NEWS, Timing.CLOSES) else max(RULED_OUT, self.contradiction)
        score = clash.score * agreement
        if clash.score < CUT_OFF:
            score = max(score, UNSURE * self.contradiction * math.sqrt(max(sameness, clash.score)))
        return Comparison(sameness * math.sqrt(self.entailment), clash._replace(score=score))


def read(judge: Judge, texts: Sequence[tuple[str, str]]) -> list[Opinion]:
    """Each pair is read both ways round."""
    logits = judge.logits([*texts, *(pair[::-1] for pair in texts)])
    odds = np.maximum(*np.split(scipy.special.softmax(logits / _TEMPERATURE, axis=1), 2))
    return [Opinion(contradiction, entailment) for contradiction, entailment, _ in odds.tolist()]
