"""Small pieces of English that messages share."""

from collections.abc import Sequence

from engramscope.memory.secrets import masked

_ROOM_FOR_A_KEY = 300


def counted(count: int, singular: str, plural: str | None = None) -> str:
    return f"{count:,} {singular if count == 1 else plural or singular + 's'}"


def one_line(text: str, limit: int = 80) -> str:
    """A text for people to read, with its credentials masked. Never store it in place of the text."""
    line = " ".join(masked(text[: limit * 4 + _ROOM_FOR_A_KEY]).split())
    return line if len(line) <= limit else line[: limit - 1].rstrip() + "…"


def encodable(text: str) -> str:
    """JSON and file names can hold halves of surrogate pairs, which can be neither shown nor stored."""
    return text.encode(errors="replace").decode()


def quoted(text: str, limit: int = 60) -> str:
    return f"“{one_line(text, limit)}”"


def listed(words: Sequence[str], joiner: str = "and", *, most: int | None = None) -> str:
    """Join words as "a, b and c" or, with `most=2`, as "a, b and 1 more"."""
    if most is not None and len(words) > most:
        words = [*words[:most], f"{len(words) - most:,} more"]
    if len(words) < 2:
        return "".join(words)
    return f"{', '.join(words[:-1])} {joiner} {words[-1]}"
