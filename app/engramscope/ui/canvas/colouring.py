"""Which mark each node gets."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from engramscope.analysis.rated import RatedGraph
from engramscope.memory.vocabulary import Family, Status
from engramscope.ui.parts.marks import Mark, Standing, rating_mark

_GRADES = 7


@dataclass(frozen=True, eq=False)
class Colouring:
    marks: dict[int, Mark]
    codes: NDArray[np.uint16]
    """Each node's key in `marks`."""


def by_rating(rated: RatedGraph) -> Colouring:
    nodes, ratings = rated.graph.nodes, rated.ratings
    standing = np.clip(nodes.status, Status.ACTIVE.value, Status.RETRACTED.value) - Status.ACTIVE.value
    codes = ((nodes.family.astype(np.uint16) * len(Standing) + standing) * _GRADES + ratings.letter) * _GRADES
    codes += ratings.digit
    marks = {}
    for code in np.flatnonzero(np.bincount(codes)).tolist():
        family, stands, letter, digit = np.unravel_index(code, (len(Family), len(Standing), _GRADES, _GRADES))
        marks[code] = rating_mark(Family(int(family)), int(letter), int(digit), Standing(int(stands)))
    return Colouring(marks, codes.astype(np.uint16))
