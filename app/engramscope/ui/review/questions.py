"""Names a dispute without taking a side."""

from functools import lru_cache

from engramscope.analysis.sides import marked_differences

LEAST_SHARED = 0.4


@lru_cache(maxsize=256)
def question(texts: tuple[str, ...]) -> str:
    """What the sides have in common, with a blank where they differ."""
    first, *others = (text[:300] for text in texts)
    pieces = marked_differences(first, others)
    shared = sum(len(text) for text, differs in pieces if not differs)
    if shared < LEAST_SHARED * len(first) or shared == len(first):
        return " or ".join(f"“{text}”" for text in (first, *others))
    return "".join("___" if differs else text for text, differs in pieces)
