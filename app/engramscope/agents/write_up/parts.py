"""Claims as a model reads them: numbered, and in parts that fit its context."""

import json
from collections.abc import Mapping, Sequence

from engramscope.agents.models.asking import tokens_in
from engramscope.wiki import CitableClaim

MOST_PARTS = 8
_MOST_BYTES = 900
_MOST_RIVALS = 5

Part = dict[int, CitableClaim]
"""By the number that the model cites. Ids are long, and models misspell them."""


def split(claims: Sequence[CitableClaim], room: int) -> list[Part]:
    """Claims that do not fit in the last part are left out."""
    numbers = _numbers(dict(enumerate(claims, 1)))
    parts: list[Part] = []
    left = 0
    for number, claim in enumerate(claims, 1):
        size = tokens_in(_line(number, claim, numbers) + "\n")
        if size > left:
            if len(parts) == MOST_PARTS:
                break
            parts.append({})
            left = room
        parts[-1][number] = claim
        left -= size
    return parts


def spelled(part: Part) -> str:
    """As JSON lines, so that no claim's text can pass for another claim."""
    numbers = _numbers(part)
    return "\n".join(_line(number, claim, numbers) for number, claim in part.items())


def _numbers(part: Part) -> dict[str, int]:
    return {claim.citation.key: number for number, claim in part.items()}


def _line(number: int, claim: CitableClaim, numbers: Mapping[str, int]) -> str:
    text = claim.text.encode()[:_MOST_BYTES].decode(errors="ignore")
    fields = {
        "n": number,
        "rating": claim.rating,
        "text": text if text == claim.text else f"{text}…",
        "contested": claim.is_contested,
        "contradicts": [numbers[key] for key in claim.rivals[:_MOST_RIVALS] if key in numbers],
    }
    return json.dumps({name: value for name, value in fields.items() if value}, ensure_ascii=False)
