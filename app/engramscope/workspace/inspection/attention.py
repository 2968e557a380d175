"""Which review lists call for an analyst's attention, and in what order."""

from engramscope.analysis.review.lists import ReviewList
from engramscope.analysis.review.retired import RETIRED
from engramscope.analysis.review.returned import RETURNED
from engramscope.workspace.inspection.problems import PROBLEMS

BY_IMPORTANCE = (
    RETURNED,
    "disputes",
    RETIRED,
    "instructions",
    "undermined",
    "conflicts",
    "changes",
    "relied-on",
    "recallable",
    "repeats",
    "duplicates",
    "contested",
    "echoes",
    "unsourced",
    "dated",
    "bursts",
    "new",
    PROBLEMS,
)
"""Any other list is a record of what was decided. It comes last, and needs no attention."""


def importance(review_list: ReviewList) -> int:
    """Less is more important."""
    return BY_IMPORTANCE.index(review_list.id) if review_list.id in BY_IMPORTANCE else len(BY_IMPORTANCE)
