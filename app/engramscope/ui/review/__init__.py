"""Working through the review lists and the scorecards."""
